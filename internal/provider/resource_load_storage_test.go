package provider

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

// serveBucket serves the bucket b, and returns a way to store objects in it.
func (f loadFixture) serveBucket() func(name, content string) {
	bucket, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true})
	f.must(err)
	bucket.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "b", VersioningEnabled: true})
	store := func(name, content string) {
		bucket.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "b", Name: name}, Content: []byte(content)})
	}
	server := httptest.NewServer(bucket.HTTPHandler())
	f.t.Cleanup(server.Close)
	f.settings = fmt.Sprintf("storage_custom_endpoint = %q", server.URL+"/storage/v1/")
	f.server.Configure(func(s *sandbox.Settings) { s.StorageEndpoint = server.URL + "/storage/v1/" })
	return store
}

func TestLoad_FromCloudStorage(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	store := f.serveBucket()
	f.writeFiles("moved.jsonl", formatIDRecords(1))
	store("in/moved.jsonl", formatIDRecords(1))
	store("in/a.parquet", encodeParquet(f.backend, idRow{2}))
	store("in/b.parquet", encodeParquet(f.backend, idRow{3}))
	config := f.formatConfig("%s", formatLoadBlock("t", "gs://b/in/*", writeAppend))
	runSteps(t,
		resource.TestStep{Config: f.buildLoadConfig(writeAppend), Check: f.checkLoadJobs("JSON WRITE_APPEND 10")},
		resource.TestStep{
			Config: config, Check: checkAll(f.checkIDs("1 2 3"), f.checkLoadJobs("PARQUET WRITE_APPEND gs://b/in/a.parquet gs://b/in/b.parquet")),
		},
		resource.TestStep{
			PreConfig: func() {
				store("in/c.json", `[{"id": 4}]`)
				store("in/d.jsonl", formatIDRecords(5))
				store("in/*.jsonl", formatIDRecords(6))
			}, Config: config,
			Check: checkAll(f.checkIDs("1 2 3 4 5 6"),
				f.checkLoadJobs("JSON WRITE_APPEND 9", "JSON WRITE_APPEND 10", "JSON WRITE_APPEND gs://b/in/d.jsonl")),
		},
		resource.TestStep{
			PreConfig: func() { store("in/d.jsonl", formatIDRecords(7)) }, Config: config, ExpectError: matchError("gs://b/in/d.jsonl has changed"),
		},
	)
}

func TestLoad_ObjectNameWithConsecutiveSlashes(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	store := f.serveBucket()
	store("in//a.jsonl", formatIDRecords(1))
	store("in/a.jsonl", formatIDRecords(2))
	runSteps(t, resource.TestStep{Config: f.formatConfig("%s", formatLoadBlock("t", "gs://b/in//a.jsonl")), Check: f.checkIDs("1")})
}

func TestLoad_HivePartitions(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), "")
	store := f.serveBucket()
	f.writeFiles("dt=2031-01-01/city=S%C3%A3o Paulo/part.jsonl", formatIDRecords(1))
	store("lake/dt=2031-01-02/city=__HIVE_DEFAULT_PARTITION__/part.jsonl", formatIDRecords(1))
	config := f.formatConfig(`
		data "bqschema_inferred" "t" { files = [%q, "gs://b/lake/"] }
		resource "bqschema_table" "t" {
		  dataset_id          = "$DATASET"
		  table_id            = "t"
		  shape               = data.bqschema_inferred.t.shape
		  deletion_protection = false
		  time_partitioning   = { type = "DAY", field = "dt" }
		}
		resource "bqschema_load" "t" {
		  dataset_id        = "$DATASET"
		  table_id          = bqschema_table.t.table_id
		  files             = data.bqschema_inferred.t.files
		  write_disposition = "WRITE_APPEND"
		}`, f.directory)
	runSteps(t, resource.TestStep{Config: config}, resource.TestStep{
		PreConfig: func() { store("lake/dt=2031-01-03/city=Oslo/part.jsonl", formatIDRecords(1)) }, Config: config,
		Check: checkQueryResult(f.backend, "dt, city, id", "2031-01-01,São Paulo,1", "2031-01-02,<nil>,1", "2031-01-03,Oslo,1"),
	})
}

func TestLoad_DetectsOverwrittenObject(t *testing.T) {
	t.Parallel()
	f := newLoadFixture(newSandbox(t), idTable)
	store := f.serveBucket()
	config := f.formatConfig("%s", formatLoadBlock("t", "gs://b/in/*", writeAppend))
	overwriteAt := func(method string, skip, id int) func() {
		return func() {
			f.server.Inject(sandbox.Fault{Method: method, Skip: skip, Before: func() { store("in/a.jsonl", formatIDRecords(id)) }})
		}
	}
	store("in/a.jsonl", formatIDRecords(1))
	runSteps(t,
		// With versioning, the listed generation can still be read and checked.
		resource.TestStep{
			PreConfig: overwriteAt("tables.get", previewsPerApply, 3), Config: config,
			ExpectError: matchError("gs://b/in/a.jsonl: the file changed while"),
		},
		resource.TestStep{
			PreConfig: overwriteAt("jobs.insert", 0, 2), Config: config,
			ExpectError: matchError("gs://b/in/a.jsonl: the object was overwritten while"),
		},
		resource.TestStep{Config: config, ExpectError: matchError("gs://b/in/a.jsonl has changed since it was loaded")},
	)
	expectEqual(t, "2", f.readIDs())
}
