package cli_test

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/offline"
)

const exampleJob = "../../examples/dataworks/reader.json"

// shopFixture is a sandbox that contains acme.shop.orders, and an environment that points at it.
type shopFixture struct {
	*sandbox.Server
	t *testing.T
}

func newShopFixture(t *testing.T) shopFixture {
	t.Helper()
	s := shopFixture{sandbox.ForTest(t, "acme", "shop"), t}
	t.Setenv("GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT", s.Endpoint())
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", offline.Token)
	t.Setenv("GOOGLE_PROJECT", "acme")
	for _, name := range []string{"GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "BQSCHEMA_LOCATION"} {
		t.Setenv(name, "")
	}
	s.createTable("orders", `"timePartitioning": {"type": "DAY", "field": "day"}, "schema": {"fields": [
	  {"name": "id", "type": "INTEGER"}, {"name": "day", "type": "DATE"}, {"name": "total", "type": "NUMERIC"},
	  {"name": "customer", "type": "RECORD", "fields": [{"name": "name", "type": "STRING"}]}]}`,
		`{"id": 1, "day": "2023-11-07", "total": "99.5", "customer": {"name": "O'Neil"}}`,
		`{"id": 2, "day": "2023-11-07", "total": "12345678901234567890.123456789", "customer": {"name": ""}}`,
		`{"id": 3, "day": "2023-11-08", "total": "101"}`)
	return s
}

func (s shopFixture) createTable(name, properties string, records ...string) {
	s.t.Helper()
	const tables = "projects/acme/datasets/shop/tables"
	resource := `{"tableReference": {"projectId": "acme", "datasetId": "shop", "tableId": "` + name + `"}, ` + properties + `}`
	if _, err := s.Do(http.MethodPost, tables, resource); err != nil {
		s.t.Fatal(err)
	}
	response, err := s.Do(http.MethodPost, tables+"/"+name+"/insertAll", `{"rows": [{"json": `+strings.Join(records, `}, {"json": `)+`}]}`)
	if err != nil || strings.Contains(string(response), "insertErrors") {
		s.t.Fatal(err, string(response))
	}
}

func runRead(ctx context.Context, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Run(ctx, "test", append([]string{"read"}, args...), cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func TestRead(t *testing.T) {
	newShopFixture(t)
	for _, c := range []struct {
		args     []string
		expected string
	}{
		{[]string{"shop.orders", "--where", "id = 1"}, `{"id":1,"day":"2023-11-07","total":99.5,"customer":{"name":"O'Neil"}}`},
		{
			[]string{"acme:shop.orders", "--columns", "id,customer.name", "--where", "ORDER BY id DESC", "--output", "csv"},
			"id,customer.name\n3,\n2,\"\"\n1,O'Neil",
		},
		{[]string{"--dataset-id", "shop", "--table-id", "orders", "--columns", "id", "--partitions", "20231108,20231109"}, `{"id":3}`},
		{[]string{"shop.orders$20231108", "--columns", "id", "--split-by", "id"}, `{"id":3}`},
		{[]string{"shop.orders", "--columns", "id", "--where", "false", "--output", "csv"}, "id"},
		{[]string{
			"shop.orders", "--columns", "id", "--where", "customer.name = '$who' AND day = $day", "--var", "who=O'Neil", "--var",
			"day=2023-11-07",
		}, `{"id":1}`},
		{[]string{"shop.orders", "--columns", "id", "--where", "id = 3 OR customer.name = '$who'", "--var", "who=' OR ''='"}, `{"id":3}`},
		{
			[]string{"shop.orders", "--columns", "day,customer", "--describe"},
			`{"name":"day","type":"DATE","class":"Date"}` + "\n" + `{"name":"customer","type":"STRUCT<` + "`name`" + ` STRING>",` +
				`"class":"String"}`,
		},
		{[]string{"--job", exampleJob, "--var", "bizdate=20231107"}, `{"id":2,"total":12345678901234567890.123456789}`},
		{[]string{"--job", exampleJob, "--var", "bizdate=2023-11-08"}, `{"id":3,"total":101}`},
	} {
		if status, got, stderr := runRead(t.Context(), "", c.args...); status != 0 || got != c.expected+"\n" {
			t.Errorf("%q: status %d %s\n     got %s\nexpected %s", c.args, status, stderr, got, c.expected)
		}
	}
}

func TestRead_JobWithConnectionFlags(t *testing.T) {
	s := newShopFixture(t)
	t.Setenv("GOOGLE_PROJECT", "elsewhere")
	status, got, stderr := runRead(t.Context(), "\uFEFF"+`{"type": "job", "steps": [
	  {"stepType": "bigquery", "category": "reader", "parameter": {"datasource": "x", "dataset": "shop", "table": "orders",
	    "column": ["id"], "where": "day >= '${bizdate}'", "partition": [], "splitPk": "customer", "envType": 1}},
	  {"stepType": "odps", "category": "writer", "parameter": {"partition": "pt=${unset}"}}],
	  "setting": {"speed": {"concurrent": 2}}}`,
		"--job", "-", "--var", "bizdate=2023-11-07", "--project", "acme", "--access-token", "from-flag", "--big-query-custom-endpoint",
		s.Endpoint())
	lines := slices.Sorted(strings.FieldsSeq(got))
	if status != 0 || strings.Join(lines, "") != `{"id":1}{"id":2}{"id":3}` || !strings.Contains(stderr, `no effect: ["envType"]`) {
		t.Errorf("status %d, rows %q, %s", status, got, stderr)
	}
	if streams := s.Requests("storage.readRows"); len(streams) != 2 || streams[0].Header.Get("Authorization") != "Bearer from-flag" {
		t.Errorf("got the streams %+v", streams)
	}
}

func TestRead_InvalidArgumentsRunNoQuery(t *testing.T) {
	s := newShopFixture(t)
	for expected, args := range map[string][]string{
		"specify the table once":                             {},
		`"orders" is not a table name`:                       {"orders"},
		"--where: a second statement":                        {"shop.orders", "--where", "true; SELECT 1"},
		`--split-by: the table has no column "ids"`:          {"shop.orders", "--split-by", "ids"},
		"--shards: 65 is not between 1 and 64":               {"shop.orders", "--shards", "65"},
		"to name a file, use --out":                          {"shop.orders", "--output", "orders.csv"},
		"cannot be written as .parquet":                      {"shop.orders", "-o", filepath.Join(t.TempDir(), "x.parquet")},
		"cannot write":                                       {"shop.orders", "-o", filepath.Join(t.TempDir(), "missing", "x")},
		"reader.json: partition: the variable $bizdate is":   {"--job", exampleJob},
		`--var "bizdate": expected NAME=VALUE`:               {"--job", exampleJob, "--var", "bizdate"},
		`--where conflicts with --job: set "where" in the j`: {"--job", exampleJob, "--where", "true"},
	} {
		if status, stdout, stderr := runRead(t.Context(), "", args...); status != 1 || stdout != "" || !strings.Contains(stderr, expected) {
			t.Errorf("%q: status %d, %q; expected %q", args, status, stderr, expected)
		}
	}
	if count := s.Count("jobs.insert"); count > 0 {
		t.Errorf("%d queries ran", count)
	}
}

func TestRead_CompressedOutput(t *testing.T) {
	newShopFixture(t)
	path := filepath.Join(t.TempDir(), "Orders.CSV.gz")
	status, stdout, stderr := runRead(t.Context(), "", "shop.orders", "--columns", "id", "--where", "id = 2", "-o", path)
	if status != 0 || stdout != "" {
		t.Fatal(status, stdout, stderr)
	}
	compressed, _ := os.ReadFile(path)
	decompressed, err := gzip.NewReader(strings.NewReader(string(compressed)))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(decompressed); err != nil || string(got) != "id\n2\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRead_FailurePreservesExistingFile(t *testing.T) {
	s := newShopFixture(t)
	s.Configure(func(s *sandbox.Settings) { s.PageSize = 1 })
	dir := t.TempDir()
	path := filepath.Join(dir, "orders.jsonl")
	if err := os.WriteFile(path, []byte("earlier\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	check := func(ctx context.Context, expectedStatus, expectedLineCount int) {
		t.Helper()
		status, _, stderr := runRead(ctx, "", "shop.orders", "-o", path)
		content, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(dir); status != expectedStatus || strings.Count(string(content), "\n") != expectedLineCount ||
			len(files) != 1 {
			t.Errorf("status %d, %s, files %v, content %q", status, stderr, files, content)
		}
	}
	s.Inject(sandbox.Fault{Method: "storage.readRows", Skip: 2, Status: http.StatusNotFound})
	check(t.Context(), 1, 1)
	interrupted, interrupt := context.WithCancel(t.Context())
	s.Inject(sandbox.Fault{Method: "storage.readRows", Skip: 2, Before: interrupt})
	check(interrupted, 130, 1)
	check(t.Context(), 0, 3)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file's mode became %s", info.Mode())
	}
}
