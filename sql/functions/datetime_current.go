package functions

import (
	"strings"
	"time"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	define("Context",
		currentTime("CURRENT_DATE", types.Date, "Today's date in the session's zone."),
		currentTime("CURRENT_TIME", types.Time, "The time of day in the session's zone when the statement started.", "LOCALTIME"),
		currentTime("CURRENT_TIMESTAMP", types.TimestampLTZ, "When the statement started.", "LOCALTIMESTAMP"),
		currentTime("GETDATE", types.TimestampLTZ, "When the statement started.", "SYSTIMESTAMP"),
		currentTime("SYSDATE", types.TimestampNTZ, "When the statement started, in UTC."),
	)
}

// currentTime is a constant for the whole statement, and like Snowflake's it counts milliseconds.
func currentTime(name string, k types.Kind, doc string, aliases ...string) Function {
	f := Function{Name: name, Aliases: aliases, Doc: doc, Examples: []Example{{name + "() = " + name + "()", "true"}}}
	var digits []Param
	if strings.HasPrefix(name, "CURRENT_TIME") {
		f.Args, digits = "[digits]", params(integer.constant().optional())
	}
	f.Overloads = []Overload{{Params: digits, Rewrite: func(c *Call) (plan.Expr, error) {
		now, t := c.Env.Now.Truncate(time.Millisecond).In(c.Env.Zone), types.Of(k)
		if k == types.TimestampNTZ {
			now = now.UTC()
		}
		if len(c.Args) > 0 {
			var err error
			if t.Scale, err = c.sizeArgument(0, "precision", 0, types.MaxTimeScale); err != nil {
				return nil, err
			}
		}
		return c.cast(&plan.Const{Value: value.FromClock(k, now), Typ: types.Of(k)}, t), nil
	}}}
	return f
}
