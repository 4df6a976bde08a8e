package ast

import "strconv"

func queryLayout(node Node) any {
	switch n := node.(type) {
	case *Query:
		limit := seq{clause("LIMIT", n.Limit), clause("OFFSET", n.Offset)}
		return seq{when(n.With != nil, "WITH", when(n.Recursive, "RECURSIVE"), commas(n.With)),
			term(n.Body, 0), listClause("ORDER BY", n.OrderBy), limit}
	case *CTE:
		return seq{n.Name, parenClause("", n.Columns), "AS", paren(n.Query)}
	case *Select:
		return seq{"SELECT", when(n.Distinct, "DISTINCT"), commas(n.Items), into(n.Into...), clause("FROM", n.From),
			clause("WHERE", n.Where), clause("START WITH", n.StartWith), clause("CONNECT BY", n.ConnectBy),
			when(n.GroupByAll, "GROUP BY ALL"), listClause("GROUP BY", n.GroupBy),
			clause("HAVING", n.Having), clause("QUALIFY", n.Qualify)}
	case *SelectItem:
		return seq{n.Expr, clause("AS", n.Alias)}
	case *SetOp:
		return seq{term(n.Left, setPrecedence(n)), n.Op, when(n.All, "ALL"), when(n.ByName, "BY NAME"), term(n.Right, setPrecedence(n)+1)}
	case *Values:
		return seq{"VALUES", commas(each(n.Rows, func(row []Expr) any { return paren(commas(row)) }))}
	}
	return tableLayout(node)
}

func into(variables ...Ident) seq {
	return listClause("INTO", each(variables, func(name Ident) any { return seq{":", tight{}, name} }))
}

func setPrecedence(body QueryBody) int {
	switch body := body.(type) {
	case *Query:
		return -1
	case *SetOp:
		if body.Op != "INTERSECT" {
			return 0
		}
		return 1
	}
	return 2
}

// term is a query's body, in parentheses if it binds less tightly than prec.
func term(body QueryBody, prec int) any { return either(setPrecedence(body) < prec, paren(body), body) }

// factor is a source as one side of a join.
func factor(source TableExpr) any {
	_, joined := source.(*Join)
	return either(joined, paren(source), source)
}

func tableLayout(node Node) any {
	switch n := node.(type) {
	case *TableRef:
		return seq{n.Name, n.At}
	case *TimeTravel:
		return seq{either(n.Before, "BEFORE", "AT"), paren(n.Kind, "=>", n.Value)}
	case *Derived:
		return seq{when(n.Lateral, "LATERAL"), paren(n.Query)}
	case *TableFunc:
		return seq{"TABLE", args(n.Call)}
	case *PipeInput:
		return "$" + strconv.Itoa(n.Back)
	case *Aliased:
		return seq{either(endsInAlias(n.Source), paren(n.Source), factor(n.Source)), "AS", n.Alias, parenClause("", n.Columns)}
	case *Join:
		if n.Kind == CommaJoin {
			return commas(seq{n.Left, factor(n.Right)})
		}
		kind := [...]string{LeftJoin: "LEFT", RightJoin: "RIGHT", FullJoin: "FULL", CrossJoin: "CROSS", AsofJoin: "ASOF"}[n.Kind]
		return seq{n.Left, when(n.Natural, "NATURAL"), kind, when(n.Directed && kind == "", "INNER"), when(n.Directed, "DIRECTED"), "JOIN", factor(n.Right),
			when(n.Match != nil, "MATCH_CONDITION", paren(n.Match)), clause("ON", n.On), parenClause("USING", n.Using)}
	case *Pivot:
		in := paren(commas(n.Values), n.Query, when(n.Any, "ANY"), listClause("ORDER BY", n.AnyOrder))
		return seq{factor(n.Source), "PIVOT", paren(n.Aggregate, clause("AS", n.AggregateAlias), "FOR", n.For, "IN", in,
			when(n.Default != nil, "DEFAULT ON NULL", paren(n.Default)))}
	case *Unpivot:
		return seq{factor(n.Source), "UNPIVOT", when(n.IncludeNulls, "INCLUDE NULLS"),
			paren(n.Value, "FOR", n.Name, parenClause("IN", n.Columns))}
	case *Sample:
		return seq{factor(n.Source), "SAMPLE", when(n.Block, "BLOCK"), paren(n.Size, when(n.Rows, "ROWS")),
			when(n.Seed != nil, "SEED", paren(n.Seed))}
	}
	return nil
}

// endsInAlias reports whether a source needs parentheses to take another alias.
func endsInAlias(source TableExpr) bool {
	if sample, ok := source.(*Sample); ok {
		return endsInAlias(sample.Source)
	}
	_, aliased := source.(*Aliased)
	return aliased
}

func dmlLayout(node Node) any {
	switch n := node.(type) {
	case *Insert:
		return seq{"INSERT", when(n.Overwrite, "OVERWRITE"), "INTO", n.Table, parenClause("", n.Columns), n.Source}
	case *MultiInsert:
		return seq{"INSERT", when(n.Overwrite, "OVERWRITE"), either(n.First, "FIRST", "ALL"), join(n.Branches),
			when(n.Else != nil, "ELSE", join(n.Else)), n.Source}
	case *InsertBranch:
		return seq{when(n.When != nil, "WHEN", n.When, "THEN"), join(n.Targets)}
	case *InsertTarget:
		return seq{"INTO", n.Table, parenClause("", n.Columns), parenClause("VALUES", n.Values)}
	case *Update:
		return seq{"UPDATE", n.Table, clause("AS", n.Alias), listClause("SET", n.Set), clause("FROM", n.From), clause("WHERE", n.Where)}
	case *Assignment:
		return seq{n.Column, "=", n.Value}
	case *Delete:
		return seq{"DELETE FROM", n.Table, clause("AS", n.Alias), clause("USING", n.Using), clause("WHERE", n.Where)}
	case *Merge:
		return seq{"MERGE INTO", n.Table, clause("AS", n.Alias), "USING", factor(n.Source), "ON", n.On, join(n.Clauses)}
	case *MergeClause:
		return seq{"WHEN", when(n.Action == MergeInsert, "NOT"), "MATCHED", clause("AND", n.Cond), "THEN",
			[...]string{MergeUpdate: "UPDATE", MergeDelete: "DELETE", MergeInsert: "INSERT"}[n.Action],
			when(n.AllByName, "ALL BY NAME"), listClause("SET", n.Set), parenClause("", n.Columns), parenClause("VALUES", n.Values)}
	case *Truncate:
		return seq{"TRUNCATE TABLE", when(n.IfExists, "IF EXISTS"), n.Table}
	}
	return nil
}
