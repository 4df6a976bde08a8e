package value

import (
	"strconv"
	"strings"

	"github.com/firn-sql/firn/sql/types"
)

// numeral is a number in decimal notation: digits times 10^exponent.
type numeral struct {
	negative bool
	// digits has no leading zeros, so it is empty for zero.
	digits   string
	exponent int
}

// maxExponent is where exponents saturate: far outside any type, and safe to add to.
const maxExponent = 1 << 30

// scanNumeral reads [sign] digits [. digits] [e [sign] digits], and nothing else.
func scanNumeral(text string) (n numeral, ok bool) {
	n.negative, text = cutSign(text)
	whole, rest := cutDigits(text)
	var fraction string
	if strings.HasPrefix(rest, ".") {
		fraction, rest = cutDigits(rest[1:])
	}
	if whole == "" && fraction == "" {
		return n, false
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		negative, unsigned := cutSign(rest[1:])
		var digits string
		if digits, rest = cutDigits(unsigned); digits == "" {
			return n, false
		}
		// Out of range, Atoi gives the largest int.
		exponent, _ := strconv.Atoi(digits)
		if n.exponent = min(exponent, maxExponent); negative {
			n.exponent = -n.exponent
		}
	}
	n.digits = strings.TrimLeft(whole+fraction, "0")
	n.exponent -= len(fraction)
	return n, rest == ""
}

func cutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// at rounds n to a scale, and reports whether it fits 38 digits there.
func (n numeral) at(scale int) (Decimal, bool) {
	keep := len(n.digits) + n.exponent + scale
	if n.digits == "" || keep < 0 {
		return Decimal{Scale: scale}, true
	}
	if keep > types.MaxPrecision {
		return Decimal{}, false
	}
	var m uint128
	for i := range keep {
		var digit uint64
		if i < len(n.digits) {
			digit = uint64(n.digits[i] - '0')
		}
		m = m.mulAdd(10, digit)
	}
	if keep < len(n.digits) && n.digits[keep] >= '5' {
		m = m.mulAdd(1, 1)
	}
	d := signed(m, n.negative, scale)
	return d, d.fits(types.MaxPrecision)
}

// natural returns n at the scale it was written with, rounded if 38 digits cannot hold that.
func (n numeral) natural() (Decimal, bool) {
	room := types.MaxPrecision - (len(n.digits) + n.exponent)
	scale := max(min(-n.exponent, types.MaxScale, room), 0)
	d, ok := n.at(scale)
	if !ok && scale > 0 {
		return n.at(scale - 1)
	}
	return d, ok
}

// scanLaxNumeral also allows white space around a number, and takes a missing mantissa or exponent as 0.
func scanLaxNumeral(text string) (numeral, bool) {
	text = strings.TrimSpace(text)
	if n, ok := scanNumeral(text); ok || text == "" {
		return n, ok
	}
	if text[0]|0x20 == 'e' {
		text = "0" + text
	}
	if text[len(text)-1]|0x20 == 'e' {
		text += "0"
	}
	return scanNumeral(text)
}

// fit returns n, which was read from text, as a value of a NUMBER type.
func (n numeral) fit(t types.Type, text string) (Value, error) {
	if d, ok := n.at(t.Scale); ok && d.within(t) {
		return d, nil
	}
	return nil, numericOutOfRange(text)
}

// float returns n, which was read from text, as a FLOAT.
func (n numeral) float(text string) (Value, error) {
	f, err := strconv.ParseFloat("0"+n.digits+"e"+strconv.Itoa(n.exponent), 64)
	if err != nil {
		return nil, numericOutOfRange(text)
	}
	if n.negative {
		f = -f
	}
	return f, nil
}

// round returns n with at most scale digits of fraction.
func (n numeral) round(scale int) numeral {
	keep := len(n.digits) + n.exponent + scale
	if keep >= len(n.digits) {
		return n
	}
	up := keep >= 0 && n.digits[keep] >= '5'
	n.digits, n.exponent = n.digits[:max(keep, 0)], -scale
	if up {
		head := strings.TrimRight(n.digits, "9")
		zeros := strings.Repeat("0", len(n.digits)-len(head))
		if head == "" {
			n.digits = "1" + zeros
		} else {
			n.digits = head[:len(head)-1] + string(head[len(head)-1]+1) + zeros
		}
	}
	return n
}

// split spells n's two sides, with no leading zeros, and scale digits of fraction. It must have no more.
func (n numeral) split(scale int) (whole, fraction string) {
	digits := n.digits
	if digits != "" {
		digits += strings.Repeat("0", n.exponent+scale)
	}
	digits = strings.Repeat("0", max(scale-len(digits), 0)) + digits
	return digits[:len(digits)-scale], digits[len(digits)-scale:]
}

// normalized rounds n to so many digits on each side of the point, and returns the power of ten taken out.
func (n numeral) normalized(whole, fraction int) (numeral, int) {
	if n.digits == "" {
		return n, 0
	}
	n = n.round(whole + fraction - len(n.digits) - n.exponent)
	power := len(n.digits) + n.exponent - whole
	n.exponent -= power
	return n.round(fraction), power
}
