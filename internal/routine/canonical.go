package routine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// isEquivalent reports whether liveDDL, a statement generated from a live routine,
// defines the same routine as r apart from layout, comments and quoting.
func (r *Routine) isEquivalent(liveDDL string) bool {
	live := buildCanonicalForm(liveDDL, r.id.Dataset)
	return live != nil && slices.Equal(live, buildCanonicalForm(r.formatDDL(false), r.id.Dataset))
}

// buildCanonicalForm returns the normalized tokens of a definition in target, or nil if ddl is not one definition.
func buildCanonicalForm(ddl string, target Dataset) []string {
	file, err := parseSource("", ddl)
	if err != nil || len(file.definitions) != 1 {
		return nil
	}
	s := file.definitions[0]
	t, c := s.tokens, s.parseClauses()
	words := []string{string(s.kind)}
	for _, i := range c.signature {
		if !t[i].Is("IN") { // the default mode
			words = append(words, t.normalizeSignatureToken(i))
		}
	}
	words = slices.Concat(words, c.formatOptions(), []string{"AS"})

	body := c.body
	if t.hasSequence(body.first, "(") && t.skipParentheses(body.first) == body.end {
		body = indexRange{body.first + 1, body.end - 1}
	}
	calls := map[int]reference{} // by offset
	for _, call := range s.findCalls(func(project string) bool { return project == target.Project }) {
		if prefix := &call.written.Dataset; prefix.ID != "" {
			prefix.Project = cmp.Or(prefix.Project, target.Project)
			calls[call.start] = call
		}
	}
	callEnd := 0
	for _, token := range t[body.first:body.end] {
		switch call, isCall := calls[token.Offset]; {
		case token.Offset < callEnd:
		case isCall:
			words, callEnd = append(words, call.written.quote()), call.end
		case token.Kind == sqltext.String:
			words = append(words, normalizeLiteral(token))
		default:
			words = append(words, token.Text)
		}
	}
	return words
}

// formatOptions returns each option that is not a default as NAME = value, sorted.
func (c clauses) formatOptions() []string {
	var options []string
	for _, option := range c.options {
		var words []string
		for _, token := range c.tokens[option.first:option.end] {
			switch {
			case token.Kind == sqltext.String:
				words = append(words, normalizeLiteral(token))
			case !token.Is(",") && !token.Is("[") && !token.Is("]"):
				words = append(words, strings.ToUpper(token.Name()))
			}
		}
		if text := strings.Join(words, " "); text != "STRICT_MODE = TRUE" {
			options = append(options, text)
		}
	}
	slices.Sort(options)
	return options
}

// normalizeSignatureToken preserves the case of a name, and returns the canonical name of a type.
func (t tokens) normalizeSignatureToken(i int) string {
	modes := []string{"IN", "OUT", "INOUT"}
	if (t.isOneOf(i-1, "(", ",", "<") || t.isOneOf(i-1, modes...)) && t.getToken(i+1).IsName() && !t.isOneOf(i, modes...) {
		return t[i].Name()
	}
	switch word := strings.ToUpper(t[i].Text); word {
	case "INT", "INTEGER", "SMALLINT", "BIGINT", "TINYINT", "BYTEINT":
		return "INT64"
	case "BOOLEAN":
		return "BOOL"
	case "DECIMAL":
		return "NUMERIC"
	case "BIGDECIMAL":
		return "BIGNUMERIC"
	default:
		return word
	}
}

// normalizeLiteral returns the same text for equal strings, regardless of their quoting.
func normalizeLiteral(token sqltext.Token) string {
	prefix, _, text := token.Parts()
	if strings.Contains(prefix, "b") {
		return token.Text
	}
	if prefix == "r" {
		return strconv.Quote(text)
	}
	var value strings.Builder
	for text != "" {
		if len(text) > 1 && text[0] == '\\' && strings.ContainsRune("'\"`?", rune(text[1])) {
			value.WriteByte(text[1])
			text = text[2:]
			continue
		}
		char, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			return token.Text
		}
		value.WriteRune(char)
		text = rest
	}
	return strconv.Quote(value.String())
}
