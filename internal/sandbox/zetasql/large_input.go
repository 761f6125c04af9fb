package zetasql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// maxInputBytes reserves space for the catalog in the 4 MiB that the server accepts.
const maxInputBytes = 3 << 20

// ErrTooLarge is returned for a query that exceeds maxInputBytes and cannot be split.
var ErrTooLarge = errors.New("ZetaSQL accepts 3 MiB of the referenced columns; " +
	"beyond that, a query can only filter, project and limit one table")

// evaluateLarge omits the columns that q does not use, and if that is not
// enough sends the table in parts.
func evaluateLarge(ctx context.Context, q Query) (*Result, error) {
	statement, err := analyzeQuery(ctx, q)
	if err != nil {
		return nil, err
	}
	scans := findTableScans(statement)
	q.Tables = slices.Clone(q.Tables)
	for i, t := range q.Tables {
		// The scans inside function bodies are not in the tree.
		if slices.ContainsFunc(q.Functions, func(f Function) bool { return strings.Contains(f.Body, t.Name) }) {
			return nil, ErrTooLarge
		}
		q.Tables[i] = t.pruneColumns(scans)
	}
	inputs, err := encodeInputs(q)
	if err != nil {
		return nil, err
	}
	if len(inputs) <= maxInputBytes {
		return evaluateQuery(ctx, q, inputs)
	}
	limit, ok := isRowwise(getField(statement, "query").Message(), true)
	if !ok || len(scans) != 1 || len(q.Tables) != 1 {
		return nil, ErrTooLarge
	}
	return evaluateParts(ctx, q, len(inputs), limit)
}

func evaluateParts(ctx context.Context, q Query, size int, limit int64) (*Result, error) {
	rows, combined := q.Tables[0].Rows, &Result{}
	step := len(rows)/(size/maxInputBytes+2) + 1
	for len(rows) > 0 {
		part := rows[:min(step, len(rows))]
		q.Tables[0].Rows = part
		inputs, err := encodeInputs(q)
		if len(inputs) > maxInputBytes && step > 1 {
			step /= 2
			continue
		} else if err != nil {
			return nil, err
		}
		result, err := evaluateQuery(ctx, q, inputs)
		if err != nil {
			return nil, err
		}
		combined.Columns, combined.Rows, rows = result.Columns, append(combined.Rows, result.Rows...), rows[len(part):]
		if limit >= 0 && int64(len(combined.Rows)) >= limit {
			combined.Rows, rows = combined.Rows[:limit], nil
		}
	}
	return combined, nil
}

func findTableScans(m protoreflect.Message) (scans []protoreflect.Message) {
	if m.Descriptor().Name() == "ResolvedTableScanProto" {
		return append(scans, m)
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				scans = append(scans, findTableScans(value.List().Get(i).Message())...)
			}
		default:
			scans = append(scans, findTableScans(value.Message())...)
		}
		return true
	})
	return scans
}

// pruneColumns returns t with only the columns that scans read.
func (t Table) pruneColumns(scans []protoreflect.Message) Table {
	var used []int
	for _, scan := range scans {
		indexes := getField(scan, "column_index_list").List()
		for i := 0; i < indexes.Len() && getField(scan, "table", "name").String() == t.Name; i++ {
			used = append(used, int(indexes.Get(i).Int()))
		}
	}
	slices.Sort(used)
	used = slices.Compact(used)
	if len(used) == len(t.Columns)+len(t.Pseudo) {
		return t
	}
	pruned := Table{Name: t.Name, Rows: make([]data.Row, len(t.Rows))}
	for _, i := range used {
		if i < len(t.Columns) {
			pruned.Columns = append(pruned.Columns, t.Columns[i])
		} else {
			pruned.Pseudo = append(pruned.Pseudo, t.Pseudo[i-len(t.Columns)])
		}
	}
	for n, row := range t.Rows {
		for _, i := range used {
			pruned.Rows[n] = append(pruned.Rows[n], row.At(i))
		}
	}
	return pruned
}

// isRowwise reports whether scan processes each row of a table independently, apart
// from an outermost LIMIT, which it returns; -1 means no limit.
func isRowwise(scan protoreflect.Message, outermost bool) (limit int64, ok bool) {
	scan = unwrapAbstract(scan)
	switch scan.Descriptor().Name() {
	case "ResolvedTableScanProto":
		return -1, true
	case "ResolvedProjectScanProto", "ResolvedFilterScanProto", "ResolvedSampleScanProto":
		return isRowwise(getField(scan, "input_scan").Message(), false)
	case "ResolvedLimitOffsetScanProto":
		literal := getField(scan, "limit", "resolved_literal_node").Message()
		_, ok = isRowwise(getField(scan, "input_scan").Message(), false)
		ok = ok && outermost && literal.IsValid() && !getField(scan, "offset").Message().IsValid()
		return getField(literal, "value", "value", "int64_value").Int(), ok
	default:
		return 0, false
	}
}
