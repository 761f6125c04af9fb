package infer_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/selectsql"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// The schema is inferred from the first records of a table. ZetaSQL must then return, for each record, either the row
// that conversion and a load job give, or a rescued record. A sampled record is rescued only if JSON cannot represent it.
func TestSelectSQL_AgreesWithConvertAndLoad(t *testing.T) {
	server := sandbox.ForTest(t, "acme", "d")
	var equalCount, rescuedCount int
	proptest.Check(t, 40, func(t *rapid.T) {
		runQuery := func(sql string) []data.Row {
			result, err := server.Query(t.Context(), "acme", sql)
			if err != nil {
				t.Fatalf("%v\n%.3000s", err, sql)
			}
			return result.Rows
		}
		g, isString := newGenerator(rapid.SampledFrom([]int{200, 15}).Draw(t, "outlier interval")), rapid.Bool().Draw(t, "is STRING")
		var fields []generatedField
		for _, name := range topLevelKeys[:4] {
			fields = append(fields, generatedField{name, rapid.Uint64().Draw(t, "seed of "+name)})
		}
		var literals []string
		for _, record := range g.generateRecords(fields, rapid.SliceOfN(rapid.Uint64(), 12, 12).Draw(t, "record seeds")) {
			literals = append(literals, sqltext.QuoteString(record))
		}
		body, bodyText := "SAFE.PARSE_JSON(text, wide_number_mode => 'round')", "TO_JSON_STRING(body)"
		if isString {
			body, bodyText = "text", "body"
		}
		rawTable := fmt.Sprintf("(SELECT position, %s AS body "+
			"FROM UNNEST([%s]) AS text WITH OFFSET AS position WHERE %[1]s IS NOT NULL)", body, strings.Join(literals, ", "))
		stored := runQuery("SELECT " + bodyText + ", SAFE.PARSE_JSON(" + bodyText + ") IS NOT NULL FROM " + rawTable + " ORDER BY position")
		sampleCount, samples := min(rapid.SampledFrom([]int{12, 4}).Draw(t, "sample count"), len(stored)), ""
		for _, row := range stored[:sampleCount] {
			samples += row[0].Text + "\n"
		}
		options := drawOptions(t)
		result, err := infer.RunProfiler(t.Context(), infer.Documents{Name: "raw", Open: newTextOpener(samples)}, options)
		if err != nil {
			return
		}
		source := selectsql.Source{ID: table.ID{Project: "acme", Dataset: "d", Table: "raw"}, Column: "body", IsString: isString}
		source.Columns = schema.Schema{{Name: "position", Type: schema.Integer}}
		sql, err := selectsql.BuildSelect(source, result, options)
		if err != nil {
			t.Fatal(err)
		}
		rows := runQuery("SELECT * FROM (" + strings.Replace(sql, source.ID.SQL(), rawTable, 1) + ") ORDER BY position")
		if len(rows) != len(stored) {
			t.Fatalf("got %d rows for %d records", len(rows), len(stored))
		}
		for i, row := range rows {
			record, isExactJSON := stored[i][0].Text, stored[i][1].Text == "true"
			if row[len(row)-1].Valid {
				rescuedCount++
				if i < sampleCount && isExactJSON && !strings.Contains(formatOutcome(result, nil), "duplicate key") {
					t.Fatalf("a sample is rescued: %s\n%s", record, formatColumns(result.Schema))
				}
				continue
			}
			expected, err := convertAndLoad(t.Context(), result, options, record)
			if err != nil || !areEqualRows(result.Schema, expected, row) {
				t.Fatalf("%s\n%s\nthe query gives %v\na load gives    %v, %v", record, formatColumns(result.Schema), row, expected, err)
			}
			equalCount++
		}
	})
	if !t.Failed() && (equalCount < 200 || rescuedCount < 20) {
		t.Errorf("only %d rows were compared and %d rescued", equalCount, rescuedCount)
	}
}

func newTextOpener(text string) func(context.Context) (io.ReadCloser, error) {
	return func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
}

func convertAndLoad(ctx context.Context, result *infer.Result, options infer.Options, record string) (data.Row, error) {
	file := result.Files[0]
	file.Open, file.RecordCount = newTextOpener(record), 1
	var converted bytes.Buffer
	if err := convert.Write(ctx, &converted, result, format.Files{file}, options); err != nil {
		return nil, err
	}
	loaded, err := load.ReadFile([]byte(result.Schema.JSON()), load.Options{SourceFormat: load.JSON}, converted.Bytes())
	if err != nil {
		return nil, err
	}
	return loaded[0], nil
}

func areEqualRows(fields schema.Schema, a, b []data.Value) bool {
	for i, field := range fields {
		if !areEqualValues(field, a[i], b[i]) {
			return false
		}
	}
	return true
}

func areEqualValues(field schema.Field, a, b data.Value) bool {
	switch {
	case a.Valid != b.Valid || !a.Valid:
		return a.Valid == b.Valid
	case field.IsRepeated():
		field.Mode = schema.Nullable
		return slices.EqualFunc(a.Items, b.Items, func(a, b data.Value) bool { return areEqualValues(field, a, b) })
	case field.Type == schema.Record:
		return areEqualRows(field.Fields, a.Items, b.Items)
	case field.Type == schema.JSON:
		// ZetaSQL and the sandbox's load jobs print the same double differently.
		x, y := jsontext.Value(a.Text), jsontext.Value(b.Text)
		keepIntegers := jsontext.CanonicalizeRawInts(false)
		return x.Canonicalize(keepIntegers) == nil && y.Canonicalize(keepIntegers) == nil && bytes.Equal(x, y)
	}
	return a.Text == b.Text
}
