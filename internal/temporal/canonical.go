package temporal

// Kind is the kind of a canonical value: one that a load job reads without a format option.
type Kind uint8

// The kinds of canonical value.
const (
	NotCanonical Kind = iota
	Date
	Time
	DateTime
	// DateTimeAtLimit is on BigQuery's first or last day, where a zone can move it out of range.
	DateTimeAtLimit
	Timestamp
	// TooPrecise has more fraction digits than BigQuery stores.
	TooPrecise
)

const dateLength = len("2006-01-02")

// ClassifyCanonical returns the Kind of text. It runs on every string of a sample, so it
// validates fixed offsets and computes no value.
func ClassifyCanonical(text []byte) Kind {
	switch {
	case len(text) < len("15:04:05"):
		return NotCanonical
	case text[2] == ':':
		return classifyTimeOfDay(text)
	case len(text) < dateLength || !isDate(text):
		return NotCanonical
	case len(text) == dateLength && text[4] == '-':
		return Date
	case len(text) == dateLength || text[dateLength] != 'T' && text[dateLength] != ' ':
		return NotCanonical
	}
	zone, fractionDigits, ok := scanTimeOfDay(text[dateLength+1:])
	switch {
	case !ok || len(zone) > 0 && !isZone(text, zone):
		return NotCanonical
	case fractionDigits > maxFractionDigits:
		return TooPrecise
	case len(zone) > 0:
		return Timestamp
	case fractionDigits < 0 || text[4] != '-':
		return NotCanonical
	case string(text[:dateLength]) == "0001-01-01" || string(text[:dateLength]) == "9999-12-31":
		return DateTimeAtLimit
	}
	return DateTime
}

func classifyTimeOfDay(text []byte) Kind {
	switch rest, fractionDigits, ok := scanTimeOfDay(text); {
	case !ok || len(rest) > 0 || fractionDigits < 0:
		return NotCanonical
	case fractionDigits > maxFractionDigits:
		return TooPrecise
	}
	return Time
}

// parseDigitPair returns a number above 9999 unless both bytes are digits.
func parseDigitPair(tens, ones byte) int {
	if !isDigit(tens) || !isDigit(ones) {
		return 10_000
	}
	return int(tens-'0')*10 + int(ones-'0')
}

// isDate reports whether text starts with a calendar day as YYYY-MM-DD or YYYY/MM/DD.
func isDate(text []byte) bool {
	_ = text[9]
	if text[4] != text[7] || text[4] != '-' && text[4] != '/' {
		return false
	}
	year := parseDigitPair(text[0], text[1])*100 + parseDigitPair(text[2], text[3])
	return year <= maxYear && isCalendarDay(year, parseDigitPair(text[5], text[6]), parseDigitPair(text[8], text[9]))
}

// scanTimeOfDay validates HH:MM[:SS[.fraction]]. Without seconds, fractionDigits is -1.
func scanTimeOfDay(text []byte) (rest []byte, fractionDigits int, ok bool) {
	switch {
	case len(text) < 5 || text[2] != ':' || parseDigitPair(text[0], text[1]) > 23 || parseDigitPair(text[3], text[4]) > 59:
		return nil, 0, false
	case len(text) < 8 || text[5] != ':':
		return text[5:], -1, true
	case parseDigitPair(text[6], text[7]) > 59:
		return nil, 0, false
	case len(text) == 8 || text[8] != '.':
		return text[8:], 0, true
	}
	fractionDigits = countDigits(text[9:])
	return text[9+fractionDigits:], fractionDigits, fractionDigits > 0
}

// isZone reports whether zone, the end of timestamp, is Z, " UTC" or an offset such as -05:00.
func isZone(timestamp, zone []byte) bool {
	if len(zone) == 1 || string(zone) == " UTC" {
		return zone[0] == 'Z' || len(zone) > 1
	}
	if zone[0] == ' ' {
		zone = zone[1:]
	}
	if len(zone) != len("+00:00") || zone[0] != '+' && zone[0] != '-' || zone[3] != ':' {
		return false
	}
	hours, minutes := parseDigitPair(zone[1], zone[2]), parseDigitPair(zone[4], zone[5])
	offset := hours*60 + minutes
	if minutes > 59 || offset > maxZoneHours*60 {
		return false
	}
	// On the first and the last day, the offset can move the instant out of range.
	minuteOfDay := parseDigitPair(timestamp[11], timestamp[12])*60 + parseDigitPair(timestamp[14], timestamp[15])
	isDay := func(year, month, day string) bool {
		return string(timestamp[:4]) == year && string(timestamp[5:7]) == month && string(timestamp[8:10]) == day
	}
	if zone[0] == '+' {
		return !isDay("0001", "01", "01") || minuteOfDay >= offset
	}
	return !isDay("9999", "12", "31") || minuteOfDay+offset < 24*60
}
