// Package temporal recognizes and parses dates and times. It contains the table of
// formats that are detected, their parser, and their SQL format elements.
package temporal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// Format is a compiled date or time format.
type Format struct {
	text string
	// steps contains literal bytes and, with the directive bit set, the letters of directives.
	steps []uint16
	// centuryStart is the earliest year that a two-digit year denotes.
	centuryStart int
	// epochScale is the number of subsecond digits in an epoch format's unit.
	epochScale int
	isEpoch    bool

	hasDate, hasTime, hasZone bool
}

const directive = 1 << 15

// defaultCenturyStart is that of PARSE_DATE: 69 is 1969 and 68 is 2068.
const defaultCenturyStart = 1969

var epochScales = map[string]int{"%s": 0, "epoch_seconds": 0, "epoch_millis": 3, "epoch_micros": 6, "epoch_nanos": 9}

// directiveAliases reduces the directives of PARSE_TIMESTAMP to those that Parse implements.
var directiveAliases = strings.NewReplacer(
	"%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%R", "%H:%M", "%D", "%m/%d/%y",
	"%S.%f", "%S", "%E*S", "%S", "%E3S", "%S", "%E6S", "%S", "%E9S", "%S", "%E4Y", "%Y", "%Ez", "%z", "%Z", "%z",
	"%e", "%d", "%k", "%H", "%l", "%I", "%B", "%b", "%h", "%b", "%A", "%a", "%P", "%p")

// sqlElements maps the format elements of CAST and of load jobs to directives. An element precedes its prefixes.
// isExact marks those with which a load job reads the same values as Parse does with the directive.
var sqlElements = []struct {
	element, directive string
	isExact            bool
}{
	{"YYYY", "%Y", true}, {"YY", "%y", false},
	{"MONTH", "%b", false}, {"MON", "%b", true}, {"MM", "%m", true},
	{"DAY", "%a", false}, {"DY", "%a", false}, {"DD", "%d", true},
	{"HH24", "%H", true}, {"HH12", "%I", true}, {"HH", "%I", false}, {"MI", "%M", true},
	{"SS.FF3", "%S", false}, {"SS.FF6", "%S", false}, {"SS.FF9", "%S", false}, {"SS", "%S", true},
	{"AM", "%p", true}, {"PM", "%p", false},
	{"TZH:TZM", "%z", false}, {"TZHTZM", "%z", false}, {"TZH", "%z", false},
}

var elementsToDirectives, directivesToElements = buildElementReplacers()

func buildElementReplacers() (toDirectives, toElements *strings.Replacer) {
	forward, backward := []string{`"`, ""}, []string{}
	for _, entry := range sqlElements {
		forward = append(forward, entry.element, entry.directive)
		if entry.isExact {
			backward = append(backward, entry.directive, entry.element)
		}
	}
	return strings.NewReplacer(forward...), strings.NewReplacer(backward...)
}

// ParseFormat compiles directives of PARSE_TIMESTAMP (%d.%m.%Y), SQL format elements
// (DD.MM.YYYY), or one of epoch_seconds, epoch_millis, epoch_micros and epoch_nanos.
func ParseFormat(text string) (*Format, error) {
	if scale, ok := epochScales[text]; ok {
		return &Format{text: text, epochScale: scale, isEpoch: true, hasDate: true, hasTime: true, hasZone: true}, nil
	}
	f, err := compileFormat(text)
	switch {
	case err != nil:
		return nil, err
	case !f.hasDate && !f.hasTime, f.hasDate && (!f.usesElement("Yy") || !f.usesElement("mb") || !f.usesElement("d")),
		f.hasTime && !f.usesElement("HI"):
		return nil, fmt.Errorf("format %q needs a complete date, a time with its hour, or both, as in %q", text, "%d.%m.%Y %H:%M:%S")
	case f.usesElement("I") != f.usesElement("p"):
		return nil, fmt.Errorf("format %q needs AM or PM (%%p) with a 12-hour clock (%%I), and neither with a 24-hour one (%%H or HH24)", text)
	case f.hasZone && (!f.hasDate || !f.hasTime):
		return nil, fmt.Errorf("format %q has a zone, so it needs both a date and a time", text)
	}
	return f, nil
}

// compileFormat is ParseFormat without the check that the format is complete.
func compileFormat(text string) (*Format, error) {
	const supported = "%Y %y %m %b %B %d %e %a %A %H %I %M %S %E*S %p %z %Ez %F %T"
	f := &Format{text: text, centuryStart: defaultCenturyStart}
	pattern := directiveAliases.Replace(text)
	if !strings.Contains(text, "%") {
		pattern = elementsToDirectives.Replace(strings.ToUpper(text))
	}
	for i := 0; i < len(pattern); i++ {
		if pattern[i] != '%' {
			f.steps = append(f.steps, uint16(pattern[i]))
			continue
		}
		i++
		if i == len(pattern) || strings.IndexByte("YymbdaHIMSpz%", pattern[i]) < 0 {
			return nil, fmt.Errorf("format %q has an unknown directive; these are supported: %s", text, supported)
		}
		f.steps = append(f.steps, directive|uint16(pattern[i]))
	}
	f.hasDate, f.hasTime, f.hasZone = f.usesElement("Yymbd"), f.usesElement("HIMS"), f.usesElement("z")
	return f, nil
}

// usesElement reports whether the format has a directive with one of the letters.
func (f *Format) usesElement(letters string) bool {
	return slices.ContainsFunc(f.steps, func(step uint16) bool { return step&directive != 0 && strings.IndexByte(letters, byte(step)) >= 0 })
}

// String returns the text that the format was compiled from.
func (f *Format) String() string { return f.text }

// Type returns the column type that preserves every field of the format.
func (f *Format) Type() schema.Type {
	switch {
	case f.hasZone:
		return schema.Timestamp
	case f.hasDate && f.hasTime:
		return schema.DateTime
	case f.hasDate:
		return schema.Date
	}
	return schema.Time
}

// HasTwoDigitYear reports whether the format omits the century.
func (f *Format) HasTwoDigitYear() bool { return f.usesElement("y") }

// WithCenturyStart returns a copy of f that reads two-digit years as year to year+99.
func (f *Format) WithCenturyStart(year int) *Format {
	format := *f
	format.centuryStart = year
	return &format
}

// SQLFormat returns a detected format in SQL format elements. It is empty if a load job would not read
// the same values with them: for weekdays, zones, two-digit years, a literal T, and times with dots.
func (f *Format) SQLFormat() string {
	elements := directivesToElements.Replace(f.text)
	if strings.ContainsAny(elements, "%T") || strings.Contains(elements, "MI.SS") {
		return ""
	}
	return elements
}
