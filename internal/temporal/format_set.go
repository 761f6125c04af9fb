package temporal

import (
	"math/bits"
	"strings"
	"sync"
)

// A detected format is an entry of dateFormats followed by an entry of timeSuffixes.
// An entry of dateFormats that contains a time has no suffix.
var (
	dateFormats = []string{
		"%Y-%m-%d", "%Y/%m/%d", "%H:%M:%S", "%H:%M", "%Y.%m.%d",
		"%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y",
		"%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%d. %m. %Y", "%d %b %y",
		"%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y", "%d/%b/%y", "%b %d %Y", "%b %d, %Y",
		"%a, %d %b %Y", "%a %b %d %Y", "%a, %b %d, %Y",
		"%a %b %d %H:%M:%S %z %Y", "%a %b %d %H:%M:%S %Y", "%Y%m%dT%H%M%S", "%Y%m%dT%H%M%S%z",
		"%I:%M:%S %p", "%I:%M %p",
	}
	timeSuffixes = []string{
		"", " %H:%M:%S", " %H:%M", "T%H:%M:%S", "T%H:%M", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %I:%M:%S %p",
		" %H:%M:%S %z", " %H:%M:%S%z", "T%H:%M:%S%z", "T%H:%M%z", ":%H:%M:%S %z",
		", %H:%M", ", %I:%M %p", " %I:%M:%S %p %z", " %I.%M.%S %p",
	}
)

// isoFormatCount is the number of leading entries of dateFormats that ISOParser reads.
const isoFormatCount = 4

// The bounds of the length of a text in a detected format.
const (
	MinLength = len("09:30")
	MaxLength = 48
)

var compiledFormats = sync.OnceValues(func() (dates, suffixes []*Format) {
	compileAll := func(texts []string) []*Format {
		formats := make([]*Format, len(texts))
		for i, text := range texts {
			formats[i], _ = compileFormat(text) // TestDetectedFormats_Compile checks each entry.
		}
		return formats
	}
	return compileAll(dateFormats), compileAll(timeSuffixes)
})

// FormatSet is the set of detected formats that every value so far has matched. The zero value contains all formats.
type FormatSet struct {
	excludedDates, excludedSuffixes uint64
}

// NoFormats is the empty set.
var NoFormats = FormatSet{^uint64(0), ^uint64(0)}

// Narrow returns the formats of s that text matches.
func (s FormatSet) Narrow(text []byte) FormatSet {
	if s == NoFormats || len(text) < MinLength || len(text) > MaxLength {
		return NoFormats
	}
	dates, suffixes := compiledFormats()
	matched := NoFormats
	var parts DateTimeParts
	for remaining := ^s.excludedDates & (1<<len(dates) - 1); remaining != 0; remaining &= remaining - 1 {
		date := bits.TrailingZeros64(remaining)
		rest, ok := dates[date].parsePrefix(text, &parts)
		if !ok || len(rest) > 0 && dates[date].hasTime {
			continue
		}
		for remaining := ^s.excludedSuffixes & (1<<len(suffixes) - 1); remaining != 0; remaining &= remaining - 1 {
			suffix := bits.TrailingZeros64(remaining)
			if after, ok := suffixes[suffix].parsePrefix(rest, &parts); len(rest) == 0 && suffix == 0 || ok && len(after) == 0 {
				matched.excludedDates &^= 1 << date
				matched.excludedSuffixes &^= 1 << suffix
			}
		}
	}
	return matched
}

// Intersect returns the formats that are in both sets.
func (s FormatSet) Intersect(other FormatSet) FormatSet {
	both := FormatSet{s.excludedDates | other.excludedDates, s.excludedSuffixes | other.excludedSuffixes}
	if both.excludedDates == NoFormats.excludedDates || both.excludedSuffixes == NoFormats.excludedSuffixes {
		return NoFormats
	}
	return both
}

// Formats lists the set: more than one format if the values are ambiguous, and none for the zero value.
func (s FormatSet) Formats() []*Format {
	if s == (FormatSet{}) || s == NoFormats {
		return nil
	}
	var formats []*Format
	suffix := timeSuffixes[bits.TrailingZeros64(^s.excludedSuffixes)]
	for remaining := ^s.excludedDates; remaining != 0; remaining &= remaining - 1 {
		if format, err := ParseFormat(dateFormats[bits.TrailingZeros64(remaining)] + suffix); err == nil {
			formats = append(formats, format)
		}
	}
	return formats
}

// The orders of the fields of a numeric date.
const (
	DayFirst   = "DMY"
	MonthFirst = "MDY"
	YearFirst  = "YMD"
)

// FieldOrder returns the order of a detected format's date. It is empty if a month name or a leading
// four-digit year makes the order evident.
func (f *Format) FieldOrder() string {
	if !strings.Contains(f.text, "%m") {
		return ""
	}
	return map[string]string{"%d": DayFirst, "%m": MonthFirst, "%y": YearFirst}[f.text[:2]]
}

// DateShape returns the same text for detected formats whose dates differ only in FieldOrder.
func (f *Format) DateShape() string {
	end := strings.LastIndexAny(f.text, "Yymd") + 1
	return strings.NewReplacer("%y", "%d", "%m", "%d").Replace(f.text[:end])
}

// ISOParser parses times, and dates that start with a four-digit year, without being given their format.
// The zero value is ready to use.
type ISOParser struct {
	// formats are those that earlier values had.
	formats []*Format
}

// Parse returns the parts of text and the format that it matches, which is nil if there is none.
func (p *ISOParser) Parse(text []byte) (DateTimeParts, *Format) {
	for _, format := range p.formats {
		if parts, ok := format.Parse(text); ok {
			return parts, format
		}
	}
	isoFormats := FormatSet{excludedDates: ^uint64(1<<isoFormatCount - 1)}
	for _, format := range isoFormats.Narrow(text).Formats() {
		if parts, ok := format.Parse(text); ok {
			p.formats = append(p.formats, format)
			return parts, format
		}
	}
	return DateTimeParts{}, nil
}
