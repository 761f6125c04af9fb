package data

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// FloatValue returns a FLOAT64.
func FloatValue(f float64) Value {
	switch {
	case math.IsInf(f, 1):
		return Scalar("Infinity")
	case math.IsInf(f, -1):
		return Scalar("-Infinity")
	}
	return Scalar(strconv.FormatFloat(f, 'g', -1, 64))
}

// Scale is the number of fraction digits of NUMERIC or BIGNUMERIC.
func (k Kind) Scale() int {
	if k == BigNumeric {
		return 38
	}
	return 9
}

// Pow10 returns 10 to the power n.
func Pow10(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// DecimalValue returns the decimal unscaled / 10^scale.
func DecimalValue(unscaled *big.Int, scale int) Value {
	digits := new(big.Int).Abs(unscaled).String()
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	text := digits[:len(digits)-scale]
	if fraction := strings.TrimRight(digits[len(digits)-scale:], "0"); fraction != "" {
		text += "." + fraction
	}
	if unscaled.Sign() < 0 {
		text = "-" + text
	}
	return Scalar(text)
}

// Unscaled returns a stored decimal times 10^scale.
func (v Value) Unscaled(scale int) (*big.Int, bool) {
	integerDigits, fraction, _ := strings.Cut(v.Text, ".")
	if len(fraction) > scale {
		return nil, false
	}
	return new(big.Int).SetString(integerDigits+fraction+strings.Repeat("0", scale-len(fraction)), 10)
}

// SignedInt reads a big-endian two's complement integer.
func SignedInt(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0]&0x80 != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}

func (k Kind) layout() string {
	switch k {
	case Date:
		return time.DateOnly
	case Time:
		return time.TimeOnly
	default:
		return "2006-01-02T15:04:05"
	}
}

// TimeValue returns t, read in UTC, as a DATE, TIME, DATETIME or TIMESTAMP.
func TimeValue(kind Kind, t time.Time) Value {
	layout := kind.layout()
	if kind != Date && t.Nanosecond() >= 1000 {
		layout += ".000000"
	}
	text := t.UTC().Format(layout)
	if kind == Timestamp {
		text += "Z"
	}
	return Scalar(text)
}

// Time reads a stored DATE, TIME, DATETIME or TIMESTAMP as a time in UTC.
func (v Value) Time(kind Kind) (time.Time, error) {
	return time.Parse(kind.layout(), strings.TrimSuffix(v.Text, "Z"))
}

// IntervalParts is an INTERVAL. Its three parts are independent.
type IntervalParts struct {
	Months, Days, Micros int64
}

// Value formats s as Y-M D H:M:S[.F].
func (s IntervalParts) Value() Value {
	split := func(n int64) (string, int64) {
		if n < 0 {
			return "-", -n
		}
		return "", n
	}
	monthSign, months := split(s.Months)
	timeSign, micros := split(s.Micros)
	seconds := micros / 1e6
	text := fmt.Sprintf("%s%d-%d %d %s%d:%d:%d", monthSign, months/12, months%12, s.Days,
		timeSign, seconds/3600, seconds/60%60, seconds%60)
	if micros%1e6 != 0 {
		text += strings.TrimSuffix(fmt.Sprintf(".%06d", micros%1e6), "000")
	}
	return Scalar(text)
}

// ParseInterval parses Y-M D H:M:S[.F].
func ParseInterval(text string) (IntervalParts, bool) {
	parts := strings.Split(text, " ")
	if len(parts) != 3 {
		return IntervalParts{}, false
	}
	timeOfDay, fraction, _ := strings.Cut(parts[2], ".")
	if len(fraction) > 6 {
		return IntervalParts{}, false
	}
	months, okMonths := parseMixedRadix(parts[0], "-", 12)
	days, okDays := parseMixedRadix(parts[1], ":")
	micros, okTime := parseMixedRadix(timeOfDay+":"+(fraction + "000000")[:6], ":", 60, 60, 1e6)
	span := IntervalParts{months, days, micros}
	return span, okMonths && okDays && okTime && span.InRange()
}

// InRange reports whether each part of s is within 10,000 years.
func (s IntervalParts) InRange() bool {
	within := func(n, limit int64) bool { return -limit <= n && n <= limit }
	return within(s.Months, 120000) && within(s.Days, 3660000) && within(s.Micros, 87840000*3600e6)
}

// parseMixedRadix parses a signed number whose digits after the first have the given bases.
func parseMixedRadix(text, separator string, bases ...int64) (int64, bool) {
	unsigned, negative := strings.CutPrefix(text, "-")
	digits := strings.Split(unsigned, separator)
	if len(digits) != len(bases)+1 {
		return 0, false
	}
	var total int64
	for i, digit := range digits {
		n, err := strconv.ParseUint(digit, 10, 30)
		if err != nil || i > 0 && int64(n) >= bases[i-1] {
			return 0, false
		}
		if i > 0 {
			total *= bases[i-1]
		}
		total += int64(n)
	}
	if negative {
		total = -total
	}
	return total, true
}
