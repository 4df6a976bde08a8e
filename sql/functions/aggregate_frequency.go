package functions

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/firn-sql/firn/sql/plan"
	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/value"
)

const (
	mostCounters  = 100000
	mostCentroids = 2000
)

// The estimates that are made from how often each value occurs.
func init() {
	const (
		votes   = " FROM VALUES (1, 7), (1, 3), (2, 7), (2, 9), (2, NULL) t(g, n)"
		tallies = " FROM (SELECT APPROX_TOP_K_ACCUMULATE(n, 10) s" + votes + " GROUP BY g)"
		digests = " FROM (SELECT APPROX_PERCENTILE_ACCUMULATE(n) s" + votes + " GROUP BY g)"
	)
	counted, size := convertibleTo(variantType), integer.constant()
	define("Aggregate",
		Function{
			Name: "APPROX_TOP_K", Kind: Aggregate, Takes: WholePartition, Args: "x [, k [, counters]]",
			Doc:      "The k most frequent values, each with its count. Firn's counts are exact.",
			Examples: []Example{{"APPROX_TOP_K(n, 2)" + votes, "[[7,2],[3,1]]"}},
			Overloads: []Overload{{
				Params: params(counted, size.or(1), size.or(mostCounters)), Result: upTo(1, mostCounters, upTo(2, mostCounters, returns(arrayType))),
				SQL: fromFrequencies(func(c *Call, counts []value.JSON) (value.Value, error) {
					return topCounts(counts, min(intOf(c.Const(1)), intOf(c.Const(2))))
				}),
			}},
		},
		Function{
			Name: "APPROX_TOP_K_ACCUMULATE", Kind: Aggregate, Takes: WholePartition, Args: "x, counters",
			Doc:      "A state that holds the counts of the most frequent values.",
			Examples: []Example{{"APPROX_TOP_K_ESTIMATE(APPROX_TOP_K_ACCUMULATE(n, 10))" + votes, "[[7,2]]"}},
			Overloads: []Overload{{
				Params: params(counted, size), Result: upTo(1, mostCounters, returns(objectType)),
				SQL: fromFrequencies(func(c *Call, counts []value.JSON) (value.Value, error) { return topKState(counts, intOf(c.Const(1))) }),
			}},
		},
		Function{
			Name: "APPROX_TOP_K_COMBINE", Kind: Aggregate, Takes: WholePartition, Args: "state [, counters]", Doc: "One APPROX_TOP_K state from several.",
			Examples:  []Example{{"APPROX_TOP_K_ESTIMATE(APPROX_TOP_K_COMBINE(s))" + tallies, "[[7,2]]"}},
			Overloads: []Overload{{Params: params(object, size.optional()), Result: upTo(1, mostCounters, returns(objectType)), SQL: reduced(combineTopK)}},
		},
		Function{
			Name: "APPROX_TOP_K_ESTIMATE", Args: "state [, k]", Doc: "The k most frequent values of an APPROX_TOP_K state, each with its count.",
			Examples: []Example{{"APPROX_TOP_K_ESTIMATE(APPROX_TOP_K_COMBINE(s), 5)" + tallies, "[[7,2],[3,1],[9,1]]"}},
			Overloads: []Overload{{
				Params: params(object, size.or(1)), Result: upTo(1, mostCounters, returns(arrayType)),
				Go: row(func(args []value.Value) (value.Value, error) {
					counts, _, err := readTopK(args[0].(value.JSON))
					if err != nil {
						return nil, err
					}
					return topCounts(counts, intOf(args[1]))
				}),
			}},
		},
		Function{
			Name: "APPROX_PERCENTILE", Kind: Aggregate, Takes: WholePartition, Args: "x, fraction",
			Doc:      "An estimate of a percentile. Firn's is PERCENTILE_CONT's answer.",
			Examples: []Example{{"APPROX_PERCENTILE(n, 0.25)" + votes, "6"}},
			Overloads: []Overload{{Params: params(float, number.constant()), Rewrite: func(c *Call) (plan.Expr, error) {
				_, err := fractionArgument(c, 1)
				return c.aggregate(continuousPercentile, c.Args...), err
			}}},
		},
		Function{
			Name: "APPROX_PERCENTILE_ACCUMULATE", Kind: Aggregate, Takes: WholePartition, Args: "x", Doc: "A state that sums up how the values are spread.",
			Examples:  []Example{{"APPROX_PERCENTILE_ESTIMATE(APPROX_PERCENTILE_ACCUMULATE(n), 0.25)" + votes, "6"}},
			Overloads: []Overload{{Params: params(float), Result: returns(objectType), SQL: fromFrequencies(digestOfCounts)}},
		},
		Function{
			Name: "APPROX_PERCENTILE_COMBINE", Kind: Aggregate, Takes: WholePartition, Args: "state", Doc: "One APPROX_PERCENTILE state from several.",
			Examples:  []Example{{"APPROX_PERCENTILE_ESTIMATE(APPROX_PERCENTILE_COMBINE(s), 0.25)" + digests, "6"}},
			Overloads: []Overload{{Params: params(object), Result: returns(objectType), SQL: reduced(combineDigests)}},
		},
		Function{
			Name: "APPROX_PERCENTILE_ESTIMATE", Args: "state, fraction", Doc: "The percentile that an APPROX_PERCENTILE state suggests.",
			Examples:  []Example{{"APPROX_PERCENTILE_ESTIMATE(s, 0.5)" + digests + " ORDER BY 1", "5; 8"}},
			Overloads: []Overload{{Params: params(object, float), Result: returns(floatType), Go: row(estimatePercentile)}},
		},
	)
}

// fromFrequencies is the SQL of an aggregate that Go computes from a [value, count] for each distinct value.
func fromFrequencies(finish reducer) func(*Lowering) string {
	return func(l *Lowering) string {
		counts := fmt.Sprintf("list_transform(map_entries(%s), lambda %[2]s: '[' || %[2]s.key || ',' || %[2]s.value || ']')",
			l.agg("histogram", l.Out.ToJSON(l.present(0), l.ArgType(0))), l.Out.Name())
		return l.reduce(bracketed("coalesce(array_to_string("+counts+", ','), '')"), finish)
	}
}

// topCounts adds up each value's [value, count] pairs, and returns the k greatest.
func topCounts(pairs []value.JSON, k int64) (value.Value, error) {
	type tally struct {
		value value.JSON
		key   []byte
		count int64
	}
	var tallies []*tally
	byKey := map[string]*tally{}
	for _, pair := range pairs {
		parts, _ := pair.Decode().(value.Array)
		count, ok := wholeNumbers(parts[min(1, len(parts)):], math.MaxInt64/mostCounters)
		if !ok || len(count) != 1 {
			return nil, errState("APPROX_TOP_K")
		}
		counted := value.ToJSON(parts[0])
		key := value.SortKey(counted)
		if byKey[string(key)] == nil {
			tallies = append(tallies, &tally{value: counted, key: key})
			byKey[string(key)] = tallies[len(tallies)-1]
		}
		byKey[string(key)].count += count[0]
	}
	slices.SortFunc(tallies, func(a, b *tally) int { return cmp.Or(cmp.Compare(b.count, a.count), bytes.Compare(a.key, b.key)) })
	top := make(value.Array, min(k, int64(len(tallies))))
	for i := range top {
		top[i] = value.Array{tallies[i].value, value.Int(tallies[i].count)}
	}
	return value.ToJSON(top), nil
}

func topKState(pairs []value.JSON, counters int64) (value.Value, error) {
	top, err := topCounts(pairs, counters)
	return value.ToJSON(value.Object{"type": "approx_top_k", "counters": value.Int(counters), "state": top}), err
}

func readTopK(state value.JSON) (pairs []value.JSON, counters int64, err error) {
	fields, _ := state.Decode().(value.Object)
	counts, isArray := fields["state"].(value.Array)
	size, isNumber := wholeNumbers(value.Array{fields["counters"]}, mostCounters)
	if fields["type"] != "approx_top_k" || !isArray || !isNumber {
		return nil, 0, errState("APPROX_TOP_K")
	}
	return value.ToJSON(counts).Elements(), size[0], nil
}

func combineTopK(c *Call, states []value.JSON) (value.Value, error) {
	if len(states) == 0 {
		return nil, nil
	}
	var all []value.JSON
	var counters int64
	for i, state := range states {
		pairs, size, err := readTopK(state)
		if err != nil {
			return nil, err
		}
		if i > 0 && size != counters && c.Const(1) == nil {
			return nil, sqlerr.InvalidArgument.New("APPROX_TOP_K_COMBINE needs a number of counters, since its states have %d and %d", counters, size)
		}
		all, counters = append(all, pairs...), size
	}
	if c.Const(1) != nil {
		counters = intOf(c.Const(1))
	}
	return topKState(all, counters)
}

// centroid stands for weight values, all at or near mean.
type centroid struct {
	mean, weight float64
}

func floatOf(v value.Value) (float64, bool) {
	if d, ok := v.(value.Decimal); ok {
		return d.Float64(), true
	}
	f, ok := v.(float64)
	return f, ok
}

func digestOfCounts(_ *Call, counts []value.JSON) (value.Value, error) {
	centroids := make([]centroid, len(counts))
	for i, count := range counts {
		pair := count.Decode().(value.Array)
		centroids[i] = centroid{pair[0].(float64), float64(intOf(pair[1]))}
	}
	return writeDigest(centroids), nil
}

// sortCentroids orders centroids by mean, and returns their whole weight.
func sortCentroids(centroids []centroid) (total float64) {
	slices.SortFunc(centroids, func(a, b centroid) int { return value.Compare(a.mean, b.mean) })
	for _, c := range centroids {
		total += c.weight
	}
	return total
}

// writeDigest merges neighbours while they hold no more than their share of the weight.
func writeDigest(centroids []centroid) value.JSON {
	share := sortCentroids(centroids) / mostCentroids
	var merged []centroid
	for _, c := range centroids {
		if len(merged) == 0 || merged[len(merged)-1].weight+c.weight > share {
			merged = append(merged, c)
			continue
		}
		last := &merged[len(merged)-1]
		last.weight += c.weight
		last.mean += (c.mean - last.mean) * c.weight / last.weight
	}
	var state value.Array
	for _, c := range merged {
		state = append(state, c.mean, c.weight)
	}
	return value.ToJSON(value.Object{"type": "tdigest", "version": value.Int(1), "state": state})
}

func readDigest(state value.JSON) ([]centroid, error) {
	fields, _ := state.Decode().(value.Object)
	numbers, ok := fields["state"].(value.Array)
	centroids := make([]centroid, len(numbers)/2)
	for i := range centroids {
		mean, isMean := floatOf(numbers[2*i])
		weight, isWeight := floatOf(numbers[2*i+1])
		centroids[i], ok = centroid{mean, weight}, ok && isMean && isWeight && weight >= 1
	}
	if !ok || fields["type"] != "tdigest" || len(numbers)%2 != 0 {
		return nil, errState("APPROX_PERCENTILE")
	}
	return centroids, nil
}

func combineDigests(_ *Call, states []value.JSON) (value.Value, error) {
	var all []centroid
	for _, state := range states {
		centroids, err := readDigest(state)
		if err != nil {
			return nil, err
		}
		all = append(all, centroids...)
	}
	return writeDigest(all), nil
}

func estimatePercentile(args []value.Value) (value.Value, error) {
	fraction := args[1].(float64)
	if !(fraction >= 0 && fraction <= 1) {
		return nil, sqlerr.InvalidArgument.New("argument 2 to function APPROX_PERCENTILE_ESTIMATE must be from 0 to 1")
	}
	centroids, err := readDigest(args[0].(value.JSON))
	if len(centroids) == 0 {
		return nil, err
	}
	// place counts values from 0, and runs down to the last value of each centroid in turn.
	place := fraction * (sortCentroids(centroids) - 1)
	for i, c := range centroids[:len(centroids)-1] {
		if place -= c.weight - 1; place <= 0 {
			return c.mean, nil
		}
		if place < 1 {
			return c.mean + (centroids[i+1].mean-c.mean)*place, nil
		}
		place--
	}
	return centroids[len(centroids)-1].mean, nil
}
