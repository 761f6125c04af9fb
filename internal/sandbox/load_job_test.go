package sandbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func (f *fixture) newLoader(table, records, fields string) *bigquery.Loader {
	source := bigquery.NewReaderSource(strings.NewReader(records))
	source.SourceFormat = bigquery.JSON
	if fields != "" {
		source.Schema, _ = bigquery.SchemaFromJSON([]byte("[" + fields + "]"))
	}
	return f.getTable(table).LoaderFrom(source)
}

func (f *fixture) checkLoad(loader *bigquery.Loader, expectedError string) {
	f.t.Helper()
	job, err := loader.Run(f.t.Context())
	if err == nil {
		err = f.waitForJob(job)
	}
	checkError(f.t, err, expectedError)
}

func TestLoad_Dispositions(t *testing.T) {
	const tagged = `{"name":"id","type":"INTEGER","policyTags":{"names":["tag"]}}`
	f := newFixture(t)
	load := func(write bigquery.TableWriteDisposition, records, fields, expectedError string) {
		t.Helper()
		loader := f.newLoader("t", records, fields)
		loader.WriteDisposition = write
		f.checkLoad(loader, expectedError)
	}
	never := f.newLoader("t", `{"id":1}`, idField)
	never.CreateDisposition = bigquery.CreateNever
	f.checkLoad(never, "Not found: Table")
	load("", `{"id":1}`, "", "No schema specified")
	load(bigquery.WriteEmpty, `{"id":1}`, tagged, "")
	load(bigquery.WriteEmpty, `{"id":2}`, "", "duplicate")
	load("", `{"ID":3}`, "", "")
	load(bigquery.WriteTruncate, "{\"id\":4}\n{\"id\":\"secret\"}", "",
		"position 9: Could not convert value 'string_value: \"secret\"' to integer. Field: id")
	f.checkRows("t", "[1]", "[3]")

	load("WRITE_TRUNCATE_DATA", `{"id":5}`, idField, "")
	f.checkRows("t", "[5]")
	f.checkFields("t", tagged)
	load(bigquery.WriteTruncate, `{"id":6}`, idField, "")
	f.checkRows("t", "[6]")
	f.checkFields("t", idField)
}

func TestLoad_MatchesColumnsByName(t *testing.T) {
	const day, text = `{"name":"day","type":"DATE"}`, `{"name":"s","type":"STRING"}`
	f := newFixture(t)
	f.createTable("t", idField+`,{"name":"n","type":"INTEGER","defaultValueExpression":"6 * 7"},
		{"name":"r","type":"RECORD","mode":"REPEATED","fields":[`+text+","+day+`]}`)
	f.checkLoad(f.newLoader("t", `{"id":1,"r":[{"day":"2024-01-31"}]}`,
		`{"name":"r","type":"RECORD","mode":"REPEATED","fields":[`+day+`]},`+idField), "")
	f.checkLoad(f.newLoader("t", "{\"n\":null}\n{}", ""), "")
	f.checkLoad(f.newLoader("t", `{}`, `{"name":"id","type":"STRING"}`), "changed type from INTEGER to STRING")
	adding := f.newLoader("t", `{"s":"x"}`, text)
	f.checkLoad(adding, "Cannot add fields")
	adding = f.newLoader("t", `{"s":"x"}`, text)
	adding.SchemaUpdateOptions = []string{"ALLOW_FIELD_ADDITION"}
	f.checkLoad(adding, "")
	f.checkRows("t", "[1 42 [[<nil> 2024-01-31]] <nil>]", "[<nil> <nil> [] <nil>]", "[<nil> <nil> [] <nil>]", "[<nil> 42 [] x]")
}

func TestLoad_ResumableUploadLoadsOnce(t *testing.T) {
	const rows = 100_000
	f := newFixture(t)
	f.createTable("t", idField)
	f.Inject(sandbox.Fault{Method: "jobs.upload", Skip: 2, AfterEffect: true, Status: 503})
	f.Inject(sandbox.Fault{Method: "jobs.insert", AfterEffect: true, Status: 503})
	for _, expectedError := range []string{"", "Already Exists: Job p:US.once"} {
		loader := f.newLoader("t", strings.Repeat("{\"id\":1}\n", rows), "")
		loader.JobID, loader.MediaOptions = "once", []googleapi.MediaOption{googleapi.ChunkSize(googleapi.MinUploadChunkSize)}
		f.checkLoad(loader, expectedError)
	}
	if _, loaded, _ := f.Rows("p", "d", "t"); len(loaded) != rows || f.ClearFaults() != 0 {
		t.Errorf("%d rows", len(loaded))
	}
}

func TestLoad_FromStorage(t *testing.T) {
	objects := http.NewServeMux()
	objects.HandleFunc("/b/bucket/o", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items":[{"name":"in/1.csv"},{"name":"in/2.txt"},{"name":"in/3.csv"}]}`)
	})
	objects.HandleFunc("/b/bucket/o/{name}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.PathValue("name")) })
	storage := httptest.NewServer(objects)
	defer storage.Close()
	f := newFixture(t)
	f.Configure(func(s *sandbox.Settings) { s.StorageEndpoint = storage.URL + "/" })
	f.createTable("t", `{"name":"s","type":"STRING"}`)
	f.checkLoad(f.getTable("t").LoaderFrom(bigquery.NewGCSReference("gs://bucket/in/*.csv", "gs://bucket/a//b")), "")
	f.checkLoad(f.getTable("t").LoaderFrom(bigquery.NewGCSReference("gs://bucket/other", "gs://missing/x")), "Not found: URI gs://missing/x")
	f.checkRows("t", "[in/1.csv]", "[in/3.csv]", "[a/b]")
}
