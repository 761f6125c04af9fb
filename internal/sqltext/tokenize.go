// Package sqltext splits GoogleSQL into tokens, so that callers can find words
// and punctuation outside strings and comments, and quotes text
// so that it stays one token.
package sqltext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind classifies a token.
type Kind int

// The kinds of token. The zero Kind belongs to the zero Token, which callers
// may return for an index out of range.
const (
	Word       Kind = iota + 1 // a keyword or an unquoted name
	QuotedName                 // a name in backticks
	String                     // a string or bytes literal, in any quoting
	Number                     // starts with a digit; 1.5 is three tokens
	Symbol                     // any other single character
)

// Token is a lexical unit of SQL. White space and comments are not tokens.
type Token struct {
	Kind   Kind
	Text   string // as written, with any quotes and prefix
	Offset int    // in bytes
	Line   int    // from 1
}

// End is the offset just past the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Is reports whether the token is the given keyword, in any case, or symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text)
}

// IsName reports whether the token is a word or a name in backticks.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Name is the token's text without its backticks. Escapes stay as written.
func (t Token) Name() string {
	if t.Kind == QuotedName {
		return t.Text[1 : len(t.Text)-1]
	}
	return t.Text
}

// UnclosedError reports a string, quoted name or comment that never ends.
type UnclosedError struct {
	Construct string
	Line      int // where it starts
}

func (e *UnclosedError) Error() string {
	return fmt.Sprintf("the %s that starts on line %d is never closed", e.Construct, e.Line)
}

// Tokenize splits sql. Its only error is an *UnclosedError.
func Tokenize(sql string) ([]Token, error) {
	var tokens []Token
	for offset, line := 0, 1; offset < len(sql); {
		kind, size := scanToken(sql[offset:])
		if size < 0 {
			return nil, &UnclosedError{Construct: describeUnclosed(kind), Line: line}
		}
		text := sql[offset : offset+size]
		if kind != skipped {
			tokens = append(tokens, Token{Kind: kind, Text: text, Offset: offset, Line: line})
		}
		offset += size
		line += strings.Count(text, "\n")
	}
	return tokens, nil
}

// skipped is the kind of white space and comments.
const skipped Kind = 0

func describeUnclosed(kind Kind) string {
	switch kind {
	case String:
		return "string"
	case QuotedName:
		return "name in backticks"
	default:
		return "comment"
	}
}

// scanToken returns the kind and size of the token at the start of s. The size is -1 if it is unclosed.
func scanToken(s string) (Kind, int) {
	first, size := utf8.DecodeRuneInString(s)
	switch {
	case unicode.IsSpace(first), first == '\uFEFF':
		return skipped, size
	case first == '#', strings.HasPrefix(s, "--"):
		if end := strings.IndexAny(s, "\r\n"); end >= 0 {
			return skipped, end
		}
		return skipped, len(s)
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return skipped, end + 4
		}
		return skipped, -1
	case first == '`':
		return QuotedName, findQuotedEnd(s, 0)
	case isQuote(s[0]):
		return String, findQuotedEnd(s, 0)
	case !isWordByte(s[0]):
		return Symbol, size
	}
	for size < len(s) && isWordByte(s[size]) {
		size++
	}
	switch {
	case unicode.IsDigit(first):
		return Number, size
	case size < len(s) && isQuote(s[size]) && isStringPrefix(s[:size]):
		return String, findQuotedEnd(s, size)
	default:
		return Word, size
	}
}

// findQuotedEnd finds the end of the text whose opening quote is s[start], or -1.
// A backslash escapes the next character even in a raw string.
func findQuotedEnd(s string, start int) int {
	quote := getOpeningQuote(s[start:])
	for i := start + len(quote); i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case strings.HasPrefix(s[i:], quote):
			return i + len(quote)
		case len(quote) == 1 && (s[i] == '\n' || s[i] == '\r'):
			return -1
		}
	}
	return -1
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isStringPrefix(word string) bool {
	switch strings.ToLower(word) {
	case "r", "b", "rb", "br":
		return true
	default:
		return false
	}
}
