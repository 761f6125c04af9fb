package load_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/app"
	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const (
	idField    = `{"name": "id", "type": "INTEGER"}`
	tablesPath = "projects/p/datasets/d/tables"
)

var tableID = table.ID{Project: "p", Dataset: "d", Table: "t"}

// testingT is what *testing.T and *rapid.T have in common.
type testingT interface {
	sandbox.TB
	Fatalf(format string, args ...any)
	Context() context.Context
}

// fixture is a sandbox with the table t, and a directory of files.
type fixture struct {
	t         testingT
	server    *sandbox.Server
	client    *bq.Client
	directory string
	fields    string
	// creationTime advances with each table, so that two tables never share one.
	creationTime int64
}

func newFixture(t *testing.T, fields string) *fixture {
	t.Parallel()
	return newFixtureIn(t, t.TempDir(), fields)
}

func newFixtureIn(t testingT, directory, fields string) *fixture {
	f := &fixture{t: t, server: sandbox.ForTest(t, "p", "d"), directory: directory, fields: fields, creationTime: 1_600_000_000_000}
	settings := gcp.Settings{Project: "p", AccessToken: "token", BigQueryEndpoint: f.server.Endpoint()}
	clients, err := app.NewClients(t.Context(), app.ClientOptions{Settings: settings})
	f.must(err)
	f.client = clients.BigQuery
	f.createTable("{}")
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) createTable(labels string) {
	f.creationTime++
	f.server.Configure(func(s *sandbox.Settings) { s.TableCreationTime = f.creationTime })
	body := fmt.Sprintf(`{"tableReference": {"projectId": "p", "datasetId": "d", "tableId": "t"}, "labels": %s, "schema": {"fields": [%s]}}`,
		labels, f.fields)
	// Server.Do would bypass the setting.
	response := httptest.NewRecorder()
	f.server.ServeHTTP(response, httptest.NewRequest(http.MethodPost, f.server.Endpoint()+tablesPath, strings.NewReader(body)))
	if response.Code != http.StatusOK {
		f.t.Fatal(response.Body)
	}
}

// recreateTable replaces the table with one that has the given labels and rows.
func (f *fixture) recreateTable(labels string, ids ...string) {
	_, err := f.server.Do(http.MethodDelete, tablesPath+"/t", "")
	f.must(err)
	f.createTable(labels)
	for _, id := range ids {
		_, err := f.server.Do(http.MethodPost, tablesPath+"/t/insertAll", `{"rows": [{"json": {"id": `+id+`}}]}`)
		f.must(err)
	}
}

// rewriteTable recreates the table as bqschema_table does: with its rows and a lineage label.
func (f *fixture) rewriteTable() {
	live, err := f.client.ReadTable(f.t.Context(), tableID)
	f.must(err)
	f.recreateTable(fmt.Sprintf(`{%q: %q}`, table.LineageLabel, table.FormatLineage(live.OriginTime, f.creationTime+1)), f.readRows()...)
}

// readRows returns the sorted rows, each with commas between its values.
func (f *fixture) readRows() (lines []string) {
	_, rows, err := f.server.Rows("p", "d", "t")
	f.must(err)
	for _, row := range rows {
		var values []string
		for _, value := range row {
			values = append(values, value.Text)
		}
		lines = append(lines, strings.Join(values, ","))
	}
	slices.Sort(lines)
	return lines
}

func (f *fixture) expectRows(expected string) {
	f.t.Helper()
	if actual := strings.Join(f.readRows(), " "); actual != expected {
		f.t.Fatalf("the table has the rows %q, expected %q", actual, expected)
	}
}

func (f *fixture) getPath(name string) string { return filepath.Join(f.directory, name) }

// writeFile compresses the content if name ends in .gz.
func (f *fixture) writeFile(name, content string) {
	data := []byte(content)
	if strings.HasSuffix(name, ".gz") {
		var compressed bytes.Buffer
		compressor := gzip.NewWriter(&compressed)
		_, err := compressor.Write(data)
		f.must(err)
		f.must(compressor.Close())
		data = compressed.Bytes()
	}
	f.must(os.MkdirAll(filepath.Dir(f.getPath(name)), 0o700))
	f.must(os.WriteFile(f.getPath(name), data, 0o600))
}

func (f *fixture) removeFile(name string) { f.must(os.Remove(f.getPath(name))) }

func (f *fixture) renameFile(from, to string) { f.must(os.Rename(f.getPath(from), f.getPath(to))) }

func formatRecords(ids ...int) (lines string) {
	for _, id := range ids {
		lines += fmt.Sprintf("{\"id\": %d}\n", id)
	}
	return lines
}

// caller is one bqschema_load resource. Each of its operations stands for a new process.
type caller struct {
	*fixture
	load.Request
	state load.State
}

func (f *fixture) newCaller(pattern string, disposition bq.Disposition) *caller {
	return &caller{fixture: f, Request: load.Request{Table: tableID, Disposition: disposition, Entries: []string{f.getPath(pattern)}}}
}

func (c *caller) forgetState() { c.state, c.PriorDisposition = load.State{}, "" }

func (c *caller) refresh() {
	var err error
	c.Files, err = source.Finder{Optional: c.Entries}.Find(c.t.Context(), c.Entries)
	c.must(err)
	c.must(load.HashFiles(c.t.Context(), c.Files))
	if c.state.Table != "" {
		c.state, err = new(load.Loader).Refresh(c.t.Context(), c.client, tableID, c.PriorDisposition, c.state)
		c.must(err)
	}
}

func (c *caller) preview(isReplacement bool) (string, error) {
	c.refresh()
	return new(load.Loader).Preview(c.t.Context(), c.client, c.Request, c.state, isReplacement)
}

// apply stores the state as JSON, and expects the next plan to be empty.
func (c *caller) apply() error {
	c.t.Helper()
	c.refresh()
	outcome, err := new(load.Loader).Run(c.t.Context(), c.client, c.Request, c.state)
	if err != nil {
		return err
	}
	stored, err := json.Marshal(outcome.State)
	c.must(err)
	c.state, c.PriorDisposition = load.State{}, c.Disposition
	c.must(json.Unmarshal(stored, &c.state))
	c.refresh()
	if !c.state.Covers(c.Request) {
		c.t.Fatalf("the state does not cover the request after the run: %s", stored)
	}
	return nil
}

// expectApply checks the preview for the phrases, applies, and checks the rows.
func (c *caller) expectApply(rows string, phrases ...string) {
	c.t.Helper()
	text, err := c.preview(false)
	c.must(err)
	c.expectPhrases(text, phrases)
	c.must(c.apply())
	c.expectRows(rows)
}

// expectFailure checks that the preview and the run fail with the same error, and returns the message.
func (c *caller) expectFailure(phrases ...string) string {
	c.t.Helper()
	rows := strings.Join(c.readRows(), " ")
	_, previewErr := c.preview(false)
	err := c.apply()
	if err == nil || previewErr == nil || err.Error() != previewErr.Error() {
		c.t.Fatalf("the preview returned %v and the run %v, expected the same error", previewErr, err)
	}
	c.expectPhrases(err.Error(), phrases)
	c.expectRows(rows)
	return err.Error()
}

func (f *fixture) expectPhrases(text string, phrases []string) {
	f.t.Helper()
	text = strings.ReplaceAll(text, f.directory+string(filepath.Separator), "")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			f.t.Fatalf("expected %q in:\n%s", phrase, text)
		}
	}
}
