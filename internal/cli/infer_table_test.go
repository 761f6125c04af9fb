package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// newRawTable puts each text in the column body of a row of shop.raw, and adds a NULL.
func newRawTable(t *testing.T, kind string, texts ...string) shopFixture {
	t.Helper()
	records := []string{`{"id": 99}`}
	for i, text := range texts {
		records = append(records, fmt.Sprintf(`{"id": %d, "body": %q}`, i, text))
	}
	s := newShopFixture(t)
	s.createTable("raw", `"schema": {"fields": [{"name": "id", "type": "INTEGER"}, {"name": "body", "type": "`+kind+`"}]}`, records...)
	return s
}

// inferRaw returns the inferred columns in order, and standard error.
func inferRaw(t *testing.T, flags ...string) (columns, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	args := append([]string{"infer", "--source-table", "shop.raw", "--column", "body"}, flags...)
	if cli.Run(t.Context(), "test", args, cli.Streams{Out: &out, Err: &errs}) != 0 {
		return "", errs.String()
	}
	inferred, err := schema.Parse(out.String())
	if err != nil {
		t.Fatal(err)
	}
	var described []string
	for path, field := range inferred.All() {
		described = append(described, path+" "+field.Summary())
	}
	return strings.Join(described, ", "), errs.String()
}

func TestInferSourceTable_IgnoresRowOrder(t *testing.T) {
	const expected = "a FLOAT, Day DATE, user RECORD, user.age INTEGER, user.name STRING, z BOOLEAN"
	for _, kind := range []string{"JSON", "STRING"} {
		newRawTable(t, kind, `[{"z": true}, {"a": 1}]`, "{\r\n  \"user\": {\"name\": \"x\"}\r\n}\n", `null`,
			`{"a": 1.5, "Day": "2024-01-31", "user": {"age": 3}}`)
		for _, flags := range [][]string{{"--where", "ORDER BY id"}, {"--where", "ORDER BY id DESC"}, {"--split-by", "id"}} {
			if actual, stderr := inferRaw(t, flags...); actual != expected {
				t.Errorf("%s %q: got %s\n%s", kind, flags, actual, stderr)
			}
		}
	}
	base := `[{"name": "z", "type": "BOOL"}, {"name": "user", "type": "RECORD", "fields": [{"name": "x", "type": "DATE"}]}]`
	if actual, stderr := inferRaw(t, "--base-schema",
		base); actual != "z BOOLEAN, user RECORD, user.x DATE, user.age INTEGER, user.name STRING, a FLOAT, Day DATE" {
		t.Errorf("after a base schema: got %s\n%s", actual, stderr)
	}
}

func TestInferSourceTable_RecordPath(t *testing.T) {
	newRawTable(t, "STRING", `{"items": [{"b": 1}]}`, ``, `{"items": [{"a": "x"}], "page": 2}`)
	if actual, stderr := inferRaw(t, "--record-path", "items"); actual != "a STRING, b INTEGER" {
		t.Errorf("got %s\n%s", actual, stderr)
	}
}

func TestInferSourceTable_CountsEachBadRowOnce(t *testing.T) {
	newRawTable(t, "STRING", "[s3cret] failed\nagain", `{"a": "s3cret`, `{"ok": 1}`, "{\"a\": \"s3cret\n\"}", `"s3cret"`, `[["s3cret"]]`)
	for _, order := range []string{"ORDER BY id", "ORDER BY id DESC"} {
		actual, warnings := inferRaw(t, "--where", order, "--max-bad-records", "5")
		rejected, errorText := inferRaw(t, "--where", order, "--max-bad-records", "4")
		if actual != "ok INTEGER" || rejected != "" || !strings.Contains(errorText, "acme.shop.raw.body:") ||
			strings.Contains(warnings+errorText, "s3cret") {
			t.Errorf("%s: got %s and %q\n%s%s", order, actual, rejected, warnings, errorText)
		}
	}
}

func TestInferSourceTable_Errors(t *testing.T) {
	s := newRawTable(t, "JSON", slices.Repeat([]string{`{"a": 1}`}, 5)...)
	for expected, flags := range map[string][]string{
		`--column: "id" is INTEGER: expected a JSON column`: {"--column", "id"},
		`--column: the table has no column "bdy"`:           {"--column", "bdy"},
		"not a wildcard":                    {"--column", "*"},
		"format and encoding are for files": {"--format", "csv"},
		"not both":                          {"a.json"},
		"--where needs --source-table":      {"a.json", "--source-table", "", "--where", "true"},
	} {
		if _, stderr := inferRaw(t, flags...); !strings.Contains(stderr, expected) || s.Count("jobs.insert") > 0 {
			t.Errorf("%q: got %q after %d queries, expected %q", flags, stderr, s.Count("jobs.insert"), expected)
		}
	}
	if _, stderr := inferRaw(t, "--where", "false"); !strings.Contains(stderr, "nothing to infer from") {
		t.Errorf("without rows: %s", stderr)
	}
	s.Configure(func(s *sandbox.Settings) { s.PageSize = 2 })
	s.Inject(sandbox.Fault{Method: "storage.readRows", Skip: 2, Status: http.StatusNotFound})
	if actual, stderr := inferRaw(t); actual != "" || !strings.Contains(stderr, "reading rows through the Storage Read API") {
		t.Errorf("an interrupted download gave %q, %s", actual, stderr)
	}
}

func TestInferSourceTable_SQLOutputRuns(t *testing.T) {
	s := newRawTable(t, "JSON", `{"user": {"id": 7}}`)
	var sql, stderr strings.Builder
	args := []string{"infer", "--source-table", "shop.raw", "--column", "body", "--output", "sql"}
	if status := cli.Run(t.Context(), "test", args, cli.Streams{Out: &sql, Err: &stderr}); status != 0 {
		t.Fatal(status, stderr.String())
	}
	result, err := s.Query(t.Context(), "acme", "SELECT user.id + 1 FROM ("+sql.String()+") WHERE id = 0 AND _rescued IS NULL")
	if err != nil || len(result.Rows) != 1 || result.Rows[0][0].Text != "8" {
		t.Errorf("got %v, %v from:\n%s", result, err, &sql)
	}
}

func TestInferSourceTable_BigQueryEngine(t *testing.T) {
	newRawTable(t, "STRING", `{"a": 1}`, `{"a": 1}`, `{"b": true}`)
	columns, stderr := inferRaw(t, "--engine", "bigquery")
	if columns != "a INTEGER, b BOOLEAN" || !strings.Contains(stderr, "scans: 1, bytes billed: 10485760, rows downloaded: 2") {
		t.Errorf("got %q and %q", columns, stderr)
	}
}
