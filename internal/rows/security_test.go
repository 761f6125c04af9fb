package rows_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/rows"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func TestOpen_ResultUsesCustomerManagedKey(t *testing.T) {
	const key = "projects/p/locations/us/keyRings/r/cryptoKeys/k"
	f := newFixture(t, idField, `"encryptionConfiguration": {"kmsKeyName": "`+key+`/cryptoKeyVersions/3"}`)
	f.insertRows("t", `{"id": 1}`, `{"id": 2}`)
	f.createTable("v", `"view": {"query": "SELECT id FROM p.d.t", "useLegacySql": false}`)
	f.Configure(func(s *sandbox.Settings) { s.RequireResultKey = true })
	for _, request := range []rows.Request{{}, {SplitBy: "id", ShardCount: 2}, {ID: viewID}} {
		f.checkRows(request, "1", "2")
		for _, job := range f.Requests("jobs.insert") {
			if !strings.Contains(job.Body, `"dryRun":true`) && !strings.Contains(job.Body, `"kmsKeyName":"`+key+`"`) {
				t.Errorf("the job has no key: %s", job.Body)
			}
		}
	}
}

func TestOpen_AuthorizedViewNeedsNoAccessToItsTables(t *testing.T) {
	f := newNumberedFixture(t, 2)
	f.Inject(sandbox.Fault{Method: "tables.get", Skip: 1, Status: http.StatusForbidden, Reason: "accessDenied"})
	f.checkRows(rows.Request{ID: viewID}, "1", "2")
}

func TestOpen_SamplesRowsUnderRowAccessPolicy(t *testing.T) {
	f := newNumberedFixture(t, 2000)
	if err := f.AddRowAccessPolicy("p", "d", "t", "even", "MOD(id, 2) = 0", sandbox.Principal); err != nil {
		t.Fatal(err)
	}
	reader, ids, err := f.readRows(rows.Request{SamplePercent: new(25.0), SplitBy: "id"})
	if err != nil {
		t.Fatal(err)
	}
	// The expected count is 250, with a standard deviation of 14.
	if len(ids) < 100 || len(ids) > 400 || !strings.Contains(reader.Note, "billed in full") {
		t.Errorf("got %d rows and the note %q", len(ids), reader.Note)
	}
	f.checkError(rows.Request{SamplePercent: new(25.0), Where: "missing = 1"}, "Unrecognized name: missing")
}

func TestOpen_SampleThatFailsOnARowIsNotRepeated(t *testing.T) {
	f := newNumberedFixture(t, 2000)
	f.checkError(rows.Request{SamplePercent: new(99.0), Where: "ERROR(CAST(id AS STRING))"}, "failed on the data in a row")
	for _, sql := range f.listQueries() {
		if !strings.Contains(sql, "TABLESAMPLE") {
			t.Errorf("the table was scanned again: %s", sql)
		}
	}
}
