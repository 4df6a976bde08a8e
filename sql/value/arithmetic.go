package value

import (
	"cmp"
	"math/big"
	"math/bits"

	"github.com/firn-sql/firn/sql/sqlerr"
	"github.com/firn-sql/firn/sql/types"
)

// Every operation here is exact, then rounded once, ties away from zero. Each tries
// machine words first and falls back on math/big.

// Rescale returns d at another scale. It fails past 38 digits.
func (d Decimal) Rescale(scale int) (Decimal, error) {
	if r, ok := d.rescaleFast(scale); ok {
		return r, nil
	}
	return roundedQuotient(d.Big(), big.NewInt(1), scale-d.Scale, scale)
}

func (d Decimal) rescaleFast(scale int) (Decimal, bool) {
	switch shift := scale - d.Scale; {
	case shift == 0:
		return d, d.fits(types.MaxPrecision)
	case shift > maxPower64 || shift < -maxPower64:
		return Decimal{}, false
	case shift > 0:
		return signed(d.magnitude().mulAdd(powersOfTen[shift].lo, 0), d.Hi < 0, scale), d.fits(types.MaxPrecision - shift)
	default:
		return signed(d.magnitude().roundedQuo(powersOfTen[-shift].lo), d.Hi < 0, scale), true
	}
}

func (u uint128) roundedQuo(divisor uint64) uint128 {
	quotient, rem := u.quoRem(divisor)
	if rem >= divisor-rem {
		return quotient.mulAdd(1, 1)
	}
	return quotient
}

// align brings two numbers to one scale, if both fit it.
func align(a, b Decimal) (x, y Decimal, ok bool) {
	scale := max(a.Scale, b.Scale)
	x, xFits := a.rescaleFast(scale)
	y, yFits := b.rescaleFast(scale)
	return x, y, xFits && yFits
}

func alignBig(a, b Decimal) (x, y *big.Int, scale int) {
	scale = max(a.Scale, b.Scale)
	x, y = a.Big(), b.Big()
	return x.Mul(x, PowerOfTen(scale-a.Scale)), y.Mul(y, PowerOfTen(scale-b.Scale)), scale
}

// PowerOfTen returns 10^n.
func PowerOfTen(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// roundedQuotient returns n * 10^shift / divisor as the unscaled integer of a Decimal. It overwrites both.
func roundedQuotient(n, divisor *big.Int, shift, scale int) (Decimal, error) {
	if shift >= 0 {
		n.Mul(n, PowerOfTen(shift))
	} else {
		divisor.Mul(divisor, PowerOfTen(-shift))
	}
	away := big.NewInt(int64(n.Sign() * divisor.Sign()))
	quotient, rem := n.QuoRem(n, divisor, new(big.Int))
	if rem.Lsh(rem, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, away)
	}
	return DecimalFromBig(quotient, scale)
}

// Cmp compares by value, whatever the scales, and returns -1, 0 or 1.
func (d Decimal) Cmp(other Decimal) int {
	if x, y, ok := align(d, other); ok {
		return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo))
	}
	x, y, _ := alignBig(d, other)
	return x.Cmp(y)
}

// Add returns d + other at the given scale.
func (d Decimal) Add(other Decimal, scale int) (Decimal, error) {
	if x, y, ok := align(d, other); ok {
		lo, carry := bits.Add64(x.Lo, y.Lo, 0)
		hi := x.Hi + y.Hi + int64(carry)
		if wrapped := (x.Hi^hi)&(y.Hi^hi) < 0; !wrapped {
			return Decimal{Hi: hi, Lo: lo, Scale: x.Scale}.Rescale(scale)
		}
	}
	x, y, common := alignBig(d, other)
	return roundedQuotient(x.Add(x, y), big.NewInt(1), scale-common, scale)
}

// Sub returns d - other at the given scale.
func (d Decimal) Sub(other Decimal, scale int) (Decimal, error) { return d.Add(other.Neg(), scale) }

// Mul returns d * other at the given scale.
func (d Decimal) Mul(other Decimal, scale int) (Decimal, error) {
	if x, y := d.magnitude(), other.magnitude(); x.hi == 0 && y.hi == 0 {
		if hi, lo := bits.Mul64(x.lo, y.lo); hi>>63 == 0 {
			return signed(uint128{hi, lo}, d.Hi^other.Hi < 0, d.Scale+other.Scale).Rescale(scale)
		}
	}
	x := d.Big()
	return roundedQuotient(x.Mul(x, other.Big()), big.NewInt(1), scale-d.Scale-other.Scale, scale)
}

// Div returns d / other at the given scale.
func (d Decimal) Div(other Decimal, scale int) (Decimal, error) {
	if other.Sign() == 0 {
		return Decimal{}, ErrDivisionByZero
	}
	shift := scale + other.Scale - d.Scale
	if divisor := other.magnitude(); divisor.hi == 0 && shift >= 0 {
		if x, ok := d.rescaleFast(d.Scale + shift); ok {
			return signed(x.magnitude().roundedQuo(divisor.lo), d.Hi^other.Hi < 0, scale), nil
		}
	}
	return roundedQuotient(d.Big(), other.Big(), shift, scale)
}

// Mod returns the remainder of d / other, which has d's sign, at the given scale.
func (d Decimal) Mod(other Decimal, scale int) (Decimal, error) {
	if other.Sign() == 0 {
		return Decimal{}, ErrDivisionByZero
	}
	if x, y, ok := align(d, other); ok && y.magnitude().hi == 0 {
		_, rem := x.magnitude().quoRem(y.magnitude().lo)
		return signed(uint128{lo: rem}, d.Hi < 0, x.Scale).Rescale(scale)
	}
	x, y, common := alignBig(d, other)
	return roundedQuotient(x.Rem(x, y), big.NewInt(1), scale-common, scale)
}

// ErrDivisionByZero is the failure of dividing any number by zero.
var ErrDivisionByZero = sqlerr.DivisionByZero.New("Division by zero")
