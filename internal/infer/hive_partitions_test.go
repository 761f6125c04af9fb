package infer_test

import (
	"strings"
	"testing"
)

func TestRun_HivePartitionFindingsAndOptions(t *testing.T) {
	for name, c := range map[string]struct{ paths, arguments, findings, sourceURIPrefix string }{
		"keys": {
			paths: "gs://b/t/dt=2031-01-01/ok=true/a gs://b/t/dt=2031-01-02/ok=false/a", findings: "hive_partition_key dt, hive_partition_key ok",
			sourceURIPrefix: "gs://b/t/{dt:DATE}/{ok:STRING}",
		},
		"excluded key":            {paths: "n=1/a", arguments: "overrides = { n = { exclude = true } }", sourceURIPrefix: "{n:STRING}"},
		"key in records":          {paths: "id=1/a", findings: "hive_partition_key id"},
		"different prefixes":      {paths: "a/n=1/a b/n=1/a", findings: "hive_partition_key n"},
		"unrelated ancestor":      {paths: "/ci/branch=main/samples/a /ci/branch=main/samples/b"},
		"ancestors that differ":   {paths: "n=1/batch/a n=2/batch/a", findings: "folder_key!"},
		"ancestor with a column":  {paths: "n=1/batch/a", arguments: `overrides = { n = { type = "INT64" } }`, findings: "folder_key!"},
		"hive_partitioning false": {paths: "n=1/batch/a n=2/a", arguments: "hive_partitioning = false"},
	} {
		t.Run(name, func(t *testing.T) {
			paths := strings.Fields(c.paths)
			files := newJSONFiles(`{"id": 1}`, `{"id": 1}`)[:len(paths)]
			for i, path := range paths {
				files[i].Name = path
			}
			result, err := inferWithAllWorkerCounts(t, files, parseArguments(t, c.arguments))
			if err != nil {
				t.Fatal(err)
			}
			var sourceURIPrefix string
			if options := result.HivePartitioning.Options; options != nil {
				sourceURIPrefix = options.SourceURIPrefix
			}
			if findings := formatFindings(result.Findings); findings != c.findings || sourceURIPrefix != c.sourceURIPrefix {
				t.Errorf("findings are %q and source_uri_prefix is %q", findings, sourceURIPrefix)
			}
			if result.LoadsAsIs == strings.Contains(c.findings, "hive_partition_key") {
				t.Errorf("loads_as_is is %v", result.LoadsAsIs)
			}
		})
	}
}
