package load

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// format is a date or time format in SQL format elements, such as DD/MM/YYYY.
type format []element

// element is a format element, or literal text if name is empty.
type element struct{ name, literal string }

// Longer names come before their prefixes.
const (
	dateElements = "YYYY RRRR YY RR MONTH MON MM DD"
	timeElements = "HH24 HH12 HH MI SS FF1 FF2 FF3 FF4 FF5 FF6 FF7 FF8 FF9 A.M. P.M. AM PM"
	zoneElements = "TZH TZM"
)

func parseFormat(kind data.Kind, text string) (format, error) {
	names := strings.Fields(map[data.Kind]string{
		data.Date:      dateElements,
		data.Time:      timeElements,
		data.Datetime:  dateElements + " " + timeElements,
		data.Timestamp: dateElements + " " + timeElements + " " + zoneElements,
	}[kind])
	var f format
	var twelveHour, meridian bool
	for rest := strings.TrimSpace(text); rest != ""; {
		i := slices.IndexFunc(names, func(name string) bool { return hasPrefixFold(rest, name) })
		switch {
		case i >= 0:
			f, rest = append(f, element{name: names[i]}), rest[len(names[i]):]
			twelveHour = twelveHour || names[i] == "HH" || names[i] == "HH12"
			meridian = meridian || names[i][0] == 'A' || names[i][0] == 'P'
		case rest[0] == ' ':
			f, rest = append(f, element{name: " "}), strings.TrimLeft(rest, " ")
		case strings.IndexByte("-./,';:", rest[0]) >= 0:
			f, rest = append(f, element{literal: rest[:1]}), rest[1:]
		case rest[0] == '"' && strings.Contains(rest[1:], `"`):
			var literal string
			literal, rest, _ = strings.Cut(rest[1:], `"`)
			f = append(f, element{literal: literal})
		default:
			return nil, fmt.Errorf("Invalid %s format %q: cannot find a matching format element at %q", kind, text, rest)
		}
	}
	if twelveHour != meridian {
		return nil, fmt.Errorf("Invalid %s format %q: HH or HH12 and a meridian indicator need each other", kind, text)
	}
	return f, nil
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// formatScanner is the state of parsing one value.
type formatScanner struct {
	rest                                          string
	failed                                        bool
	year, month, day, hour, minute, second, nanos int
	zoneSign, zoneSeconds                         int
	isPM                                          bool
}

func (f format) parseTime(text string, zone *time.Location) (time.Time, bool) {
	now := time.Now().UTC()
	r := formatScanner{rest: strings.TrimSpace(text), year: now.Year(), month: int(now.Month()), day: 1}
	for _, e := range f {
		r.readElement(e)
	}
	if r.isPM {
		r.hour += 12
	}
	if r.zoneSign != 0 {
		zone = time.FixedZone("", r.zoneSign*r.zoneSeconds)
	}
	t := time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, r.nanos, time.UTC)
	return interpretInZone(t, zone), !r.failed && r.rest == "" && t.Day() == r.day && r.nanos%1000 == 0
}

func (r *formatScanner) readElement(e element) {
	switch e.name {
	case "":
		var found bool
		r.rest, found = strings.CutPrefix(r.rest, e.literal)
		r.failed = r.failed || !found
	case " ":
		r.readChoice(" ")
		r.rest = strings.TrimLeft(r.rest, " ")
	case "YYYY", "RRRR":
		r.year = r.readNumber(4, 1, 9999)
	case "YY":
		r.year = r.year/100*100 + r.readNumber(2, 0, 99)
	case "RR":
		year := r.readNumber(2, 0, 99)
		r.year = (r.year/100+r.year%100/50-year/50)*100 + year
	case "MM":
		r.month = r.readNumber(2, 1, 12)
	case "MON":
		r.month = 1 + r.readChoice(strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")...)
	case "MONTH":
		r.month = 1 + r.readChoice(strings.Fields("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER")...)
	case "DD":
		r.day = r.readNumber(2, 1, 31)
	case "HH24":
		r.hour = r.readNumber(2, 0, 23)
	case "HH", "HH12":
		r.hour = r.readNumber(2, 1, 12) % 12
	case "MI":
		r.minute = r.readNumber(2, 0, 59)
	case "SS":
		r.second = r.readNumber(2, 0, 59)
	case "AM", "PM":
		r.isPM = r.readChoice("AM", "PM") == 1
	case "A.M.", "P.M.":
		r.isPM = r.readChoice("A.M.", "P.M.") == 1
	case "TZH":
		r.zoneSign = 1 - 2*r.readChoice("+", "-")
		r.zoneSeconds += 3600 * r.readNumber(2, 0, 14)
	case "TZM":
		r.zoneSeconds += 60 * r.readNumber(2, 0, 59)
	default: // FF1 to FF9
		r.nanos, _ = strconv.Atoi((r.readDigits(int(e.name[2]-'0')) + "000000000")[:9])
	}
}

func (r *formatScanner) readDigits(width int) string {
	n := min(width, len(r.rest)-len(strings.TrimLeft(r.rest, "0123456789")))
	digits := r.rest[:n]
	r.rest, r.failed = r.rest[n:], r.failed || n == 0
	return digits
}

func (r *formatScanner) readNumber(width, low, high int) int {
	n, _ := strconv.Atoi(r.readDigits(width))
	r.failed = r.failed || n < low || n > high
	return n
}

func (r *formatScanner) readChoice(choices ...string) int {
	for i, choice := range choices {
		if hasPrefixFold(r.rest, choice) {
			r.rest = r.rest[len(choice):]
			return i
		}
	}
	r.failed = true
	return 0
}
