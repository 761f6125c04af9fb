package convert_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// testCase is a directory of files and the expected result of inferring from it and converting it.
type testCase struct {
	// files maps relative paths to contents.
	files map[string]string
	// arguments are those of bqschema_inferred, in HCL.
	arguments string

	// columns is "path TYPE, path TYPE". It is not checked if empty.
	columns string
	rows    []string
	// errorPhrases are expected in the error of inference or conversion.
	errorPhrases []string
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t *testing.T, contents map[string]string) []source.File {
	t.Helper()
	directory := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(directory, name)
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		requireNoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	files, err := source.Finder{}.Find(t.Context(), []string{directory})
	requireNoError(t, err)
	return files
}

func parseArguments(t *testing.T, hcl string) (options infer.Options) {
	t.Helper()
	text, err := hcltext.ObjectAsJSON([]byte(hcl))
	requireNoError(t, err)
	requireNoError(t, json.Unmarshal(text, &options, json.RejectUnknownMembers(true)))
	return options
}

// runCases also loads each output into its schema, with the sandbox's implementation of load jobs.
func runCases(t *testing.T, cases map[string]testCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			options := parseArguments(t, c.arguments)
			result, err := infer.Run(t.Context(), writeFiles(t, c.files), options)
			if err == nil {
				err = convert.Write(t.Context(), &out, result, result.Files, options)
			}
			for _, phrase := range c.errorPhrases {
				if err == nil || !strings.Contains(err.Error(), phrase) {
					t.Errorf("expected an error with %q, got %v and:\n%s", phrase, err, &out)
				}
			}
			if c.errorPhrases != nil {
				return
			}
			requireNoError(t, err)
			var columns []string
			for path, field := range result.Schema.All() {
				columns = append(columns, path+" "+field.Summary())
			}
			if actual := strings.Join(columns, ", "); c.columns != "" && actual != c.columns {
				t.Errorf("columns are %s, expected %s", actual, c.columns)
			}
			if diff := cmp.Diff(c.rows, strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")); diff != "" {
				t.Errorf("rows (-expected +actual):\n%s", diff)
			}
			_, err = load.ReadFile([]byte(result.Schema.JSON()), load.Options{SourceFormat: load.JSON}, []byte(out.String()))
			requireNoError(t, err)
		})
	}
}

func encodeParquet[T any](t *testing.T, rows ...T) string {
	t.Helper()
	var out strings.Builder
	requireNoError(t, parquet.Write(&out, rows))
	return out.String()
}

// encodeAvroIDs returns a file of records with the one field id.
func encodeAvroIDs(t *testing.T, ids ...int64) string {
	t.Helper()
	recordSchema, err := avro.Parse(`{"type": "record", "name": "row", "fields": [{"name": "id", "type": "long"}]}`)
	requireNoError(t, err)
	var out strings.Builder
	writer, err := ocf.NewWriter(&out, recordSchema)
	requireNoError(t, err)
	for _, id := range ids {
		requireNoError(t, writer.Encode(map[string]int64{"id": id}))
	}
	requireNoError(t, writer.Close())
	return out.String()
}
