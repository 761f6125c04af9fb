package rows_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const (
	tablesPath = "projects/p/datasets/d/tables"
	idField    = `{"name": "id", "type": "INTEGER"}`
)

var (
	tableID = table.ID{Project: "p", Dataset: "d", Table: "t"}
	viewID  = table.ID{Project: "p", Dataset: "d", Table: "v"}
)

// fixture is a sandbox that contains the table p.d.t.
type fixture struct {
	*sandbox.Server
	t      *testing.T
	client *bq.Client
}

func newFixture(t *testing.T, fields string, properties ...string) fixture {
	t.Helper()
	server := sandbox.ForTest(t, "p", "d")
	client, err := bq.New(t.Context(), gcp.Settings{BigQueryEndpoint: server.Endpoint()}, &http.Client{Transport: new(http.Transport)}, 0)
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{server, t, client}
	f.createTable("t", append(properties, `"schema": {"fields": [`+fields+`]}`)...)
	return f
}

// newNumberedFixture contains the ids from 1 to n, and has a view of them, p.d.v.
func newNumberedFixture(t *testing.T, n int) fixture {
	t.Helper()
	f := newFixture(t, idField)
	var records []string
	for _, id := range generateIDs(n) {
		records = append(records, `{"id": `+id+`}`)
	}
	f.insertRows("t", records...)
	f.createTable("v", `"view": {"query": "SELECT id FROM p.d.t", "useLegacySql": false}`)
	return f
}

func generateIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = strconv.Itoa(i + 1)
	}
	return ids
}

func (f fixture) postRequest(path, body string) {
	if response, err := f.Do(http.MethodPost, path, body); err != nil || strings.Contains(string(response), "insertErrors") {
		f.t.Errorf("%s: %v %s", path, err, response)
	}
}

func (f fixture) createTable(name string, properties ...string) {
	reference := fmt.Sprintf(`{"projectId": "p", "datasetId": "d", "tableId": %q}`, name)
	f.postRequest(tablesPath, `{"tableReference": `+reference+", "+strings.Join(properties, ",")+"}")
}

func (f fixture) insertRows(table string, records ...string) {
	f.postRequest(tablesPath+"/"+table+"/insertAll", `{"rows": [{"json": `+strings.Join(records, `}, {"json": `)+`}]}`)
}

// readRows returns each row as its values, joined by |. The table defaults to p.d.t.
func (f fixture) readRows(request rows.Request) (*rows.Reader, []string, error) {
	if request.Table == "" {
		request.ID = tableID
	}
	reader, err := rows.Open(f.t.Context(), f.client, request)
	if err != nil {
		return nil, nil, err
	}
	collected, err := reader.CollectRows(f.t.Context(), 1<<20)
	var lines []string
	for _, row := range collected {
		values := slices.Repeat([]string{"NULL"}, len(row))
		for i, value := range row {
			if value != nil {
				values[i] = *value
			}
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return reader, lines, err
}

func (f fixture) checkRows(request rows.Request, expected ...string) *rows.Reader {
	f.t.Helper()
	f.ClearRequests()
	reader, got, err := f.readRows(request)
	if err != nil {
		f.t.Fatalf("%#v: %v", request, err)
	}
	if !slices.Equal(got, expected) || reader.RowCount != int64(len(expected)) {
		f.t.Errorf("%q reported %d rows:\n     got %q\nexpected %q", f.listQueries(), reader.RowCount, got, expected)
	}
	return reader
}

func (f fixture) checkError(request rows.Request, expected string) {
	f.t.Helper()
	_ = f.matchError(request, expected)
}

// matchError is checkError, and returns the error.
func (f fixture) matchError(request rows.Request, expected string) error {
	f.t.Helper()
	_, _, err := f.readRows(request)
	if err == nil || !strings.Contains(err.Error(), expected) {
		f.t.Errorf("got %v, expected %q", err, expected)
	}
	return err
}

// listQueries lists the SQL of the jobs that read a table.
func (f fixture) listQueries() []string {
	var texts []string
	for _, request := range f.Requests("jobs.insert") {
		if strings.Contains(request.SQL, " FROM ") && !strings.Contains(request.Body, `"dryRun":true`) {
			texts = append(texts, request.SQL)
		}
	}
	return texts
}

func TestOpen_ColumnsAreQuotedNames(t *testing.T) {
	f := newFixture(t, `{"name": "order", "type": "INTEGER"}, {"name": "unit price", "type": "NUMERIC"}, {"name": "T", "type": "STRING"},
	  {"name": "user", "type": "RECORD", "fields": [{"name": "order", "type": "STRING"}]},
	  {"name": "items", "type": "RECORD", "mode": "REPEATED", "fields": [`+idField+`]}`)
	f.insertRows("t", `{"order": 1, "unit price": "2.5", "T": "own", "user": {"order": "first"}, "items": [{"id": 7}]}`)

	for expected, columns := range map[string][]string{
		`order=1 unit price=2.5 T=own user={"order":"first"} items=[{"id":7}]`:                  nil,
		`order=1 unit price=2.5 T=own user={"order":"first"} items=[{"id":7}] user.order=first`: {"*", "user.order"},
		`user.order=first ORDER=1 unit price=2.5 T=own`:                                         {"user.order", "`ORDER`", " unit price", "T"},
	} {
		reader, lines, err := f.readRows(rows.Request{Columns: columns})
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Split(lines[0], "|")
		for i, column := range reader.Columns {
			got[i] = column.Name() + "=" + got[i]
		}
		if strings.Join(got, " ") != expected {
			t.Errorf("%q: got %q, expected %s", columns, got, expected)
		}
	}
	for expected, columns := range map[string][]string{
		`columns: the table has no column "user.ordr"; the nearest is "user.order"`: {"user.ordr"},
		"expressions are not evaluated":                                             {"COUNT(*)"},
		`"T" is selected twice`:                                                     {"t", "*"},
		`inside the array "items"`:                                                  {"items.id"},
	} {
		f.checkError(rows.Request{Columns: columns}, expected)
	}
}

func TestOpen_ViewWithStaleSchema(t *testing.T) {
	f := newFixture(t, idField)
	f.createTable("v", `"view": {"query": "SELECT * FROM p.d.t", "useLegacySql": false}, "schema": {"fields": [`+idField+`]}`)
	patch := `{"schema": {"fields": [` + idField + `, {"name": "late", "type": "STRING"}]}}`
	if _, err := f.Do(http.MethodPatch, tablesPath+"/t", patch); err != nil {
		t.Fatal(err)
	}
	f.insertRows("t", `{"id": 1, "late": "a"}`)
	f.checkRows(rows.Request{ID: viewID}, "1|a")
	f.checkRows(rows.Request{ID: viewID, Columns: []string{"late"}}, "a")
	f.checkError(rows.Request{ID: viewID, Columns: []string{"id` FROM t --"}}, "Unrecognized name")
}

func TestOpen_Where(t *testing.T) {
	f := newNumberedFixture(t, 12)
	f.checkRows(rows.Request{Where: "id > 8 -- the newest"}, "9", "10", "11", "12")
	f.checkRows(rows.Request{Where: "WHERE t.id = 1 OR id = 2;", Partitions: []string{"id > 1"}}, "2")
	f.checkRows(rows.Request{Where: "id < 11 ORDER BY id DESC LIMIT 2 OFFSET 1", SplitBy: "id"}, "9", "8")
	f.checkRows(rows.Request{Where: "id IN (SELECT id FROM p.d.t ORDER BY id LIMIT 2) AND 'LIMIT 1' != ';'"}, "1", "2")
	if reader, _, err := f.readRows(rows.Request{Where: "limit 5", SplitBy: "id"}); err != nil || reader.RowCount != 5 {
		t.Errorf("LIMIT beside split_by: %+v, %v", reader, err)
	}
	f.ClearRequests()
	f.checkError(rows.Request{Where: "true; DROP TABLE p.d.t"}, "where: a second statement")
	if f.Count() > 0 {
		t.Error("an invalid filter reached BigQuery")
	}
}

func TestOpen_EmptyResultHasColumns(t *testing.T) {
	f := newNumberedFixture(t, 3)
	for _, request := range []rows.Request{
		{Where: "id < 0"}, {Where: "id < 0", SplitBy: "id"}, {Where: "LIMIT 0"}, {ColumnsOnly: true, SplitBy: "id"},
	} {
		if columns := f.checkRows(request).Columns; len(columns) != 1 || columns[0].Type() != "INT64" {
			t.Errorf("got the columns %+v", columns)
		}
	}
}

func TestRead_ShortPagesAndUnfinishedJobs(t *testing.T) {
	f := newNumberedFixture(t, 20)
	f.Configure(func(s *sandbox.Settings) { s.PageSize, s.UnfinishedPolls = 3, 3 })
	f.checkRows(rows.Request{}, generateIDs(20)...)
	if polls, pages := f.Count("jobs.get"), f.Count("jobs.getQueryResults"); polls < 2 || pages < 7 {
		t.Errorf("%d polls and %d pages", polls, pages)
	}
	f.checkRows(rows.Request{SplitBy: "id", ShardCount: 2}, generateIDs(20)...)
}

func TestOpen_MaxRows(t *testing.T) {
	f := newNumberedFixture(t, 10)
	f.checkRows(rows.Request{MaxRows: 10, SplitBy: "id"}, generateIDs(10)...)
	f.checkRows(rows.Request{MaxRows: 2, Where: "ORDER BY id LIMIT 2"}, "1", "2")
	for _, request := range []rows.Request{{MaxRows: 9}, {MaxRows: 9, SplitBy: "id"}, {MaxRows: 2, Where: "LIMIT 5"}} {
		if _, _, err := f.readRows(request); !errors.Is(err, rows.ErrTooManyRows) {
			t.Errorf("%#v: got %v", request, err)
		}
	}
}

func TestOpen_ShardsShareMaximumBytesBilled(t *testing.T) {
	const minBilledBytes = 10 << 20
	f := newNumberedFixture(t, 10)
	if err := f.matchError(rows.Request{MaximumBytesBilled: 10}, "raise maximum_bytes_billed above 10"); !errors.Is(err, bq.ErrBytesBilled) {
		t.Errorf("got %v", err)
	}
	f.checkRows(rows.Request{SplitBy: "id", MaximumBytesBilled: 8 * minBilledBytes}, generateIDs(10)...)
	total := 0
	for _, request := range f.Requests("jobs.insert") {
		limit := regexp.MustCompile(`"maximumBytesBilled":"(\d+)"`).FindStringSubmatch(request.Body)
		if limit == nil {
			t.Fatalf("no maximumBytesBilled on %s", request.SQL)
		}
		if strings.Contains(request.SQL, " FROM ") {
			total += parseInt(limit[1])
		}
	}
	if total != 8*minBilledBytes || len(f.listQueries()) != 8 {
		t.Errorf("%d shards may bill %d bytes", len(f.listQueries()), total)
	}
	note := f.checkRows(rows.Request{SplitBy: "id", MaximumBytesBilled: 2 * minBilledBytes}, generateIDs(10)...).Note
	if !strings.Contains(note, "maximum_bytes_billed") {
		t.Errorf("got the note %q", note)
	}
}

func TestOpen_ErrorsContainNoRowValues(t *testing.T) {
	f := newFixture(t, `{"name": "code", "type": "STRING"}`)
	f.insertRows("t", `{"code": "s3cret at [1:8]"}`)
	for _, request := range []rows.Request{
		{Where: "CAST(code AS INT64) > 0"},
		{Where: "ERROR(code)", SplitBy: "code"},
		{Partitions: []string{"PARSE_DATE('%Y', code) > '2020-01-01'"}},
	} {
		if err := f.matchError(request, "bq show -j p:US.bqschema_"); strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("a value leaked: %v", err)
		}
	}
	f.checkError(rows.Request{Where: "cod = 'a'"}, "Unrecognized name: cod")
	f.checkError(rows.Request{Where: "code = 1"}, "The query was: SELECT * FROM `p`.`d`.`t` WHERE (code = 1)")
	f.checkError(rows.Request{ID: table.ID{Project: "p", Dataset: "d", Table: "gone"}}, "Not found")
}

func TestOpen_SamplePercent(t *testing.T) {
	f := newNumberedFixture(t, 2000)
	for id, clause := range map[table.ID]string{tableID: "TABLESAMPLE SYSTEM (12.5 PERCENT)", viewID: "RAND()"} {
		f.ClearRequests()
		reader, _, err := f.readRows(rows.Request{ID: id, SamplePercent: new(12.5), SplitBy: "id"})
		if err != nil || len(f.listQueries()) != 1 || !strings.Contains(f.listQueries()[0], clause) {
			t.Fatalf("%s: %v, %q", id, err, f.listQueries())
		}
		// The expected count is 250, with a standard deviation of 15.
		if id == viewID && (reader.RowCount < 100 || reader.RowCount > 400) {
			t.Errorf("the sample has %d rows", reader.RowCount)
		}
	}
	f.checkError(rows.Request{SamplePercent: new(0.0)}, "sample_percent: expected a percentage above 0")
}

func TestRead_PicosecondTimestamp(t *testing.T) {
	const at = "2024-01-31T12:00:00.123456789012Z"
	bigQuery := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value := "1706702400123456"
		if r.FormValue("formatOptions.timestampOutputFormat") == "ISO8601_STRING" {
			value = at
		}
		// One response serves as a table, a job and a page.
		fmt.Fprintf(w, `{"tableReference": {}, "jobReference": {"jobId": "j", "projectId": "p"}, "status": {"state": "DONE"},
		  "jobComplete": true, "totalRows": "1",
		  "schema": {"fields": [{"name": "at", "type": "TIMESTAMP", "timestampPrecision": "12"}]}, "rows": [{"f": [{"v": %q}]}]}`, value)
	}))
	defer bigQuery.Close()
	client, err := bq.New(t.Context(), gcp.Settings{BigQueryEndpoint: bigQuery.URL + "/"}, bigQuery.Client(), 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, got, err := (fixture{t: t, client: client}).readRows(rows.Request{}); err != nil || !slices.Equal(got, []string{at}) {
		t.Errorf("got %q, %v", got, err)
	}
}
