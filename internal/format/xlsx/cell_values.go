package xlsx

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// appendNumber appends a stored number in JSON's grammar, and reports whether it is a number.
func appendNumber(out, text []byte) ([]byte, bool) {
	var number value.Number
	if number.Parse(text) != len(text) {
		// XML Schema also allows forms such as +1 and .5.
		double, err := strconv.ParseFloat(string(text), 64)
		return strconv.AppendFloat(out, double, 'g', -1, 64), err == nil && !math.IsInf(double, 0) && !math.IsNaN(double)
	}
	if number.IsDecimal && len(text) > value.SafeDoubleDigits+1 {
		text = shortenDouble(text, &number)
	}
	start := len(out)
	out = append(out, text...)
	if index := bytes.IndexByte(text, 'E'); index >= 0 {
		// The CSV reader classifies 12E3 as a code.
		out[start+index] = 'e'
	}
	return out, true
}

// shortenDouble returns the shortest text of the same double, if text is one printed with 16 or 17 digits:
// Excel stores 19.99 as 19.989999999999998. Any other number keeps all its digits.
func shortenDouble(text []byte, number *value.Number) []byte {
	const maxDoubleDigits = 17
	var digitBuffer, printBuffer [32]byte
	digits := bytes.Trim(append(append(digitBuffer[:0], number.IntegerPart...), number.FractionPart...), "0")
	double, err := strconv.ParseFloat(string(text), 64)
	if err != nil || len(digits) <= value.SafeDoubleDigits || len(digits) > maxDoubleDigits {
		return text
	}
	// The printed form is d.ddde+dd.
	printed := strconv.AppendFloat(printBuffer[:0], math.Abs(double), 'e', len(digits)-1, 64)
	if printed[0] != digits[0] || !bytes.HasPrefix(printed[2:], digits[1:]) {
		return text
	}
	if number.Exponent > 0 {
		return strconv.AppendFloat(nil, double, 'e', -1, 64)
	}
	return strconv.AppendFloat(nil, double, "fe"[min(-number.Exponent/10, 1)], -1, 64)
}

const (
	millisecondsPerDay = 24 * 60 * 60 * 1000
	// The days from day 0 of each date system to 1970-01-01.
	epochDay1900, epochDay1904 = 25569, 24107
	// fictitiousLeapDay is 1900-02-29, which the 1900 date system counts for compatibility with Lotus 1-2-3.
	fictitiousLeapDay = 60
	// maxDay is 9999-12-31, in days since 1970.
	maxDay = 2932896
)

// appendSerialDate appends a count of days as a date, a time or both, rounded to Excel's resolution of a millisecond.
// A date keeps any time that its format hides. It returns false if the count denotes no day.
func appendSerialDate(out []byte, serial float64, kind numberKind, uses1904 bool) ([]byte, bool) {
	if math.IsNaN(serial) || serial < 0 || serial > maxDay+epochDay1900+1 {
		return out, false
	}
	milliseconds := int64(math.Round(serial * millisecondsPerDay))
	day, timeInDay := milliseconds/millisecondsPerDay, milliseconds%millisecondsPerDay
	switch {
	case day == 0 && (kind == timeOfDay || kind == dateTime && !uses1904):
		return appendTime(out, time.UnixMilli(timeInDay), timeOfDay), true
	case uses1904:
		day -= epochDay1904
	case day == 0 || day == fictitiousLeapDay:
		return out, false
	case day < fictitiousLeapDay:
		day -= epochDay1900 - 1
	default:
		day -= epochDay1900
	}
	if day > maxDay {
		return out, false
	}
	if kind != date || timeInDay != 0 {
		kind = dateTime
	}
	return appendTime(out, time.UnixMilli(day*millisecondsPerDay+timeInDay), kind), true
}

func appendTime(out []byte, t time.Time, kind numberKind) []byte {
	// RFC 3339 is the layout that is fastest to format.
	var buffer [len(time.RFC3339Nano)]byte
	text := t.UTC().AppendFormat(buffer[:0], time.RFC3339Nano)
	text[len(time.DateOnly)] = ' '
	text = text[:len(text)-len("Z")]
	switch kind {
	case date:
		text = text[:len(time.DateOnly)]
	case timeOfDay:
		text = text[len(time.DateOnly)+1:]
	}
	return append(out, text...)
}

// appendISODate appends the value of a cell of type d, which is ISO 8601, and reports whether it is valid.
func appendISODate(out, text []byte, kind numberKind) ([]byte, bool) {
	// A worksheet has no zones, although some writers add a Z.
	text = bytes.TrimPrefix(bytes.TrimSuffix(text, []byte("Z")), []byte("T"))
	if day, timeInDay, _ := bytes.Cut(text, []byte("T")); kind == date && len(bytes.Trim(timeInDay, "0:.")) == 0 {
		text = day
	}
	return append(out, text...), len(bytes.Trim(text, "0123456789-+:.T")) == 0
}
