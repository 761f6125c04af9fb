package value

import (
	"bytes"
	"math/bits"
	"strconv"
)

// SafeDoubleDigits is how many significant digits every double keeps.
const SafeDoubleDigits = 15

// isExactAsDouble reports whether the nearest double, printed to as many digits, is
// the same number.
func isExactAsDouble(head, tail []byte, exponent int) bool {
	const maxDecimalExponent, maxUint64Digits = 307, 19
	count := len(head) + len(tail)
	if magnitude := count + exponent; count <= SafeDoubleDigits && -maxDecimalExponent < magnitude && magnitude <= maxDecimalExponent {
		return true
	}
	if count <= maxUint64Digits && IsNearDouble(AppendDigits(AppendDigits(0, head), tail), -exponent) {
		return true
	}
	return roundTripsAsDouble(head, tail, exponent)
}

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// IsNearDouble reports whether a double is guaranteed to be within half a unit in the
// last place of digits / 10^scale. False means no, or not known.
//
// Powers of two only move a double's exponent, so take digits / 5^scale, shifted
// until the quotient has a double's 53 bits. The remainder is then the distance
// to the double below, and one unit of digits is 1<<shift, both over 5^scale.
func IsNearDouble(digits uint64, scale int) bool {
	if uint(scale) >= uint(len(powersOfFive)) || digits == 0 {
		return false
	}
	divisor := powersOfFive[scale]
	digitsZeros, divisorZeros := bits.LeadingZeros64(digits), bits.LeadingZeros64(divisor)
	_, below := bits.Sub64(digits<<(digitsZeros&63), divisor<<(divisorZeros&63), 0)
	shift := 52 + digitsZeros - divisorZeros + int(below)
	if shift <= 0 || shift >= 64 {
		return shift > 0
	}
	_, remainder := bits.Div64(digits>>((64-shift)&63), digits<<(shift&63), divisor)
	return min(remainder, divisor-remainder) < 1<<((shift-1)&63)
}

func roundTripsAsDouble(head, tail []byte, exponent int) bool {
	const maxDoubleDigits = 767
	count := len(head) + len(tail)
	if count > maxDoubleDigits {
		return false
	}
	// Written as d.ddde+xx, the form in which strconv prints.
	var expectedBuffer, actualBuffer [48]byte
	expected := append(append(append(expectedBuffer[:0], 0), head...), tail...)
	expected[0], expected[1] = expected[1], '.'
	if count == 1 {
		expected = expected[:1]
	}
	power, sign := count+exponent-1, byte('+')
	if power < 0 {
		power, sign = -power, '-'
	}
	expected = append(expected, 'e', sign)
	if power < 10 {
		expected = append(expected, '0')
	}
	expected = strconv.AppendInt(expected, int64(power), 10)
	double, err := strconv.ParseFloat(string(expected), 64)
	// The shortest form can differ from the rounded one just above a power of two.
	return err == nil && (bytes.Equal(strconv.AppendFloat(actualBuffer[:0], double, 'e', -1, 64), expected) ||
		bytes.Equal(strconv.AppendFloat(actualBuffer[:0], double, 'e', count-1, 64), expected))
}
