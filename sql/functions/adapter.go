package functions

import (
	"sync"

	"github.com/firn-sql/firn/sql/duckdb/lower"
	"github.com/firn-sql/firn/sql/value"
)

// The adapters below make an overload's Go from a plain Go function. Its
// parameters are of the types that value.Value lists, or int64 for an integer,
// or sequence for text and binary alike. Its result may be those or an int.

// row is the Go of an overload that needs nothing but its arguments' values.
func row(f lower.RowFunc) func(*Call) lower.RowFunc {
	return func(*Call) lower.RowFunc { return f }
}

func pure1[A, R any](f func(A) R) func(*Call) lower.RowFunc {
	return fallible1(func(a A) (R, error) { return f(a), nil })
}

func pure2[A, B, R any](f func(A, B) R) func(*Call) lower.RowFunc {
	return fallible2(func(a A, b B) (R, error) { return f(a, b), nil })
}

func pure3[A, B, C, R any](f func(A, B, C) R) func(*Call) lower.RowFunc {
	return fallible3(func(a A, b B, c C) (R, error) { return f(a, b, c), nil })
}

func fallible1[A, R any](f func(A) (R, error)) func(*Call) lower.RowFunc {
	return row(func(args []value.Value) (value.Value, error) { return boxed(f(unboxed[A](args[0]))) })
}

func fallible2[A, B, R any](f func(A, B) (R, error)) func(*Call) lower.RowFunc {
	return row(func(args []value.Value) (value.Value, error) {
		return boxed(f(unboxed[A](args[0]), unboxed[B](args[1])))
	})
}

func fallible3[A, B, C, R any](f func(A, B, C) (R, error)) func(*Call) lower.RowFunc {
	return row(func(args []value.Value) (value.Value, error) {
		return boxed(f(unboxed[A](args[0]), unboxed[B](args[1]), unboxed[C](args[2])))
	})
}

func unboxed[T any](v value.Value) (result T) {
	switch target := any(&result).(type) {
	case *int64:
		*target = intOf(v)
	case *sequence:
		*target = sequenceOf(v)
	case *value.Value:
		*target = v
	default:
		result = v.(T)
	}
	return result
}

func boxed[T any](result T, err error) (value.Value, error) {
	if err != nil {
		return nil, err
	}
	switch v := any(result).(type) {
	case int:
		return value.Int(int64(v)), nil
	case int64:
		return value.Int(v), nil
	case sequence:
		return v.value(), nil
	case value.JSON:
		return v.OrNull(), nil
	default:
		return v, nil
	}
}

// orNull is the Go of a TRY_ function: NULL where the plain one fails.
func orNull(plain func(*Call) lower.RowFunc) func(*Call) lower.RowFunc {
	return func(c *Call) lower.RowFunc {
		compute := plain(c)
		return func(args []value.Value) (value.Value, error) {
			if v, err := compute(args); err == nil {
				return v, nil
			}
			return nil, nil
		}
	}
}

// memoized remembers what prepare gave for recent keys, such as a column of a few patterns.
func memoized[K comparable, V any](prepare func(K) (V, error)) func(K) (V, error) {
	const capacity = 256
	var mu sync.RWMutex
	known := map[K]V{}
	return func(key K) (V, error) {
		mu.RLock()
		v, found := known[key]
		mu.RUnlock()
		if found {
			return v, nil
		}
		v, err := prepare(key)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			if len(known) == capacity {
				clear(known)
			}
			known[key] = v
		}
		return v, err
	}
}
