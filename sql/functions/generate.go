package functions

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"sort"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
	"github.com/firn-sql/firn/sql/value"
)

func init() {
	const differs = " Its values differ from Snowflake's."
	define("Data generation",
		Function{
			Name: "RANDOM", Args: "[seed]", Doc: "A pseudo-random 64-bit integer for each row. A seed makes the series repeatable: it is that of MT19937-64, as in Snowflake.",
			Examples: []Example{{"RANDOM(5489)", "-3932459287431434586"}},
			Overloads: []Overload{
				{Result: returns(int64Type), Volatile: true, Go: row(func([]value.Value) (value.Value, error) { return value.Int(int64(rand.Uint64())), nil })},
				{Params: params(integer.constant()), Result: returns(int64Type), Volatile: true, Series: true, Go: seededRandom},
			},
		},
		Function{
			Name: "UNIFORM", Args: "low, high, generator", Doc: "A number from low to high, all equally likely, that the generator's value decides." + differs,
			Examples: []Example{{"UNIFORM(1, 6, RANDOM()) BETWEEN 1 AND 6", "true"}},
			Overloads: []Overload{
				{Params: params(number.constant(), number.constant(), integer), Result: uniformType, Go: fallible3(uniformDecimal)},
				{Params: params(float.constant(), float.constant(), integer), Result: uniformType, Go: pure3(func(low, high float64, generator int64) float64 {
					share := drawsFrom(generator).Float64()
					return min(max(low*(1-share)+high*share, low), high)
				})},
			},
		},
		Function{
			Name: "NORMAL", Args: "mean, deviation, generator", Doc: "A FLOAT from a normal distribution, that the generator's value decides." + differs,
			Examples: []Example{{"NORMAL(50, 0, RANDOM())", "50"}},
			Overloads: []Overload{{
				Params: params(float.constant(), float.constant(), integer), Result: returns(floatType),
				Go: pure3(func(mean, deviation float64, generator int64) float64 {
					return mean + deviation*drawsFrom(generator).NormFloat64()
				}),
			}},
		},
		Function{
			Name: "ZIPF", Args: "exponent, count, generator", Doc: "An integer from 1 to count, from a Zipf distribution, that the generator's value decides." + differs,
			Examples:  []Example{{"ZIPF(1, 10, RANDOM()) BETWEEN 1 AND 10", "true"}},
			Overloads: []Overload{{Params: params(float.constant(), integer.constant(), integer), Result: returns(positionType), Go: zipf}},
		},
		Function{
			Name: "RANDSTR", Args: "length, generator", Doc: "Letters and digits, that the generator's value decides." + differs,
			Examples:  []Example{{"RANDSTR(6, RANDOM()) RLIKE '[0-9A-Za-z]{6}'", "true"}},
			Overloads: []Overload{{Params: params(integer, integer), Result: returns(textType), Go: fallible2(randomText)}},
		},
		Function{
			Name: "UUID_STRING", Args: "[namespace, name]", Doc: "A random UUID of version 4, or the version 5 UUID of a name.",
			Examples: []Example{{"UUID_STRING('6ba7b810-9dad-11d1-80b4-00c04fd430c8', 'example.com')", "cfbff0d1-9375-5685-968c-48ce8b15ae17"}},
			Overloads: []Overload{
				{Result: returns(uuidTextType), Volatile: true, Go: row(func([]value.Value) (value.Value, error) { return uuid.NewString(), nil })},
				{Params: params(text, text), Result: returns(uuidTextType), Go: fallible2(func(namespace, name string) (string, error) {
					space, err := uuid.Parse(namespace)
					if err != nil {
						return "", sqlerr.UUIDInvalid.New("Invalid UUID '%s'", namespace)
					}
					return uuid.NewSHA1(space, []byte(name)).String(), nil
				})},
			},
		},
		rowSequence(1, 3), rowSequence(2, 5), rowSequence(4, 10), rowSequence(8, 19),
	)
}

var uuidTextType = types.VarcharOf(36)

func seededRandom(c *Call) lower.RowFunc {
	seed, _ := c.constInt(0)
	series := newTwister(uint64(seed))
	return func([]value.Value) (value.Value, error) { return value.Int(int64(series.next())), nil }
}

func rowSequence(bytes, digits int) Function {
	name, bits := fmt.Sprintf("SEQ%d", bytes), 8*bytes
	return Function{
		Name: name, Args: "[signed]", Doc: fmt.Sprintf("The row's number from 0, in %d bits. Past the largest it starts again at 0 or, if signed is 1, at the least.", bits),
		Examples: []Example{{name + "() FROM TABLE(GENERATOR(ROWCOUNT => 3)) ORDER BY 1", "0; 1; 2"}},
		Overloads: []Overload{{
			Params: params(integer.or(0).constant()), Volatile: true, Series: true,
			Result: func(c *Call) (types.Type, error) {
				if signed, known := c.constInt(0); !known || signed != 0 && signed != 1 {
					return types.Type{}, sqlerr.InvalidOptionValue.New("invalid value for the argument of %s: expected 0 or 1", name)
				}
				if digits == int64Type.Precision {
					return int64Type, nil
				}
				return types.NumberOf(digits, 0), nil
			},
			Go: func(c *Call) lower.RowFunc {
				var rows atomic.Uint64
				return pure1(func(signed int64) int64 {
					before := rows.Add(1) - 1
					if signed == 1 {
						return int64(before<<(64-bits)) >> (64 - bits)
					}
					return int64(before % (1 << (bits - 1)))
				})(c)
			},
		}},
	}
}

const splitMixStep = 0x9E3779B97F4A7C15

// scramble is SplitMix64's mixing step: neighbouring inputs give unrelated outputs.
func scramble(x uint64) uint64 {
	x += splitMixStep
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// drawsFrom returns the random numbers that a generator's value decides.
func drawsFrom(generator int64) *rand.Rand {
	seed := scramble(uint64(generator))
	return rand.New(rand.NewPCG(seed, scramble(seed)))
}

func uniformType(c *Call) (types.Type, error) {
	bounds, t, err := c.Env.Unify(c.Args[:2]...)
	if err != nil {
		return t, err
	}
	copy(c.Args, bounds)
	if low, high := c.Const(0), c.Const(1); low != nil && value.Compare(low, high) > 0 {
		return t, sqlerr.InvalidOptionValue.New("invalid bounds for UNIFORM: the minimum %v is above the maximum %v", low, high)
	}
	return t, nil
}

func uniformDecimal(low, high value.Decimal, generator int64) (value.Decimal, error) {
	draws := drawsFrom(generator)
	if width, err := high.Sub(low, low.Scale); err == nil {
		if steps, fits := width.Unscaled(); fits {
			return low.Add(value.Decimal{Lo: draws.Uint64N(uint64(steps) + 1), Scale: low.Scale}, low.Scale)
		}
	}
	// With 64 bits more than the widest range, a remainder favours no value measurably.
	const words = 3
	n := new(big.Int)
	for range words {
		n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(draws.Uint64()))
	}
	span := new(big.Int).Sub(high.Big(), low.Big())
	return value.DecimalFromBig(n.Add(n.Mod(n, span.Add(span, big.NewInt(1))), low.Big()), low.Scale)
}

func zipf(c *Call) lower.RowFunc {
	const mostRanks = 1<<24 - 1
	exponent, _ := c.Const(0).(float64)
	cumulative := memoized(func(count int64) ([]float64, error) {
		if count < 1 || count > mostRanks {
			return nil, invalidParameter(count, fmt.Sprintf("The number of elements is from 1 to %d", mostRanks))
		}
		weights, total := make([]float64, count), 0.0
		for i := range weights {
			total += math.Pow(float64(i+1), -exponent)
			weights[i] = total
		}
		return weights, nil
	})
	return fallible3(func(_ float64, count, generator int64) (int, error) {
		weights, err := cumulative(count)
		if err != nil {
			return 0, err
		}
		return sort.SearchFloat64s(weights[:count-1], drawsFrom(generator).Float64()*weights[count-1]) + 1, nil
	})(c)
}

func randomText(length, generator int64) (string, error) {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if length < 0 {
		return "", invalidParameter(length, "The length must not be negative")
	} else if err := checkSize("RANDSTR", length, 1); err != nil {
		return "", err
	}
	draws, out := drawsFrom(generator), make([]byte, length)
	for i := range out {
		out[i] = alphabet[draws.IntN(len(alphabet))]
	}
	return string(out), nil
}
