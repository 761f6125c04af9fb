package provider

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/terraform"
	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/option"

	"github.com/bqschema/terraform-provider-bqschema/internal/gcp"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// backend is a BigQuery with one dataset that belongs to one test.
type backend struct {
	t                testing.TB
	project, dataset string
	// api acts as a client other than the provider. The sandbox logs its requests too.
	api *bigquery.Service
	// server is nil on a real project.
	server   *sandbox.Server
	endpoint string
	// settings are further lines for the provider block.
	settings string
}

// newBackend gives the test a sandbox, or a new dataset in the real project.
func newBackend(t testing.TB) *backend {
	t.Helper()
	if realProject() == "" {
		return newSandbox(t)
	}
	b := &backend{t: t, project: realProject(), dataset: "bqschema_test_" + strings.ToLower(rand.Text())}
	b.connect("")
	dataset := &bigquery.Dataset{DatasetReference: &bigquery.DatasetReference{DatasetId: b.dataset}}
	if _, err := b.api.Datasets.Insert(b.project, dataset).Do(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.api.Datasets.Delete(b.project, b.dataset).DeleteContents(true).Do(); err != nil {
			t.Errorf("dataset %s was not deleted: %v", b.dataset, err)
		}
	})
	return b
}

// newSandbox is newBackend for a test that needs server. It skips on a real project.
func newSandbox(t testing.TB) *backend {
	t.Helper()
	if realProject() != "" {
		t.Skip("runs only in the sandbox")
	}
	b := &backend{t: t, project: "test-project", dataset: "d"}
	b.server = sandbox.ForTest(t, b.project, b.dataset)
	b.connect(b.server.Endpoint())
	return b
}

func (b *backend) connect(endpoint string) {
	settings, err := gcp.Settings{BigQueryEndpoint: endpoint}.Resolve()
	b.must(err)
	b.endpoint = settings.BigQueryEndpoint
	b.api, err = bigquery.NewService(context.Background(), option.WithHTTPClient(settings.NewHTTPClient()), option.WithEndpoint(b.endpoint))
	b.must(err)
}

func (b *backend) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// expand replaces $PROJECT and $DATASET.
func (b *backend) expand(text string) string {
	return strings.NewReplacer("$PROJECT", b.project, "$DATASET", b.dataset).Replace(text)
}

// formatConfig is a whole configuration: the provider, then the formatted and expanded blocks.
func (b *backend) formatConfig(format string, args ...any) string {
	const template = "provider \"bqschema\" {\n  project = %q\n  big_query_custom_endpoint = %q\n%s\n}\n"
	provider := fmt.Sprintf(template, b.project, b.endpoint, b.settings)
	return requiredProviders + provider + b.expand(fmt.Sprintf(format, args...))
}

// exampleConfig is the configuration of a directory under examples/, moved into the backend's dataset.
func (b *backend) exampleConfig(directory string) string {
	b.t.Helper()
	return b.formatConfig("%s", readExampleBlocks(b.t, directory, b.dataset))
}

// runQuery runs expanded SQL, and returns each row's values as text joined by commas.
func (b *backend) runQuery(sql string) []string {
	b.t.Helper()
	const maxTimeoutMs = 200_000
	request := &bigquery.QueryRequest{Query: b.expand(sql), UseLegacySql: new(false), TimeoutMs: maxTimeoutMs}
	result, err := b.api.Jobs.Query(b.project, request).Do()
	b.must(err)
	if !result.JobComplete || result.PageToken != "" {
		b.t.Fatalf("the result of %s is incomplete", sql)
	}
	var rows []string
	for _, row := range result.Rows {
		var values []string
		for _, cell := range row.F {
			values = append(values, fmt.Sprint(cell.V))
		}
		rows = append(rows, strings.Join(values, ","))
	}
	return rows
}

// loadJSONLines appends JSON Lines to a table. Unlike streaming, that does not block changes to its columns.
func (b *backend) loadJSONLines(table, lines string) {
	b.t.Helper()
	b.loadContent(table, "NEWLINE_DELIMITED_JSON", lines)
}

// loadContent appends a file in the given source format to a table.
func (b *backend) loadContent(table, format, content string) {
	b.t.Helper()
	job, err := b.api.Jobs.Insert(b.project, &bigquery.Job{Configuration: &bigquery.JobConfiguration{Load: &bigquery.JobConfigurationLoad{
		DestinationTable: &bigquery.TableReference{ProjectId: b.project, DatasetId: b.dataset, TableId: table},
		SourceFormat:     format, AllowQuotedNewlines: format == "CSV", WriteDisposition: "WRITE_APPEND", CreateDisposition: "CREATE_NEVER",
	}}}).Media(strings.NewReader(content)).Do()
	for backoff := time.Duration(0); err == nil && job.Status.State != "DONE"; backoff = min(2*backoff+time.Millisecond, time.Second) {
		time.Sleep(backoff)
		job, err = b.api.Jobs.Get(b.project, job.JobReference.JobId).Location(job.JobReference.Location).Do()
	}
	b.must(err)
	if job.Status.ErrorResult != nil {
		b.t.Fatalf("loading into %s: %s", table, job.Status.ErrorResult.Message)
	}
}

// getTable fetches a table.
func (b *backend) getTable(name string) *bigquery.Table {
	b.t.Helper()
	table, err := b.api.Tables.Get(b.project, b.dataset, name).Do()
	b.must(err)
	return table
}

// createTable inserts a table resource that is given as JSON, without its reference.
func (b *backend) createTable(name, resource string) {
	b.t.Helper()
	table := bigquery.Table{TableReference: &bigquery.TableReference{ProjectId: b.project, DatasetId: b.dataset, TableId: name}}
	b.must(json.Unmarshal([]byte(b.expand(resource)), &table))
	_, err := b.api.Tables.Insert(b.project, b.dataset, &table).Do()
	b.must(err)
}

// editTable changes a table as another client would.
func (b *backend) editTable(name string, edit func(*bigquery.Table)) {
	b.t.Helper()
	table := b.getTable(name)
	edit(table)
	_, err := b.api.Tables.Patch(b.project, b.dataset, name, table).Do()
	b.must(err)
}

// asCheckFunc adapts a function that reports through testing.T to a step's Check.
func asCheckFunc(check func()) func(*terraform.State) error {
	return func(*terraform.State) error {
		check()
		return nil
	}
}
