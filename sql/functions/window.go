package functions

import (
	"math"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// laps is the rows of the window functions' examples.
const laps = " OVER (ORDER BY n) FROM VALUES (10), (20), (20), (40) t(n) ORDER BY n, 1"

func init() {
	define("Window",
		ranking("ROW_NUMBER", countType, "The row's place in its partition, from 1.", "1; 2; 3; 4"),
		ranking("RANK", countType, "The row's rank, with gaps after ties.", "1; 2; 2; 4"),
		ranking("DENSE_RANK", countType, "The row's rank, with no gaps.", "1; 2; 2; 3"),
		ranking("CUME_DIST", floatType, "The share of rows at or before the row.", "0.25; 0.75; 0.75; 1"),
		Function{
			Name: "PERCENT_RANK", Kind: Window, Takes: NeedsOrder, Doc: "The row's rank, scaled from 0 to 1.",
			Examples:  []Example{{"PERCENT_RANK() OVER (ORDER BY n) FROM VALUES (1), (2), (3) t(n) ORDER BY n", "0; 0.5; 1"}},
			Overloads: []Overload{{Result: returns(floatType), SQL: nativeAgg("percent_rank")}},
		},
		Function{
			Name: "NTILE", Kind: Window, Takes: NeedsOrder, Args: "buckets", Doc: "The row's bucket, when rows are dealt in order into buckets of equal size.",
			Examples:  []Example{{"NTILE(2)" + laps, "1; 1; 2; 2"}},
			Overloads: []Overload{{Params: params(integer.constant()), Result: upTo(0, math.MaxInt64, returns(countType)), SQL: nativeAgg("ntile")}},
		},
		neighbour("LAG", "The value in an earlier row.", "NULL; 10; 20; 20"),
		neighbour("LEAD", "The value in a later row.", "20; 20; 40; NULL"),
		frameValue("FIRST_VALUE", "The first value of the frame, which by default is the whole partition.", "10; 10; 10; 10"),
		frameValue("LAST_VALUE", "The last value of the frame, which by default is the whole partition.", "40; 40; 40; 40"),
		Function{
			Name: "NTH_VALUE", Kind: Window, Takes: NeedsOrder | NullTreatment | FromLast, Args: "x, n",
			Doc:      "The nth value of the frame, which by default is the whole partition.",
			Examples: []Example{{"NTH_VALUE(n, 4) FROM LAST" + laps, "10; 10; 10; 10"}},
			Overloads: []Overload{{
				Params: params(anything, integer.constant()), Result: upTo(1, math.MaxInt64, overWholePartition), SQL: nativeAgg("nth_value"),
			}},
		},
	)
}

func ranking(name string, result types.Type, doc, ranks string) Function {
	return Function{
		Name: name, Kind: Window, Takes: NeedsOrder, Doc: doc, Examples: []Example{{name + "()" + laps, ranks}},
		Overloads: []Overload{{Result: returns(result), SQL: nativeAgg(name)}},
	}
}

func neighbour(name, doc, result string) Function {
	return Function{
		Name: name, Kind: Window, Takes: NeedsOrder | NullTreatment, Args: "x [, offset [, default]]", Doc: doc,
		Examples:  []Example{{name + "(n)" + laps, result}},
		Overloads: []Overload{{Params: params(unified, integer.or(1), unified.or(nil)), Result: like(0), SQL: nativeAgg(name)}},
	}
}

func frameValue(name, doc, result string) Function {
	return Function{
		Name: name, Kind: Window, Takes: NeedsOrder | NullTreatment, Args: "x", Doc: doc,
		Examples:  []Example{{name + "(n)" + laps, result}},
		Overloads: []Overload{{Params: params(anything), Result: overWholePartition, SQL: nativeAgg(name)}},
	}
}

// overWholePartition gives a call Snowflake's default frame, and turns FROM LAST into a mirrored window.
func overWholePartition(c *Call) (types.Type, error) {
	over := *c.Over
	if over.Frame == nil {
		over.Frame = &plan.Frame{Start: plan.Bound{Kind: plan.UnboundedPreceding}, End: plan.Bound{Kind: plan.UnboundedFollowing}}
	}
	if c.FromLast {
		mirror := func(b plan.Bound) plan.Bound {
			return plan.Bound{Kind: plan.UnboundedFollowing - b.Kind, Offset: b.Offset}
		}
		over.Frame = &plan.Frame{Range: over.Frame.Range, Start: mirror(over.Frame.End), End: mirror(over.Frame.Start)}
		over.Order = nil
		for _, key := range c.Over.Order {
			over.Order = append(over.Order, plan.SortKey{Expr: key.Expr, Desc: !key.Desc, NullsFirst: !key.NullsFirst})
		}
	}
	c.Over, c.FromLast = &over, false
	return c.ArgType(0), nil
}

// checkFrame refuses a window whose frame the function cannot have.
func (f *Function) checkFrame(over *plan.Window) error {
	if over == nil || f.Takes&(WholePartition|OwnFrame) == 0 {
		return nil
	}
	shape := "Sliding"
	switch frame := over.Frame; {
	case frame == nil && (f.Takes&OwnFrame != 0 || len(over.Order) == 0):
		return nil
	case frame == nil, frame.Start.Kind == plan.UnboundedPreceding && frame.End.Kind == plan.CurrentRow:
		shape = "Cumulative"
	case f.Takes&WholePartition != 0 && frame.Start.Kind == plan.UnboundedPreceding && frame.End.Kind == plan.UnboundedFollowing:
		return nil
	}
	return sqlerr.FrameUnsupported.New("%s window frame unsupported for function %s", shape, f.Name)
}
