package cast

import (
	"fmt"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

var stringField = schema.Field{Type: schema.String, Mode: schema.Nullable}

// convertScalar returns an expression that is NULL where the conversion fails. It names
// UTC explicitly, because a project can set another default time zone.
func convertScalar(source operand, target schema.Field) string {
	from, to := source.Type, target.Type
	convertVia := func(intermediate schema.Type) string {
		field := schema.Field{Type: intermediate}
		return convertScalar(operand{convertScalar(source, field), field}, target)
	}
	switch {
	case from == to && source.RangeElement == target.RangeElement:
		return source.sql
	case from == schema.Range || to == schema.Range:
		return convertRange(source, target)
	case from == schema.Boolean && to.IsNumber() && to != schema.Integer, to == schema.Boolean && from.IsNumber() && from != schema.Integer:
		return convertVia(schema.Integer)
	case from == schema.Float && to.IsDecimal():
		// A direct cast of 0.1 gives the digits of its binary approximation.
		return convertVia(schema.String)
	case from == schema.Timestamp && to == schema.String:
		return `FORMAT_TIMESTAMP("%E4Y-%m-%dT%H:%M:%E*SZ", ` + source.sql + `, "UTC")`
	case DependsOnTimeZone(from, to):
		return fmt.Sprintf(`%s(%s, "UTC")`, to, source.sql)
	case from == schema.Geography:
		return "ST_ASTEXT(" + source.sql + ")"
	case to == schema.Geography:
		return "SAFE.ST_GEOGFROMTEXT(" + source.sql + ")"
	}
	return "SAFE_CAST(" + source.sql + " AS " + to.SQL() + ")"
}

// convertRange converts the bounds one by one. As a STRING, a range is "[start, end)".
func convertRange(source operand, target schema.Field) string {
	bounds := [2]operand{
		{"RANGE_START(" + source.sql + ")", schema.Field{Type: source.RangeElement}},
		{"RANGE_END(" + source.sql + ")", schema.Field{Type: source.RangeElement}},
	}
	if source.Type == schema.String {
		for i, pattern := range []string{`^\[(.*), `, `, (.*)\)$`} {
			bounds[i] = operand{fmt.Sprintf(`REGEXP_EXTRACT(%s, r"%s")`, removeCollation(source.sql), pattern), stringField}
		}
	}
	template, boundField := "SAFE.RANGE(%s, %s)", schema.Field{Type: target.RangeElement}
	if target.Type == schema.String {
		template, boundField = `CONCAT("[", IFNULL(%s, "UNBOUNDED"), ", ", IFNULL(%s, "UNBOUNDED"), ")")`, stringField
	}
	result := fmt.Sprintf(template, convertScalar(bounds[0], boundField), convertScalar(bounds[1], boundField))
	return "IF(" + source.sql + " IS NULL, NULL, " + result + ")"
}

// buildLossPredicate is true for a scalar that does not convert to the target and back to the same value.
func buildLossPredicate(source operand, target schema.Field) string {
	original, restored := source.sql, convertScalar(operand{convertScalar(source, target), target}, source.Field)
	if source.Type == schema.Geography {
		return fmt.Sprintf("%s IS NOT NULL AND NOT IFNULL(ST_EQUALS(%[1]s, %s), FALSE)", original, restored)
	}
	if source.Type == schema.String {
		if target.Type.IsTemporal() && target.Type != schema.Date {
			original, restored = normalizeTimeText(original), normalizeTimeText(restored)
		}
		// Strings may have a collation that ignores case.
		original, restored = "CAST("+original+" AS BYTES)", "CAST("+restored+" AS BYTES)"
	}
	return original + " IS DISTINCT FROM " + restored
}

// removeCollation is required before the REGEXP functions, which reject a collated string.
func removeCollation(sql string) string { return "CAST(CAST(" + sql + " AS BYTES) AS STRING)" }

// normalizeTimeText removes what varies between texts of one time: the separator, the
// designator of UTC, and trailing zeros in the fraction. Other offsets remain, since TIMESTAMP loses them.
func normalizeTimeText(sql string) string {
	sql = removeCollation(sql)
	for _, rule := range [][2]string{{`^(.{10})T`, `\1 `}, {` ?(Z|UTC|\+00(:00)?)$`, `Z`}, {`(?:\.0*|(\.\d*[1-9])0*)(Z?)$`, `\1\2`}} {
		sql = fmt.Sprintf(`REGEXP_REPLACE(%s, r"%s", r"%s")`, sql, rule[0], rule[1])
	}
	return sql
}

// DependsOnTimeZone reports whether a conversion is between TIMESTAMP and a civil date or time. A Projection makes it in UTC.
func DependsOnTimeZone(from, to schema.Type) bool {
	return from.IsTemporal() && to.IsTemporal() && from.ConversionTo(to) == schema.ConversionRewrite &&
		(from == schema.Timestamp || to == schema.Timestamp)
}

// FormatZoneExpression returns the expression that makes such a conversion in another time zone.
func FormatZoneExpression(to schema.Type, zone string) string {
	return fmt.Sprintf("%s(%s, %s)", to, valueAlias, sqltext.QuoteString(zone))
}

// DescribeInterpretation returns how a conversion that has a second plausible meaning reads the
// stored values, for the reviewer of a plan. It is empty for other conversions.
func DescribeInterpretation(source, target schema.Field) string {
	switch from, to := source.Type, target.Type; {
	case from == schema.String && to == schema.JSON:
		return "each value becomes a JSON string; to parse it instead, use the expression PARSE_JSON(" + valueAlias + ")"
	case from == schema.JSON && to != schema.JSON:
		return "JSON null becomes NULL"
	case DependsOnTimeZone(from, to):
		return "in UTC; for another time zone, use the expression " + FormatZoneExpression(to, "ZONE")
	}
	return ""
}
