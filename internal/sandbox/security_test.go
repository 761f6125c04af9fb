package sandbox_test

import (
	"strings"
	"testing"

	"cloud.google.com/go/bigquery"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// runJob runs q under jobID, and returns the job resource as JSON.
func (f *fixture) runJob(q *bigquery.Query, jobID string) string {
	f.t.Helper()
	q.JobID = jobID
	job, err := q.Run(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	checkError(f.t, f.waitForJob(job), "")
	return string(f.mustDo("GET", "projects/p/jobs/"+jobID, ""))
}

func TestRowAccessPolicies(t *testing.T) {
	const policies = tables + "/t/rowAccessPolicies"
	const reference = `"rowAccessPolicyReference":{"projectId":"p","datasetId":"d","tableId":"t","policyId":"others"}`
	f := newFixture(t)
	f.createTable("t", idField, `"timePartitioning":{"type":"DAY"}`)
	f.insertRows("t", `{"id":1}`, `{"id":2}`)
	f.mustDo("POST", policies, `{`+reference+`,"filterPredicate":"TRUE","grantees":["user:other@example.com"]}`)
	f.checkProperty(policies, "rowAccessPolicies", `[{`+reference+`,"filterPredicate":"TRUE"}]`)
	f.checkQuery("SELECT id FROM d.t")

	checkError(t, f.AddRowAccessPolicy("p", "d", "t", "invalid", "missing > 1"), "Unrecognized name")
	checkError(t, f.AddRowAccessPolicy("p", "d", "t", "large", "id > 1", sandbox.Principal), "")
	f.checkQuery("SELECT * FROM d.t WHERE _PARTITIONTIME IS NOT NULL", "[2]")
	if job := f.runJob(f.client.Query("SELECT COUNT(*) FROM d.t"), "filtered"); !strings.Contains(job, `"rowLevelSecurityApplied":true`) {
		t.Error(job)
	}
	f.checkStatement("SELECT id FROM d.t TABLESAMPLE SYSTEM (100 PERCENT)", "row-level security")
	f.checkStatement("ALTER TABLE d.t RENAME COLUMN id TO n", "row access policies")
	_, err := formatRows(f.getTable("t").Read(t.Context()))
	checkStatus(t, err, 403, "accessDenied")
	checkError(t, f.AddRowAccessPolicy("p", "d", "t", "all", "true", sandbox.Principal), "")
	f.checkRows("t", "[1]", "[2]")

	f.mustDo("DELETE", policies+"/all", "")
	f.mustDo("DELETE", policies+"/large", "")
	_, err = f.Do("DELETE", policies+"/others", "")
	checkError(t, err, "last row access policy")
	f.mustDo("DELETE", policies+"/others?force=true", "")
	f.checkQuery("SELECT COUNT(*) FROM d.t", "[2]")
}

func TestMaskedReader(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField+`,{"name":"a","type":"STRING","dataPolicies":[{"name":"policy"}]},
		{"name":"r","type":"RECORD","mode":"REPEATED","fields":[`+idField+`,{"name":"b","type":"STRING","policyTags":{"names":["tag"]}}]}`)
	f.insertRows("t", `{"id":1,"a":"x","r":[{"id":2,"b":"y"}]}`)
	f.Configure(func(s *sandbox.Settings) { s.MaskedReader = true })
	f.checkQuery("SELECT * FROM d.t", "[1 <nil> [[2 <nil>]]]")
	for column, expected := range map[string]bool{"id": false, "a": true, "r": true} {
		job := f.runJob(f.client.Query("SELECT "+column+" FROM d.t"), column)
		if strings.Contains(job, `"dataMaskingApplied":true`) != expected {
			t.Errorf("column %s: %s", column, job)
		}
	}
	_, err := formatRows(f.getTable("t").Read(t.Context()))
	checkStatus(t, err, 403, "accessDenied")
	f.Configure(func(s *sandbox.Settings) { s.MaskedReader = false })
	f.checkRows("t", "[1 x [[2 y]]]")
}

func TestQueryResult_UsesOnlyDestinationKey(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField, `"encryptionConfiguration":{"kmsKeyName":"table-key"}`)
	f.createTable("v", "", `"view":{"query":"SELECT id FROM d.t"}`)
	for key, expected := range map[string]string{"": "", "result-key": `{"kmsKeyName":"result-key"}`} {
		q := f.client.Query("SELECT * FROM d.v")
		q.DestinationEncryptionConfig = &bigquery.EncryptionConfig{KMSKeyName: key}
		text := f.runJob(q, "job"+key)
		if !strings.Contains(text, `"referencedTables":[{"projectId":"p","datasetId":"d","tableId":"t"}]`) {
			t.Error(text)
		}
		job, err := f.client.JobFromID(t.Context(), q.JobID)
		if err != nil {
			t.Fatal(err)
		}
		config, _ := job.Config()
		result := config.(*bigquery.QueryConfig).Dst
		f.checkProperty("projects/p/datasets/"+result.DatasetID+"/tables/"+result.TableID, "encryptionConfiguration", expected)
	}
}

func TestDestinationKey_OnlyForSelect(t *testing.T) {
	f := newFixture(t)
	f.createTable("t", idField)
	f.Configure(func(s *sandbox.Settings) { s.RequireResultKey = true })
	f.checkStatement("SELECT * FROM d.t", "specify an encryption key")
	for sql, expectedError := range map[string]string{"SELECT * FROM d.t": "", "DROP TABLE d.t": "Cannot set kms key name"} {
		q := f.client.Query(sql)
		q.DestinationEncryptionConfig = &bigquery.EncryptionConfig{KMSKeyName: "key"}
		_, err := f.readQuery(q)
		checkError(t, err, expectedError)
	}
}

func TestPatch_OnlyReplacesKey(t *testing.T) {
	const otherKey = `{"encryptionConfiguration":{"kmsKeyName":"other"}}`
	f := newFixture(t)
	f.createTable("plain", idField)
	f.createTable("encrypted", idField, `"encryptionConfiguration":{"kmsKeyName":"key"}`)
	f.mustDo("PATCH", tables+"/encrypted", otherKey)
	for name, patch := range map[string]string{"plain": otherKey, "encrypted": `{"encryptionConfiguration":null}`} {
		_, err := f.Do("PATCH", tables+"/"+name, patch)
		checkError(t, err, "Cannot add or remove")
	}
}
