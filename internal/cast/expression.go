package cast

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// valueAlias is the name under which an expression reads the stored value of its column, also inside arrays.
const valueAlias = "old_value"

// ValidateExpression reports why text cannot be embedded in a query as a single expression.
func ValidateExpression(text string) error {
	tokens, err := sqltext.Tokenize(text)
	if err != nil {
		return err
	}
	depth := 0
	for _, token := range tokens {
		switch {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		}
		if depth < 0 || token.Is(";") {
			return errors.New("the SQL must be one expression, without a semicolon or an unmatched parenthesis")
		}
	}
	switch {
	case len(tokens) == 0:
		return errors.New("the SQL expression is empty")
	case depth > 0:
		return errors.New("the SQL expression has an unclosed parenthesis")
	}
	return nil
}

// bindExpression uses COALESCE to coerce the result to the target's type. Unlike CAST, that never rounds.
func bindExpression(expression string, source *operand, target schema.Field) string {
	// The line break ends a trailing comment.
	result := fmt.Sprintf("COALESCE((%s\n), %s)", expression, formatNull(target))
	if source == nil || !strings.Contains(strings.ToLower(expression), valueAlias) {
		return result
	}
	return fmt.Sprintf("(SELECT %s FROM UNNEST([STRUCT(%s AS %s)]))", result, source.sql, valueAlias)
}

// matchFieldsByName returns expression with its STRUCT fields in the order of the target's. SQL assigns
// them by position, and the table's order of fields can differ from the configured one.
func matchFieldsByName(expression string, target schema.Field) string {
	// These literals have no fields.
	if text := strings.TrimSpace(expression); target.Type != schema.Record || strings.EqualFold(text, "NULL") || text == "[]" {
		return expression
	}
	return fmt.Sprintf("(SELECT %s FROM UNNEST([STRUCT((%s\n) AS _result)]))", selectFields("_result", target, 0), expression)
}

// selectFields rebuilds the value sql with the fields of target. depth is the number of enclosing records.
func selectFields(sql string, target schema.Field, depth int) string {
	if target.Type != schema.Record {
		return fmt.Sprintf("COALESCE(%s, %s)", sql, formatNull(target))
	}
	if target.IsRepeated() {
		element := fmt.Sprintf("_result%d", depth)
		target.Mode = schema.Required
		return formatArrayMap(selectFields(element, target, depth), sql, element)
	}
	fields := make([]string, len(target.Fields))
	for i, field := range target.Fields {
		name := sqltext.QuoteName(field.Name)
		fields[i] = selectFields(sql+"."+name, field, depth+1) + " AS " + name
	}
	return "IF(" + sql + " IS NULL, NULL, STRUCT(" + strings.Join(fields, ", ") + "))"
}
