package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/bigquery"
	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const (
	dailyPartitioning = `"timePartitioning":{"type":"DAY"}`
	idPrimaryKey      = `"tableConstraints":{"primaryKey":{"columns":["id"]}}`
	viewerBindings    = `[{"role":"roles/bigquery.dataViewer","members":["user:reader@example.com"]}]`
)

// checkCopy runs a copy job within p.d. An empty expectedError expects success.
func (f *fixture) checkCopy(operation, source, destination, expectedError string, properties ...string) {
	f.t.Helper()
	const reference = `{"projectId":"p","datasetId":"d","tableId":%q}`
	body := fmt.Sprintf(`{"configuration":{"copy":{"operationType":%q,"sourceTable":`+reference+`,"destinationTable":`+reference+`%s}}}`,
		operation, source, destination, strings.Join(append([]string{""}, properties...), ","))
	var inserted struct {
		Reference struct {
			ID string `json:"jobId"`
		} `json:"jobReference"`
	}
	checkError(f.t, json.Unmarshal(f.mustDo("POST", "projects/p/jobs", body), &inserted), "")
	job, err := f.client.JobFromID(f.t.Context(), inserted.Reference.ID)
	if err == nil {
		err = f.waitForJob(job)
	}
	checkError(f.t, err, expectedError)
}

func (f *fixture) getMetadata(name string) *bigquery.TableMetadata {
	f.t.Helper()
	metadata, err := f.getTable(name).Metadata(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	return metadata
}

func (f *fixture) grantViewer(name string) {
	f.t.Helper()
	f.mustDo("POST", tables+"/"+name+":setIamPolicy", `{"policy":{"bindings":`+viewerBindings+`}}`)
}

func (f *fixture) checkHasViewer(name string, expected bool) {
	f.t.Helper()
	if policy := string(f.mustDo("POST", tables+"/"+name+":getIamPolicy", "{}")); strings.Contains(policy, viewerBindings) != expected {
		f.t.Errorf("IAM policy of %s: %s", name, policy)
	}
}

func TestCopy_OverTable(t *testing.T) {
	const truncate = `"writeDisposition":"WRITE_TRUNCATE"`
	const tagged = `{"name":"id","type":"STRING","description":"text","policyTags":{"names":["tag"]}`
	const policies = `,"dataPolicies":[{"name":"policy"}]}`
	for mode, expected := range map[sandbox.CopyMetadata]struct{ description, fields string }{
		sandbox.ClearMetadata:       {"", tagged + "}"},
		sandbox.SourceMetadata:      {`"source"`, tagged + policies},
		sandbox.DestinationMetadata: {`"destination"`, tagged + policies},
	} {
		f := newFixture(t)
		f.createTable("source", tagged+policies, idPrimaryKey, `"description":"source"`, `"encryptionConfiguration":{"kmsKeyName":"key"}`)
		f.insertRows("source", `{"id":"a"}`)
		f.createTable("t", idField, `"description":"destination"`, `"resourceTags":{"1/env":"prod"}`)
		f.insertRows("t", `{"id":1}`)
		f.grantViewer("t")
		checkError(t, f.AddRowAccessPolicy("p", "d", "t", "none", "FALSE"), "")
		f.checkCopy("COPY", "source", "t", "Already Exists")
		f.checkCopy("COPY", "source", "t", "does not match", `"writeDisposition":"WRITE_APPEND"`)
		f.checkCopy("COPY", "source", "t", "Invalid value", `"writeDisposition":"WRITE_TRUNCATE_DATA"`)
		f.checkCopy("CLONE", "source", "t", "not supported", truncate)

		f.Configure(func(s *sandbox.Settings) { s.CopyMetadata = mode })
		f.checkStatement("CREATE TABLE d.clone CLONE d.source", "")
		f.checkFields("clone", expected.fields)
		copier := f.getTable("t").CopierFrom(f.getTable("source"))
		copier.WriteDisposition = bigquery.WriteTruncate
		job, err := copier.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		checkError(t, f.waitForJob(job), "")
		f.checkRows("t", "[a]")
		f.checkFields("t", expected.fields)
		f.checkProperty(tables+"/t", "description", expected.description)
		f.checkProperty(tables+"/t", "tableConstraints", `{"primaryKey":{"columns":["id"]}}`)
		f.checkProperty(tables+"/t", "resourceTags", `{"1/env":"prod"}`)
		f.checkProperty(tables+"/t", "encryptionConfiguration", "")
		f.checkProperty(tables+"/t/rowAccessPolicies", "rowAccessPolicies", "")
		f.checkHasViewer("t", true)
		f.checkStatement("SELECT 1 FROM d.t FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()", "overrideTimeTravelRestrictions")
	}
}

func TestCopy_Rejected(t *testing.T) {
	f := newFixture(t)
	f.createTable("plain", idField+","+numberedFields(1), idPrimaryKey)
	f.createTable("daily", idField, dailyPartitioning)
	f.createTable("v", "", `"view":{"query":"SELECT 1 AS id"}`)
	f.checkCopy("COPY", "plain", "daily", "Incompatible table partitioning", `"writeDisposition":"WRITE_TRUNCATE"`)
	f.checkCopy("COPY", "plain", "new", "Not found", `"createDisposition":"CREATE_NEVER"`)
	f.checkCopy("SNAPSHOT", "plain", "daily", "Already Exists")
	f.checkCopy("SNAPSHOT", "v", "new", "type VIEW")
	f.checkCopy("RESTORE", "plain", "new", "type TABLE")
	f.checkCopy("CLONE", "plain", "first", "")
	f.checkCopy("CLONE", "first", "second", "")
	f.checkCopy("SNAPSHOT", "second", "third", "")
	f.checkCopy("CLONE", "third", "fourth", "maximum depth")

	f.checkStatement("ALTER TABLE d.first DROP COLUMN c0", "")
	f.checkCopy("SNAPSHOT", "first", "after_drop", "")
	f.Configure(func(s *sandbox.Settings) { s.RejectCopyAfterDropColumn = true })
	f.checkCopy("SNAPSHOT", "first", "new", "column was dropped")
	checkError(t, f.StartChangeDataCapture("p", "d", "plain"), "")
	f.checkCopy("SNAPSHOT", "plain", "new", "change data capture")
	f.checkQuery("SELECT table_name FROM d.INFORMATION_SCHEMA.TABLES WHERE upsert_stream_apply_watermark IS NOT NULL", "[plain]")
	checkError(t, f.AddRowAccessPolicy("p", "d", "daily", "some", "id > 0", sandbox.Principal), "")
	f.checkStatement("CREATE SNAPSHOT TABLE d.backup CLONE d.daily", "Access Denied")
}

func TestSnapshot_AndRestore(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField, dailyPartitioning)
	f.insertRows("t$20200101", `{"id":1}`)
	f.grantViewer("t")
	before := f.getMetadata("t")
	f.Configure(func(s *sandbox.Settings) { s.StreamingBuffer = true })
	f.insertRows("t", `{"id":2}`)
	if after := f.getMetadata("t"); after.ETag != before.ETag || after.NumRows != 1 || after.StreamingBuffer == nil {
		t.Errorf("after a buffered write: %+v", after)
	}
	f.checkCopy("SNAPSHOT", "t", "backup", "",
		`"destinationExpirationTime":"2150-01-01T00:00:00Z"`, `"destinationEncryptionConfiguration":{"kmsKeyName":"key"}`)
	backup := f.getMetadata("backup")
	if backup.Type != bigquery.Snapshot || backup.ExpirationTime.UTC().Year() != 2150 || backup.EncryptionConfig.KMSKeyName != "key" ||
		backup.SnapshotDefinition.BaseTableReference.TableID != "t" {
		t.Errorf("snapshot: %+v", backup)
	}
	f.checkHasViewer("backup", false)
	f.checkQuery("SELECT id, _PARTITIONDATE AS day FROM d.backup", "[1 2020-01-01]")
	f.checkStatement("INSERT d.backup (id) VALUES (1)", "type SNAPSHOT")
	f.checkStatement("DROP TABLE d.backup", "type SNAPSHOT")
	f.mustDo("PATCH", tables+"/backup", `{"expirationTime":null}`)
	f.checkProperty(tables+"/backup", "expirationTime", "")

	f.checkCopy("RESTORE", "backup", "t", "", `"writeDisposition":"WRITE_TRUNCATE"`)
	f.checkRows("t", "[1]")
	f.checkHasViewer("t", true)
	f.checkStatement("CREATE OR REPLACE TABLE d.t CLONE d.backup", "")
	f.checkRows("t$20200101", "[1]")
	f.checkHasViewer("t", false)
	f.checkStatement("DROP SNAPSHOT TABLE d.backup", "")

	f.mustDo("PATCH", "projects/p/datasets/d", `{"defaultPartitionExpirationMs":"86400000"}`)
	f.checkStatement("CREATE SNAPSHOT TABLE d.backup CLONE d.t OPTIONS (expiration_timestamp = TIMESTAMP '2150-01-01')", "")
	f.checkRows("backup")
}

func TestCopy_TimeDecorator(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField, dailyPartitioning)
	f.createTable("other", numberedFields(1), dailyPartitioning)
	f.insertRows("t", `{"id":1}`)
	written := f.getMetadata("t").LastModifiedTime
	decorate := func(at time.Time) string { return fmt.Sprint("t@", at.UnixMilli()) }
	f.checkCopy("COPY", "other", "t", "", `"writeDisposition":"WRITE_TRUNCATE"`)
	f.checkCopy("SNAPSHOT", decorate(written), "at_write", "")
	f.checkRows("at_write", "[1]")
	f.checkFields("at_write", idField)
	f.checkCopy("SNAPSHOT", decorate(written.Add(-time.Millisecond)), "before_write", "")
	f.checkRows("before_write")
	f.checkCopy("SNAPSHOT", decorate(written.Add(time.Hour)), "future", "Invalid snapshot time")
	f.checkStatement("SELECT 1 FROM d.t a, d.t b FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()", "more than one point in time")

	f.mustDo("DELETE", tables+"/t", "")
	f.checkCopy("COPY", decorate(written), "undeleted", "")
	f.checkRows("undeleted", "[1]")
	f.checkProperty(tables+"/undeleted", "timePartitioning", "")
}

func TestRenameTable(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField, idPrimaryKey)
	f.createTable("other", idField)
	f.createTable("totals", "", `"materializedView":{"query":"SELECT COUNT(*) AS n FROM d.t"}`)
	f.insertRows("t", `{"id":1}`)
	f.grantViewer("t")
	checkError(t, f.AddIndex("p", "d", "t", sandbox.SearchIndex, "by_text"), "")
	f.checkQuery("SELECT table_name, index_name FROM `p.d.INFORMATION_SCHEMA.SEARCH_INDEXES`", "[t by_text]")
	f.checkQuery("SELECT n FROM d.totals", "[1]")
	f.checkStatement("ALTER TABLE d.t RENAME TO renamed", "primary key")
	f.mustDo("PATCH", tables+"/t", `{"tableConstraints":null}`)
	f.checkStatement("ALTER TABLE d.t RENAME TO other", "Already Exists")
	f.checkStatement("ALTER TABLE d.t RENAME TO d.renamed", "must not be qualified")

	created := f.getMetadata("t").CreationTime
	f.mustDo("PATCH", "projects/p/datasets/d", `{"defaultTableExpirationMs":"7200000"}`)
	f.checkStatement("ALTER TABLE d.t RENAME TO renamed", "")
	f.checkRows("renamed", "[1]")
	f.checkHasViewer("renamed", true)
	if renamed := f.getMetadata("renamed"); !renamed.CreationTime.Equal(created) || renamed.ExpirationTime.Sub(created) != 2*time.Hour {
		t.Errorf("renamed table: %+v", renamed)
	}
	f.checkQuery("SELECT index_name FROM d.INFORMATION_SCHEMA.SEARCH_INDEXES")
	f.checkStatement("ALTER TABLE d.other RENAME TO t", "")
	f.checkStatement("SELECT n FROM d.totals", "deleted and recreated")
}

func TestTableIAM_ChecksETag(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	handle := f.getTable("t").IAM()
	policy, err := handle.Policy(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	policy.Add("user:reader@example.com", "roles/bigquery.dataViewer")
	checkError(t, handle.SetPolicy(t.Context(), policy), "")
	f.checkHasViewer("t", true)
	checkStatus(t, handle.SetPolicy(t.Context(), policy), 409, "aborted")
}
