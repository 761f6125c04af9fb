package json

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// maxPatternMisses is how many dates in a row may miss a pattern before it is replaced.
const maxPatternMisses = 64

// stringFastPath detects strings that cannot change a node although they are not
// plain text: dates, quoted numbers, and ids that could be base64.
type stringFastPath struct {
	pattern temporal.Pattern
	// missesUntilRelearn counts down the dates that have missed the pattern.
	missesUntilRelearn int
	dates              pendingCount

	numerals numberLimits
	// acceptsAnyNumeral is set once a numeral has ruled out BYTES.
	acceptsAnyNumeral bool
	// acceptsAnyBase64 is set once some base64 has ruled out all other types.
	acceptsAnyBase64 bool
	texts            pendingCount
}

// pendingCount counts values under a class that their node has recorded.
type pendingCount struct {
	class value.Class
	count int64
}

func (u *pendingCount) flushTo(node *profile.Node) {
	if u.count > 0 {
		node.Add(u.class, u.count, profile.LazyPosition{})
		u.count = 0
	}
}

// countString counts the string content that starts at index start, if the fast path covers it.
func (l *stringFastPath) countString(t text, start int, content []byte) bool {
	if l.pattern.Matches(content) {
		l.dates.count++
		l.missesUntilRelearn = maxPatternMisses
		return true
	}
	if l.acceptsAnyBase64 && value.IsBase64(content) || l.coversNumeral(t, start, len(content)) {
		l.texts.count++
		return true
	}
	return false
}

func (l *stringFastPath) coversNumeral(t text, start, length int) bool {
	first := t.byteAt(start)
	if first-'-' > '9'-'-' || !l.acceptsAnyNumeral && (length%4 != 0 || first == '-') {
		return false
	}
	end, _ := l.numerals.skipNumber(t, start)
	return end == start+length
}

// learnFrom updates the fast path with the class and size that AddString returned for content.
func (l *stringFastPath) learnFrom(node *profile.Node, content []byte, class value.Class, size schema.Size) {
	format, hasDateFormats := node.Format(), node.DateFormats != temporal.NoFormats
	var number value.Number
	switch {
	case class.Kind.IsTemporal() || class.MatchesFormat || hasDateFormats:
		l.missesUntilRelearn--
		if l.missesUntilRelearn < 0 {
			l.dates.flushTo(node)
			l.pattern, l.dates.class, l.missesUntilRelearn = buildPattern(node, content, class), class, maxPatternMisses
		}
	case format != nil || class == value.TextClass:
	case class == value.Base64Class:
		l.acceptsAnyBase64, l.texts.class = true, class
	case number.Parse(content) == len(content):
		l.texts.class = class
		if number.IsDecimal {
			class.Kind = value.Decimal
		}
		l.numerals.extendTo(&number, class, size)
		l.acceptsAnyNumeral = l.acceptsAnyNumeral || class.LoadableTypes&value.InBytes == 0
	}
}

// buildPattern matches nothing unless exactly one parser accepts values like example.
func buildPattern(node *profile.Node, example []byte, class value.Class) temporal.Pattern {
	formats := node.DateFormats.Formats()
	if class.MatchesFormat {
		formats = append(formats, node.Format())
	}
	switch {
	case class.IsAtRangeLimit:
	case class.Kind.IsTemporal() && len(formats) == 0:
		return temporal.CanonicalPattern(example)
	case class.Kind == value.Text && len(formats) == 1:
		return formats[0].Pattern(example)
	}
	return temporal.Pattern{}
}
