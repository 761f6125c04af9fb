package app_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/selectsql"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

type scanFixture struct {
	t          *testing.T
	server     *sandbox.Server
	client     *bq.Client
	tableCount int
}

func newScanFixture(t *testing.T) *scanFixture {
	t.Parallel()
	server := sandbox.ForTest(t, "acme", "d")
	settings := gcp.Settings{Project: "acme", BigQueryEndpoint: server.Endpoint()}
	client, err := bq.New(t.Context(), settings, &http.Client{Transport: new(http.Transport)}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return &scanFixture{t: t, server: server, client: client}
}

// createTable stores the records in a new table, in a column of columnType.
func (f *scanFixture) createTable(t rapid.TB, columnType string, records []string) rows.Request {
	f.tableCount++
	id := table.ID{Project: "acme", Dataset: "d", Table: fmt.Sprint("raw", f.tableCount)}
	_, err := f.server.Do(http.MethodPost, "projects/acme/datasets/d/tables", fmt.Sprintf(`{
		"schema": {"fields": [{"name": "body", "type": "STRING"}]},
		"tableReference": {"projectId": "acme", "datasetId": "d", "tableId": %q}}`, id.Table))
	if err != nil {
		t.Fatal(err)
	}
	var stored []data.Row
	for _, record := range records {
		stored = append(stored, data.Row{{Valid: true, Text: record}})
	}
	if err := f.server.AppendRows("acme", "d", id.Table, stored); err != nil {
		t.Fatal(err)
	}
	if columnType == "JSON" {
		query := "SELECT SAFE.PARSE_JSON(body, wide_number_mode => 'round') AS body FROM " + id.SQL()
		id.Table += "_json"
		if _, err := f.server.Do(http.MethodPost, "projects/acme/datasets/d/tables", fmt.Sprintf(`{"view": {"query": %q, "useLegacySql": false},
			"tableReference": {"projectId": "acme", "datasetId": "d", "tableId": %q}}`, query, id.Table)); err != nil {
			t.Fatal(err)
		}
	}
	return rows.Request{ID: id, DocumentColumn: "body"}
}

// compareEngines fails unless both engines give the same shape or both fail. It returns the result of engine, or nil.
func (f *scanFixture) compareEngines(t rapid.TB, engine app.ScanEngine, request rows.Request, options infer.Options) *app.Inference {
	t.Helper()
	reader, err := rows.Open(f.t.Context(), f.client, request)
	if err != nil {
		t.Fatal(err)
	}
	expected, localErr := app.InferFromTable(f.t.Context(), reader, options)
	engine.Client = f.client
	actual, err := engine.InferFromTable(f.t.Context(), request, options)
	if (err == nil) != (localErr == nil) {
		t.Fatalf("local engine: %v\nbigquery engine: %v", localErr, err)
	}
	if err != nil {
		return nil
	}
	selectsql.RemoveUnprovenStatistics(expected.Schema)
	if shape := expected.Schema.Shape(); shape != actual.Shape {
		t.Fatalf("local engine:    %s\nbigquery engine: %s", shape, actual.Shape)
	}
	return actual
}

// generateRecords returns count distinct records in which the key v has commonValue.
func generateRecords(count int, commonValue string) (records []string) {
	for i := range count {
		records = append(records, fmt.Sprintf(`{"id":%d,"v":%s}`, 1_000_000+i, commonValue))
	}
	return records
}

// valueFamilies are JSON values that differ in one property from others of their family.
var valueFamilies = [][]string{
	strings.Fields(`7 0 -12 123456 1.0 2.5 0.125 1e3 1.5e-12 1e300 9007199254740992 9007199254740993 9223372036854775807 9223372036854775808
		18446744073709551616 0.30000000000000004 0.30000000000000005 123456789012345678901234567890 "7" null true`),
	strings.Fields(`"7" "007" "1234" "1.0" "2.5" "NaN" "true" "false" "YWJj" "abc!" "" "é😀" "longer-text" "9007199254740992"
		"9007199254740993" "9223372036854775807" "9223372036854775808" "PT1H" "POINT(1,2)" 7 null`),
	strings.Fields(`"2024-02-29" "2023-02-29" "0000-01-01" "2024/01/02" "12:30:00" "24:00:00" "23:59:60" "12:30:00.123456" "12:30:00.1234560"
		"12:30:00.1234567" "2024-01-02T03:04:05" "2024-01-02T24:00:00" "0001-01-01T00:00:00" "2024-01-02T03:04Z" "2024-01-02T03:04:05+01:00"
		"2024-01-02T03:04:05+14:01" "2024-01-02T03:04:05+01:60" "0001-01-01T00:00:00+01:00" "0000-12-31T23:30:00-01:00"
		"2024/01-02T03:04:05Z" "2024-01-02T03:04:05.123456789Z" "text" null`),
	strings.Fields(`{} {"a":1} {"a":null} {"a":1,"b":"x"} {"a":1,"a":2} {"a":{"c":[1]}} {"a":{"c":[1.5]}} {"a":1,"q\"'\\\\":1} {"a.b":1}
		{"a@example.com":1} {"a":0.30000000000000005} [] null 1`),
	strings.Fields(`[] [1] [1,2] [1,22] [1.5] [null] [[1]] [[1,2]] [[1],[]] [[1.5,2]] [[[1]]] ["x"]
		[{}] [{"a":1}] [{"a":1},{"b":[true]}] {} null`),
}

func TestScanEngine_AgreesWithLocalEngine(t *testing.T) {
	f := newScanFixture(t)
	optionSets := []decide.Options{
		{}, {}, {TimeZone: "Asia/Tokyo"}, {DecimalType: "NUMERIC"}, {NestedArrays: decide.NestWrap}, {NestedArrays: decide.NestFlatten},
		{Overrides: decide.Overrides{"v": {Type: "STRING"}}}, {Overrides: decide.Overrides{"v": {Tuple: []string{"x", "y"}}}},
		{Overrides: decide.Overrides{"rare": {Exclude: true}}}, {Overrides: decide.Overrides{"v": {Mode: "REQUIRED"}}},
		{Overrides: decide.Overrides{"v": {Type: "NUMERIC(12, 2)"}}}, {Overrides: decide.Overrides{"v": {Format: "epoch_seconds"}}},
		{Overrides: decide.Overrides{"v": {Type: "JSON"}}}, {BaseSchema: schema.Schema{{Name: "v", Type: schema.Integer, Mode: schema.Nullable}}},
	}
	var comparedCount int
	proptest.Check(t, 40, func(t *rapid.T) {
		values := rapid.SampledFrom(rapid.SampledFrom(valueFamilies).Draw(t, "family"))
		records := generateRecords(30, values.Draw(t, "common value"))
		for _, rareValue := range rapid.SliceOfN(values, 1, 2).Draw(t, "rare values") {
			member := rapid.SampledFrom([]string{`"v":%s`, `"v":%s`, `"v":%s,"rare":1`, `"rare":%s`}).Draw(t, "member")
			records = append(records, fmt.Sprintf(`{"id":2000000,`+member+"}", rareValue))
		}
		request := f.createTable(t, rapid.SampledFrom([]string{"STRING", "JSON"}).Draw(t, "column type"), records)
		rowLimit := 4
		if strings.Contains(records[0], `"a":1,"a":2`) {
			rowLimit = 100 // every record with a duplicate key is downloaded
		}
		options := infer.Options{Options: rapid.SampledFrom(optionSets).Draw(t, "options")}
		if f.compareEngines(t, app.ScanEngine{RowLimit: rowLimit}, request, options) != nil {
			comparedCount++
		}
	})
	if !t.Failed() && comparedCount < 15 {
		t.Errorf("only %d shapes were compared", comparedCount)
	}
}

// For each pair of values of a family, a sample with the first must select the second if that changes the shape.
func TestScan_SelectsEveryValueThatChangesTheShape(t *testing.T) {
	f := newScanFixture(t)
	inferShape := func(lines string) (*infer.Result, string) {
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(lines)), nil }
		result, err := infer.RunProfiler(t.Context(), infer.Documents{Name: "raw", Open: open}, infer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		selectsql.RemoveUnprovenStatistics(result.Schema)
		return result, result.Schema.Shape()
	}
	for _, family := range valueFamilies {
		records, literals := []string{"{}"}, []string{"'{}'"}
		for _, value := range family {
			records, literals = append(records, `{"v":`+value+"}"), append(literals, sqltext.QuoteString(`{"v":`+value+"}"))
		}
		scan := selectsql.Scan{
			Subquery: "SELECT document FROM UNNEST([" + strings.Join(literals, ", ") + "]) AS document",
			IsString: true, RowLimit: 100, MaxPredicateBytes: 1 << 20,
		}
		for _, sample := range records[1:] {
			result, shape := inferShape(sample)
			queries, err := scan.BuildQueries(result, infer.Options{})
			if err != nil {
				t.Fatal(err)
			}
			selected, err := f.server.Query(t.Context(), "acme", queries[0])
			if err != nil {
				t.Fatal(err)
			}
			for _, record := range records {
				isSelected := slices.ContainsFunc(selected.Rows, func(row data.Row) bool { return row[0].Text == record })
				if _, newShape := inferShape(sample + "\n" + record); newShape != shape && !isSelected {
					t.Errorf("the sample %s does not select %s", sample, record)
				}
				if record == sample && isSelected && !strings.Contains(sample, `"a":1,"a":2`) {
					t.Errorf("the sample %s selects itself", sample)
				}
			}
		}
	}
}

func TestScanEngine_DownloadsFewRecords(t *testing.T) {
	f := newScanFixture(t)
	const recordCount = 2_000
	records := generateRecords(recordCount, `"2024-01-02"`)
	for i, key := range []string{"coupon", "refund", "gift", "note", "referrer"} {
		records[i*recordCount/5] = `{"id":1,"v":"2024-01-02",` + strconv.Quote(key) + ":true}"
	}
	result := f.compareEngines(t, app.ScanEngine{RowLimit: recordCount / 400}, f.createTable(t, "STRING", records), infer.Options{})
	t.Logf("%+v", result.Scans)
	if scans := result.Scans; len(result.Schema) != 7 || scans.ScanCount > 3 || scans.DownloadedRowCount >= recordCount/100 {
		t.Errorf("got %d columns after %+v", len(result.Schema), scans)
	}
	if result.ExactRecordCount() != nil {
		t.Error("the count of the downloaded records is reported as record_count")
	}
}

func TestScanEngine_SplitsLongPredicates(t *testing.T) {
	f := newScanFixture(t)
	records := append(generateRecords(40, `[{"a":1,"b":"x","c":2}]`), `{"id":1,"v":[{"a":1.5,"b":"x","c":2}]}`, `{"id":1,"v":[{"d":1}]}`)
	engine := app.ScanEngine{RowLimit: 4, MaxPredicateBytes: 1500}
	if scans := f.compareEngines(t, engine, f.createTable(t, "STRING", records), infer.Options{}).Scans; scans.ScanCount < 4 {
		t.Errorf("the predicate is not split: %+v", scans)
	}
}

func TestScanEngine_IgnoresRowOrder(t *testing.T) {
	f := newScanFixture(t)
	records := append(generateRecords(40, `{"name":1}`), `{"v":{"NAME":1}}`, `{"V":{"Name":1}}`)
	var shapes []string
	for range 2 {
		request := f.createTable(t, "STRING", records)
		result, err := app.ScanEngine{Client: f.client, RowLimit: 4}.InferFromTable(t.Context(), request, infer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		shapes = append(shapes, result.Shape)
		slices.Reverse(records)
	}
	if diff := cmp.Diff(shapes[0], shapes[1]); diff != "" {
		t.Error(diff)
	}
}

func TestScanEngine_ReadsEnvelopes(t *testing.T) {
	f := newScanFixture(t)
	records := append(generateRecords(40, `[{"a":1}]`), `{"v":[{"a":1},{"b":true}]}`, "", "null")
	request := f.createTable(t, "STRING", records)
	if result := f.compareEngines(t, app.ScanEngine{RowLimit: 4}, request, infer.Options{RecordPath: "v"}); len(result.Schema) != 2 {
		t.Errorf("got %s", result.Shape)
	}
}

func TestScanEngine_Errors(t *testing.T) {
	f := newScanFixture(t)
	ordinary := f.createTable(t, "STRING", generateRecords(40, `"secret"`))
	withChange := func(change func(*rows.Request)) rows.Request {
		request := ordinary
		change(&request)
		return request
	}
	for expected, request := range map[string]rows.Request{
		"the earlier ones billed 10485760": withChange(func(r *rows.Request) { r.MaximumBytesBilled = 15 << 20 }),
		"with LIMIT":                       withChange(func(r *rows.Request) { r.Where = "LIMIT 5" }),
		"checks every row":                 withChange(func(r *rows.Request) { r.SamplePercent = new(5.0) }),
		"still finds 4 or more records":    f.createTable(t, "STRING", generateRecords(40, `{"a":"secret","a":2}`)),
		"JSON":                             f.createTable(t, "STRING", append(generateRecords(40, "1"), `{"id":secret`)),
	} {
		_, err := app.ScanEngine{Client: f.client, RowLimit: 4}.InferFromTable(t.Context(), request, infer.Options{})
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "secret") {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
	for expected, name := range map[string]string{
		"objects in gs://": "a.json", "JSON Lines": "gs://b/a.csv", "all compressed": "gs://b/a.json.gz", "Hive": "gs://b/dt=1/a.json",
	} {
		files := []source.File{{Name: "gs://b/0.json"}, {Name: name}}
		_, err := app.ScanEngine{Client: f.client}.InferFromFiles(t.Context(), files, infer.Options{})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}
