package selectsql

import (
	"fmt"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// Casts accept more than these patterns, and change what they accept: they read 0x10 and 007, and round digits.
const (
	integerPattern = `^-?(?:0|[1-9]\d*)(?:\.0+)?$`
	numberPattern  = `^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d{1,4})?$`
	datePattern    = `\d{4}-\d\d-\d\d`
	timePattern    = `\d\d:\d\d:` + temporal.SecondsPattern
	zonedPattern   = `^\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(?::` + temporal.SecondsPattern + `)?(?:Z| UTC| ?[+-]\d\d:\d\d)$`
)

// convertScalar returns SQL of the column's type. It is NULL unless that type represents the value of o exactly.
func (g *generator) convertScalar(c *format.Column, o operand) string {
	text := o.stringText()
	if c.Type.IsNumber() || c.Type == schema.String || c.Format != nil {
		text = o.scalarText()
	}
	if c.Format != nil {
		return g.convertFormatted(c, text)
	}
	switch c.Type {
	case schema.Boolean:
		return "CASE " + text + " WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END"
	case schema.Integer:
		if !c.HasExplicitType {
			return castText(castText(extractMatch(text, integerPattern), "NUMERIC"), "INT64")
		}
		return castText(convertDecimal(text, "NUMERIC", 0), "INT64")
	case schema.Float:
		return convertFloat(text)
	case schema.Numeric, schema.BigNumeric:
		return convertNumeric(c.Field, text)
	case schema.Date:
		return castText(extractMatch(text, "^"+datePattern+"$"), "DATE")
	case schema.Time:
		return castText(extractMatch(text, "^"+timePattern+"$"), "TIME")
	case schema.DateTime:
		return convertDateTime(text)
	case schema.Timestamp:
		return g.convertTimestamp(c, text)
	case schema.JSON:
		if o.document == "" {
			return o.json
		}
		return fmt.Sprintf("IF(%s, %s, %s)", o.hasType("null"), o.json, o.exactJSON())
	case schema.Bytes:
		decoded := "SAFE.FROM_BASE64(" + text + ")"
		return limitLength(c.Field, formatIf("TO_BASE64("+decoded+") = "+text, decoded))
	case schema.Geography:
		return "SAFE.ST_GEOGFROM(" + convertToText(o) + ")"
	case schema.Interval, schema.Range:
		scalarField := schema.Field{Type: c.Type, Parameters: c.Parameters}
		return formatIf("NOT REGEXP_CONTAINS("+text+`, r'\.\d{6}0*[1-9]')`, castText(text, scalarField.SQLType()))
	}
	if hasContainers(c) {
		text = convertToText(o)
	}
	return limitLength(c.Field, text)
}

// hasContainers reports whether the samples have objects or arrays where a STRING column stores them as JSON text.
func hasContainers(c *format.Column) bool {
	node := c.Node
	for range countArrayLevels(c) {
		node = node.MergeElements()
	}
	return node.Count(func(class value.Class) bool { return class.Kind == value.Object || class.Kind == value.Array }) > 0
}

// convertToText is scalarText, extended to the JSON text of objects and arrays.
func convertToText(o operand) string {
	text := o.jsonText()
	if o.document != "" {
		text = fmt.Sprintf(`IF(STRPOS(%s, '\ufffd') = 0, %[1]s, TO_JSON_STRING(%s))`, text, o.exactJSON())
	}
	return fmt.Sprintf("IFNULL(%s, NULLIF(%s, 'null'))", o.scalarText(), text)
}

func formatIf(condition, result string) string { return "IF(" + condition + ", " + result + ", NULL)" }

func castText(text, sqlType string) string { return "SAFE_CAST(" + text + " AS " + sqlType + ")" }

// extractMatch is text if it matches one of the constant patterns of this file, and otherwise NULL.
func extractMatch(text, pattern string) string {
	return "REGEXP_EXTRACT(" + text + ", r'" + pattern + "')"
}

func limitLength(field schema.Field, converted string) string {
	if field.MaxLength == 0 {
		return converted
	}
	return formatIf(fmt.Sprintf("LENGTH(%s) <= %d", converted, field.MaxLength), converted)
}

// convertDecimal casts a number that has at most maxScale digits after the point, once its exponent is applied.
func convertDecimal(text, sqlType string, maxScale int64) string {
	scale := fmt.Sprintf("LENGTH(IFNULL(%s, '')) - IFNULL(%s, 0)",
		extractMatch(text, `\.(\d*[1-9])`), castText(extractMatch(text, `[eE]([+-]?\d+)`), "INT64"))
	return formatIf(fmt.Sprintf("%s <= %d", scale, maxScale), castText(extractMatch(text, numberPattern), sqlType))
}

func convertNumeric(field schema.Field, text string) string {
	switch {
	case field.Precision != 0:
		converted := convertDecimal(text, field.Type.SQL(), field.Scale)
		return formatIf(fmt.Sprintf("ABS(%s) < BIGNUMERIC '1e%d'", converted, field.Precision-field.Scale), converted)
	case field.Type == schema.Numeric:
		return convertDecimal(text, "NUMERIC", schema.NumericScale)
	}
	return convertDecimal(text, "BIGNUMERIC", schema.BigNumericScale)
}

// convertFloat accepts a number if the nearest double, printed to as many significant digits, has the same digits.
func convertFloat(text string) string {
	significantDigits := func(number string) string { return "TRIM(REGEXP_REPLACE(" + number + ", r'[-.]|[eE].*', ''), '0')" }
	number := castText(extractMatch(text, numberPattern), "FLOAT64")
	printed := fmt.Sprintf("FORMAT('%%.*e', LEAST(GREATEST(LENGTH(%s) - 1, 0), 800), %s)", significantDigits(text), number)
	return formatIf(
		fmt.Sprintf("%s IN ('NaN', 'Infinity', '-Infinity') OR %s = %s", text, significantDigits(printed), significantDigits(text)),
		castText(text, "FLOAT64"))
}

func convertDateTime(text string) string {
	return castText(extractMatch(text, "^"+datePattern+"(?:[T ]"+timePattern+")?$"), "DATETIME")
}

// convertTimestamp reads a time without a zone only if time_zone or an override makes it a TIMESTAMP.
func (g *generator) convertTimestamp(c *format.Column, text string) string {
	// A cast requires dashes, seconds, and no space before an offset.
	withSeconds := "REGEXP_REPLACE(REPLACE(" + extractMatch(text, zonedPattern) + `, '/', '-'), r'^(.{16})([^:])', r'\1:00\2')`
	zoned := castText("REGEXP_REPLACE("+withSeconds+`, r' ([+-])', r'\1')`, "TIMESTAMP")
	if !g.hasTimeZone && c.Statistics.Origin != schema.FromOverride {
		return zoned
	}
	return "IFNULL(" + zoned + ", " + g.applyTimeZone(convertDateTime(text)) + ")"
}

func (g *generator) applyTimeZone(dateTime string) string {
	return "SAFE.TIMESTAMP(" + dateTime + ", " + sqltext.QuoteString(g.timeZone) + ")"
}

// convertFormatted reads the values of a column that has a format override.
func (g *generator) convertFormatted(c *format.Column, text string) string {
	const microsecondScale = 6
	var parsed string
	parsedType := c.Format.Type()
	if scale, isEpoch := c.Format.EpochScale(); isEpoch {
		count := convertDecimal(text, "BIGNUMERIC", microsecondScale)
		micros := fmt.Sprintf("SAFE_MULTIPLY(%s, BIGNUMERIC '1e%d')", count, microsecondScale-scale)
		parsed = formatIf("MOD("+micros+", 1) = 0", "SAFE.TIMESTAMP_MICROS("+castText(micros, "INT64")+")")
	} else {
		if parsedType == schema.Timestamp {
			text = "REGEXP_REPLACE(" + text + ", r'(?i)UTC|GMT', 'Z')"
		}
		if parsedType == schema.Date {
			parsedType = schema.DateTime
		}
		elements, pattern := c.Format.ParseElements()
		parsed = fmt.Sprintf("SAFE.PARSE_%s(%s, REGEXP_EXTRACT(%s, %s))",
			parsedType, sqltext.QuoteString(elements), text, sqltext.QuoteString(pattern))
	}
	switch c.Type {
	case parsedType:
		return parsed
	case schema.Timestamp:
		return g.applyTimeZone(parsed)
	}
	return "CAST(" + parsed + " AS " + c.Type.SQL() + ")"
}
