package lower

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Context collects what the SQL of one statement refers to.
type Context struct {
	Settings *value.Settings
	Kernels  map[int64]*Kernel

	names int
	// repeated counts the bytes of SQL that Let has allowed to be written twice.
	repeated int
	// shared lets equal conversions use one kernel, so that the engine sees equal expressions.
	shared map[string]int64
	// aside holds the pieces of SQL that stand-ins number.
	aside []string
}

var lastID atomic.Int64

// NewID returns an id for a kernel or a feed, unique in the process.
func NewID() int64 { return lastID.Add(1) }

// Name returns a new name for a lambda's parameter or an alias.
func (c *Context) Name() string {
	c.names++
	return "v" + strconv.Itoa(c.names)
}

// Call returns SQL that runs a kernel on args.
func (c *Context) Call(kernel *Kernel, args ...string) string {
	return c.call(c.register(kernel), args)
}

func (c *Context) register(kernel *Kernel) int64 {
	if c.Kernels == nil {
		c.Kernels = map[int64]*Kernel{}
	}
	id := NewID()
	c.Kernels[id] = kernel
	return id
}

// callShared is Call for a kernel that purpose identifies.
func (c *Context) callShared(purpose string, build func() *Kernel, args ...string) string {
	if c.shared == nil {
		c.shared = map[string]int64{}
	}
	if _, found := c.shared[purpose]; !found {
		c.shared[purpose] = c.register(build())
	}
	return c.call(c.shared[purpose], args)
}

func (c *Context) call(id int64, args []string) string {
	kernel := c.Kernels[id]
	name, carrier := KernelFunction(kernel.Result, kernel.Volatile)
	sql := name + "(" + strings.Join(append([]string{strconv.FormatInt(id, 10) + "::BIGINT"}, args...), ", ") + ")"
	if Physical(carrier) != Physical(kernel.Result) {
		return As(sql, kernel.Result)
	}
	return sql
}

// maxRepeated bounds the SQL that may be written twice. Repeating is faster than
// binding, and the bound keeps nested lowerings from growing exponentially.
const maxRepeated = 160

// maxRepeatedInAll bounds the same over a statement, since the engine's search for what repeats is quadratic.
const maxRepeatedInAll = 16 << 10

// Let calls body with SQL for each of exprs that it may use any number of times.
// The expressions are evaluated before the body, whichever branch it takes.
func (c *Context) Let(exprs []string, body func(names []string) string) string {
	repeatable, size := true, c.repeated
	for _, e := range exprs {
		repeatable = repeatable && len(e) <= maxRepeated && !strings.Contains(e, standIn) && !strings.Contains(e, "firn_") && !strings.Contains(e, "SELECT")
		if !isAtom(e) {
			size += len(e)
		}
	}
	if repeatable && size <= maxRepeatedInAll {
		c.repeated = size
		return body(exprs)
	}
	var params, args []string
	names := make([]string, len(exprs))
	for i, e := range exprs {
		names[i] = e
		if !isAtom(e) {
			names[i] = c.Name()
			params, args = append(params, names[i]), append(args, e)
		}
	}
	if params == nil {
		return body(names)
	}
	return fmt.Sprintf("invoke(lambda %s: %s, %s)", strings.Join(params, ", "), body(names), strings.Join(args, ", "))
}

// isAtom reports whether sql is a name or a simple literal.
func isAtom(sql string) bool { return !strings.ContainsAny(sql, "( ") }

// Fill returns a template with $1 to $9 replaced by args, each evaluated once.
// The template is Firn's own text: whatever comes from a user goes in args.
func (c *Context) Fill(template string, args ...string) string {
	fill := func(args []string) string {
		var sql strings.Builder
		for i := 0; i < len(template); i++ {
			if template[i] == '$' && i+1 < len(template) && template[i+1] >= '1' && template[i+1] <= '9' {
				i++
				sql.WriteString(args[template[i]-'1'])
			} else {
				sql.WriteByte(template[i])
			}
		}
		return "(" + sql.String() + ")"
	}
	for i := range args {
		placeholder := "$" + strconv.Itoa(i+1)
		if at := strings.LastIndex(template, placeholder); at >= 0 &&
			(strings.Count(template, placeholder) > 1 || strings.Contains(template[:at], "lambda ")) {
			return c.Let(args, fill)
		}
	}
	return fill(args)
}

// Bounded returns SQL that gives text as a VARCHAR, or fails with err if that has more than so many bytes.
func (c *Context) Bounded(text string, bytes int, err *sqlerr.Error) string {
	// Unlike Raise, a kernel is not volatile, so the engine may still move a filter that holds it.
	fail := c.callShared(err.Message, func() *Kernel {
		kind := types.Of(types.Varchar)
		return &Kernel{Args: []types.Type{kind}, Result: kind, Row: func([]value.Value) (value.Value, error) { return nil, err }}
	}, "left(bounded, 1)")
	return fmt.Sprintf("invoke(lambda bounded: CASE WHEN strlen(bounded) > %d THEN %s ELSE CAST(bounded AS VARCHAR) END, %s)", bytes, fail, text)
}

// Raise returns SQL that fails with err when it is evaluated.
func Raise(err *sqlerr.Error) string { return "error(" + String(EncodeError(err)) + ")" }
