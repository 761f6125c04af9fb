package json

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// numberLimits describes the numbers that cannot change a profile node, given
// those that it has recorded. Its zero value covers none.
type numberLimits struct {
	// integerRank and decimalRank are the highest ranks that are covered.
	integerRank, decimalRank int16
	scale                    int16
	// inexact is set once a decimal was seen that no double represents exactly.
	inexact bool
}

// computeRank orders numbers by their count of integer digits, then by the first of them.
func computeRank(digits int, first byte) int { return digits<<4 | int(first&0x0F) }

// extendTo raises the limits, after the node has recorded number.
func (l *numberLimits) extendTo(number *value.Number, class value.Class, size schema.Size) {
	const maxRankedDigits, maxRankedScale = 18, 38
	if class.Kind == value.Decimal {
		l.inexact = l.inexact || class.LoadableTypes&value.InFloat == 0
		l.scale = max(l.scale, int16(min(size.Scale, maxRankedScale)))
		l.decimalRank = max(l.decimalRank, int16(max(computeRank(1, '0'), computeRank(min(size.Digits, maxRankedDigits), '9'))))
		return
	}
	covered := 0
	switch digits := len(number.IntegerPart); {
	case number.IntegerPart[0] == '0':
		covered = computeRank(1, '0')
	case digits == 16 || digits == 19:
		// The limits of FLOAT and INTEGER have that many digits and start with a 9.
		covered = computeRank(digits, '8')
	case digits < 19:
		covered = computeRank(digits, '9')
	}
	l.integerRank = max(l.integerRank, int16(covered))
}

// skipNumber returns the index after the number at i if that is valid and within the
// limits, and else failed. The byte at i must be from '-' to '9'.
//
// Signs and counts of digits are unpredictable, so nothing here branches on them.
func (l *numberLimits) skipNumber(t text, i int) (end int, isDecimal bool) {
	// Bit 4 is set in digits alone. Setting it in the first byte skips the sign.
	word := t.uint64At(i)
	integerStart := i + int(^word>>4&1)
	stops := markNonDigits(word&^0x0F | 0x10)
	for ; stops == 0; stops = markNonDigits(t.uint64At(i)) {
		i += 8
	}
	end = i + value.FirstMarkedByte(stops)
	digits, first := end-integerStart, t.byteAt(integerStart)
	// No digit at all, a zero before others, or '.' or '/' for a sign.
	if digits == 0 || (int(first^'0')-1)&(1-digits) < 0 || byte(word)|1 == '/' {
		return failed, false
	}
	if after := t.byteAt(end); after != '.' {
		if after|0x20 == 'e' {
			return l.skipExponent(t, end, integerStart, digits, 0), true
		}
		if computeRank(digits, first) > int(l.integerRank) {
			return failed, false
		}
		return end, false
	}
	fraction := end + 1
	for stops &= stops - 1; stops == 0; stops = markNonDigits(t.uint64At(i)) {
		i += 8
	}
	end = i + value.FirstMarkedByte(stops)
	scale := end - fraction
	if scale == 0 {
		return failed, true
	}
	if t.byteAt(end)|0x20 == 'e' {
		return l.skipExponent(t, end, integerStart, digits, scale), true
	}
	for scale > int(l.scale) {
		scale--
		if t.byteAt(fraction+scale) != '0' {
			return failed, true
		}
	}
	if computeRank(digits, first) > int(l.decimalRank) ||
		digits+scale > value.SafeDoubleDigits && !l.inexact && !t.isNearDouble(integerStart, digits, scale, 0) {
		return failed, true
	}
	return end, true
}

// skipExponent continues from the e at index mark.
func (l *numberLimits) skipExponent(t text, mark, integerStart, digits, scale int) int {
	const maxExponentDigits = 3
	sign, i := 1, mark+1
	if c := t.byteAt(i); (c-'+')&^2 == 0 {
		// '+' and '-' lie on either side of ','.
		sign, i = ','-int(c), i+1
	}
	count := value.FirstMarkedByte(markNonDigits(t.uint64At(i)))
	if count == 0 || count > maxExponentDigits {
		return failed
	}
	exponent := sign * int(t.appendDigits(0, i, count))
	if computeRank(max(digits+exponent, 1), t.byteAt(integerStart)) > int(l.decimalRank) || scale-exponent > int(l.scale) ||
		digits+scale > value.SafeDoubleDigits && !l.inexact && !t.isNearDouble(integerStart, digits, scale, exponent) {
		return failed
	}
	return i + count
}

// markNonDigits marks the top bit of each byte of word that is not a digit. Marks after
// a byte that is not ASCII are undefined. Unlike those of value.MarkNonDigits, the
// marks after a point are valid, so that one word serves both sides of it.
func markNonDigits(word uint64) uint64 { return ((word ^ '0'*ones + 0x76*ones) | word) & value.TopBits }

// isNearDouble is value.IsNearDouble for the digits at integerStart, a point, the
// digits after it, and an exponent.
func (t text) isNearDouble(integerStart, digits, scale, exponent int) bool {
	const maxUint64Digits = 19
	for zero := integerStart; digits+scale-max(zero-integerStart-1, 0) > maxUint64Digits; zero++ {
		if t.byteAt(zero) != '0' && t.byteAt(zero) != '.' {
			return false
		}
	}
	return value.IsNearDouble(t.appendDigits(t.appendDigits(0, integerStart, digits), integerStart+digits+1, scale), scale-exponent)
}

var powersOfTen = [8]uint64{1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000}

func (t text) appendDigits(sum uint64, i, count int) uint64 {
	for ; count >= 8; i, count = i+8, count-8 {
		sum = sum*100_000_000 + value.ParseEightDigits(t.uint64At(i))
	}
	return sum*powersOfTen[count&7] + value.ParseEightDigits(t.uint64At(i)<<1<<((63-8*count)&63))
}

// scanNumber parses the number at start with the full grammar and adds it to the profile.
func (s *Scanner) scanNumber(m *member, start int) int {
	data := s.chunk.Data[start:]
	var number value.Number
	length := number.Parse(data)
	if data[0] == '/' {
		return s.failAt(start, errValue)
	}
	if after := s.text.byteAt(start + length); length == 0 || after-'0' <= 9 || after == '.' || after|0x20 == 'e' {
		return s.scanNonFinite(m, start, start+length, errNumber)
	}
	class, size := m.node.AddNumber(&number, data[:length], s.chunk.LocateLazily(start))
	if m.node.Format() == nil {
		m.numbers.extendTo(&number, class, size)
	}
	return start + length
}
