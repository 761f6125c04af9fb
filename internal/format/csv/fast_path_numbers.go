package csv

import (
	"bytes"
	"encoding/binary"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// maxInt64Digits is the number of digits up to which every integer is an INTEGER.
const maxInt64Digits = 18

// numberLimits describes the numbers that add no information to a column. A zero before the separator is not counted as a digit.
type numberLimits struct {
	// integerDigits limits integers without separators. It is -1 before the first.
	integerDigits int
	// separator is the decimal one, or 0 while it is unknown. A decimal may have up to digits
	// before it, which is -1 before the first decimal, and up to scale after it.
	separator     byte
	digits, scale int
	// isAmbiguous is set while the separator may also be one of thousands. Only numbers that prove neither are covered then.
	isAmbiguous bool
	// needsConversion is set once a number needed rewriting, and inexact once a decimal was not exactly a double.
	needsConversion, inexact bool
	size                     schema.Size
}

func (c *columnProfile) buildNumberLimits() numberLimits {
	l := numberLimits{integerDigits: -1, digits: -1}
	separator := c.chooseSeparator(&l)
	size := c.sizes[separator]
	l.size, l.scale = schema.Size{Digits: size.digits.Value, Scale: size.scale.Value}, size.scale.Value
	maxIntegerDigits := value.SafeDoubleDigits
	for _, bucket := range c.classes {
		cell := bucket.Class
		class := cell.Classes[separator]
		isInexact := (class.LoadableTypes|class.ConvertibleTypes)&value.InFloat == 0
		switch {
		case cell.Ambiguous || !class.Kind.IsNumber():
			continue
		case class.Kind == value.Decimal:
			l.inexact = l.inexact || isInexact
			if cell.Kind == separatedNumberCell {
				l.digits = min(size.digits.Value, maxInt64Digits)
			}
		case cell.Kind == typedCell:
			if isInexact {
				maxIntegerDigits = maxInt64Digits + 1
			}
			l.integerDigits = min(c.sizes[decimalPoint].digits.Value, c.sizes[decimalComma].digits.Value, maxIntegerDigits)
		}
		l.needsConversion = l.needsConversion || class.LoadableTypes == value.InString && class.ConvertibleTypes != 0
	}
	if l.isAmbiguous {
		l.digits = min(l.digits, c.sizes[1-separator].digits.Value-3, 3)
	}
	return l
}

// chooseSeparator prefers a separator that some cell proves. Whatever the file's convention,
// the column is then parsed with that one or stays text.
func (c *columnProfile) chooseSeparator(l *numberLimits) (chosen int) {
	for _, bucket := range c.classes {
		cell := bucket.Class
		for separator, class := range cell.Classes {
			switch {
			case cell.Kind != separatedNumberCell || cell.Ambiguous || !class.Kind.IsNumber():
			case cell.Classes[1-separator].Kind == value.Null:
				l.separator, l.isAmbiguous = decimalSeparators[separator], false
				return separator
			case class.Kind == value.Decimal && cell.Classes[1-separator].Kind == value.Integer:
				chosen, l.separator, l.isAmbiguous = separator, decimalSeparators[separator], true
			}
		}
	}
	return chosen
}

// countDigitsAt counts the digits from data[i]. None is a delimiter, so they end with the cell.
func countDigitsAt(data []byte, i int) (n int) {
	for {
		if marks := value.MarkNonDigits(binary.LittleEndian.Uint64(data[i+n:])); marks != 0 {
			return n + value.FirstMarkedByte(marks)
		}
		n += 8
	}
}

func (r *columnRun) skipNumbers(i int) int {
	data, l := r.data, &r.known.numbers
	for ; i < len(r.bounds)-1; i += r.step {
		start, end := r.locateCell(i)
		if uint(end-start-1) >= uint(r.maxLength) || r.customMarkers != nil && !r.mayBeValue(start, end) {
			if r.skipNull(start, end) {
				continue
			}
			return i
		}
		// Signs and zeros are unpredictable, so no branch depends on them.
		first := start + boolToInt(data[start] == '-')
		digits, zero := countDigitsAt(data, first), boolToInt(data[first] == '0')
		point, scale := first+digits, end-first-digits-1
		switch {
		case digits == 0 || zero&boolToInt(digits > 1) != 0:
		case point == end:
			// A number of 19 digits that starts with 9 may exceed INTEGER.
			if digits-zero <= l.integerDigits && (digits <= maxInt64Digits || data[first] != '9') {
				continue
			}
		case data[point] != l.separator || scale <= 0 || countDigitsAt(data, point+1) != scale || digits-zero > l.digits:
		case l.isAmbiguous && (scale != 3 || zero != 0):
		case scale <= l.scale && digits+scale <= value.SafeDoubleDigits, l.coversLongDecimal(data[first:point], data[point+1:end]):
			continue
		}
		if !r.skipNull(start, end) && !l.coversFormattedNumber(data[start:end], &r.scratch) {
			return i
		}
	}
	return i
}

func boolToInt(condition bool) (n int) {
	if condition {
		n = 1
	}
	return n
}

// coversLongDecimal checks a decimal with more digits than a double is certain to preserve.
func (l *numberLimits) coversLongDecimal(integer, fraction []byte) bool {
	for len(fraction) > 0 && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	count := len(integer) + len(fraction)
	return len(fraction) <= l.scale && (count <= value.SafeDoubleDigits || l.inexact ||
		count <= maxInt64Digits+1 && value.IsNearDouble(value.AppendDigits(value.AppendDigits(0, integer), fraction), len(fraction)))
}

// coversFormattedNumber checks a number with an exponent or with thousands separators.
func (l *numberLimits) coversFormattedNumber(text []byte, scratch *[]byte) bool {
	if l.separator == 0 || l.isAmbiguous {
		return false
	}
	var number value.Number
	if l.separator != '.' || number.Parse(text) != len(text) {
		if !l.needsConversion || !hasSeparator(text) || text[len(text)-1]-'0' > 9 {
			return false
		}
		*scratch = appendNumber((*scratch)[:0], text, l.separator)
		if number.Parse(*scratch) != len(*scratch) {
			return false
		}
	} else if bytes.IndexByte(text, '.') < 0 {
		return false
	}
	class, size := number.Classify()
	return size.Digits <= min(l.size.Digits, value.SafeDoubleDigits) && size.Scale <= l.size.Scale &&
		(!number.IsDecimal || l.digits >= 0 && (l.inexact || class.LoadableTypes&value.InFloat != 0))
}
