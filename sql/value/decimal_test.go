package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firn-sql/firn/sql/sqlerr"
)

func decimal(t testing.TB, text string) Decimal {
	t.Helper()
	d, err := ParseDecimal(text)
	require.NoError(t, err)
	return d
}

// randomDecimal favours the edges: runs of nines, ties, and sizes around 64 and 128 bits.
func randomDecimal(t *testing.T, r *rand.Rand) (Decimal, *big.Rat) {
	alphabet := []string{"0123456789", "0123456789", "9", "05", "09"}[r.IntN(5)]
	digits := make([]byte, []int{1 + r.IntN(38), 1 + r.IntN(6), 18 + r.IntN(3), 38}[r.IntN(4)])
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	n, _ := new(big.Int).SetString([]string{"", "-"}[r.IntN(2)]+string(digits), 10)
	scale := []int{0, r.IntN(7), r.IntN(38)}[r.IntN(3)]
	d, err := DecimalFromBig(n, scale)
	require.NoError(t, err)
	return d, new(big.Rat).SetFrac(n, PowerOfTen(scale))
}

// requireRounded checks a result against math/big, whose FloatString also rounds ties away from zero.
func requireRounded(t *testing.T, exact *big.Rat, scale int, got Decimal, err error, context ...any) {
	t.Helper()
	want := exact.FloatString(scale)
	digits := strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")
	if len(digits) > 38 {
		require.True(t, sqlerr.NumberOverflow.Is(err), "%v: want overflow, got %v, %v", context, got, err)
		return
	}
	if digits == "" {
		want = strings.TrimPrefix(want, "-")
	}
	require.NoError(t, err, "%v", context)
	require.Equal(t, want, got.String(), "%v", context)
}

func TestDecimalArithmeticMatchesBig(t *testing.T) {
	r := rand.New(rand.NewPCG(38, 0))
	for range 20000 {
		a, x := randomDecimal(t, r)
		b, y := randomDecimal(t, r)
		scale := []int{max(a.Scale, b.Scale), r.IntN(13), r.IntN(38)}[r.IntN(3)]
		check := func(name string, operation func(a, b Decimal, scale int) (Decimal, error), exact *big.Rat) {
			got, err := operation(a, b, scale)
			requireRounded(t, exact, scale, got, err, a, name, b, scale)
		}
		check("+", Decimal.Add, new(big.Rat).Add(x, y))
		check("-", Decimal.Sub, new(big.Rat).Sub(x, y))
		check("*", Decimal.Mul, new(big.Rat).Mul(x, y))
		check("rescale", func(a, _ Decimal, scale int) (Decimal, error) { return a.Rescale(scale) }, x)
		if y.Sign() != 0 {
			quotient := new(big.Rat).Quo(x, y)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
			check("/", Decimal.Div, quotient)
			check("%", Decimal.Mod, new(big.Rat).Sub(x, whole.Mul(whole, y)))
		}
		f, _ := x.Float64()
		require.Equal(t, f, a.Float64(), a)
		require.Equal(t, x.Cmp(y), a.Cmp(b), "%v %v", a, b)
		require.Equal(t, len(new(big.Int).Abs(a.Big()).String()), a.Digits(), a)
		require.Equal(t, a, decimal(t, a.String()))
		require.Zero(t, a.Cmp(a.Trim()))

		fromFloat, err := DecimalFromFloat(f, scale)
		requireRounded(t, new(big.Rat).SetFloat64(f), scale, fromFloat, err, f, scale)
	}
}

func TestParseDecimal(t *testing.T) {
	for text, want := range map[string]string{
		"007.50": "7.50", "+.5": "0.5", "3.": "3", "-0": "0", " 12 ": "12", "15e2": "1500", "15E-3": "0.015", "0e99999999999999999999": "0",
		"1e-99":                          "0." + strings.Repeat("0", 37),
		"0." + strings.Repeat("6", 50):   "0." + strings.Repeat("6", 36) + "7",
		"9." + strings.Repeat("9", 50):   "10." + strings.Repeat("0", 36),
		strings.Repeat("9", 38) + ".499": strings.Repeat("9", 38),
	} {
		assert.Equal(t, want, decimal(t, text).String(), text)
	}
	for _, text := range []string{"", ".", "-", "1e", "1 2", "0x10", "1_000", "nan", "1,5"} {
		_, err := ParseDecimal(text)
		assert.True(t, sqlerr.NumberTextInvalid.Is(err), text)
	}
	for _, text := range []string{"1e38", strings.Repeat("9", 38) + ".5", "1e99999999999999999999"} {
		_, err := ParseDecimal(text)
		assert.True(t, sqlerr.NumberOutOfRange.Is(err), text)
	}
}

func TestDecimalEdges(t *testing.T) {
	_, err := Int(1).Div(decimal(t, "0.00"), 6)
	assert.True(t, sqlerr.DivisionByZero.Is(err))
	_, err = Int(1).Mod(Int(0), 0)
	assert.True(t, sqlerr.DivisionByZero.Is(err))
	_, err = DecimalFromFloat(math.NaN(), 0)
	assert.True(t, sqlerr.NumberOverflow.Is(err))

	n, ok := decimal(t, "-9223372036854775808.00").Int64()
	assert.True(t, ok)
	assert.Equal(t, int64(math.MinInt64), n)
	for _, text := range []string{"9223372036854775808", "1.5"} {
		_, ok := decimal(t, text).Int64()
		assert.False(t, ok, text)
	}
}

func BenchmarkDecimalDiv(b *testing.B) {
	x, y := decimal(b, "90210.55"), decimal(b, "17.25")
	for b.Loop() {
		if _, err := x.Div(y, 8); err != nil {
			b.Fatal(err)
		}
	}
}
