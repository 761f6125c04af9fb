package cast

import (
	"fmt"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

var jsonField = schema.Field{Type: schema.JSON, Mode: schema.Nullable}

// getJSONType treats SQL NULL and a missing key as JSON null.
func getJSONType(sql string) string { return `IFNULL(JSON_TYPE(` + sql + `), "null")` }

func formatJSONText(sql string) string {
	return fmt.Sprintf("IF(%s IS NULL, NULL, TO_JSON_STRING(%[1]s))", sql)
}

func (b *builder) convertToJSON(s scope, source operand) string {
	if source.Type == schema.JSON && !source.IsRepeated() {
		return source.sql
	}
	if !source.IsRepeated() && (source.Type == schema.Range || source.Type == schema.Geography) {
		// Their text converts back; the objects that TO_JSON writes for them do not.
		source = operand{b.convertValue(s, source, stringField), stringField}
	}
	options := ""
	for _, field := range (schema.Schema{source.Field}).All() {
		if field.Type.IsDecimal() {
			// A JSON number has the precision of FLOAT.
			options = ", stringify_wide_numbers => TRUE"
		}
	}
	result := fmt.Sprintf("IF(%s IS NULL, NULL, TO_JSON(%[1]s%s))", source.sql, options)
	original := source.Field
	original.Default = ""
	restored := new(builder).convertField(s, &operand{"TO_JSON(" + source.sql + options + ")", jsonField}, original)
	b.addCheck(s, describeLoss(jsonField),
		fmt.Sprintf("%s IS NOT NULL AND TO_JSON_STRING(%[1]s) != TO_JSON_STRING(%s)", source.sql, restored))
	return result
}

// parseJSON reads a STRING as JSON text.
func (b *builder) parseJSON(s scope, source operand) operand {
	parsed := "SAFE.PARSE_JSON(" + source.sql + ")"
	b.addCheck(s, "are not valid JSON, or have a number that JSON would round", source.sql+" IS NOT NULL AND "+parsed+" IS NULL")
	// PARSE_JSON drops a duplicate key, which lowers the number of quoted strings.
	countStrings := func(text string) string {
		return `ARRAY_LENGTH(REGEXP_EXTRACT_ALL(` + removeCollation(text) + `, r'"(?:[^"\\]|\\.)*"'))`
	}
	b.addCheck(s, "have a duplicate key", countStrings(source.sql)+" != "+countStrings(formatJSONText(parsed)))
	return operand{parsed, jsonField}
}

func (b *builder) checkJSONObject(s scope, sql string, fields schema.Schema) {
	paths := make([]string, len(fields))
	for i, field := range fields {
		// A column name contains no quote or backslash.
		paths[i] = sqltext.QuoteString(`$."` + field.Name + `"`)
	}
	b.addCheck(s, "are not JSON objects", getJSONType(sql)+` NOT IN ("object", "null")`)
	b.addCheck(s, "have a key that the RECORD has no field for",
		fmt.Sprintf(`%s = "object" AND TO_JSON_STRING(JSON_REMOVE(%s, %s)) != "{}"`, getJSONType(sql), sql, strings.Join(paths, ", ")))
}

// listJSONElements returns an ARRAY<JSON>: the elements of an array, none for null, or the value itself.
func (b *builder) listJSONElements(s scope, sql string) string {
	jsonType, elements := getJSONType(sql), "JSON_QUERY_ARRAY("+sql+")"
	b.addCollisionCheck(s, "are null beside empty arrays, and a REPEATED column stores both as empty",
		jsonType+` = "null"`, "ARRAY_LENGTH("+elements+") = 0")
	b.addCollisionCheck(s, "are single values beside arrays of one element, and a REPEATED column stores both alike",
		jsonType+` NOT IN ("array", "null")`, "ARRAY_LENGTH("+elements+") = 1")
	return fmt.Sprintf(`CASE %s WHEN "array" THEN %s WHEN "null" THEN [] ELSE [%s] END`, jsonType, elements, sql)
}

func (b *builder) convertJSONToScalar(s scope, sql string, target schema.Field) string {
	jsonType, text := getJSONType(sql), operand{"JSON_VALUE(" + sql + ")", stringField}
	b.addCollisionCheck(s, fmt.Sprintf("are JSON strings that %s would not distinguish from the other JSON values of the column", target.Type),
		fmt.Sprintf(`%s = "string" AND SAFE.PARSE_JSON(%s) IS NOT NULL`, jsonType, text.sql), jsonType+` NOT IN ("string", "null")`)
	if target.Type == schema.String {
		return fmt.Sprintf(`IF(%s IN ("object", "array"), TO_JSON_STRING(%s), %s)`, jsonType, sql, text.sql)
	}
	result, isLost := convertScalar(text, target), buildLossPredicate(text, target)
	switch {
	case target.Type == schema.Bytes:
		result = "SAFE.FROM_BASE64(" + text.sql + ")"
		isLost = fmt.Sprintf(`%s != "null" AND (%[1]s != "string" OR TO_BASE64(%s) IS DISTINCT FROM %s)`, jsonType, result, text.sql)
	case target.Type == schema.Interval:
		// TO_JSON writes ISO 8601, which CAST reads and does not write.
		isLost += fmt.Sprintf(" AND JSON_VALUE(TO_JSON(%s)) IS DISTINCT FROM %s", result, text.sql)
	case target.Type.IsNumber():
		isLost = fmt.Sprintf(`IF(%s = "number", %s, %s)`, jsonType, buildNumberLossPredicate(text.sql, result, target.Type), isLost)
	}
	b.addCheck(s, describeLoss(target), fmt.Sprintf(`%s IN ("object", "array") OR %s`, jsonType, isLost))
	return result
}

// buildNumberLossPredicate compares by value, because JSON does not store the text of a number: only a 64-bit integer or a double.
func buildNumberLossPredicate(text, result string, target schema.Type) string {
	isLost := fmt.Sprintf("SAFE_CAST(%s AS BIGNUMERIC) IS DISTINCT FROM SAFE_CAST(%s AS BIGNUMERIC)", text, result)
	if target == schema.Float {
		return fmt.Sprintf(`REGEXP_CONTAINS(%s, r"^-?\d+$") AND %s`, text, isLost)
	}
	return fmt.Sprintf("%s OR SAFE_CAST(%s AS FLOAT64) IS DISTINCT FROM CAST(%s AS FLOAT64)", isLost, text, result)
}
