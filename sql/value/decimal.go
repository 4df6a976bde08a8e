package value

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// uint128 is the magnitude of a Decimal.
type uint128 struct{ hi, lo uint64 }

func (u uint128) cmp(v uint128) int {
	return cmp.Or(cmp.Compare(u.hi, v.hi), cmp.Compare(u.lo, v.lo))
}

// mulAdd returns u*m + a. The caller knows that it fits.
func (u uint128) mulAdd(m, a uint64) uint128 {
	hi, lo := bits.Mul64(u.lo, m)
	lo, carry := bits.Add64(lo, a, 0)
	return uint128{u.hi*m + hi + carry, lo}
}

func (u uint128) quoRem(divisor uint64) (uint128, uint64) {
	lo, rem := bits.Div64(u.hi%divisor, u.lo, divisor)
	return uint128{u.hi / divisor, lo}, rem
}

func (u uint128) String() string {
	if u.hi == 0 {
		return strconv.FormatUint(u.lo, 10)
	}
	high, low := u.quoRem(powersOfTen[maxPower64].lo)
	tail := strconv.FormatUint(low, 10)
	return high.String() + strings.Repeat("0", maxPower64-len(tail)) + tail
}

// maxPower64 is the largest power of ten that fits 64 bits.
const maxPower64 = 19

var powersOfTen = func() (powers [types.MaxPrecision + 1]uint128) {
	powers[0].lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].mulAdd(10, 0)
	}
	return powers
}()

func signed(magnitude uint128, negative bool, scale int) Decimal {
	d := Decimal{Hi: int64(magnitude.hi), Lo: magnitude.lo, Scale: scale}
	if negative {
		return d.Neg()
	}
	return d
}

func (d Decimal) magnitude() uint128 {
	if d.Hi < 0 {
		d = d.Neg()
	}
	return uint128{uint64(d.Hi), d.Lo}
}

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int {
	switch {
	case d.Hi < 0:
		return -1
	case d.Hi == 0 && d.Lo == 0:
		return 0
	}
	return 1
}

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	lo, borrow := bits.Sub64(0, d.Lo, 0)
	return Decimal{Hi: -d.Hi - int64(borrow), Lo: lo, Scale: d.Scale}
}

// Abs returns d without its sign.
func (d Decimal) Abs() Decimal { return signed(d.magnitude(), false, d.Scale) }

// Digits returns the digits of the unscaled integer, which is 1 for zero.
func (d Decimal) Digits() int {
	m := d.magnitude()
	length := bits.Len64(m.lo)
	if m.hi != 0 {
		length = 64 + bits.Len64(m.hi)
	}
	// 1233/4096 is just above log10(2), so this is right or one short.
	digits := length * 1233 >> 12
	if m.cmp(powersOfTen[digits]) >= 0 {
		digits++
	}
	return max(digits, 1)
}

// fits reports whether the unscaled integer has at most precision digits.
func (d Decimal) fits(precision int) bool { return d.magnitude().cmp(powersOfTen[precision]) < 0 }

// Big returns the unscaled integer: 1.50 gives 150.
func (d Decimal) Big() *big.Int {
	m := d.magnitude()
	var buf [16]byte
	binary.BigEndian.PutUint64(buf[:], m.hi)
	binary.BigEndian.PutUint64(buf[8:], m.lo)
	n := new(big.Int).SetBytes(buf[:])
	if d.Hi < 0 {
		n.Neg(n)
	}
	return n
}

// Rat returns d as an exact fraction.
func (d Decimal) Rat() *big.Rat { return new(big.Rat).SetFrac(d.Big(), PowerOfTen(d.Scale)) }

// DecimalFromBig returns unscaled / 10^scale. It fails past 38 digits.
func DecimalFromBig(unscaled *big.Int, scale int) (Decimal, error) {
	if unscaled.BitLen() < 128 {
		var buf [16]byte
		unscaled.FillBytes(buf[:])
		m := uint128{binary.BigEndian.Uint64(buf[:]), binary.BigEndian.Uint64(buf[8:])}
		if d := signed(m, unscaled.Sign() < 0, scale); d.fits(types.MaxPrecision) {
			return d, nil
		}
	}
	approximate, _ := new(big.Rat).SetFrac(unscaled, PowerOfTen(scale)).Float64()
	return Decimal{}, overflow(types.MaxPrecision, scale, strconv.FormatFloat(approximate, 'g', 6, 64))
}

// overflow is Snowflake's error for a number that its type cannot hold.
func overflow(precision, scale int, number string) error {
	return sqlerr.NumberOverflow.New(
		"Number out of representable range: type FIXED[SB%d](%d,%d){nullable}, value %s", types.StorageBytes(precision), precision, scale, number)
}

// Unscaled returns the unscaled integer, and whether it fits 64 bits.
func (d Decimal) Unscaled() (int64, bool) { return int64(d.Lo), d.Hi == int64(d.Lo)>>63 }

// Int64 returns d's value, and whether that is a whole number that fits 64 bits.
func (d Decimal) Int64() (int64, bool) {
	if d.Scale != 0 {
		if d = d.Trim(); d.Scale != 0 {
			return 0, false
		}
	}
	return d.Unscaled()
}

// Float64 returns the double nearest to d.
func (d Decimal) Float64() float64 {
	// Both operands are exact here, so the quotient is rounded once.
	if n, ok := d.Unscaled(); ok && (d.Scale == 0 || -1<<53 <= n && n <= 1<<53 && d.Scale <= 22) {
		return float64(n) / math.Pow10(d.Scale)
	}
	f, _ := strconv.ParseFloat(d.String(), 64)
	return f
}

// String prints d with every digit of its scale.
func (d Decimal) String() string {
	text := d.magnitude().String()
	if d.Scale > 0 {
		text = strings.Repeat("0", max(d.Scale+1-len(text), 0)) + text
		text = text[:len(text)-d.Scale] + "." + text[len(text)-d.Scale:]
	}
	if d.Hi < 0 {
		return "-" + text
	}
	return text
}

// Trim drops the fraction's trailing zeros.
func (d Decimal) Trim() Decimal {
	m, scale := d.magnitude(), d.Scale
	for ; scale > 0; scale-- {
		shorter, last := m.quoRem(10)
		if last != 0 {
			break
		}
		m = shorter
	}
	return signed(m, d.Hi < 0, scale)
}

// Type returns the smallest NUMBER type that holds d at its scale.
func (d Decimal) Type() types.Type { return types.NumberOf(max(d.Digits(), d.Scale+1), d.Scale) }

// ParseDecimal reads a number such as -1.50 or 2e3, keeping the scale it is written with.
// Fraction digits that 38 digits cannot hold are rounded away.
func ParseDecimal(text string) (Decimal, error) {
	n, ok := scanNumeral(strings.TrimSpace(text))
	if !ok {
		return Decimal{}, notNumeric(text)
	}
	d, ok := n.natural()
	if !ok {
		return Decimal{}, numericOutOfRange(text)
	}
	return d, nil
}

// DecimalFromFloat rounds f's exact binary value to a scale.
func DecimalFromFloat(f float64, scale int) (Decimal, error) {
	if scale == 0 && math.Abs(f) < 1<<53 {
		return Int(int64(math.Round(f))), nil
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Decimal{}, overflow(types.MaxPrecision, scale, formatFloat(f))
	}
	fraction, exponent := math.Frexp(math.Abs(f))
	mantissa, shift := uint64(fraction*(1<<53)), 53-exponent
	if scale <= maxPower64 && 0 < shift && shift < 64 {
		scaled := uint128{lo: mantissa}.mulAdd(powersOfTen[scale].lo, 0)
		return signed(scaled.roundedQuo(1<<shift), f < 0, scale), nil
	}
	exact := new(big.Rat).SetFloat64(f)
	return roundedQuotient(exact.Num(), new(big.Int).Set(exact.Denom()), scale, scale)
}

func notNumeric(text string) error {
	return sqlerr.NumberTextInvalid.New("Numeric value '%s' is not recognized", text)
}

func numericOutOfRange(text string) error {
	return sqlerr.NumberOutOfRange.New("Numeric value '%s' is out of range", text)
}
