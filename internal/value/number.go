package value

import (
	"encoding/binary"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// The largest magnitudes that types represent exactly.
const (
	maxExactDouble = "9007199254740992"
	maxInt64       = "9223372036854775807"
	minInt64       = "9223372036854775808"
	maxUint64      = "18446744073709551615"
	maxBigNumeric  = "578960446186580977117854925043439539265"
)

// maxExponent exceeds every type's range and keeps sums from overflowing.
const maxExponent = 500_000_000

// Number is a parsed JSON number.
type Number struct {
	// IntegerPart and FractionPart are the digits on either side of the point.
	IntegerPart, FractionPart []byte
	Exponent                  int
	IsNegative                bool
	// IsDecimal is set when the number has a point or an exponent.
	IsDecimal bool
}

// Parse reads the longest number in JSON's grammar at the start of text and
// returns its length, which is 0 if there is none.
func (n *Number) Parse(text []byte) int {
	*n = Number{IsNegative: len(text) > 0 && text[0] == '-'}
	i := 0
	if n.IsNegative {
		i++
	}
	end := findDigitsEnd(text, i)
	if end == i {
		return 0
	}
	if text[i] == '0' {
		end = i + 1
	}
	n.IntegerPart, i = text[i:end], end
	if i < len(text) && text[i] == '.' {
		end = findDigitsEnd(text, i+1)
		if end == i+1 {
			return i
		}
		n.FractionPart, n.IsDecimal, i = text[i+1:end], true, end
	}
	if i+1 < len(text) && text[i]|0x20 == 'e' {
		return n.parseExponent(text, i)
	}
	return i
}

func (n *Number) parseExponent(text []byte, markerIndex int) int {
	i := markerIndex + 1
	if text[i] == '+' || text[i] == '-' {
		i++
	}
	end := findDigitsEnd(text, i)
	if end == i {
		return markerIndex
	}
	for _, digit := range text[i:end] {
		n.Exponent = min(n.Exponent, maxExponent/10)*10 + int(digit-'0')
	}
	n.IsDecimal = true
	if text[markerIndex+1] == '-' {
		n.Exponent = -n.Exponent
	}
	return end
}

func findDigitsEnd(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if marks := MarkNonDigits(binary.LittleEndian.Uint64(text[i:])); marks != 0 {
			return i + FirstMarkedByte(marks)
		}
	}
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// Classify returns the types that represent the number exactly, and its size.
func (n *Number) Classify() (Class, schema.Size) {
	head, tail, exponent := n.trimZeros()
	count := len(head) + len(tail)
	size := schema.Size{Digits: max(count+exponent, 0), Scale: max(-exponent, 0)}
	class := Class{Kind: Integer, LoadableTypes: InString}
	if size.Digits <= schema.NumericDigits && size.Scale <= schema.NumericScale {
		class.LoadableTypes |= InNumeric
	}
	if size.Scale <= schema.BigNumericScale && isAtMost(head, tail, size.Digits, maxBigNumeric) {
		class.LoadableTypes |= InBigNumeric
	}
	int64Limit, jsonLimit := maxInt64, maxUint64
	if n.IsNegative {
		int64Limit, jsonLimit = minInt64, minInt64
	}
	isInt64 := size.Scale == 0 && isAtMost(head, tail, size.Digits, int64Limit)
	if n.IsDecimal {
		class.Kind = Decimal
		if isExactAsDouble(head, tail, exponent) {
			class.LoadableTypes |= InFloat | InJSON
		}
		if isInt64 {
			class.ConvertibleTypes = InInteger
		}
		return class, size
	}
	if isInt64 {
		class.LoadableTypes |= InInteger
	}
	if isAtMost(head, tail, size.Digits, maxExactDouble) {
		class.LoadableTypes |= InFloat
	}
	if isAtMost(head, tail, size.Digits, jsonLimit) {
		class.LoadableTypes |= InJSON
	}
	return class, size
}

// trimZeros drops leading and trailing zeros: the magnitude is the digits of
// head, then of tail, times ten to the exponent.
func (n *Number) trimZeros() (head, tail []byte, exponent int) {
	head, tail = n.IntegerPart, n.FractionPart
	for len(tail) > 0 && tail[len(tail)-1] == '0' {
		tail = tail[:len(tail)-1]
	}
	exponent = n.Exponent - len(tail)
	for len(tail) == 0 && len(head) > 0 && head[len(head)-1] == '0' {
		head, exponent = head[:len(head)-1], exponent+1
	}
	for len(head) > 0 && head[0] == '0' {
		head = head[1:]
	}
	for len(head) == 0 && len(tail) > 0 && tail[0] == '0' {
		tail = tail[1:]
	}
	if len(head)+len(tail) == 0 {
		exponent = 0
	}
	return head, tail, exponent
}

// isAtMost compares the integer part of a number that has the given count of digits
// before its point with limit.
func isAtMost(head, tail []byte, digits int, limit string) bool {
	if digits != len(limit) {
		return digits < len(limit)
	}
	return isPrefixAtMost(head, tail, limit)
}

func isPrefixAtMost(head, tail []byte, limit string) bool {
	var buffer [len(maxBigNumeric)]byte
	n := copy(buffer[:len(limit)], head)
	n += copy(buffer[n:len(limit)], tail)
	return string(buffer[:n]) <= limit[:n]
}

// AppendDigits continues a decimal number with further digits.
func AppendDigits(value uint64, digits []byte) uint64 {
	for ; len(digits) >= 8; digits = digits[8:] {
		value = value*100_000_000 + ParseEightDigits(binary.LittleEndian.Uint64(digits))
	}
	for _, digit := range digits {
		value = value*10 + uint64(digit-'0')
	}
	return value
}

// AppendPlain writes the number without exponent or redundant zeros. Classify
// must have shown that a type represents it, since that bounds its length.
func (n *Number) AppendPlain(out []byte) []byte {
	head, tail, exponent := n.trimZeros()
	count := len(head) + len(tail)
	if count == 0 {
		return append(out, '0')
	}
	if n.IsNegative {
		out = append(out, '-')
	}
	point := count + exponent
	for i := min(point-1, 0); i < max(count, point); i++ {
		if i == point {
			out = append(out, '.')
		}
		switch {
		case i < 0 || i >= count:
			out = append(out, '0')
		case i < len(head):
			out = append(out, head[i])
		default:
			out = append(out, tail[i-len(head)])
		}
	}
	return out
}
