package provider

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/offline"
)

// serveLake points the provider at the bucket acme-lake, which accepts only the
// provider's token, lists two objects a page, and denies those named private.
func (b *backend) serveLake(objects map[string][]byte) {
	options := fakestorage.Options{NoListener: true}
	for name, content := range objects {
		options.InitialObjects = append(options.InitialObjects,
			fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "acme-lake", Name: name}, Content: content})
	}
	fake, err := fakestorage.NewServerWithOptions(options)
	b.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+offline.Token || strings.Contains(r.URL.Path, "private") {
			http.Error(w, "no access", http.StatusForbidden)
			return
		}
		r.URL.RawQuery += "&maxResults=2"
		fake.HTTPHandler().ServeHTTP(w, r)
	}))
	b.t.Cleanup(server.Close)
	b.settings = fmt.Sprintf("storage_custom_endpoint = %q", server.URL+"/storage/v1/")
	// The sandbox reads the objects of table definitions, and sends no token.
	unauthenticated := httptest.NewServer(fake.HTTPHandler())
	b.t.Cleanup(unauthenticated.Close)
	b.server.Configure(func(s *sandbox.Settings) { s.StorageEndpoint = unauthenticated.URL + "/storage/v1/" })
}

func TestInferred_CloudStorage(t *testing.T) {
	t.Parallel()
	type order struct {
		ID    int64 `parquet:"id"`
		Total int64 `parquet:"total,decimal(10:18)"`
	}
	type laterOrder struct {
		order
		Tags []string `parquet:"tags,list"`
	}
	b := newSandbox(t)
	first := []byte(encodeParquet(b, order{1, 5}))
	b.serveLake(map[string][]byte{
		"orders/day=1/part-0.parquet": first,
		"orders/day=1/part-1.parquet": first,
		"orders/day=1/_SUCCESS":       nil,
		"orders/day=2/part-0.parquet": []byte(encodeParquet(b, laterOrder{Tags: []string{"gift"}})),
		"events.jsonl":                []byte(strings.Repeat(`{"n": 1}`+"\n", 100_000) + `{"n": 0.5}`),
		"private.jsonl":               []byte(`{"n": 1}`),
		"cut.parquet":                 first[:len(first)-1],
	})
	formatBlock := func(name, uri string) string {
		return fmt.Sprintf("data \"bqschema_inferred\" %q { files = [%q] }\n", name, uri)
	}
	expectError := func(uri string, phrases ...string) resource.TestStep {
		return resource.TestStep{Config: b.formatConfig("%s", formatBlock("bad", uri)), PlanOnly: true,
			ExpectError: matchError(append([]string{uri}, phrases...)...)}
	}
	const orders, day, events = "data.bqschema_inferred.orders", "data.bqschema_inferred.day", "data.bqschema_inferred.events"
	runSteps(t,
		expectError("gs://acme-pond/*.parquet", `the bucket "acme-pond" does not exist`),
		expectError("gs://acme-lake/private.jsonl", "access denied", "storage.objects.get"),
		expectError("gs://acme-lake/private.json*", "access denied", "storage.objects.get"),
		expectError("gs://acme-lake/cut.parquet", "truncated"),
		resource.TestStep{
			// The table is only planned, since it is protected from the test's destroy.
			Config: b.exampleConfig("cloud-storage"), PlanOnly: true, ExpectNonEmptyPlan: true,
		},
		resource.TestStep{
			Config: b.formatConfig("%s", formatBlock("orders", "gs://acme-lake/orders/**/*.parquet")+
				formatBlock("day", "gs://acme-lake/orders/day=1")+formatBlock("events", "gs://acme-lake/events.jsonl")),
			Check: resource.ComposeAggregateTestCheckFunc(
				resource.TestCheckResourceAttr(orders, "file_count", "3"),
				resource.TestCheckResourceAttr(orders, "columns.total", "BIGNUMERIC"),
				resource.TestCheckResourceAttr(orders, "columns.tags", "REPEATED STRING"),
				resource.TestCheckResourceAttr(orders, "loads_as_is", "false"),
				resource.TestCheckResourceAttr(day, "record_count", "2"),
				resource.TestCheckResourceAttr(day, "columns.day", "INTEGER"),
				resource.TestCheckResourceAttr(events, "loads_as_is", "true"),
				resource.TestCheckResourceAttr(day, "load_options.source_format", "PARQUET"),
				resource.TestCheckResourceAttr(day, "load_options.parquet_options.enable_list_inference", "true"),
				resource.TestCheckResourceAttr(day, "load_options.decimal_target_types.0", "BIGNUMERIC"),
				resource.TestCheckResourceAttr(events, "columns.n", "FLOAT"),
				resource.TestCheckResourceAttr(events, "record_count", "100001"),
			),
		},
	)
}
