// Package selectsql writes the GoogleSQL that reads a column of raw JSON as the columns inferred from it.
// It is the SQL counterpart of package convert.
package selectsql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// RescuedColumn is NULL for a record that matches the inferred columns, and otherwise contains the record.
const RescuedColumn = "_rescued"

const rowAlias = "_source"

// Source is the table that contains the JSON.
type Source struct {
	ID table.ID
	table.Definition
	// Column is the name or dotted path of the JSON or STRING column.
	Column string
	// IsString is set for a STRING column.
	IsString bool
}

// BuildSelect returns a query with one row for each record in source: the inferred columns, the table's other
// columns, and RescuedColumn. The options are those that gave the result.
func BuildSelect(source Source, result *infer.Result, options infer.Options) (string, error) {
	g := &generator{timeZone: result.Zone.String(), hasTimeZone: options.TimeZone != ""}
	fromItems, record, err := unnestRecords(source, options.RecordPath)
	if err != nil {
		return "", err
	}
	root := &format.Column{Field: schema.Field{Type: schema.Record}, Columns: result.Columns, ExcludedKeys: result.ExcludedKeys}
	fields, conditions := g.convertMembers(root, record)
	conditions = append([]string{record.hasType("object")}, conditions...)
	if source.IsString {
		conditions = append(conditions, buildDuplicateKeyCheck(record))
	}
	var list selectList
	for i, field := range fields {
		list.addItem(field.value, root.Columns[i].Name, "")
		conditions = append(conditions, field.isLossless)
	}
	rescued, err := g.buildRescuedValue(root, record, options.Overrides)
	if err != nil {
		return "", err
	}
	list.addItem(fmt.Sprintf("IF(\n    %s,\n    NULL, %s)", strings.Join(conditions, "\n    AND "), rescued), RescuedColumn, "_")
	// The rescued column claims its name before the table's columns do, and is moved behind them.
	rescuedItem := list.items[len(list.items)-1]
	list.items = list.items[:len(list.items)-1]
	list.addSourceColumns(source)
	return fmt.Sprintf("SELECT\n  %s,\n  %s\nFROM %s\n", strings.Join(list.items, ",\n  "), rescuedItem, strings.Join(fromItems, ",\n  ")),
		nil
}

// selectList has items with distinct names.
type selectList struct {
	items       []string
	foldedNames map[string]bool
}

// addItem prepends prefix to name until it is unique.
func (l *selectList) addItem(expression, name, prefix string) {
	if l.foldedNames == nil {
		l.foldedNames = map[string]bool{}
	}
	for l.foldedNames[schema.Fold(name)] {
		name = prefix + name
	}
	l.foldedNames[schema.Fold(name)] = true
	l.items = append(l.items, expression+" AS "+sqltext.QuoteName(name))
}

// addSourceColumns passes the table's other columns through, so that a filter on one of them still prunes partitions.
func (l *selectList) addSourceColumns(source Source) {
	const prefix = "source_"
	for _, field := range source.Columns {
		if expression := selectWithoutPath(rowAlias, field, strings.Split(source.Column, ".")); expression != "" {
			l.addItem(expression, field.Name, prefix)
		}
	}
	if source.TimePartitioning.Unit != "" && source.TimePartitioning.Field == "" {
		l.addItem(rowAlias+"._PARTITIONTIME", "partition_time", prefix)
	}
}

// selectWithoutPath returns the field of parent without the column at path, or "" if nothing is left of it.
func selectWithoutPath(parent string, field schema.Field, path []string) string {
	expression := parent + "." + sqltext.QuoteName(field.Name)
	if schema.Fold(field.Name) != schema.Fold(path[0]) {
		return expression
	}
	var items []string
	for _, member := range field.Fields {
		if item := selectWithoutPath(expression, member, path[1:]); item != "" {
			items = append(items, item+" AS "+sqltext.QuoteName(member.Name))
		}
	}
	if len(items) == 0 {
		return ""
	}
	return formatIf(expression+" IS NOT NULL", "STRUCT("+strings.Join(items, ", ")+")")
}

// unnestRecords returns the FROM items that bind each record of each row, as inference finds them.
func unnestRecords(source Source, recordPath string) (fromItems []string, record operand, err error) {
	parts := []string{rowAlias}
	for part := range strings.SplitSeq(source.Column, ".") {
		parts = append(parts, sqltext.QuoteName(part))
	}
	column := strings.Join(parts, ".")
	fromItems, record = []string{source.ID.SQL() + " AS " + rowAlias}, operand{json: column}
	if source.IsString {
		record = operand{json: "_document", document: "LTRIM(" + column + `, '\ufeff \t\r\n')`, path: "$"}
		fromItems = append(fromItems, "UNNEST([SAFE.PARSE_JSON("+record.document+", wide_number_mode => 'round')]) AS "+record.json)
	}
	var keys []string
	if recordPath != "" {
		keys = strings.Split(recordPath, ".")
	}
	if slices.Contains(keys, "*") {
		return nil, record, errors.New("SQL is not generated for a record_path with *")
	}
	for i := 0; ; i++ {
		level := unnestOneOrMany(record, fmt.Sprint("_record", i+1))
		fromItems, record = append(fromItems, level.fromItems), level.element
		if i == len(keys) {
			return fromItems, record, nil
		}
		record = selectEnvelopeContent(record, keys[i])
	}
}

// unnestOneOrMany iterates over the elements of an array, over nothing for null or blank text, and otherwise over the value itself.
func unnestOneOrMany(o operand, alias string) binding {
	isNull, self := o.hasType("null"), o.json
	if o.document != "" {
		isNull, self = "IFNULL(RTRIM("+o.jsonText()+"), '') IN ('', 'null')", o.jsonText()
	}
	values := fmt.Sprintf("CASE WHEN %s THEN %s WHEN %s THEN [] ELSE [%s] END", o.hasType("array"), o.elements(), isNull, self)
	return o.unnestValues(values, alias, func(offset string) string {
		return fmt.Sprintf("IF(%s, %s[%s], %[2]s)", o.hasType("array"), o.json, offset)
	})
}

// selectEnvelopeContent returns the value of key. An envelope without the key becomes a JSON string, which is rescued as a record.
func selectEnvelopeContent(envelope operand, key string) operand {
	member := envelope.selectKey(key)
	asString := fmt.Sprintf("IF(%s, %s, TO_JSON(%s))", envelope.hasType("string"), envelope.json, envelope.jsonText())
	content := operand{json: "IFNULL(" + member.json + ", " + asString + ")"}
	if envelope.document != "" {
		content.document, content.path = fmt.Sprintf("IF(%s IS NULL, TO_JSON_STRING(%s), %s)", member.json, asString, member.jsonText()), "$"
	}
	return content
}
