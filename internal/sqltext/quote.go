package sqltext

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// QuoteName makes any text one GoogleSQL identifier.
func QuoteName(name string) string { return quoteText(name, '`') }

// QuoteString makes any text one GoogleSQL string literal.
func QuoteString(text string) string { return quoteText(text, '"') }

func quoteText(text string, delimiter rune) string {
	var out strings.Builder
	// Terraform normalizes strings to NFC, which does not affect escape sequences.
	isDenormalized := !norm.NFC.IsNormalString(text)
	out.WriteRune(delimiter)
	for _, r := range text {
		switch {
		case r == delimiter || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case isDenormalized && r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		case unicode.IsControl(r), isDenormalized && r > unicode.MaxASCII:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteRune(delimiter)
	return out.String()
}

// Parts splits a String or QuotedName into its lower-case prefix, its one or
// three quotes, and the text between them, with escapes as written.
func (t Token) Parts() (prefix, quote, body string) {
	start := strings.IndexAny(t.Text, "'\"`")
	quote = getOpeningQuote(t.Text[start:])
	return strings.ToLower(t.Text[:start]), quote, t.Text[start+len(quote) : len(t.Text)-len(quote)]
}

// getOpeningQuote returns the quote that s starts with, or all three of a triple-quoted string.
func getOpeningQuote(s string) string {
	if isQuote(s[0]) && strings.HasPrefix(s[1:], s[:1]+s[:1]) {
		return s[:3]
	}
	return s[:1]
}
