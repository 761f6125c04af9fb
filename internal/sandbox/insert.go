package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

const partitionTimeColumn = "_PARTITIONTIME"

// runInsert runs INSERT with a query or with VALUES.
func (e *execution) runInsert(statement *zetasql.Node) error {
	e.StatementType = "INSERT"
	target, err := e.resolveTable(statement.Child("target_path"))
	if err != nil {
		return err
	}
	if err := cmp.Or(target.checkIsBaseTable(), target.checkRowAccess(e.settings)); err != nil {
		return err
	}
	if target.isIngestionTimePartitioned() && statement.Child("column_list") == nil {
		return newInvalidQueryError("Omitting INSERT target column list is unsupported for ingestion-time partitioned table %s", target.Reference)
	}
	result, err := e.evaluateInsert(statement, target)
	if err != nil || e.dryRun {
		return err
	}
	_, err = e.changeTable(target.Reference, func(t *table) error {
		if !slices.EqualFunc(t.fields(), target.fields(), isSameColumn) {
			return newInvalidQueryError("The schema of table %s changed during the query", t.Reference)
		}
		firstIndex := len(t.rows)
		if err := e.insertResult(t, result); err != nil {
			return err
		}
		return t.checkPartitionCounts(firstIndex, e.settings)
	})
	if err == nil {
		e.AffectedRows = new(data.Int(len(result.Rows)))
	}
	return err
}

// evaluateInsert returns the rows to insert, with the names and types of the target columns.
// The analyzer checks the statement as written. Its rows are then evaluated as a UNION ALL with
// the empty target, which coerces them as INSERT does.
func (e *execution) evaluateInsert(statement *zetasql.Node, target *table) (*zetasql.Result, error) {
	empty := zetasql.Table{Name: "insert target", Columns: data.Members(target.fields())}
	if target.isIngestionTimePartitioned() {
		empty.Columns = append(empty.Columns, data.Member{Name: partitionTimeColumn, Type: data.Type{Kind: data.Timestamp}})
	}
	b, text := newBinder(e, 0), e.newSource()
	b.query.Tables = append(b.query.Tables, empty)
	text.replaceNode(statement.Child("target_path"), quoteIdentifier(empty.Name))
	var err error
	if b.query.SQL, err = b.bindStatement(text, statement); err != nil {
		return nil, err
	}
	if _, err := zetasql.Analyze(e.ctx, b.query); err != nil {
		return nil, text.mapErrorPosition(err)
	}
	columns := cmp.Or(strings.Trim(statement.Child("column_list").Text(text.sql), "()"), "*")
	operands := []string{"SELECT " + columns + " FROM " + quoteIdentifier(empty.Name)}
	if query := statement.Child("query"); query != nil {
		operands = append(operands, "("+text.extractNode(query)+"\n)")
	}
	for _, row := range statement.Child("rows").All("rows") {
		var values []string
		for _, value := range row.Children {
			values = append(values, text.extractNode(value))
		}
		operands = append(operands, "SELECT "+strings.Join(values, ", "))
	}
	b.query.SQL = strings.Join(operands, " UNION ALL ")
	return b.runBoundQuery()
}

func (e *execution) insertResult(t *table, result *zetasql.Result) (err error) {
	template, indexes := make(data.Row, len(t.fields())), make([]int, len(result.Columns))
	for i, column := range result.Columns {
		indexes[i] = t.findColumn(column.Name)
	}
	for i, f := range t.fields() {
		if f.Default != "" && !slices.Contains(indexes, i) {
			if template[i], err = evaluateDefault(e.ctx, &f); err != nil {
				return err
			}
		}
	}
	now := time.Now()
	for _, values := range result.Rows {
		row, ingestionTime := slices.Clone(template), now
		for i, index := range indexes {
			if index >= 0 {
				row[index] = values[i]
			} else if ingestionTime, err = t.parsePartitionTime(values[i]); err != nil {
				return err
			}
		}
		if err := conformRow(t.fields(), row); err != nil {
			return err
		}
		t.appendRows([]data.Row{row}, ingestionTime)
	}
	return nil
}

func (t *table) parsePartitionTime(value data.Value) (time.Time, error) {
	at, err := value.Time(data.Timestamp)
	if start, _ := t.TimePartitioning.findBounds(at); err != nil || !start.Equal(at) {
		return at, newInvalidQueryError("Invalid %s value %q: it must be the start of a partition", partitionTimeColumn, value.Text)
	}
	return at, nil
}

// conformRow prepares a query's row for storage, in place. It checks modes and type parameters,
// rounds decimals to their column's scale, and replaces a NULL array with an empty one.
func conformRow(fields []data.Field, row data.Row) error {
	for i := range fields {
		f, values := &fields[i], row[i:i+1]
		if f.Mode == data.Repeated {
			row[i] = data.List(slices.Clone(row[i].Items)...)
			values = row[i].Items
		}
		for j := range values {
			if err := conformValue(f, &values[j]); err != nil {
				return err
			}
		}
	}
	return nil
}

func conformValue(f *data.Field, value *data.Value) error {
	switch {
	case !value.Valid && f.Mode == data.Repeated:
		return newInvalidQueryError("Array cannot have a null element; error in writing field %s", f.Name)
	case !value.Valid && f.Mode == data.Required:
		return newInvalidQueryError("Required field %s cannot be null", f.Name)
	case !value.Valid:
	case len(f.Fields) > 0:
		value.Items = slices.Clone(value.Items)
		return conformRow(f.Fields, value.Items)
	case f.MaxLength > 0 || f.Precision > 0:
		parsed, err := load.ParseValue(f, value.Text)
		if err != nil {
			return newInvalidQueryError("Field %s: %v exceeds the type parameters", f.Name, err)
		}
		*value = parsed
	}
	return nil
}
