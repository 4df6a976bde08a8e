package ast

// Query is [WITH ..] body [ORDER BY ..] [LIMIT .. OFFSET ..]. It is itself a
// QueryBody where a parenthesized query has such clauses of its own.
type Query struct {
	Loc
	// Recursive records the keyword, which Snowflake does not require of a recursive CTE.
	Recursive bool
	With      []*CTE
	Body      QueryBody
	OrderBy   []*OrderItem
	// Limit and Offset are each a *Literal (a number, NULL or ''), *Bind or *Variable.
	// TOP and FETCH are read as Limit.
	Limit, Offset Expr
}

// CTE is name [(columns)] AS (query).
type CTE struct {
	Loc
	Name    Ident
	Columns []Ident
	Query   *Query
}

// Select is one SELECT, up to QUALIFY.
type Select struct {
	Loc
	Distinct bool
	Items    []*SelectItem
	// Into names the scripting variables of SELECT .. INTO.
	Into      []Ident
	From      TableExpr
	Where     Expr
	StartWith Expr
	// ConnectBy holds the conditions of CONNECT BY, joined by AND.
	ConnectBy  Expr
	GroupByAll bool
	// GroupBy holds expressions and *Grouping items.
	GroupBy []Expr
	Having  Expr
	Qualify Expr
}

// SelectItem is expr [AS alias]. Expr may be a *Star.
type SelectItem struct {
	Loc
	Expr  Expr
	Alias Ident
	// Text is the expression's source in upper case, which names a result column
	// that has no alias and is not a plain column.
	Text string
}

// SetOp is left UNION|INTERSECT|EXCEPT right.
type SetOp struct {
	Loc
	// Op is "UNION", "INTERSECT" or "EXCEPT", which MINUS is read as.
	Op          string
	All, ByName bool
	Left, Right QueryBody
}

// Values is VALUES (..), (..). The parser does not compare the rows' widths.
type Values struct {
	Loc
	Rows [][]Expr
}

// TableRef is a table, view or CTE. TABLE('name') and TABLE($var) have a dynamic Name.
type TableRef struct {
	Loc
	Name Name
	At   *TimeTravel
}

// TimeTravel is AT|BEFORE (kind => value).
type TimeTravel struct {
	Loc
	Before bool
	// Kind is the folded word, such as "TIMESTAMP", "OFFSET", "STATEMENT" or "VERSION".
	Kind  string
	Value Expr
}

// Derived is [LATERAL] (query), or a VALUES list in FROM.
type Derived struct {
	Loc
	Lateral bool
	Query   *Query
}

// TableFunc is TABLE(f(..)) or LATERAL f(..). Either may read the sources to its left.
type TableFunc struct {
	Loc
	Call *Call
}

// PipeInput is FROM $n after ->>: the result of the statement n places back.
type PipeInput struct {
	Loc
	Back int
}

// Aliased is source [AS] alias [(columns)].
type Aliased struct {
	Loc
	Source  TableExpr
	Alias   Ident
	Columns []Ident
}

// JoinKind is a kind of join.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
	CommaJoin
	AsofJoin
)

// Join joins two sources. Commas and joins group from the left alike. On and
// Using may both be absent.
type Join struct {
	Loc
	Kind    JoinKind
	Natural bool
	// Directed fixes the order of scanning, on which no result depends. Its FIRST or LAST clause is not kept.
	Directed    bool
	Left, Right TableExpr
	// Match is the MATCH_CONDITION of an ASOF join.
	Match Expr
	On    Expr
	Using []Ident
}

// Pivot is source PIVOT (aggregate [AS alias] FOR column IN (..) [DEFAULT ON NULL (x)]).
// The IN list is Values, or Query, or ANY [ORDER BY ..].
type Pivot struct {
	Loc
	Source         TableExpr
	Aggregate      *Call
	AggregateAlias Ident
	For            *ColumnRef
	Values         []*SelectItem
	Query          *Query
	Any            bool
	AnyOrder       []*OrderItem
	Default        Expr
}

// Unpivot is source UNPIVOT [INCLUDE NULLS] (value FOR name IN (column [AS alias], ..)).
type Unpivot struct {
	Loc
	Source       TableExpr
	IncludeNulls bool
	Value, Name  Ident
	// Columns each hold a *ColumnRef.
	Columns []*SelectItem
}

// Sample is source SAMPLE [method] (size [ROWS]) [SEED (n)]. It wraps the source's alias.
type Sample struct {
	Loc
	Source TableExpr
	// Block is set for SYSTEM and BLOCK, and not for BERNOULLI and ROW.
	Block bool
	// Size is a percentage, or with Rows a count.
	Size Expr
	Rows bool
	Seed Expr
}

func (*Query) statement() {}

func (*Query) queryBody()  {}
func (*Select) queryBody() {}
func (*SetOp) queryBody()  {}
func (*Values) queryBody() {}

func (*TableRef) tableExpr()  {}
func (*Derived) tableExpr()   {}
func (*TableFunc) tableExpr() {}
func (*PipeInput) tableExpr() {}
func (*Aliased) tableExpr()   {}
func (*Join) tableExpr()      {}
func (*Pivot) tableExpr()     {}
func (*Unpivot) tableExpr()   {}
func (*Sample) tableExpr()    {}
