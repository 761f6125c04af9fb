package temporal

import (
	"regexp"
	"strings"
)

// SecondsPattern matches the seconds that BigQuery stores unchanged. Its parsers also accept a leap second and more fraction digits.
const SecondsPattern = `[0-5]\d(?:\.\d{1,6}0*)?`

// parseElements has, for each directive, the format element of PARSE_TIMESTAMP and the text on which that agrees with Parse.
var parseElements = map[byte]struct{ element, pattern string }{
	'Y': {"%E4Y", `\d{4}`}, 'y': {"%y", `\d\d`}, 'm': {"%m", `\d\d?`}, 'b': {"%b", `[A-Za-z]+`}, 'd': {"%d", `\d\d?`},
	'a': {"%a", `[A-Za-z]+`}, 'H': {"%H", `\d\d?`}, 'I': {"%I", `\d\d?`}, 'p': {"%p", `[AaPp][Mm]`}, 'M': {"%M", `\d\d`},
	'S': {"%E*S", SecondsPattern}, 'z': {"%Ez", `(?:Z|[+-]\d\d(?::?\d\d)?)`}, '%': {"%%", `%`},
}

// EpochScale returns the number of subsecond digits in the unit of an epoch format.
func (f *Format) EpochScale() (scale int, isEpoch bool) { return f.epochScale, f.isEpoch }

// ParseElements returns a format that is not an epoch in the elements of PARSE_TIMESTAMP, and
// a regular expression for the texts from which that function reads the same value as Parse.
func (f *Format) ParseElements() (elements, pattern string) {
	var elementText, patternText strings.Builder
	for _, step := range f.steps {
		literal := string([]byte{byte(step)})
		entry := parseElements[byte(step)]
		switch {
		case step&directive != 0:
			elementText.WriteString(entry.element)
			patternText.WriteString(entry.pattern)
		case literal == " ":
			elementText.WriteString(literal)
			patternText.WriteString(" +")
		default:
			elementText.WriteString(literal)
			patternText.WriteString(regexp.QuoteMeta(literal))
		}
	}
	return elementText.String(), "^" + patternText.String() + "$"
}
