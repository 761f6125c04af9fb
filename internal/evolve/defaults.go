package evolve

import (
	"regexp"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

var (
	// literalPattern matches a number, a boolean or a string without escapes, and captures its text.
	literalPattern     = regexp.MustCompile(`^(?:(?i:(-?\d+(?:\.\d+)?|true|false))|"([^"\\]*)"|'([^'\\]*)')$`)
	currentTimePattern = regexp.MustCompile(`^(?i:CURRENT_(DATE|DATETIME|TIMESTAMP)(\(\))?)$`)
	integerPattern     = regexp.MustCompile(`^-?\d+$`)
	decimalPattern     = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// convertDefault gives column the equivalent of the default of old. A default cannot contain a CAST,
// so only literals and the current time convert.
func (p *planner) convertDefault(path string, column *schema.Field, old schema.Field) {
	converted := old.Default
	if column.Type != old.Type {
		converted = convertDefaultExpression(strings.TrimSpace(old.Default), column.Type)
	}
	switch {
	case converted == "", old.IsRepeated() && !column.IsRepeated():
		p.addError(ColumnsArgument, "The default of a column cannot be converted",
			"Column %q becomes %s, and has a default for %s. Declare a new defaultValueExpression (for samples: in base_schema), "+
				"or first remove the default:\n\n  ALTER TABLE %s ALTER COLUMN %s DROP DEFAULT;",
			path, column.Summary(), old.Summary(), p.desired.ID.SQL(), sqltext.QuoteName(old.Name))
	case column.IsRepeated() && !old.IsRepeated():
		column.Default = "[" + converted + "]"
	default:
		column.Default = converted
	}
}

// convertDefaultExpression returns "" if expression has no equivalent of the target type.
func convertDefaultExpression(expression string, target schema.Type) string {
	if currentTimePattern.MatchString(expression) && target.IsTemporal() {
		return "CURRENT_" + target.SQL() + "()"
	}
	match := literalPattern.FindStringSubmatch(expression)
	if match == nil {
		return ""
	}
	switch text := match[1] + match[2] + match[3]; {
	case target == schema.String, target.IsTemporal() && match[1] == "":
		return sqltext.QuoteString(text)
	case target == schema.JSON && match[1] != "":
		return "JSON " + sqltext.QuoteString(strings.ToLower(text))
	case target == schema.JSON && !strings.Contains(text, `"`):
		return "JSON " + sqltext.QuoteString(`"`+text+`"`)
	case target == schema.Integer && integerPattern.MatchString(text),
		target != schema.Integer && target.IsNumber() && decimalPattern.MatchString(text),
		target == schema.Boolean && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return text
	}
	return ""
}
