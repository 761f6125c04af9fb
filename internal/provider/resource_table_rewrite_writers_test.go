package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func TestTableRewrite_TerraformReportsHiddenRows(t *testing.T) {
	t.Parallel()
	for phrase, prepare := range map[string]func(b *backend){
		"streaming buffer cannot be rewritten": func(b *backend) {
			b.server.Configure(func(settings *sandbox.Settings) { settings.StreamingBuffer = true })
			insertStreamingRow(b, "id")
		},
		"change data capture cannot be rewritten": func(b *backend) {
			b.editTable("t", func(live *bigquery.Table) {
				live.TableConstraints = &bigquery.TableConstraints{PrimaryKey: &bigquery.TableConstraintsPrimaryKey{Columns: []string{"day"}}}
			})
			b.must(b.server.StartChangeDataCapture(b.project, b.dataset, "t"))
		},
		// BigQuery denies a masked reader the snapshot.
		"creating snapshot": func(b *backend) {
			b.editTable("t", func(live *bigquery.Table) { setPolicyTag(live.Schema.Fields[0], testPolicyTag) })
			b.server.Configure(func(settings *sandbox.Settings) { settings.MaskedReader = true })
		},
	} {
		t.Run(phrase, func(t *testing.T) {
			t.Parallel()
			b := newSandbox(t)
			original := typedTableConfig(b, "id INT64, day DATE")
			runSteps(t,
				createWithRowsStep(b, original, `{"id": 1, "day": "2024-01-31"}`),
				resource.TestStep{
					PreConfig: func() { prepare(b) },
					Config:    typedTableConfig(b, "id STRING, day DATE", allowRewrite), ExpectError: matchError(phrase),
				},
				resource.TestStep{Config: original, Check: checkTableKinds(b, "t")},
			)
		})
	}
}

func TestTableRewrite_TerraformReportsWriteInLastGap(t *testing.T) {
	t.Parallel()
	b := newSandbox(t)
	partitioned := typedTableConfig(b, "id STRING, day DATE", allowRewrite, `time_partitioning = { field = "day" }`)
	runSteps(t,
		resource.TestStep{Config: typedTableConfig(b, "id INT64, day DATE")},
		resource.TestStep{
			PreConfig: func() {
				// More partitions than one job may write.
				b.runQuery("INSERT INTO d.t SELECT n, DATE_ADD(DATE '2000-01-01', INTERVAL n DAY) FROM UNNEST(GENERATE_ARRAY(1, 4100)) AS n")
				b.server.Inject(sandbox.Fault{Method: "jobs.insert", Contains: "RENAME TO", Before: func() { b.loadJSONLines("t", `{"id": 0}`) }})
			},
			Config: partitioned, ExpectError: matchError("A concurrent write is missing", "bqschema_replaced_t_"),
		},
		resource.TestStep{Config: partitioned, Check: resource.ComposeTestCheckFunc(
			checkTableContents(b, "id STRING, day DATE", 4100), checkTableKinds(b, "replaced", "snapshot", "t"))},
	)
}
