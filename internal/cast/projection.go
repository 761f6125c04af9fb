// Package cast writes the SQL that converts the rows of a table to other columns, and the SQL that
// counts the stored values which that conversion would not preserve. It does no I/O.
package cast

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// RowAlias is the alias that a query must give the source table.
const RowAlias = "_row"

// Mapping specifies the target columns that do not simply convert the source column of the same name.
// Its keys are dotted paths of the target schema, in any letter case.
type Mapping struct {
	// SourceNames has the previous name of each renamed column, without the path of its parent.
	// An empty name makes it a new column.
	SourceNames map[string]string
	// Expressions has the user's SQL for a column. Each has passed ValidateExpression.
	Expressions map[string]string
	// EditedFields has, for a RECORD that becomes another type, its fields after the nested drops and renames.
	EditedFields map[string]schema.Schema
}

// Projection converts one row. It omits the source columns that no target column reads.
type Projection struct {
	// Columns has an expression for each top-level target column. Its result is valid only if all Checks count 0.
	Columns []string
	Checks  []Check
}

// Check counts the stored values of one target column that prevent the conversion.
type Check struct {
	Path string
	// Reason completes the sentence "N stored values ...".
	Reason string
	// SQL is an INT64 aggregate over the source table, and never NULL.
	SQL string
}

// NewProjection returns the conversion of rows from the source columns to the target columns.
func NewProjection(source, target schema.Schema, mapping Mapping) Projection {
	b := &builder{
		sourceNames: foldKeys(mapping.SourceNames), expressions: foldKeys(mapping.Expressions), editedFields: foldKeys(mapping.EditedFields),
	}
	columns := b.convertFields(scope{}, operand{RowAlias, schema.Field{Type: schema.Record, Fields: source}}, target)
	return Projection{Columns: columns, Checks: b.checks}
}

func foldKeys[V any](byPath map[string]V) map[string]V {
	folded := make(map[string]V, len(byPath))
	for path, value := range byPath {
		folded[schema.Fold(path)] = value
	}
	return folded
}

type builder struct {
	sourceNames, expressions map[string]string
	editedFields             map[string]schema.Schema
	checks                   []Check
}

// operand is an SQL expression with the definition of its value.
type operand struct {
	sql string
	schema.Field
}

// asElement returns sql as one element of the REPEATED operand.
func (o operand) asElement(sql string) operand {
	o.sql, o.Mode = sql, schema.Required
	return o
}

// scope is the position of an operand within a row.
type scope struct {
	path string
	// parents has, from the outermost, the text around a count that lifts it out of each enclosing array or record.
	parents [][2]string
}

func (s scope) enterParent(prefix, suffix string) scope {
	s.parents = append(slices.Clip(s.parents), [2]string{prefix, suffix})
	return s
}

// countRows returns the aggregate that counts the values for which predicate is true.
func (s scope) countRows(predicate string) string {
	count := "IF(" + predicate + ", 1, 0)"
	for _, parent := range slices.Backward(s.parents) {
		count = parent[0] + count + parent[1]
	}
	return "IFNULL(SUM(" + count + "), 0)"
}

func (b *builder) addCheck(s scope, reason, predicate string) {
	b.checks = append(b.checks, Check{s.path, reason, s.countRows(predicate)})
}

// addCollisionCheck is for two kinds of value that convert to the same result: a column may contain either, but not both.
func (b *builder) addCollisionCheck(s scope, reason, predicate, otherPredicate string) {
	b.checks = append(b.checks, Check{s.path, reason, "IF(" + s.countRows(otherPredicate) + " > 0, " + s.countRows(predicate) + ", 0)"})
}

// convertFields returns an expression for each target field. The parent is a RECORD or a JSON object.
func (b *builder) convertFields(s scope, parent operand, targets schema.Schema) []string {
	sources := parent.Fields.Index()
	fields := make([]string, len(targets))
	for i, target := range targets {
		child := scope{schema.Path(s.path, target.Name), s.parents}
		name, isRenamed := b.sourceNames[schema.Fold(child.path)]
		if !isRenamed {
			name = target.Name
		}
		var source *operand
		if parent.Type == schema.JSON {
			source = &operand{parent.sql + "[" + sqltext.QuoteString(target.Name) + "]", jsonField}
		} else if field := sources.Find(name); field != nil {
			source = &operand{parent.sql + "." + sqltext.QuoteName(field.Name), *field}
		}
		if editedFields, isEdited := b.editedFields[schema.Fold(child.path)]; isEdited {
			edited := source.Field
			edited.Fields = editedFields
			source = &operand{b.convertField(child, source, edited), edited}
		}
		fields[i] = b.convertField(child, source, target)
	}
	return fields
}

// convertField accepts a nil source for a new column.
func (b *builder) convertField(s scope, source *operand, target schema.Field) (result string) {
	switch expression, hasExpression := b.expressions[schema.Fold(s.path)]; {
	case hasExpression:
		result = bindExpression(matchFieldsByName(expression, target), source, target)
		b.checkConstraints(s, result, target)
		return result
	case source == nil && target.Mode == schema.Required && target.Default != "":
		return bindExpression(target.Default, nil, target)
	case source == nil:
		result = formatNull(target)
	case target.IsRepeated():
		return b.convertToArray(s, *source, target)
	case source.IsRepeated() && target.Type != schema.JSON:
		b.addCheck(s, "have more than one element", "ARRAY_LENGTH("+source.sql+") > 1")
		result = b.convertValue(s, source.asElement(source.sql+"[SAFE_OFFSET(0)]"), target)
	default:
		result = b.convertValue(s, *source, target)
	}
	if target.Mode == schema.Required && (source == nil || source.Mode != schema.Required || source.Type != target.Type) {
		b.checkRequired(s, result)
	}
	return result
}

func (b *builder) convertToArray(s scope, source operand, target schema.Field) string {
	target.Mode = schema.Required
	if source.Type == schema.String && target.Type == schema.Record && !source.IsRepeated() {
		source = b.parseJSON(s, source)
	}
	switch {
	case source.IsRepeated():
	case source.Type == schema.JSON:
		source.sql = b.listJSONElements(s, source.sql)
	default:
		source.sql = fmt.Sprintf("IF(%s IS NULL, [], [%[1]s])", source.sql)
	}
	element, inArray := enterArray(s, source.sql)
	result := b.convertValue(inArray, source.asElement(element), target)
	if result == element {
		return source.sql
	}
	if source.Type == schema.JSON || target.Type == schema.Record && source.Type == schema.String {
		b.addCheck(inArray, "are null elements, which an array cannot contain", result+" IS NULL")
	}
	return formatArrayMap(result, source.sql, element)
}

// formatArrayMap returns the array of result for each element of array, in order.
func formatArrayMap(result, array, element string) string {
	return fmt.Sprintf("ARRAY(SELECT %s FROM UNNEST(%s) AS %s WITH OFFSET AS %[3]s_index ORDER BY %[3]s_index)", result, array, element)
}

// enterArray returns the alias and the scope of an array's elements.
func enterArray(s scope, array string) (element string, inArray scope) {
	element = fmt.Sprintf("_element%d", len(s.parents))
	return element, s.enterParent("(SELECT SUM(", ") FROM UNNEST("+array+") AS "+element+")")
}

// convertValue converts to a single value of the target's type. The source is an array only if that type is JSON.
func (b *builder) convertValue(s scope, source operand, target schema.Field) (result string) {
	switch {
	case source.Type.ConversionTo(target.Type) == schema.ConversionNone:
		b.addCheck(s, fmt.Sprintf("are not NULL, and %s has no conversion to %s", source.Type, target.Type), source.sql+" IS NOT NULL")
		return formatNull(schema.Field{Type: target.Type, Fields: target.Fields, Parameters: target.Parameters})
	case target.Type == schema.Record:
		return b.convertToRecord(s, source, target)
	case target.Type == schema.JSON:
		return b.convertToJSON(s, source)
	case source.Type == schema.Record:
		result = formatJSONText(b.convertToJSON(s, source))
	case source.Type == schema.JSON:
		result = b.convertJSONToScalar(s, source.sql, target)
	default:
		result = convertScalar(source, target)
		if result != source.sql && source.ConversionTo(target) != schema.ConversionInPlace {
			b.addCheck(s, describeLoss(target), buildLossPredicate(source, target))
		}
	}
	if conversion := source.ConversionTo(target); conversion == schema.ConversionRewrite {
		b.checkParameters(s, result, target)
	}
	return result
}

func (b *builder) convertToRecord(s scope, source operand, target schema.Field) string {
	if source.Type == schema.String {
		source = b.parseJSON(s, source)
	}
	isNull := source.sql + " IS NULL"
	if source.Type == schema.JSON {
		b.checkJSONObject(s, source.sql, target.Fields)
		isNull = getJSONType(source.sql) + ` != "object"`
	}
	fields := b.convertFields(s.enterParent("IF("+isNull+", 0, ", ")"), source, target.Fields)
	isUnchanged := len(fields) == len(source.Fields)
	for i, field := range target.Fields {
		name := sqltext.QuoteName(field.Name)
		isUnchanged = isUnchanged && source.Fields[i].Name == field.Name && fields[i] == source.sql+"."+name
		fields[i] += " AS " + name
	}
	if isUnchanged {
		return source.sql
	}
	return "IF(" + isNull + ", NULL, STRUCT(" + strings.Join(fields, ", ") + "))"
}

func describeLoss(target schema.Field) string {
	return fmt.Sprintf("do not convert to %s and back to the same value", target.Type)
}

// formatNull returns the value of a column without data.
func formatNull(field schema.Field) string {
	if field.IsRepeated() {
		return formatType(field) + "[]"
	}
	return "CAST(NULL AS " + formatType(field) + ")"
}

// formatType omits length, precision and scale, which only a column definition accepts.
func formatType(field schema.Field) string {
	columns := schema.Schema{field}.Clone()
	for _, column := range columns.All() {
		column.Parameters = schema.Parameters{RangeElement: column.RangeElement}
	}
	return columns[0].SQLType()
}
