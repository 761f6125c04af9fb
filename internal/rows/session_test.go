package rows_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const (
	createSessionMethod = "storage.createReadSession"
	readRowsMethod      = "storage.readRows"
)

func newSessionClient(t testing.TB, endpoint string) *bq.Client {
	t.Helper()
	settings := gcp.Settings{BigQueryEndpoint: endpoint, ReadEndpoint: endpoint, AccessToken: "token"}
	client, err := bq.New(t.Context(), settings, &http.Client{Transport: new(http.Transport)}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// withSessions returns the fixture with a client that has an endpoint for the Storage Read API.
func (f fixture) withSessions() fixture {
	f.client = newSessionClient(f.t, f.Endpoint())
	return f
}

func TestSession_PushesDownColumnsAndFilterWithoutAQuery(t *testing.T) {
	f := newFixture(t, `{"name": "name", "type": "STRING"}, {"name": "secret", "type": "STRING"}, `+idField).withSessions()
	f.insertRows("t", `{"id": 1, "name": "a"}`, `{"id": 2, "name": "b"}`, `{"id": 3}`)
	f.ClearRequests()
	reader, actual, err := f.readRows(rows.Request{Columns: []string{"ID", "name"}, Where: "id > 1", SplitBy: "id"})
	if err != nil || !slices.Equal(actual, []string{"2|b", "3|NULL"}) || reader.Columns[0].Name() != "ID" || reader.Note != "" {
		t.Fatalf("got %q, %+v, %v", actual, reader, err)
	}
	session := f.Requests(createSessionMethod)[0]
	if f.Count("jobs.insert") > 0 || f.Count(readRowsMethod) != 3 || !strings.Contains(session.Body, "(id > 1)") ||
		!strings.Contains(session.Body, `"name"`) || session.Header.Get("Authorization") != "Bearer token" {
		t.Errorf("got the requests %+v", f.Requests())
	}
}

func TestSession_StreamsShareOneSnapshotAndResume(t *testing.T) {
	f := newNumberedFixture(t, 100).withSessions()
	f.Configure(func(s *sandbox.Settings) { s.PageSize = 3 })
	f.Inject(sandbox.Fault{Method: readRowsMethod, Status: http.StatusServiceUnavailable, Before: func() { f.insertRows("t", `{"id": 0}`) }})
	f.Inject(sandbox.Fault{Method: readRowsMethod, Times: 20, Drop: true, AfterEffect: true})
	f.checkRows(rows.Request{}, generateIDs(100)...)
	if f.ClearFaults() > 0 || f.Count(readRowsMethod) <= 21 {
		t.Errorf("%d streams were opened", f.Count(readRowsMethod))
	}
	f.Inject(sandbox.Fault{Method: readRowsMethod, Times: sandbox.Always, Status: http.StatusNotFound})
	f.checkError(rows.Request{}, "Storage Read API")
}

func TestSession_ReadsTheResultOfOneQuery(t *testing.T) {
	const count = 1200
	f := newNumberedFixture(t, count).withSessions()
	descending := generateIDs(count)
	slices.Reverse(descending)
	for name, c := range map[string]struct {
		request     rows.Request
		expected    []string
		streamCount int
	}{
		"view":     {rows.Request{ID: viewID, SplitBy: "id"}, generateIDs(count), rows.DefaultShardCount},
		"volatile": {rows.Request{Where: "RAND() < 2", SplitBy: "id", ShardCount: 3}, generateIDs(count), 3},
		"ordered":  {rows.Request{Where: "ORDER BY id DESC"}, descending, 1},
		"small":    {rows.Request{Where: "ORDER BY id LIMIT 1"}, []string{"1"}, 0},
	} {
		note := f.checkRows(c.request, c.expected...).Note
		if len(f.listQueries()) != 1 || f.Count(readRowsMethod) != c.streamCount || note != "" {
			t.Errorf("%s: %d queries, %d streams and the note %q", name, len(f.listQueries()), f.Count(readRowsMethod), note)
		}
	}
}

func TestSession_QueriesWhatASessionMayOmit(t *testing.T) {
	f := newFixture(t, idField+`, {"name": "duration", "type": "INTERVAL"}`, `"timePartitioning": {"type": "DAY"}`).withSessions()
	f.insertRows("t", `{"id": 1, "duration": "P1DT0S"}`)
	checkQueried := func(request rows.Request, expected string) {
		t.Helper()
		f.checkRows(request, expected)
		if len(f.listQueries()) != 1 {
			t.Errorf("%+v: got the queries %q", request, f.listQueries())
		}
	}
	checkQueried(rows.Request{}, "1|0-0 1 0:0:0")
	checkQueried(rows.Request{Columns: []string{"id"}, Where: "_partitiontime IS NOT NULL", SplitBy: "id"}, "1")
	f.Configure(func(s *sandbox.Settings) { s.StreamingBuffer = true })
	f.insertRows("t", `{"id": 2}`)
	checkQueried(rows.Request{Columns: []string{"id"}, Where: "id = 2", SplitBy: "id"}, "2")
}

func TestSession_FallsBackToRESTWithoutPermission(t *testing.T) {
	f := newNumberedFixture(t, 3).withSessions()
	f.Configure(func(s *sandbox.Settings) { s.DenyReadSessions = true })
	note := f.checkRows(rows.Request{}, generateIDs(3)...).Note
	if !strings.Contains(note, "REST") || !strings.Contains(note, "roles/bigquery.readSessionUser") {
		t.Errorf("got the note %q", note)
	}
}

func TestSession_LimitsAndErrors(t *testing.T) {
	f := newFixture(t, `{"name": "code", "type": "STRING"}`).withSessions()
	f.insertRows("t", `{"code": "s3cret"}`, `{"code": "s3cret"}`)
	if err := f.matchError(rows.Request{MaximumBytesBilled: 10}, "raise maximum_bytes_billed above 10"); !errors.Is(err, bq.ErrBytesBilled) {
		t.Errorf("got %v", err)
	}
	if f.Count(readRowsMethod, "jobs.insert") > 0 {
		t.Error("a read above the limit was billed")
	}
	f.checkError(rows.Request{MaxRows: 1}, rows.ErrTooManyRows.Error())
	f.checkError(rows.Request{Where: "cod = 'a'"}, "Unrecognized name: cod")
	if err := f.matchError(rows.Request{Where: "CAST(code AS INT64) > 0"}, "SAFE_CAST"); strings.Contains(fmt.Sprint(err), "s3cret") {
		t.Errorf("a value leaked: %v", err)
	}
}

func generateTime(layout string) *rapid.Generator[string] {
	const minMicros, maxMicros = -62135596800_000000, 253402300799_999999
	return rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SampledFrom([]time.Duration{time.Microsecond, 100 * time.Millisecond, time.Second}).Draw(t, "unit")
		return time.UnixMicro(rapid.Int64Range(minMicros, maxMicros).Draw(t, "micros")).UTC().Truncate(unit).Format(layout)
	})
}

// valueGenerators give the text of a value of each scalar type for tabledata.insertAll.
var valueGenerators = map[string]*rapid.Generator[string]{
	"BOOLEAN": rapid.SampledFrom([]string{"true", "false"}),
	"INTEGER": rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) }),
	"FLOAT": rapid.OneOf(
		rapid.Map(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), func(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }),
		rapid.SampledFrom([]string{"NaN", "Infinity", "-Infinity", "1e7", "0.001", "9999999.5"})),
	"NUMERIC":    rapid.StringMatching(`-?(0|[1-9]\d{0,28})(\.\d{1,9})?`),
	"BIGNUMERIC": rapid.StringMatching(`-?(0|[1-9]\d{0,37})(\.\d{1,38})?`),
	"STRING":     rapid.String(),
	"BYTES":      rapid.Map(rapid.SliceOf(rapid.Byte()), base64.StdEncoding.EncodeToString),
	"DATE":       generateTime(time.DateOnly),
	"TIME":       generateTime("15:04:05.999999"),
	"DATETIME":   generateTime("2006-01-02 15:04:05.999999"),
	"TIMESTAMP":  generateTime(time.RFC3339Nano),
	"GEOGRAPHY":  rapid.SampledFrom([]string{"POINT(1 2)"}),
	"JSON":       rapid.SampledFrom([]string{`null`, `{"a": [1, 2.5, "é"]}`, `"text"`}),
}

func drawJSONValue(t *rapid.T, columnType string) string {
	if element, isRange := strings.CutPrefix(columnType, "RANGE_"); isRange {
		bound := rapid.SampledFrom([]string{"start", "end"}).Draw(t, "bound")
		return fmt.Sprintf(`{%q: %s}`, bound, drawJSONValue(t, element))
	}
	text, _ := json.Marshal(valueGenerators[columnType].Draw(t, columnType))
	return string(text)
}

func TestSession_ReturnsTheSameBytesAsREST(t *testing.T) {
	types := strings.Fields("BOOLEAN INTEGER FLOAT NUMERIC BIGNUMERIC STRING BYTES DATE TIME DATETIME TIMESTAMP GEOGRAPHY JSON " +
		"RANGE_DATE RANGE_DATETIME RANGE_TIMESTAMP")
	var definitions []string
	for _, name := range types {
		definition := `"type": "` + name + `"`
		if element, isRange := strings.CutPrefix(name, "RANGE_"); isRange {
			definition = `"type": "RANGE", "rangeElementType": {"type": "` + element + `"}`
		}
		definitions = append(definitions, fmt.Sprintf(`{"name": "a_%s", %s}, {"name": "list_%[1]s", %s, "mode": "REPEATED"}`, name, definition))
	}
	fields := strings.Join(definitions, ", ")
	drawMembers := func(t *rapid.T) (members []string) {
		for _, name := range types {
			if rapid.IntRange(0, 3).Draw(t, "presence") > 0 {
				elements := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return drawJSONValue(t, name) }), 0, 2).Draw(t, "list")
				members = append(members, fmt.Sprintf(`"a_%s": %s, "list_%[1]s": [%[3]s]`, name, drawJSONValue(t, name), strings.Join(elements, ",")))
			}
		}
		return members
	}
	rest := newFixture(t, idField)
	sessions, tableCount := rest.withSessions(), 0
	proptest.Check(t, 25, func(t *rapid.T) {
		tableCount++
		request := rows.Request{ID: tableID, ShardCount: 1}
		request.Table = "t" + strconv.Itoa(tableCount)
		rest.createTable(request.Table, fmt.Sprintf(`"schema": {"fields": [%s, {"name": "r", "type": "RECORD", "fields": [%[1]s]},
			{"name": "rs", "type": "RECORD", "mode": "REPEATED", "fields": [%[1]s]}]}`, fields))
		nested := fmt.Sprintf(`"r": {%s}, "rs": [{%s}, {}]`, strings.Join(drawMembers(t), ","), strings.Join(drawMembers(t), ","))
		rest.insertRows(request.Table, "{"+strings.Join(append(drawMembers(t), nested), ",")+"}", "{}")
		for _, encoder := range []rows.Encoder{new(rows.JSONLinesEncoder), new(rows.CSVEncoder)} {
			rest.ClearRequests()
			if diff := cmp.Diff(readText(t, rest.client, request, encoder), readText(t, sessions.client, request, encoder)); diff != "" {
				t.Fatalf("(-REST +session):\n%s", diff)
			}
			if rest.Count(readRowsMethod) != 1 || len(rest.listQueries()) != 1 {
				t.Fatalf("the clients did not use one path each: %+v", rest.Requests())
			}
		}
	})
}

// readText returns the output with its lines sorted.
func readText(t *rapid.T, client *bq.Client, request rows.Request, encoder rows.Encoder) []string {
	var out strings.Builder
	reader, err := rows.Open(t.Context(), client, request)
	if err == nil {
		err = reader.WriteRows(t.Context(), &out, encoder, func(int64) {})
	}
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(strings.Lines(out.String()))
}
