package routine

import (
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// maxProjectTokens bounds the lookahead for a dashed project id, which has at most 30 characters.
const maxProjectTokens = 30

// tokens is a token list whose methods accept an index that is out of range.
type tokens []sqltext.Token

func (t tokens) getToken(i int) sqltext.Token {
	if i < 0 || i >= len(t) {
		return sqltext.Token{}
	}
	return t[i]
}

// hasSequence reports whether the tokens from index i on are the given keywords or symbols.
func (t tokens) hasSequence(i int, texts ...string) bool {
	for n, text := range texts {
		if !t.getToken(i + n).Is(text) {
			return false
		}
	}
	return true
}

// skipSequence returns the index after texts if they start at i, and i otherwise.
func (t tokens) skipSequence(i int, texts ...string) int {
	if t.hasSequence(i, texts...) {
		return i + len(texts)
	}
	return i
}

func (t tokens) isOneOf(i int, texts ...string) bool {
	return slices.ContainsFunc(texts, t.getToken(i).Is)
}

// isKeyword is isOneOf without the fields and parameters that are named like a keyword.
func (t tokens) isKeyword(i int, keywords ...string) bool {
	return t.isOneOf(i, keywords...) && !t.isOneOf(i-1, ".", "@")
}

// skipParentheses returns the index after the parenthesis that closes the one at i.
func (t tokens) skipParentheses(i int) int {
	for depth := 0; i < len(t); i++ {
		if t[i].Is("(") {
			depth++
		} else if t[i].Is(")") {
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(t)
}

// parsePath parses the dotted name at i, in any quoting. It returns the parts and the index after them.
func (t tokens) parsePath(i int) ([]string, int) {
	var parts []string
	for t.getToken(i).IsName() {
		parts = append(parts, strings.Split(t[i].Name(), ".")...)
		if !t.hasSequence(i+1, ".") || !t.getToken(i+2).IsName() {
			return parts, i + 1
		}
		i += 2
	}
	return nil, i
}

// parseDashedPath is parsePath for a name that may start with an unquoted project id such as my-project-1.
func (t tokens) parseDashedPath(i int) ([]string, int) {
	project, last := t.getToken(i).Text, i
	for last-i < maxProjectTokens && t.hasSequence(last+1, "-") && t.getToken(last+2).Offset == t[last].End()+1 {
		project += "-" + t[last+2].Text
		last += 2
	}
	if t.getToken(i).Kind == sqltext.Word && last > i && t.hasSequence(last+1, ".") {
		if rest, next := t.parsePath(last + 2); len(rest) >= 2 {
			return append([]string{project}, rest...), next
		}
	}
	return t.parsePath(i)
}

// span is a range of byte offsets in a source file.
type span struct{ start, end int }

// getSpan returns the span of t[first:end].
func (t tokens) getSpan(first, end int) span { return span{t[first].Offset, t[end-1].End()} }

func (s span) contains(other span) bool { return s.start <= other.start && other.end <= s.end }
