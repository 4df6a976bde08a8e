package functions

import (
	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

// Param is a parameter: what it accepts, and what it converts that to.
type Param struct {
	// accept returns an argument's new type and the cost of converting, or a negative cost.
	accept func(arg plan.Expr, env *Env) (types.Type, int)

	name       string
	isOptional bool
	fallback   plan.Expr
	isRepeated bool
	isConstant bool
	isUnified  bool
}

// The usual parameters. An argument of the right kind keeps its size and scale.
var (
	text     = kind(types.Varchar)
	binary   = kind(types.Binary)
	boolean  = kind(types.Boolean)
	float    = kind(types.Float)
	date     = kind(types.Date)
	clock    = kind(types.Time)
	variant  = kind(types.Variant)
	array    = kind(types.Array)
	object   = kind(types.Object)
	anything = Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) { return arg.Type(), 0 }}
	// unified parameters all take their arguments' common type.
	unified = Param{accept: anything.accept, isUnified: true}
	// number is an exact NUMBER. List an overload on float beside it, for FLOAT and VARIANT.
	number = Param{accept: acceptNumber}
	// integer is a position or a count: rounded, and 64 bits wide.
	integer = Param{accept: acceptInteger}
	// timestamp is any of the three. A DATE or text becomes an NTZ.
	timestamp = Param{accept: acceptTimestamp}
	// lambda is the argument that Function.Lambda describes.
	lambda = Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) {
		if _, ok := arg.(*plan.Lambda); !ok {
			return arg.Type(), -1
		}
		return arg.Type(), 0
	}}
)

// The usual result types.
var (
	textType    = types.Of(types.Varchar)
	binaryType  = types.Of(types.Binary)
	booleanType = types.Of(types.Boolean)
	floatType   = types.Of(types.Float)
	dateType    = types.Of(types.Date)
	variantType = types.Of(types.Variant)
	arrayType   = types.Of(types.Array)
	objectType  = types.Of(types.Object)
	countType   = types.NumberOf(18, 0)
	int64Type   = types.NumberOf(19, 0).Narrowed()
)

func params(list ...Param) []Param { return list }

// kind accepts a kind, and whatever Snowflake converts to it unasked.
func kind(k types.Kind) Param {
	return Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) {
		t := arg.Type()
		switch {
		case t.Kind == k:
			return t, 0
		case t.IsStructured():
			return t, -1
		}
		return types.Of(k), types.Coercion(t.Kind, k)
	}}
}

// only accepts these kinds as they are, and NULL as the first of them.
func only(kinds ...types.Kind) Param {
	return Param{accept: func(arg plan.Expr, _ *Env) (types.Type, int) {
		t := arg.Type()
		for _, k := range kinds {
			if t.Kind == k {
				return t, 0
			}
		}
		if t.Kind == types.Null {
			return types.Of(kinds[0]), 0
		}
		return t, -1
	}}
}

// lastResort is a cost above that of any overload on FLOAT.
const lastResort = 50

func acceptNumber(arg plan.Expr, _ *Env) (types.Type, int) {
	switch t := arg.Type(); t.Kind {
	case types.Number:
		return t, 0
	case types.Null:
		return countType, 0
	case types.Float, types.Variant:
		return types.TextAsNumber, lastResort
	default:
		return asNumber(arg), types.Coercion(t.Kind, types.Number)
	}
}

// asNumber is the NUMBER type that something else takes: text that is constant is sized by its digits.
func asNumber(arg plan.Expr) types.Type {
	if s, ok := constant(arg).(string); ok {
		if d, err := value.ParseDecimal(s); err == nil {
			return Number(d).Typ
		}
	}
	return types.TextAsNumber
}

func acceptInteger(arg plan.Expr, _ *Env) (types.Type, int) {
	t := arg.Type()
	if t.FitsInt64() {
		return t, 0
	}
	return int64Type, types.Coercion(t.Kind, types.Number)
}

func acceptTimestamp(arg plan.Expr, _ *Env) (types.Type, int) {
	t := arg.Type()
	switch {
	case t.IsTimestamp():
		return t, 0
	case t.Kind == types.Date:
		return types.Of(types.TimestampNTZ).Narrowed(), 1
	}
	return types.Of(types.TimestampNTZ), types.Coercion(t.Kind, types.TimestampNTZ)
}

// optional lets a call leave p out. The call then has fewer arguments.
func (p Param) optional() Param {
	p.isOptional = true
	return p
}

// or lets a call leave p out, and puts v in its place: nil, a bool, an int or a string.
func (p Param) or(v any) Param {
	p.isOptional, p.fallback = true, literal(v)
	return p
}

// repeated makes p, the last parameter, take one argument or more; none too, if it is optional.
func (p Param) repeated() Param {
	p.isRepeated = true
	return p
}

// constant refuses an argument that is not known while compiling.
func (p Param) constant() Param {
	p.isConstant = true
	return p
}

// named lets a call pass p as name => value.
func (p Param) named(name string) Param {
	p.name = name
	return p
}

// returns is the Result of an overload with one result type.
func returns(t types.Type) resultFunc {
	return func(*Call) (types.Type, error) { return t, nil }
}

// like is the Result of an overload that returns the type of its argument i.
func like(i int) resultFunc {
	return func(c *Call) (types.Type, error) { return c.ArgType(i), nil }
}
