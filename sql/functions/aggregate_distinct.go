package functions

import (
	"math"
	"slices"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

// A HyperLogLog state has one byte for each register, as Snowflake's dense form does.
const (
	hllPrecision  = 12
	hllRegisters  = 1 << hllPrecision
	hllMaxRank    = 64 - hllPrecision + 1
	mostMinHashes = 1024
)

// The estimates of how many distinct values there are, and of how many two sets share.
func init() {
	const (
		visits   = " FROM VALUES (1, 'a'), (1, 'b'), (2, 'b'), (2, NULL) t(g, s)"
		sketches = " FROM (SELECT HLL_ACCUMULATE(s) h" + visits + " GROUP BY g)"
		twins    = " FROM (SELECT MINHASH(8, s) m FROM VALUES (1, 'a'), (2, 'a') t(g, s) GROUP BY g)"
	)
	define("Aggregate",
		Function{
			Name: "HLL", Aliases: []string{"APPROX_COUNT_DISTINCT"}, Kind: Aggregate, Takes: Distinct | WholePartition, Args: "* | x, ...",
			Doc:      "An estimate of the number of distinct values. Firn's is exact.",
			Examples: []Example{{"HLL(s)" + visits, "2"}},
			Overloads: []Overload{{Params: params(anything.repeated()), Rewrite: func(c *Call) (plan.Expr, error) {
				c.Distinct = true
				return c.aggregate("COUNT", c.Args...), nil
			}}},
		},
		Function{
			Name: "HLL_ACCUMULATE", Kind: Aggregate, Takes: Distinct | WholePartition, Args: "* | x, ...",
			Doc:      "A HyperLogLog state of the values. Its hashes are not Snowflake's, so states from the two do not combine.",
			Examples: []Example{{"HLL_ESTIMATE(HLL_ACCUMULATE(s))" + visits, "2"}},
			Overloads: []Overload{{Params: params(anything.repeated()), Rewrite: func(c *Call) (plan.Expr, error) {
				hash := c.apply("HASH", c.Args...)
				for _, arg := range c.Args {
					hash = c.iff(c.apply("IS NOT NULL", arg), hash, nil)
				}
				return c.aggregate("hll of marks", c.apply("hll mark", hash)), nil
			}}},
		},
		Function{
			Name: "HLL_COMBINE", Kind: Aggregate, Takes: Distinct | WholePartition, Args: "state", Doc: "One HyperLogLog state from several.",
			Examples:  []Example{{"HLL_ESTIMATE(HLL_COMBINE(h))" + sketches, "2"}},
			Overloads: []Overload{{Params: params(binary), Result: returns(binaryType), SQL: reduced(combineHLL)}},
		},
		Function{
			Name: "HLL_ESTIMATE", Args: "state", Doc: "The number of distinct values that a HyperLogLog state suggests.",
			Examples:  []Example{{"HLL_ESTIMATE(h)" + sketches + " ORDER BY 1", "1; 2"}},
			Overloads: []Overload{{Params: params(binary), Result: returns(countType), Go: row(estimateHLL)}},
		},
		Function{
			Name: "HLL_EXPORT", Args: "state", Doc: "A HyperLogLog state as an object.",
			Examples:  []Example{{"HLL_EXPORT(HLL_ACCUMULATE(NULL))", `{"precision":12,"sparse":{"indices":[],"maxLzCounts":[]},"version":4}`}},
			Overloads: []Overload{{Params: params(binary), Result: returns(objectType), Go: row(exportHLL)}},
		},
		Function{
			Name: "HLL_IMPORT", Args: "object", Doc: "The HyperLogLog state that HLL_EXPORT described.",
			Examples:  []Example{{"HLL_ESTIMATE(HLL_IMPORT(HLL_EXPORT(HLL_ACCUMULATE(s))))" + visits, "2"}},
			Overloads: []Overload{{Params: params(object), Result: returns(binaryType), Go: row(importHLL)}},
		},
		Function{
			Name: "MINHASH", Kind: Aggregate, Takes: Distinct | WholePartition, Args: "k, * | x, ...",
			Doc:      "A MinHash state of the rows, of k hashes. They are not Snowflake's hashes.",
			Examples: []Example{{"MINHASH(4, s):type::VARCHAR" + visits, "minhash"}},
			Overloads: []Overload{{Params: params(integer.constant(), anything.repeated()), Rewrite: func(c *Call) (plan.Expr, error) {
				if _, err := upTo(0, mostMinHashes, returns(objectType))(c); err != nil {
					return nil, err
				}
				return c.aggregate("minhash of hashes", c.apply("HASH", c.Args[1:]...), c.Args[0]), nil
			}}},
		},
		Function{
			Name: "MINHASH_COMBINE", Kind: Aggregate, Takes: Distinct | WholePartition, Args: "state", Doc: "The MinHash state of the union of sets.",
			Examples:  []Example{{"MINHASH_COMBINE(m) = ANY_VALUE(m)" + twins, "true"}},
			Overloads: []Overload{{Params: params(object), Result: returns(objectType), SQL: reduced(combineMinHashes)}},
		},
		Function{
			Name: "APPROXIMATE_SIMILARITY", Aliases: []string{"APPROXIMATE_JACCARD_INDEX"}, Kind: Aggregate, Takes: Distinct | WholePartition,
			Args: "state", Doc: "An estimate of the share of their union that sets have in common, from their MinHash states.",
			Examples:  []Example{{"APPROXIMATE_SIMILARITY(m)" + twins, "1"}},
			Overloads: []Overload{{Params: params(object), Result: returns(floatType), SQL: reduced(similarity)}},
		},
	)
	define("",
		// A mark is a register and a rank in one number, so that there are few distinct ones.
		Function{Name: "hll mark", Overloads: []Overload{{
			Params: params(integer), Result: returns(countType),
			SQL: native("(($1 >> 52) & 4095) * 64 + 53 - length(ltrim(bin($1 & 4503599627370495), '0'))"),
		}}},
		Function{Name: "hll of marks", Kind: Aggregate, Takes: Distinct, Overloads: []Overload{{
			Params: params(integer), Result: distinctly(returns(binaryType)), SQL: reduced(func(_ *Call, marks []value.JSON) (value.Value, error) {
				state := make([]byte, hllRegisters)
				for _, mark := range decodeAll(marks) {
					register := &state[intOf(mark)/64]
					*register = max(*register, byte(intOf(mark)%64))
				}
				return state, nil
			}),
		}}},
		Function{Name: "minhash of hashes", Kind: Aggregate, Takes: Distinct, Overloads: []Overload{{
			Params: params(integer, integer), Result: distinctly(returns(objectType)), SQL: reduced(minHashOf),
		}}},
	)
}

func errState(algorithm string) error {
	return sqlerr.InvalidArgument.New("The value is not a valid %s state", algorithm)
}

func hllState(v value.Value) ([]byte, error) {
	if state := v.([]byte); len(state) == hllRegisters && slices.Max(state) <= hllMaxRank {
		return state, nil
	}
	return nil, errState("HyperLogLog")
}

func combineHLL(_ *Call, states []value.JSON) (value.Value, error) {
	combined := make([]byte, hllRegisters)
	for _, encoded := range states {
		state, err := hllState(encoded.Decode())
		if err != nil {
			return nil, err
		}
		for i, rank := range state {
			combined[i] = max(combined[i], rank)
		}
	}
	return combined, nil
}

// estimateHLL counts the empty registers while there are many, and otherwise takes the harmonic mean.
func estimateHLL(args []value.Value) (value.Value, error) {
	state, err := hllState(args[0])
	if err != nil {
		return nil, err
	}
	const m = float64(hllRegisters)
	var sum, empty float64
	for _, rank := range state {
		if sum += math.Ldexp(1, -int(rank)); rank == 0 {
			empty++
		}
	}
	estimate := 0.7213 / (1 + 1.079/m) * m * m / sum
	if estimate <= 3*m && empty > 0 {
		estimate = m * math.Log(m/empty)
	}
	return value.Int(int64(min(math.Round(estimate), 1e18-1e3))), nil
}

func exportHLL(args []value.Value) (value.Value, error) {
	state, err := hllState(args[0])
	if err != nil {
		return nil, err
	}
	var dense, indices, ranks value.Array
	for i, rank := range state {
		if dense = append(dense, value.Int(int64(rank))); rank > 0 {
			indices, ranks = append(indices, value.Int(int64(i))), append(ranks, dense[i])
		}
	}
	exported := value.Object{"version": value.Int(4), "precision": value.Int(hllPrecision)}
	if len(indices) > hllRegisters/4 {
		exported["dense"] = dense
	} else {
		exported["sparse"] = value.Object{"indices": indices, "maxLzCounts": ranks}
	}
	return value.ToJSON(exported), nil
}

func importHLL(args []value.Value) (value.Value, error) {
	exported, _ := args[0].(value.JSON).Decode().(value.Object)
	sparse, _ := exported["sparse"].(value.Object)
	ranks, ok := wholeNumbers(exported["dense"], hllMaxRank)
	state := make([]byte, hllRegisters)
	if ok && len(ranks) == hllRegisters {
		for i, rank := range ranks {
			state[i] = byte(rank)
		}
		return state, nil
	}
	indices, indexed := wholeNumbers(sparse["indices"], hllRegisters-1)
	ranks, ok = wholeNumbers(sparse["maxLzCounts"], hllMaxRank)
	if !ok || !indexed || len(ranks) != len(indices) || len(slices.Compact(slices.Sorted(slices.Values(indices)))) != len(indices) {
		return nil, errState("HyperLogLog")
	}
	for i, index := range indices {
		state[index] = byte(ranks[i])
	}
	return state, nil
}

// wholeNumbers reads a decoded array of integers from 0 to most.
func wholeNumbers(v value.Value, most int64) ([]int64, bool) {
	elements, ok := v.(value.Array)
	numbers := make([]int64, len(elements))
	for i, element := range elements {
		d, isNumber := element.(value.Decimal)
		n, whole := d.Int64()
		if numbers[i] = n; !isNumber || !whole || n < 0 || n > most {
			return nil, false
		}
	}
	return numbers, ok
}

func minHashOf(c *Call, hashes []value.JSON) (value.Value, error) {
	least := slices.Repeat([]int64{math.MaxInt64}, int(intOf(c.Const(1))))
	for _, hash := range hashes {
		// Each step of SplitMix64 from a row's hash stands for another hash function.
		seed := uint64(intOf(hash.Decode()))
		for i := range least {
			least[i] = min(least[i], int64(scramble(seed+uint64(i)*splitMixStep)>>1))
		}
	}
	return minHashState(least), nil
}

func minHashState(hashes []int64) value.JSON {
	state := make(value.Array, len(hashes))
	for i, hash := range hashes {
		state[i] = value.Int(hash)
	}
	return value.ToJSON(value.Object{"type": "minhash", "version": value.Int(1), "state": state})
}

// minHashRange returns the least and the greatest of each hash among states of one size.
func minHashRange(states []value.JSON) (least, greatest []int64, err error) {
	for i, state := range states {
		fields, _ := state.Decode().(value.Object)
		hashes, ok := wholeNumbers(fields["state"], math.MaxInt64)
		if i == 0 {
			least, greatest = hashes, slices.Clone(hashes)
		}
		if !ok || fields["type"] != "minhash" || len(hashes) != len(least) || len(hashes) == 0 {
			return nil, nil, errState("MinHash")
		}
		for j, hash := range hashes {
			least[j], greatest[j] = min(least[j], hash), max(greatest[j], hash)
		}
	}
	return least, greatest, nil
}

func combineMinHashes(_ *Call, states []value.JSON) (value.Value, error) {
	least, _, err := minHashRange(states)
	if least == nil {
		return nil, err
	}
	return minHashState(least), nil
}

func similarity(_ *Call, states []value.JSON) (value.Value, error) {
	least, greatest, err := minHashRange(states)
	if least == nil {
		return nil, err
	}
	shared := 0.0
	for i := range least {
		if least[i] == greatest[i] {
			shared++
		}
	}
	return shared / float64(len(least)), nil
}
