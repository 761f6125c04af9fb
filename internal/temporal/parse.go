package temporal

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// BigQuery's limits for dates and times.
const (
	maxFractionDigits = 6
	maxZoneHours      = 14
	maxYear           = 9999
)

// DateTimeParts is a parsed date, time or both.
type DateTimeParts struct {
	Year, Month, Day                  int
	Hour, Minute, Second, Microsecond int
	// Offset is in seconds east of UTC. It is 0 unless HasZone is set.
	Offset  int
	HasZone bool
}

// UTC returns the instant that the parts denote. Parts without a zone are read as UTC.
func (p *DateTimeParts) UTC() time.Time {
	return time.Date(p.Year, time.Month(p.Month), p.Day, p.Hour, p.Minute, p.Second-p.Offset, p.Microsecond*1000, time.UTC)
}

// Instant is UTC, except that parts without a zone are read in zone. A local time that a transition skips
// or repeats has the offset from before the transition, as in BigQuery; time.Date leaves that unspecified.
func (p *DateTimeParts) Instant(zone *time.Location) time.Time {
	civil := p.UTC()
	if p.HasZone {
		return civil
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before := offsetAt(civil.Add(-24 * time.Hour))
	if after := offsetAt(civil.Add(-before)); after != before && offsetAt(civil.Add(-after)) == after {
		return civil.Add(-after)
	}
	return civil.Add(-before)
}

// IsInRange reports whether t, which is in UTC, is within BigQuery's range of years.
func IsInRange(t time.Time) bool {
	year := t.Year()
	return 1 <= year && year <= maxYear
}

func (p *DateTimeParts) isValid() bool {
	return isCalendarDay(p.Year, p.Month, p.Day) && p.Hour <= 23 && p.Minute <= 59 && p.Second <= 59 &&
		(p.Offset == 0 || 1 < p.Year && p.Year < maxYear || IsInRange(p.UTC()))
}

var daysInMonth = [...]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func isCalendarDay(year, month, day int) bool {
	return year >= 1 && uint(month) <= 12 && day >= 1 &&
		(day <= int(daysInMonth[month]) || month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0))
}

// Parse reports whether all of text matches the format and is a value that BigQuery can store exactly.
func (f *Format) Parse(text []byte) (DateTimeParts, bool) {
	if f.isEpoch {
		return parseEpoch(text, f.epochScale)
	}
	var parts DateTimeParts
	rest, ok := f.parsePrefix(text, &parts)
	return parts, ok && len(rest) == 0
}

var (
	monthNames    = strings.Fields("january february march april may june july august september october november december")
	weekdayNames  = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	meridiemNames = []string{"am", "pm"}
	utcNames      = []string{"z", "utc", "gmt"}
)

func (f *Format) parsePrefix(text []byte, p *DateTimeParts) (rest []byte, ok bool) {
	*p = DateTimeParts{Year: 1970, Month: 1, Day: 1}
	meridiem := 0
	for _, step := range f.steps {
		switch step {
		case directive | 'Y':
			p.Year, text, ok = readNumber(text, 4, 4)
		case directive | 'y':
			p.Year, text, ok = readNumber(text, 2, 2)
			p.Year = f.centuryStart + (p.Year+100-f.centuryStart%100)%100
		case directive | 'm':
			p.Month, text, ok = readNumber(text, 1, 2)
		case directive | 'b':
			p.Month, text, ok = readName(text, monthNames)
			p.Month++
		case directive | 'd':
			p.Day, text, ok = readNumber(text, 1, 2)
		case directive | 'a':
			_, text, ok = readName(text, weekdayNames)
		case directive | 'H':
			p.Hour, text, ok = readNumber(text, 1, 2)
		case directive | 'I':
			p.Hour, text, ok = readNumber(text, 1, 2)
			p.Hour, ok = p.Hour%12, ok && 1 <= p.Hour && p.Hour <= 12
		case directive | 'p':
			meridiem, text, ok = readName(text, meridiemNames)
		case directive | 'M':
			p.Minute, text, ok = readNumber(text, 2, 2)
		case directive | 'S':
			text, ok = p.readSeconds(text)
		case directive | 'z':
			text, ok = p.readZone(text)
		default:
			text, ok = readLiteral(text, byte(step))
		}
		if !ok {
			return nil, false
		}
	}
	p.Hour += 12 * meridiem
	return text, p.isValid()
}

// narrowSpace precedes AM and PM in the output of current versions of ICU.
const narrowSpace = "\u202f"

// readLiteral ignores letter case. A space in the format matches several.
func readLiteral(text []byte, literal byte) (rest []byte, ok bool) {
	if literal == ' ' && len(text) > len(narrowSpace) && string(text[:len(narrowSpace)]) == narrowSpace {
		return text[len(narrowSpace):], true
	}
	if len(text) == 0 || text[0] != literal && (!isLetter(literal) || text[0]^literal != 0x20) {
		return nil, false
	}
	rest = text[1:]
	for literal == ' ' && len(rest) > 0 && rest[0] == ' ' {
		rest = rest[1:]
	}
	return rest, true
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(text []byte) (count int) {
	for count < len(text) && isDigit(text[count]) {
		count++
	}
	return count
}

func readNumber(text []byte, minDigits, maxDigits int) (number int, rest []byte, ok bool) {
	n := 0
	for ; n < maxDigits && n < len(text) && isDigit(text[n]); n++ {
		number = number*10 + int(text[n]-'0')
	}
	return number, text[n:], n >= minDigits
}

// readName matches one of names, or a prefix of at least three letters, in any letter case.
func readName(text []byte, names []string) (index int, rest []byte, ok bool) {
	length := 0
	for length < len(text) && isLetter(text[length]) {
		length++
	}
	for index, name := range names {
		matched := 0
		for matched < length && matched < len(name) && text[matched]|0x20 == name[matched] {
			matched++
		}
		if matched == length && length >= min(3, len(name)) {
			return index, text[length:], true
		}
	}
	return 0, nil, false
}

// readSeconds also reads a fraction, up to microseconds and any zeros after them.
func (p *DateTimeParts) readSeconds(text []byte) (rest []byte, ok bool) {
	p.Second, text, ok = readNumber(text, 2, 2)
	if !ok || len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return text, ok
	}
	p.Microsecond, rest, _ = readNumber(text[1:], 1, maxFractionDigits)
	for range maxFractionDigits - (len(text) - 1 - len(rest)) {
		p.Microsecond *= 10
	}
	for len(rest) > 0 && rest[0] == '0' {
		rest = rest[1:]
	}
	return rest, true
}

// readZone accepts Z, UTC, GMT, +05, +0530, +05:30 and GMT+5.
func (p *DateTimeParts) readZone(text []byte) (rest []byte, ok bool) {
	p.HasZone = true
	hasSign := func(text []byte) bool { return len(text) > 0 && (text[0] == '+' || text[0] == '-') }
	minHourDigits := 2
	if !hasSign(text) {
		_, text, ok = readName(text, utcNames)
		if !hasSign(text) {
			return text, ok
		}
		minHourDigits = 1
	}
	hours, rest, ok := readNumber(text[1:], minHourDigits, 2)
	minutes := 0
	switch {
	case !ok || len(rest) == 0:
	case rest[0] == ':':
		minutes, rest, ok = readNumber(rest[1:], 2, 2)
	case isDigit(rest[0]):
		minutes, rest, ok = readNumber(rest, 2, 2)
	}
	p.Offset = (hours*60 + minutes) * 60
	if text[0] == '-' {
		p.Offset = -p.Offset
	}
	return rest, ok && hours <= maxZoneHours && minutes <= 59
}

// parseEpoch reads a JSON number as a count of 10^-scale seconds since 1970.
func parseEpoch(text []byte, scale int) (DateTimeParts, bool) {
	micros, ok := parseScaledInteger(text, maxFractionDigits-scale)
	t := time.UnixMicro(micros).UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return DateTimeParts{
		Year: year, Month: int(month), Day: day, Hour: hour, Minute: minute, Second: second,
		Microsecond: t.Nanosecond() / 1000, HasZone: true,
	}, ok && IsInRange(t)
}

// parseScaledInteger returns the JSON number text times 10^exponent, if that is an integer of at most 18 digits.
func parseScaledInteger(text []byte, exponent int) (integer int64, ok bool) {
	const maxDigits = 18
	text, isNegative := bytes.CutPrefix(text, []byte("-"))
	length := countDigits(text)
	if length == 0 || length > 1 && text[0] == '0' {
		return 0, false
	}
	var buffer [32]byte
	digits, rest := append(buffer[:0], text[:length]...), text[length:]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		length = countDigits(rest[1:])
		digits, rest, exponent = append(digits, rest[1:1+length]...), rest[1+length:], exponent-length
	}
	if len(rest) > 0 {
		shift, err := strconv.ParseInt(string(rest[1:]), 10, 16)
		if err != nil || rest[0]|0x20 != 'e' {
			return 0, false
		}
		exponent += int(shift)
	}
	significant := bytes.TrimRight(digits, "0")
	exponent += len(digits) - len(significant)
	significant = bytes.TrimLeft(significant, "0")
	if len(significant) == 0 || exponent < 0 || len(significant)+exponent > maxDigits {
		return 0, len(significant) == 0
	}
	for _, digit := range significant {
		integer = integer*10 + int64(digit-'0')
	}
	for range exponent {
		integer *= 10
	}
	if isNegative {
		integer = -integer
	}
	return integer, true
}
