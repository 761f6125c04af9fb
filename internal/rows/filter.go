package rows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// noLimit marks a read without a LIMIT, since LIMIT 0 is a limit.
const noLimit = -1

// filter is a parsed `where`. Its clauses contain no comments and their
// brackets are balanced, so they cannot alter the surrounding SQL.
type filter struct {
	condition     string
	orderBy       string
	limit, offset int64
	// isVolatile is set when two queries could evaluate the condition differently for the same row.
	isVolatile bool
}

// clauseKeywords are reserved words that would turn a filter into another query.
var clauseKeywords = []string{"SELECT", "UNION", "INTERSECT", "EXCEPT", "GROUP", "HAVING", "QUALIFY", "WINDOW", "JOIN", "WHERE"}

// volatileKeywords depend on when a query runs, or read tables outside its snapshot.
var volatileKeywords = []string{
	"SELECT", "RAND", "GENERATE_UUID", "CURRENT_DATE", "CURRENT_DATETIME", "CURRENT_TIME", "CURRENT_TIMESTAMP",
}

var closingBrackets = map[string]string{"(": ")", "[": "]", "{": "}"}

// parseFilter reads `[WHERE] [condition] [ORDER BY ...] [LIMIT n [OFFSET m]] [;]`.
func parseFilter(text string) (filter, error) {
	tokens, err := sqltext.Tokenize(text)
	if err != nil {
		return filter{}, err
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens) > 0 && tokens[0].Is("WHERE") {
		tokens = tokens[1:]
		if len(tokens) == 0 {
			return filter{}, errors.New("WHERE must be followed by a condition")
		}
	}
	topLevelIndexes, err := findTopLevelTokens(tokens)
	if err != nil {
		return filter{}, err
	}

	f := filter{limit: noLimit}
	f.isVolatile = slices.ContainsFunc(tokens, func(t sqltext.Token) bool { return isAnyKeyword(t, volatileKeywords) })
	end := len(tokens)
	for _, i := range slices.Backward(topLevelIndexes) {
		switch token := tokens[i]; {
		case token.Is("LIMIT"):
			if f.limit, f.offset, err = parseLimit(tokens[i+1:]); err != nil {
				return filter{}, err
			}
			end = i
		case token.Is("ORDER"):
			if f.orderBy != "" || i+2 >= end || !tokens[i+1].Is("BY") {
				return filter{}, errors.New("ORDER is a reserved word: write one ORDER BY with its columns, " +
					"or `order` in backticks for a column")
			}
			f.orderBy, end = joinTokens(tokens[i+2:end]), i
		case isAnyKeyword(token, clauseKeywords), token.Is("|") && i+1 < len(tokens) && tokens[i+1].Is(">"):
			return filter{}, fmt.Errorf("%s is only valid inside parentheses: expected a condition, not a query", token.Text)
		}
	}
	f.condition = joinTokens(tokens[:end])
	return f, nil
}

// findTopLevelTokens checks that tokens are one statement whose brackets balance, and
// returns the indexes of those outside all brackets. A word after a dot is a field's name, even
// if it is reserved, and is skipped.
func findTopLevelTokens(tokens []sqltext.Token) ([]int, error) {
	var topLevelIndexes []int
	var open []sqltext.Token
	for i, token := range tokens {
		switch {
		case token.Is(";"):
			return nil, fmt.Errorf("a second statement follows the semicolon on line %d: expected one condition", token.Line)
		case closingBrackets[token.Text] != "":
			open = append(open, token)
		case token.Is(")"), token.Is("]"), token.Is("}"):
			if len(open) == 0 || closingBrackets[open[len(open)-1].Text] != token.Text {
				return nil, fmt.Errorf("the %q on line %d has no matching opening bracket", token.Text, token.Line)
			}
			open = open[:len(open)-1]
		case i > 1 && tokens[i-1].Is(".") && tokens[i-2].Kind != sqltext.Number:
		case len(open) == 0:
			topLevelIndexes = append(topLevelIndexes, i)
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("the %q on line %d is never closed", open[0].Text, open[0].Line)
	}
	return topLevelIndexes, nil
}

// parseLimit parses the tokens after LIMIT.
func parseLimit(tokens []sqltext.Token) (limit, offset int64, err error) {
	if len(tokens) == 3 && tokens[1].Is("OFFSET") {
		offset, err = strconv.ParseInt(tokens[2].Text, 10, 64)
		tokens = tokens[:1]
	}
	if err == nil && len(tokens) == 1 {
		if limit, err = strconv.ParseInt(tokens[0].Text, 10, 64); err == nil {
			return limit, offset, nil
		}
	}
	return 0, 0, errors.New("LIMIT must be the last clause and requires an integer, as in LIMIT 10 or LIMIT 10 OFFSET 20; " +
		"a column named `limit` needs backticks")
}

func isAnyKeyword(token sqltext.Token, words []string) bool {
	return slices.ContainsFunc(words, token.Is)
}

// joinTokens formats tokens as SQL, with one space for each gap or comment.
func joinTokens(tokens []sqltext.Token) string {
	var sql strings.Builder
	for i, token := range tokens {
		if i > 0 && tokens[i-1].End() < token.Offset {
			sql.WriteByte(' ')
		}
		sql.WriteString(token.Text)
	}
	return sql.String()
}
