package schema

import (
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// sqlNames lists the types whose GoogleSQL name differs from the API name.
var sqlNames = map[Type]string{Boolean: "BOOL", Integer: "INT64", Float: "FLOAT64", Record: "STRUCT"}

// SQL is the type's name in GoogleSQL.
func (t Type) SQL() string {
	if name, ok := sqlNames[t]; ok {
		return name
	}
	return string(t)
}

func (p Parameters) formatParameters() string {
	switch {
	case p.RangeElement != "":
		return "<" + string(p.RangeElement) + ">"
	case p.MaxLength != 0:
		return fmt.Sprintf("(%d)", p.MaxLength)
	case p.Scale != 0:
		return fmt.Sprintf("(%d, %d)", p.Precision, p.Scale)
	case p.Precision != 0:
		return fmt.Sprintf("(%d)", p.Precision)
	}
	return ""
}

// SQLType is the column's type alone, such as ARRAY<STRUCT<`a` INT64>>.
func (f Field) SQLType() string { return f.formatType(Field.SQLType) }

// formatType formats the column's type, calling formatField for each of its fields.
func (f Field) formatType(formatField func(Field) string) string {
	text := f.Type.SQL() + f.formatParameters()
	if f.Type == Record {
		members := make([]string, len(f.Fields))
		for i, field := range f.Fields {
			members[i] = sqltext.QuoteName(field.Name) + " " + formatField(field)
		}
		text += wrapInAngleBrackets(strings.Join(members, ", "))
	}
	if f.IsRepeated() {
		return "ARRAY" + wrapInAngleBrackets(text)
	}
	return text
}

// wrapInAngleBrackets avoids ">>" after a RANGE, which ZetaSQL's parser reads, in a
// column definition, as the shift operator.
func wrapInAngleBrackets(text string) string {
	if strings.HasSuffix(text, ">") && strings.Contains(text, "RANGE<") {
		text += " "
	}
	return "<" + text + ">"
}

// SQLDefinition is the column's type with every property of it and its fields
// that DDL can express, which excludes policy tags.
func (f Field) SQLDefinition() string {
	text := f.formatType(Field.SQLDefinition)
	if f.Collation != "" {
		collate := " COLLATE " + sqltext.QuoteString(f.Collation)
		if f.IsRepeated() {
			text = strings.TrimSuffix(text, ">") + collate + ">"
		} else {
			text += collate
		}
	}
	if f.Default != "" {
		text += " DEFAULT " + f.Default
	}
	if f.Mode == Required {
		text += " NOT NULL"
	}
	var options []string
	if f.Description != "" {
		options = append(options, "description = "+sqltext.QuoteString(f.Description))
	}
	if f.RoundingMode != "" {
		options = append(options, "rounding_mode = "+sqltext.QuoteString(f.RoundingMode))
	}
	if len(options) > 0 {
		text += " OPTIONS (" + strings.Join(options, ", ") + ")"
	}
	return text
}

// CreateTable is the CREATE TABLE statement for the schema. The table is a
// dotted path such as "project.dataset.table".
func (s Schema) CreateTable(table string) string {
	columns := make([]string, len(s))
	for i, field := range s {
		columns[i] = "  " + sqltext.QuoteName(field.Name) + " " + field.SQLDefinition()
	}
	return "CREATE TABLE " + sqltext.QuoteName(table) + " (\n" + strings.Join(columns, ",\n") + "\n);\n"
}
