package routine

import (
	"cmp"
	"fmt"
	"strings"

	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

func parseRoutineType(routineType string) Kind {
	switch routineType {
	case "TABLE_VALUED_FUNCTION":
		return TableFunction
	case "AGGREGATE_FUNCTION":
		return AggregateFunction
	case "PROCEDURE":
		return Procedure
	default:
		return Function
	}
}

// formatLiveDDL returns a CREATE statement for a live routine, to be shown in a plan
// and compared with a file. It is complete for SQL and JavaScript.
func formatLiveDDL(d bq.RoutineDefinition, name string) string {
	kind := parseRoutineType(d.Type)
	lines := []string{fmt.Sprintf("CREATE %s %s(%s)", kind, name, formatList(d.Arguments, formatArgument))}
	if d.ReturnTableType != nil {
		lines = append(lines, "RETURNS "+formatTableType(d.ReturnTableType))
	} else if d.ReturnType != nil {
		lines = append(lines, "RETURNS "+formatDataType(d.ReturnType))
	}
	if isSpecified(d.Determinism) {
		lines = append(lines, strings.ReplaceAll(d.Determinism, "_", " "))
	}
	isSQL := !isSpecified(d.Language) || d.Language == "SQL"
	if !isSQL {
		lines = append(lines, "LANGUAGE "+strings.ToLower(strings.Replace(d.Language, "JAVASCRIPT", "js", 1)))
	}
	if d.Remote != nil {
		lines = append(lines, "REMOTE WITH CONNECTION "+sqltext.QuoteName(d.Remote.Connection))
	}
	if options := formatOptions(d); len(options) > 0 {
		lines = append(lines, "OPTIONS ("+strings.Join(options, ", ")+")")
	}
	body := strings.TrimRight(strings.TrimLeft(d.Body, "\r\n"), " \t\r\n")
	switch {
	case d.Remote != nil:
	case !isSQL:
		lines = append(lines, "AS "+formatCode(d.Body))
	case kind != Procedure:
		lines = append(lines, "AS (", body, ")")
	case isBlock(body):
		lines = append(lines, body)
	default:
		lines = append(lines, "BEGIN", body, "END")
	}
	return strings.Join(lines, "\n")
}

func formatOptions(d bq.RoutineDefinition) []string {
	var options []string
	add := func(present bool, name, value string) {
		if present {
			options = append(options, name+" = "+value)
		}
	}
	add(d.Description != "", "description", sqltext.QuoteString(d.Description))
	add(len(d.Libraries) > 0, "library", "["+formatList(d.Libraries, sqltext.QuoteString)+"]")
	add(isSpecified(d.DataGovernance), "data_governance_type", sqltext.QuoteString(d.DataGovernance))
	add(isSpecified(d.SecurityMode), "security_mode", sqltext.QuoteString(d.SecurityMode))
	add(d.StrictMode != nil && !*d.StrictMode, "strict_mode", "FALSE")
	return options
}

func formatArgument(a bq.RoutineArgument) string {
	text := formatName(a.Name) + " "
	if isSpecified(a.Mode) && a.Mode != "IN" {
		text = a.Mode + " " + text
	}
	switch {
	case a.DataType != nil:
		text += formatDataType(a.DataType)
	case a.TableType != nil:
		text += formatTableType(a.TableType)
	default:
		text += strings.ReplaceAll(cmp.Or(a.Kind, "ANY_TYPE"), "_", " ")
	}
	if a.IsAggregate != nil && !*a.IsAggregate {
		text += " NOT AGGREGATE"
	}
	return text
}

func formatDataType(t *bigquery.StandardSqlDataType) string {
	switch {
	case t == nil:
		return "ANY TYPE"
	case t.StructType != nil:
		return "STRUCT<" + formatList(t.StructType.Fields, formatField) + ">"
	case t.ArrayElementType != nil || t.RangeElementType != nil:
		return t.TypeKind + "<" + formatDataType(cmp.Or(t.ArrayElementType, t.RangeElementType)) + ">"
	default:
		return t.TypeKind
	}
}

func formatTableType(t *bigquery.StandardSqlTableType) string {
	return "TABLE<" + formatList(t.Columns, formatField) + ">"
}

func formatField(field *bigquery.StandardSqlField) string {
	return strings.TrimSpace(formatName(field.Name) + " " + formatDataType(field.Type))
}

// formatName quotes every name, since any may be a reserved word.
func formatName(name string) string {
	if name == "" {
		return ""
	}
	return sqltext.QuoteName(name)
}

// formatCode returns a raw string, which preserves the line breaks, if one can represent the code.
func formatCode(code string) string {
	if strings.Contains(code, `"""`) || strings.Contains(code, "\r") || strings.HasSuffix(code, `"`) || strings.HasSuffix(code, `\`) {
		return sqltext.QuoteString(code)
	}
	return `r"""` + code + `"""`
}

func isBlock(body string) bool {
	tokens, _ := sqltext.Tokenize(body)
	return len(tokens) > 1 && tokens[0].Is("BEGIN") && !tokens[1].Is("TRANSACTION") && !tokens[1].Is(";")
}

func isSpecified(enum string) bool { return enum != "" && !strings.HasSuffix(enum, "_UNSPECIFIED") }

func formatList[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}
