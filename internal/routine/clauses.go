package routine

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// clauses locates the parts of a definition by token index.
type clauses struct {
	tokens tokens
	// signature is the arguments, return type, determinism and language.
	signature []int
	// optionsIndex is the keyword OPTIONS, or 0. Each of options is the range of one NAME = value.
	optionsIndex int
	options      []indexRange
	// bodyKeyword is AS or BEGIN, or 0 in a remote function.
	bodyKeyword int
	body        indexRange
}

type indexRange struct{ first, end int }

func (s *statement) parseClauses() clauses {
	t := s.tokens
	c := clauses{tokens: t}
	argumentsEnd := t.skipParentheses(s.argumentsIndex)
	for i := s.argumentsIndex; i < len(t); i++ {
		switch {
		case i < argumentsEnd:
			c.signature = append(c.signature, i)
		case t.hasSequence(i, "OPTIONS", "("):
			c.optionsIndex = i
			i = t.skipParentheses(i+1) - 1
			c.options = t.splitOptions(c.optionsIndex+2, i)
		case s.kind == Procedure && t[i].Is("BEGIN"):
			c.bodyKeyword, c.body = i, indexRange{i, len(t)}
			i = len(t)
		case t[i].Is("AS"):
			c.bodyKeyword, c.body = i, indexRange{i + 1, len(t)}
			if t.getToken(i+1).Kind == sqltext.String {
				c.body.end = i + 2
			} else if t.hasSequence(i+1, "(") && s.kind != TableFunction {
				c.body.end = t.skipParentheses(i + 1)
			}
			i = c.body.end - 1
		case t.hasSequence(i, "LANGUAGE", "SQL"): // the default
			i++
		default:
			c.signature = append(c.signature, i)
		}
	}
	return c
}

// splitOptions splits t[first:end] at the commas that precede NAME =.
func (t tokens) splitOptions(first, end int) []indexRange {
	var options []indexRange
	for i := first + 1; i <= end; i++ {
		if i == end || t[i].Is(",") && t.hasSequence(i+2, "=") {
			options = append(options, indexRange{first, i})
			first = i + 1
		}
	}
	return options
}

func (c clauses) findDescription() int {
	return slices.IndexFunc(c.options, func(option indexRange) bool { return c.tokens.hasSequence(option.first, "description", "=") })
}

// setDescription returns the edits that set the description option, unless description is empty.
func (s *statement) setDescription(description string) []edit {
	if description == "" {
		return nil
	}
	t, c := s.tokens, s.parseClauses()
	option := "description = " + sqltext.QuoteString(description)
	insertAt := func(offset int, text string) []edit { return []edit{{span{offset, offset}, text}} }
	switch existing := c.findDescription(); {
	case existing >= 0:
		return []edit{s.file.newLineEdit(t.getSpan(c.options[existing].first, c.options[existing].end), option)}
	case len(c.options) > 0:
		return insertAt(t[c.optionsIndex+1].End(), option+", ")
	case c.optionsIndex > 0:
		return insertAt(t[c.optionsIndex+1].End(), option)
	case c.bodyKeyword == 0 || s.kind != TableFunction && t.hasSequence(c.body.first, "("):
		// In a SQL function the options follow the body.
		return insertAt(s.getSpan().end, " OPTIONS ("+option+")")
	default:
		return insertAt(t[c.bodyKeyword].Offset, "OPTIONS ("+option+") ")
	}
}

// removeDescription returns the edits that remove the description option, which a temporary function cannot have.
func (s *statement) removeDescription() []edit {
	c := s.parseClauses()
	index := c.findDescription()
	if index < 0 {
		return nil
	}
	removed := c.options[index]
	switch {
	case len(c.options) == 1:
		removed = indexRange{c.optionsIndex, removed.end + 1}
	case index == 0:
		removed.end++ // the comma
	default:
		removed.first--
	}
	return []edit{s.file.newLineEdit(s.tokens.getSpan(removed.first, removed.end), "")}
}

// canBeTemporary reports whether BigQuery accepts the definition as CREATE TEMP.
// Remote, Python and masking functions are recognized by their options.
func (s *statement) canBeTemporary() bool {
	return (s.kind == Function || s.kind == AggregateFunction) && !slices.ContainsFunc(s.parseClauses().options, func(option indexRange) bool {
		return !s.tokens.isOneOf(option.first, "description", "library")
	})
}
