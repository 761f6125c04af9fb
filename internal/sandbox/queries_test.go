package sandbox_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/bigquery"
	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

func (f *fixture) readQuery(q *bigquery.Query) ([]string, error) {
	rows, err := q.Read(f.t.Context())
	if err != nil {
		return nil, err
	}
	return formatRows(rows)
}

func (f *fixture) checkQuery(sql string, expected ...string) {
	f.t.Helper()
	actual, err := f.readQuery(f.client.Query(sql))
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		f.t.Errorf("%s: %v\n%s", sql, err, diff)
	}
}

// checkStatement runs sql as an inserted job. An empty expectedError expects success.
func (f *fixture) checkStatement(sql, expectedError string) {
	f.t.Helper()
	job, err := f.client.Query(sql).Run(f.t.Context())
	if err == nil {
		err = f.waitForJob(job)
	}
	if err != nil {
		err = fmt.Errorf("%w, from %s", err, strconv.Quote(sql))
	}
	checkError(f.t, err, expectedError)
}

func (f *fixture) waitForJob(job *bigquery.Job) error {
	for {
		status, err := job.Status(f.t.Context())
		if err != nil {
			return err
		}
		if status.Done() && status.Err() != nil {
			return fmt.Errorf("%s: %w", status.Errors[len(status.Errors)-1].Message, status.Err())
		} else if status.Done() {
			return nil
		}
	}
}

func TestEveryType_RoundTrips(t *testing.T) {
	f := newFixture(t)
	var fields, members, expected []string
	for i, c := range []struct{ kind, sent, read string }{
		{"BOOL", `true`, "true"},
		{"INT64", `"9223372036854775807"`, "9223372036854775807"},
		{"FLOAT64", `"NaN"`, "NaN"},
		{"NUMERIC", `"0.25"`, "1/4"},
		{"BIGNUMERIC", `"-1e30"`, "-1000000000000000000000000000000/1"},
		{"STRING", `"é\n"`, "é\n"},
		{"BYTES", `"/wA="`, "[255 0]"},
		{"DATE", `"2024-02-29"`, "2024-02-29"},
		{"TIME", `"01:02:03.5"`, "01:02:03.500000000"},
		{"DATETIME", `"2024-02-29 01:02:03"`, "2024-02-29T01:02:03"},
		{"TIMESTAMP", `"9999-12-31T23:59:59.999999Z"`, "9999-12-31 23:59:59.999999 +0000 UTC"},
		{"GEOGRAPHY", `"POINT(1 2)"`, "POINT(1 2)"},
		{"JSON", `"{\"b\":1, \"a\":[null]}"`, `{"a":[null],"b":1}`},
		{"INTERVAL", `"1-2 3 4:5:6"`, "1-2 3 4:5:6"},
		{`RECORD","mode":"REPEATED","fields":[` + idField + `],"description":"`, `[{"id":1},{}]`, "[[1] [<nil>]]"},
	} {
		fields = append(fields, fmt.Sprintf(`{"name":"c %d","type":"%s"}`, i, c.kind))
		members, expected = append(members, fmt.Sprintf(`"c %d":%s`, i, c.sent)), append(expected, c.read)
	}
	f.createTable("t", strings.Join(fields, ","))
	f.insertRows("t", "{"+strings.Join(members, ",")+"}")
	f.checkRows("t", fmt.Sprint(expected))
	f.checkQuery("SELECT * FROM d.t", fmt.Sprint(expected))

	f.createTable("ranges", `{"name":"r","type":"RANGE","rangeElementType":{"type":"DATE"}}`)
	f.insertRows("ranges", `{"r":{"start":"2024-01-01"}}`)
	f.checkQuery("SELECT RANGE_START(r), RANGE_END(r) FROM d.ranges", "[2024-01-01 <nil>]")
	f.checkProperty(tables+"/ranges/data", "rows", `[{"f":[{"v":"[2024-01-01, UNBOUNDED)"}]}]`)
}

func TestNamesInQueries(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField+`,{"name":"tags","type":"STRING","mode":"REPEATED"}`)
	f.insertRows("t", `{"id":1,"tags":["x"]}`)
	f.createTable("T", idField)
	f.createTable("v", "", `"view":{"query":"SELECT id + 1 AS n FROM d.t"}`)
	checkError(t, f.CreateDataset("example.com:my-p", "d"), "")
	f.mustDo("POST", "projects/example.com:my-p/datasets/d/tables",
		strings.Replace(tableJSON("my t", idField), `"p"`, `"example.com:my-p"`, 1))

	f.checkQuery("SELECT t.id, tag FROM `p.d.t`, t.tags AS tag", "[1 x]")
	f.checkQuery("WITH w AS (SELECT * FROM `p`.`d`.`t`) SELECT COUNT(*), (SELECT COUNT(*) FROM p.d.T) FROM w", "[1 0]")
	f.checkQuery("SELECT * FROM `example.com:my-p`.d.`my t` UNION ALL SELECT * FROM `example.com:my-p.d.my t`")
	f.checkQuery("SELECT n FROM d.v", "[2]")
	f.checkQuery("SELECT id FROM d.t TABLESAMPLE SYSTEM (100 PERCENT)", "[1]")
	for sql, expectedError := range map[string]string{
		"SELECT 1 FROM d.t WHERE missing":                  "Unrecognized name: missing at [1:25]",
		"SELECT 1;\n\tSELECT 'é' FROM d.t WHERE missing":   "Unrecognized name: missing at [2:35]",
		"SELECT 1 FROM d.missing":                          "Not found: Table p:d.missing",
		"SELECT 1 FROM t":                                  "must be qualified",
		"SELECT id, id FROM d.t":                           "Duplicate column names",
		"SELECT [1, NULL]":                                 "Array cannot have a null element",
		"SELECT CAST(tags[0] AS INT64) FROM d.t":           "Bad int64 value: x",
		"SELECT 1 FROM d.v TABLESAMPLE SYSTEM (1 PERCENT)": "require a table",
		"SELEC 1": "Syntax error",
	} {
		f.checkStatement(sql, expectedError)
	}
}

func TestQuerySettings(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.insertRows("t", `{"id":1}`, `{"id":2}`, `{"id":3}`)
	q := f.client.Query("SELECT id, @at FROM t WHERE id IN UNNEST(@ids) ORDER BY id")
	q.DefaultProjectID, q.DefaultDatasetID = "p", "d"
	q.Parameters = []bigquery.QueryParameter{{Name: "ids", Value: []int{1, 3}}, {Name: "at", Value: time.Unix(0, 0)}}
	f.Configure(func(s *sandbox.Settings) { s.PageSize = 1 })
	actual, err := f.readQuery(q)
	expected := []string{"[1 1970-01-01 00:00:00 +0000 UTC]", "[3 1970-01-01 00:00:00 +0000 UTC]"}
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}

	q.MaxBytesBilled = 10<<20 - 1
	_, err = f.readQuery(q)
	checkStatus(t, err, 400, "bytesBilledLimitExceeded")

	q.DryRun = true
	if job, err := q.Run(t.Context()); err != nil || job.LastStatus().Statistics.TotalBytesProcessed != 24 {
		t.Errorf("dry run: %+v, %v", job, err)
	}
	_, err = f.Do("POST", "projects/p/queries", `{"query":"SELECT 1"}`)
	checkError(t, err, "useLegacySql")
}

func TestJobs(t *testing.T) {
	f := newFixture(t)
	f.mustDo("POST", "projects/p/datasets", `{"datasetReference":{"datasetId":"europe"},"location":"Europe-West1"}`)
	f.mustDo("POST", "projects/p/datasets/europe/tables", strings.Replace(tableJSON("t", idField), `"d"`, `"europe"`, 1))
	f.Configure(func(s *sandbox.Settings) { s.UnfinishedPolls = 2 })
	q := f.client.Query("SELECT COUNT(*) FROM europe.t")
	q.JobID = "first"
	job, err := q.Run(t.Context())
	if err != nil || job.Location() != "europe-west1" {
		t.Fatalf("%+v, %v", job, err)
	}
	checkError(t, f.waitForJob(job), "")
	if polls := f.Count("jobs.get"); polls != 2 {
		t.Errorf("%d polls", polls)
	}
	if job, err = f.client.JobFromIDLocation(t.Context(), "first", "europe-west1"); err != nil {
		t.Fatal(err)
	}
	config, _ := job.Config()
	if rows, err := formatRows(config.(*bigquery.QueryConfig).Dst.Read(t.Context())); err != nil || fmt.Sprint(rows) != "[[0]]" {
		t.Errorf("destination: %v, %v", rows, err)
	}
	_, err = f.client.JobFromID(t.Context(), "first")
	checkStatus(t, err, 404, "notFound")
	_, err = q.Run(t.Context())
	checkStatus(t, err, 409, "duplicate")

	q.JobID = "cancelled"
	job, _ = q.Run(t.Context())
	checkError(t, job.Cancel(t.Context()), "")
	checkError(t, f.waitForJob(job), "stopped")

	f.client.Location = "US"
	f.checkStatement("SELECT * FROM europe.t", "was not found in location US")
}

func TestRequestIDRunsDDLOnce(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	const request = `{"query":"ALTER TABLE d.t RENAME COLUMN id TO n","useLegacySql":false,"requestId":"%s"}`
	f.mustDo("POST", "projects/p/queries", fmt.Sprintf(request, "a"))
	f.mustDo("POST", "projects/p/queries", fmt.Sprintf(request, "a"))
	_, err := f.Do("POST", "projects/p/queries", fmt.Sprintf(request, "b"))
	checkError(t, err, "Column already exists: n")
}

func TestTimeTravel(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.insertRows("t", `{"id":1}`)
	now, err := f.Query(t.Context(), "p", "SELECT CURRENT_TIMESTAMP()")
	if err != nil {
		t.Fatal(err)
	}
	f.insertRows("t", `{"id":2}`)
	f.checkQuery("SELECT t.id FROM d.t FOR SYSTEM_TIME AS OF TIMESTAMP '"+now.Rows[0][0].Text+"'", "[1]")
	f.checkStatement("SELECT 1 FROM d.t x FOR SYSTEM_TIME AS OF '2001-01-01'", "Invalid snapshot time")
}

func TestPartitionFilters(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField, `"timePartitioning":{"type":"DAY"}`, `"requirePartitionFilter":true`)
	f.insertRows("t$20231107", `{"id":1}`)
	f.insertRows("t$20231108", `{"id":2}`)
	f.checkRows("t$20231108", "[2]")
	f.checkQuery("SELECT * FROM d.t WHERE _PARTITIONTIME='2023-11-07' AND id > 0", "[1]")
	f.checkQuery("SELECT _PARTITIONDATE AS day FROM d.t WHERE DATE(_PARTITIONTIME) > '2023-11-07' OR _PARTITIONDATE IS NULL",
		"[2023-11-08]")
	f.checkStatement("SELECT _PARTITIONDATE FROM d.t WHERE _PARTITIONDATE IS NULL", "Invalid field name")
	f.checkStatement("SELECT * FROM d.t", "Cannot query over table")
	f.checkStatement("SELECT * FROM d.t WHERE _PARTITIONTIME='2023-11-07' OR id = 2", "Cannot query over table")

	f.Configure(func(s *sandbox.Settings) { s.StreamingBuffer = true })
	f.insertRows("t", `{"id":3}`)
	f.checkQuery("SELECT * FROM d.t WHERE _PARTITIONTIME IS NULL", "[3]")
	f.checkStatement("ALTER TABLE d.t ALTER COLUMN id SET DATA TYPE NUMERIC", "streaming buffer")
}

func TestQuery_TableLargerThanOneMessage(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField+`,{"name":"text","type":"STRING"}`)
	rows := make([]data.Row, 12000)
	for i := range rows {
		rows[i] = data.Row{data.Scalar(strconv.Itoa(i)), data.Scalar(strings.Repeat("x", 1000))}
	}
	checkError(t, f.AppendRows("p", "d", "t", rows), "")
	f.checkQuery("SELECT COUNT(*) FROM d.t", "[12000]")
	f.checkQuery("SELECT MAX(id) FROM d.t", "[11999]")
	f.checkQuery("SELECT id FROM d.t WHERE MOD(id, LENGTH(text) * 5) = 1", "[1]", "[5001]", "[10001]")
	if actual, err := f.readQuery(f.client.Query("SELECT * FROM d.t LIMIT 11000")); err != nil || len(actual) != 11000 {
		t.Errorf("%d rows, %v", len(actual), err)
	}
	if f.Count("jobs.getQueryResults", "tabledata.list") == 0 {
		t.Error("11 MB were returned in one page")
	}
	f.checkStatement("SELECT MAX(text) FROM d.t", "Resources exceeded")
}
