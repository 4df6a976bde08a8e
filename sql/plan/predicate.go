package plan

import (
	"slices"
	"strings"

	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// fact is a Predicate over plan columns: something true of every row that the
// nodes above will keep. nil says nothing.
type fact struct {
	op     PredicateOp
	terms  []*fact
	column *Column
	values []value.Value
	// within counts the facts in terms, and theirs.
	within int
}

// maxFactTerms bounds a fact, which could otherwise double at each CTE that is read twice.
const maxFactTerms = 2000

// combine returns the And or the Or of facts.
func combine(op PredicateOp, terms ...*fact) *fact {
	if op == Or && slices.Contains(terms, nil) {
		return nil
	}
	terms = slices.DeleteFunc(terms, func(f *fact) bool { return f == nil })
	switch len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	}
	f := &fact{op: op, terms: terms}
	for _, term := range terms {
		f.within += 1 + term.within
	}
	if f.within >= maxFactTerms {
		return nil
	}
	return f
}

// mapped restates f by replacing each of its tests.
func (f *fact) mapped(test func(*fact) *fact) *fact {
	if f == nil {
		return nil
	}
	if f.column != nil {
		return test(f)
	}
	terms := make([]*fact, len(f.terms))
	for i, term := range f.terms {
		terms[i] = term.mapped(test)
	}
	return combine(f.op, terms...)
}

// eachColumn calls visit with the column of each of f's tests.
func (f *fact) eachColumn(visit func(*Column)) {
	if f.column != nil {
		visit(f.column)
	}
	for _, term := range f.terms {
		term.eachColumn(visit)
	}
}

// placesAmong returns the index in columns of each column that f tests, or -1.
func (f *fact) placesAmong(columns []*Column) map[*Column]int {
	places := map[*Column]int{}
	f.eachColumn(func(c *Column) { places[c] = -1 })
	for i, c := range columns {
		if places[c] < 0 {
			places[c] = i
		}
	}
	return places
}

// restated returns f, about columns, for the source of each by its index.
func (f *fact) restated(columns []*Column, source func(int) Expr) *fact {
	if f == nil {
		return nil
	}
	places := f.placesAmong(columns)
	return f.mapped(func(test *fact) *fact {
		if i := places[test.column]; i >= 0 {
			return testOf(source(i), test.op, test.values)
		}
		return nil
	})
}

// through restates f below the items that compute its columns.
func (f *fact) through(items []Item) *fact {
	return f.restated(itemColumns(items), func(i int) Expr { return items[i].Expr })
}

// placedAs restates f, about the columns outer, for those that they are by position.
func (f *fact) placedAs(outer, inner []*Column) *fact {
	return f.restated(outer, func(i int) Expr { return inner[i] })
}

// rejectingNulls keeps what f says that a row of NULLs cannot pass. Only that may
// prune the optional side of an outer join, where pruning makes such rows.
func (f *fact) rejectingNulls() *fact {
	return f.mapped(func(test *fact) *fact {
		if test.op == IsNull {
			return nil
		}
		return test
	})
}

var (
	comparisons = map[string]PredicateOp{"=": In, "<>": NotIn, "<": Less, "<=": LessOrEqual, ">": Greater, ">=": GreaterOrEqual}
	negations   = map[PredicateOp]PredicateOp{
		And: Or, Or: And, In: NotIn, NotIn: In, IsNull: IsNotNull, IsNotNull: IsNull,
		Less: GreaterOrEqual, LessOrEqual: Greater, Greater: LessOrEqual, GreaterOrEqual: Less,
	}
	mirrors = map[PredicateOp]PredicateOp{
		In: In, NotIn: NotIn, Less: Greater, LessOrEqual: GreaterOrEqual, Greater: Less, GreaterOrEqual: LessOrEqual,
	}
)

// factOf returns what follows when cond has the given truth value.
func factOf(cond Expr, truth bool) *fact {
	signed := func(op PredicateOp) PredicateOp {
		if truth {
			return op
		}
		return negations[op]
	}
	if column, ok := cond.(*Column); ok {
		return testOf(column, In, []value.Value{truth})
	}
	call, ok := cond.(*Call)
	if !ok {
		return nil
	}
	switch call.Name {
	case "NOT":
		return factOf(call.Args[0], !truth)
	case "AND", "OR":
		terms := make([]*fact, len(call.Args))
		for i, arg := range call.Args {
			terms[i] = factOf(arg, truth)
		}
		return combine(signed(map[string]PredicateOp{"AND": And, "OR": Or}[call.Name]), terms...)
	case "IS NULL":
		return testOf(call.Args[0], signed(IsNull), nil)
	case "IS NOT NULL":
		return testOf(call.Args[0], signed(IsNotNull), nil)
	case "IN":
		return comparisonOf(call.Args[0], signed(In), call.Args[1:])
	case RowsIn:
		return rowsFact(call, truth)
	case "STARTSWITH", "LIKE":
		return prefixOf(call, truth)
	}
	op, ok := comparisons[call.Name]
	if !ok {
		return nil
	}
	return combine(And, comparisonOf(call.Args[0], signed(op), call.Args[1:]), comparisonOf(call.Args[1], mirrors[signed(op)], call.Args[:1]))
}

func comparisonOf(subject Expr, op PredicateOp, operands []Expr) *fact {
	var values []value.Value
	for _, operand := range operands {
		known, ok := operand.(*Const)
		if !ok {
			return nil
		}
		if known.Value != nil {
			values = append(values, known.Value)
		}
	}
	if values == nil {
		return nil
	}
	return testOf(subject, op, values)
}

// rowsFact says that each operand of a RowsIn is among the values at its place in the rows.
func rowsFact(call *Call, truth bool) *fact {
	if !truth {
		return nil
	}
	var terms []*fact
	for _, place := range RowsInPlaces(call.Args) {
		terms = append(terms, comparisonOf(place[0], In, place[1:]))
	}
	return combine(And, terms...)
}

func prefixOf(call *Call, truth bool) *fact {
	pattern, _ := call.Args[1].(*Const)
	if !truth || pattern == nil || pattern.Typ.Collation != "" {
		return nil
	}
	prefix, _ := pattern.Value.(string)
	if call.Name == "LIKE" {
		special := `%_\`
		if len(call.Args) > 2 {
			escape, ok := call.Args[2].(*Const)
			if !ok {
				return nil
			}
			text, _ := escape.Value.(string)
			special += text
		}
		if end := strings.IndexAny(prefix, special); end >= 0 {
			prefix = prefix[:end]
		}
	}
	if prefix == "" {
		return nil
	}
	return testOf(call.Args[0], StartsWith, []value.Value{prefix})
}

// testOf returns a test of the column that subject is, perhaps under a cast, or nil.
func testOf(subject Expr, op PredicateOp, values []value.Value) *fact {
	if t := subject.Type(); t.Collation != "" || t.IsJSON() && values != nil {
		return nil
	}
	switch subject := subject.(type) {
	case *Column:
		return &fact{op: op, column: subject, values: values}
	case *Cast:
		from, to := subject.Arg.Type(), subject.Typ
		switch {
		case subject.Try || from.IsJSON():
		case from.Kind == to.Kind && to.Scale >= from.Scale:
			return testOf(subject.Arg, op, values)
		case from.Kind == types.TimestampNTZ && to.Kind == types.Date:
			return dayTest(subject.Arg, op, values)
		case from.Kind == types.Date && to.Kind == types.TimestampNTZ:
			return midnightTest(subject.Arg, op, values)
		}
	}
	return nil
}

// dayTest restates a test of a timestamp's date as one of the timestamp.
func dayTest(timestamp Expr, op PredicateOp, dates []value.Value) *fact {
	bound := func(op PredicateOp, date value.Value, days int64) *fact {
		midnight := value.Timestamp{Kind: types.TimestampNTZ, Seconds: (int64(date.(value.Date)) + days) * value.SecondsPerDay}
		return testOf(timestamp, op, []value.Value{midnight})
	}
	switch op {
	case In:
		days := make([]*fact, len(dates))
		for i, date := range dates {
			days[i] = combine(And, bound(GreaterOrEqual, date, 0), bound(Less, date, 1))
		}
		return combine(Or, days...)
	case Less, GreaterOrEqual:
		return bound(op, dates[0], 0)
	case LessOrEqual:
		return bound(Less, dates[0], 1)
	case Greater:
		return bound(GreaterOrEqual, dates[0], 1)
	}
	return nil
}

// midnightTest restates a test of a date's midnight as a looser one of the date.
func midnightTest(date Expr, op PredicateOp, timestamps []value.Value) *fact {
	dates := make([]value.Value, len(timestamps))
	for i, timestamp := range timestamps {
		day, _ := value.FloorDiv(timestamp.(value.Timestamp).Seconds, value.SecondsPerDay)
		dates[i] = value.Date(day)
	}
	switch op {
	case NotIn:
		return nil
	case Less:
		op = LessOrEqual
	}
	return testOf(date, op, dates)
}

// predicate returns what f says about a scan's own columns, which are at places.
func (f *fact) predicate(scan *Scan, places map[*Column]int) *Predicate {
	if f.column != nil {
		return &Predicate{Op: f.op, Ordinal: scan.Ordinals[places[f.column]], Values: f.values}
	}
	p := &Predicate{Op: f.op}
	for _, term := range f.terms {
		p.Terms = append(p.Terms, term.predicate(scan, places))
	}
	return p
}
