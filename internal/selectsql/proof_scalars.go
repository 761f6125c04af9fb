package selectsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

const (
	numberTypes = value.InInteger | value.InFloat | value.InNumeric | value.InBigNumeric
	// unprovenTypes are checked only in a column of that type.
	unprovenTypes = value.InGeography | value.InInterval | value.InRange
	// A number with at most this many digits is exact in every number type and in JSON.
	maxSafeDigits = 15
	// BIGNUMERIC represents only some numbers with more digits before the point.
	maxBigNumericDigits = 38
)

// RemoveUnprovenStatistics removes the compatible types that the queries of a Scan do not check.
func RemoveUnprovenStatistics(columns schema.Schema) {
	for _, field := range columns.All() {
		if statistics := field.Statistics; statistics != nil {
			statistics.CompatibleTypes = slices.DeleteFunc(statistics.CompatibleTypes, unprovenTypes.Has)
		}
	}
}

func (p prover) proveScalars(c *format.Column, node *profile.Node, o operand) (conditions []string) {
	switch {
	case c.Type == schema.JSON:
		if o.document == "" || c.Node.FirstRoundedNumber.IsSet() || node != c.Node {
			return nil
		}
		return []string{p.convertColumn(&format.Column{Field: schema.Field{Type: schema.JSON}}, o).isLossless}
	case c.Format != nil, unprovenTypes.Has(c.Type):
		if !hasJSONType(node, "array") {
			conditions = append(conditions, "("+o.hasType("null")+" OR "+p.convertElement(c, o).isLossless+")")
		}
	}
	if hasJSONType(node, "number") {
		_, types := intersectTypes(node, "number")
		condition := proveNumber(o.scalarText(), types, node.NumberSize, hasKind(node, value.Decimal))
		conditions = append(conditions, restrictToType(o, "number", condition))
	}
	if hasJSONType(node, "string") && c.Format == nil {
		condition := fmt.Sprintf("LENGTH(%s) <= %d AND %s", o.stringText(), node.Length.Value, p.proveString(node, o))
		conditions = append(conditions, restrictToType(o, "string", condition))
	}
	return conditions
}

func hasKind(node *profile.Node, kind value.Kind) bool {
	return node.Count(func(class value.Class) bool { return class.Kind == kind }) > 0
}

// intersectTypes returns the column types that represent all values of jsonType, without and with conversion.
func intersectTypes(node *profile.Node, jsonType string) (loadable, compatible value.TypeSet) {
	loadable, compatible = value.AllTypes, value.AllTypes
	for _, count := range node.ClassCounts {
		if class := count.Class; getKindJSONType(class.Kind) == jsonType {
			loadable &= class.LoadableTypes
			compatible &= class.LoadableTypes | class.ConvertibleTypes
		}
	}
	return loadable, compatible
}

// proveNumber returns the condition that the number in text is no larger than size, and that all of types represent it.
func proveNumber(text string, types value.TypeSet, size schema.Size, allowsDecimals bool) string {
	if types&value.InBigNumeric != 0 {
		size.Digits = min(size.Digits, maxBigNumericDigits)
	}
	const number = "_number"
	isInteger := "REGEXP_CONTAINS(" + number + `, r'^-?\d+$')`
	exponent := "CAST(IFNULL(" + extractMatch(number, `[eE]([+-]?\d{1,4})`) + ", '0') AS INT64)"
	conditions := []string{
		extractMatch(number, numberPattern) + " IS NOT NULL",
		fmt.Sprintf("LENGTH(%s) + %s <= %d", extractMatch(number, `^-?0?(\d*)`), exponent, size.Digits),
		fmt.Sprintf("LENGTH(IFNULL(%s, '')) - %s <= %d", extractMatch(number, `\.(\d*[1-9])`), exponent, size.Scale),
	}
	if !allowsDecimals {
		conditions = append(conditions, isInteger)
	}
	if size.Digits+size.Scale > maxSafeDigits {
		if types&value.InInteger != 0 {
			conditions = append(conditions, castText(castText(number, "NUMERIC"), "INT64")+" IS NOT NULL")
		}
		integerRange := "-9007199254740992 AND 9007199254740992"
		if types&value.InFloat == 0 {
			integerRange = "NUMERIC '-9223372036854775808' AND NUMERIC '18446744073709551615'"
		}
		if types&(value.InFloat|value.InJSON) != 0 {
			conditions = append(conditions,
				fmt.Sprintf("IF(%s, %s BETWEEN %s, %s IS NOT NULL)", isInteger, castText(number, "NUMERIC"), integerRange, convertFloat(number)))
		}
	}
	return fmt.Sprintf("(SELECT %s FROM UNNEST([%s]) AS %s)", strings.Join(conditions, " AND "), text, number)
}

// proveString returns the condition that the string o rules out none of the types that the strings of node leave possible.
func (p prover) proveString(node *profile.Node, o operand) string {
	if !hasKind(node, value.Text) && !hasKind(node, value.TooPrecise) {
		return p.proveTemporal(node, o)
	}
	loadable, types := intersectTypes(node, "string")
	conditions := []string{"TRUE"}
	for _, t := range (types & (value.InBoolean | value.InBytes)).List() {
		conditions = append(conditions, p.buildTypeCheck(t, o))
	}
	if types&numberTypes != 0 {
		size := schema.Size{Digits: node.Digits.Value, Scale: node.Scale.Value}
		condition := proveNumber(o.stringText(), types&numberTypes, size, loadable&value.InInteger == 0)
		if types&numberTypes == value.InFloat {
			condition = "(" + o.stringText() + " IN ('NaN', 'Infinity', '-Infinity') OR " + condition + ")"
		}
		conditions = append(conditions, condition)
	}
	return strings.Join(conditions, " AND ")
}

// proveTemporal returns the condition that the string o is a date or time of a kind that node has.
func (p prover) proveTemporal(node *profile.Node, o operand) string {
	var alternatives []string
	if hasKind(node, value.Date) {
		alternatives = append(alternatives, p.buildTypeCheck(schema.Date, o))
	}
	if hasKind(node, value.Time) {
		alternatives = append(alternatives, p.buildTypeCheck(schema.Time, o))
	}
	if hasKind(node, value.DateTime) {
		condition := p.buildTypeCheck(schema.DateTime, o) + " AND NOT " + p.buildTypeCheck(schema.Date, o)
		if node.Count(func(class value.Class) bool { return class.IsAtRangeLimit }) == 0 {
			condition += " AND LEFT(" + o.stringText() + ", 10) NOT IN ('0001-01-01', '9999-12-31')"
		}
		alternatives = append(alternatives, condition)
	}
	if hasKind(node, value.Timestamp) {
		alternatives = append(alternatives, p.buildTypeCheck(schema.Timestamp, o)+
			" AND NOT REGEXP_CONTAINS("+o.stringText()+`, r'^0000|^\d{4}(?:-\d\d/|/\d\d-)|[+-]14:(?:[1-9]\d|0[1-9])$')`)
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}

// buildTypeCheck returns the condition that a column of type t without an override stores o, whatever time_zone is.
func (prover) buildTypeCheck(t schema.Type, o operand) string {
	column := &format.Column{Field: schema.Field{Type: t, Statistics: new(schema.ColumnStatistics)}}
	return "(" + new(generator).convertElement(column, o).isLossless + ")"
}
