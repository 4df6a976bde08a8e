package plan

import "slices"

// pushJoins deals facts out to the tables of a run of joins. Each table gets only
// those that test its columns, since a long run knows much about the others.
func (p *pushdown) pushJoins(last *Join, known *fact) {
	joins := []*Join{last}
	for left, ok := last.Left.(*Join); ok; left, ok = left.Left.(*Join) {
		joins = append(joins, left)
	}
	// Tables are numbered from the right, as joins are: table i is the right side of join i.
	tables := make([]Node, len(joins)+1)
	for i, join := range joins {
		tables[i], tables[i+1] = join.Right, join.Left
	}
	d := dealer{tables: tables, hands: make([][]dealt, len(tables))}
	d.deal(known, 0)
	// padded counts the joins down to the latest that pads its left side with NULLs.
	padded := 0
	for i, join := range joins {
		_, exprs := Parts(join)
		p.pushSubqueries(exprs)
		var on *fact
		if join.On != nil {
			on = factOf(join.On, true)
		}
		var right *fact
		switch join.Kind {
		case Inner, Right:
			right = d.hand(i, padded)
		case Left, Full:
			right = d.hand(i, i+1)
		}
		// ON says nothing of a side that the join keeps whole.
		if join.Kind == Inner || join.Kind == Left {
			right = combine(And, right, on)
		}
		if join.Closest != nil {
			// Without its nearest row, a left row would match the next nearest.
			right = nil
		}
		p.push(join.Right, right)
		if join.Kind == Inner || join.Kind == Right {
			d.deal(on, i+1)
		}
		if join.Kind == Right || join.Kind == Full {
			padded = i + 1
		}
	}
	p.push(tables[len(joins)], d.hand(len(joins), padded))
}

// dealer sorts facts by the tables whose columns they test.
type dealer struct {
	tables []Node
	owners map[*Column]int
	hands  [][]dealt
}

// dealt is a fact that holds below the first joins of a run, counted from the right.
type dealt struct {
	*fact
	joins int
}

func (d *dealer) deal(f *fact, joins int) {
	if f == nil {
		return
	}
	if f.column == nil && f.op == And {
		for _, term := range f.terms {
			d.deal(term, joins)
		}
		return
	}
	if d.owners == nil {
		d.owners = map[*Column]int{}
		for i, table := range d.tables {
			for _, c := range table.Columns() {
				d.owners[c] = i
			}
		}
	}
	// An Or says something of a table only if each of its terms does, so the first names all that it may.
	first := f
	if f.column == nil {
		first = f.terms[0]
	}
	first.eachColumn(func(c *Column) {
		if i, owned := d.owners[c]; owned && !slices.Contains(d.hands[i][max(len(d.hands[i])-1, 0):], dealt{f, joins}) {
			d.hands[i] = append(d.hands[i], dealt{f, joins})
		}
	})
}

// hand returns what is known of a table that the join numbered padded, from 1, pads with NULLs.
func (d *dealer) hand(table, padded int) *fact {
	terms := make([]*fact, len(d.hands[table]))
	for i, card := range d.hands[table] {
		if terms[i] = card.fact; card.joins < padded {
			terms[i] = card.rejectingNulls()
		}
	}
	return combine(And, terms...)
}
