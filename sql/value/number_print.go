package value

import (
	"math/big"
	"strconv"
	"strings"
)

// Format prints a Decimal or a float64.
func (m *NumberModel) Format(v Value) string {
	var text string
	f, isFloat := v.(float64)
	switch {
	case !isFloat:
		text = v.(Decimal).String()
	case m.minimal != "":
		text = formatFloat(f)
	default:
		text = strconv.FormatFloat(f, 'g', -1, 64)
	}
	n, finite := scanNumeral(text)
	if m.percent {
		n.exponent += 2
	}
	p := numberPrinter{NumberModel: m, negative: n.negative}
	switch {
	case m.minimal == "":
		p.layOut(n, finite)
	case finite:
		p.digits = m.minimalText(n)
	default:
		p.digits = strings.TrimPrefix(text, "-")
	}
	for _, e := range m.elements {
		p.print(e)
	}
	return string(p.out)
}

// maxPositionalDigits is where TM9 gives way to scientific notation.
const maxPositionalDigits = 38

func (m *NumberModel) minimalText(n numeral) string {
	if m.maxFraction >= 0 {
		n = n.round(m.maxFraction)
	}
	if n.digits == "" && m.blankZero {
		return " "
	}
	whole, fraction := n.split(max(-n.exponent, 0))
	tooLong := len(whole) > maxPositionalDigits
	if whole == "" {
		whole = "0"
	}
	for i := len(whole) - m.groupSize; m.groupSize > 0 && i > 0; i -= m.groupSize {
		whole = whole[:i] + "," + whole[i:]
	}
	positional := strings.TrimSuffix(whole+"."+fraction, ".")

	mantissa, power := n.normalized(1, len(n.digits))
	digits := strings.TrimRight(mantissa.digits, "0")
	if digits == "" {
		digits = "0"
	}
	scientific := strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + exponentLetter(m.minimal) + strconv.Itoa(power)

	if style := strings.ToUpper(m.minimal); tooLong || style == "TME" || style == "TM" && len(scientific) < len(positional) {
		return scientific
	}
	return positional
}

// exponentLetter takes the case of an element's first letter.
func exponentLetter(element string) string {
	if element[0] >= 'a' {
		return "e"
	}
	return "E"
}

type numberPrinter struct {
	*NumberModel
	negative bool
	// digits has one character for each position: a digit, a space or #. For TM it is the whole number.
	digits string
	power  int
	// started says that the sign and the dollar, which stand next to the first digit, are out.
	started bool
	out     []byte
}

func (p *numberPrinter) layOut(n numeral, finite bool) {
	if p.exponent && finite {
		n, p.power = n.normalized(p.whole, p.fraction)
	}
	var whole, fraction string
	if finite {
		whole, fraction = n.round(p.fraction).split(p.fraction)
	}
	if p.hex != "" && finite {
		whole = p.hexDigits(whole)
	}
	if !finite || len(whole) > p.whole {
		p.digits = strings.Repeat("#", p.whole+p.fraction)
		return
	}
	shown := max(len(whole), p.whole-p.firstZero)
	if !p.blankZero {
		shown = max(shown, min(p.whole, 1))
	}
	kept := max(len(strings.TrimRight(fraction, "0")), p.lastZero+1-p.whole)
	p.digits = strings.Repeat(" ", p.whole-shown) + strings.Repeat("0", shown-len(whole)) + whole +
		fraction[:kept] + strings.Repeat(" ", p.fraction-kept)
}

// hexDigits respells a magnitude. With no sign in the model, a negative number is in two's complement.
func (p *numberPrinter) hexDigits(decimal string) string {
	n, ok := new(big.Int).SetString(decimal, 10)
	if !ok {
		return ""
	}
	if p.negative && !p.signed && n.BitLen() <= 4*p.whole {
		n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(4*p.whole)), n)
	}
	if p.hex == "X" {
		return strings.ToUpper(n.Text(16))
	}
	return n.Text(16)
}

// put writes one character, but no padding in compact mode.
func (p *numberPrinter) put(e numberElement, c byte) {
	if c != ' ' || !e.compact {
		p.out = append(p.out, c)
	}
}

func (p *numberPrinter) putSign(e numberElement, positive byte) {
	if p.negative {
		positive = '-'
	}
	p.put(e, positive)
}

func (p *numberPrinter) start(e numberElement) {
	if p.started {
		return
	}
	p.started = true
	if e.compact = e.compact || p.minimal != ""; p.plus {
		p.putSign(e, '+')
	} else if !p.signed && p.hex == "" {
		p.putSign(e, ' ')
	}
	if p.dollar {
		p.out = append(p.out, '$')
	}
}

func (p *numberPrinter) print(e numberElement) {
	switch e.part {
	case partLiteral, partPercent:
		p.out = append(p.out, e.text...)
	case partDigit:
		if p.digits[e.place] != ' ' {
			p.start(e)
		}
		if p.put(e, p.digits[e.place]); e.place == p.whole-1 {
			p.start(e)
		}
	case partGroup:
		if p.started {
			p.put(e, ',')
		} else {
			p.put(e, ' ')
		}
	case partPoint:
		p.start(e)
		p.put(e, '.')
	case partMinimal:
		p.start(e)
		p.out = append(p.out, p.digits...)
	case partSign:
		p.putSign(e, '+')
	case partMinus:
		p.putSign(e, ' ')
	case partExponent:
		p.printExponent(e)
	}
}

// variableExponentWidth is the room that EE takes in fill mode.
const variableExponentWidth = len("E-200")

func (p *numberPrinter) printExponent(e numberElement) {
	p.out = append(p.out, exponentLetter(e.text)...)
	width := len(e.text) - len("E+")
	if width == 0 {
		text := strconv.Itoa(p.power)
		p.out = append(p.out, text...)
		for range variableExponentWidth - 1 - len(text) {
			p.put(e, ' ')
		}
		return
	}
	if p.power < 0 {
		p.put(e, '-')
	} else {
		p.put(e, '+')
	}
	digits := appendPadded(nil, max(p.power, -p.power), width)
	if len(digits) > width {
		digits = []byte(strings.Repeat("#", width))
	}
	p.out = append(p.out, digits...)
}
