package types

func (t Type) leading() int { return t.Precision - t.Scale }

func sized(leading, scale int) Type { return NumberOf(leading+scale, scale) }

// Sum is the type of a + b and a - b, for two NUMBERs.
func Sum(a, b Type) Type { return sized(max(a.leading(), b.leading())+1, max(a.Scale, b.Scale)) }

// Product is the type of a * b.
func Product(a, b Type) Type {
	return sized(a.leading()+b.leading(), min(a.Scale+b.Scale, max(a.Scale, b.Scale, 12)))
}

// Quotient is the type of a / b.
func Quotient(a, b Type) Type { return sized(a.leading()+b.Scale, max(a.Scale, min(a.Scale+6, 12))) }

// Remainder is the type of a % b.
func Remainder(a, b Type) Type {
	t, _ := widen(a, b)
	return t
}

// Total is the type of SUM over a NUMBER.
func Total(t Type) Type { return sized(t.leading()+12, t.Scale) }

// StorageBytes is the size of the integer in which Snowflake keeps a NUMBER of some precision.
func StorageBytes(precision int) int {
	for _, size := range [...]struct{ digits, bytes int }{{2, 1}, {4, 2}, {9, 4}, {18, 8}} {
		if precision <= size.digits {
			return size.bytes
		}
	}
	return 16
}
