package selectsql_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/selectsql"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// testCase infers from samples, and reads rows with the generated query.
type testCase struct {
	arguments, samples string
	// rows maps the content of the JSON column to the result rows as JSON, joined by spaces.
	rows map[string]string
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func buildSelect(t *testing.T, source selectsql.Source, arguments, samples string) (string, error) {
	t.Helper()
	var options infer.Options
	text, err := hcltext.ObjectAsJSON([]byte(arguments))
	requireNoError(t, err)
	requireNoError(t, json.Unmarshal(text, &options, json.RejectUnknownMembers(true)))
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(samples)), nil }
	result, err := infer.RunProfiler(t.Context(), infer.Documents{Name: "raw", Open: open}, options)
	requireNoError(t, err)
	return selectsql.BuildSelect(source, result, options)
}

// runCases runs each case on a column of each of columnTypes. In the results, a row that is not rescued has no _rescued member.
func runCases(t *testing.T, columnTypes []schema.Type, cases map[string]testCase) {
	t.Helper()
	server := sandbox.ForTest(t, "acme", "d")
	for name, c := range cases {
		for _, columnType := range columnTypes {
			t.Run(name+"/"+string(columnType), func(t *testing.T) {
				var documents, literals []string
				for document := range c.rows {
					literal := sqltext.QuoteString(document)
					if columnType == schema.JSON {
						literal = "JSON " + literal
					}
					documents, literals = append(documents, document),
						append(literals, fmt.Sprintf("STRUCT(%d AS n, %s AS body)", len(literals), literal))
				}
				source := selectsql.Source{ID: table.ID{Project: "acme", Dataset: "d", Table: "raw"}, Column: "body",
					IsString: columnType == schema.String}
				source.Columns = schema.Schema{{Name: "n", Type: schema.Integer}, {Name: "body", Type: columnType}}
				sql, err := buildSelect(t, source, c.arguments, c.samples)
				requireNoError(t, err)
				sql = strings.Replace(sql, source.ID.SQL(), "(SELECT * FROM UNNEST(["+strings.Join(literals, ", ")+"]))", 1)
				result, err := server.Query(t.Context(), "acme",
					"SELECT n, TO_JSON_STRING((SELECT AS STRUCT v.* EXCEPT (n))) AS text FROM ("+sql+") AS v ORDER BY n, text")
				if err != nil {
					t.Fatalf("%v\n%s", err, sql)
				}
				rowsByIndex := map[string][]string{}
				for _, row := range result.Rows {
					rowsByIndex[row[0].Text] = append(rowsByIndex[row[0].Text], row[1].Text)
				}
				for i, document := range documents {
					actual := strings.ReplaceAll(strings.Join(rowsByIndex[fmt.Sprint(i)], " "), `,"_rescued":null`, "")
					// A row whose _rescued is the unchanged record is abbreviated.
					if actual = strings.Replace(actual, `,"_rescued":`+document+"}", "} rescued", 1); actual != c.rows[document] {
						t.Errorf("%s\n     got %s\nexpected %s", document, actual, c.rows[document])
					}
				}
			})
		}
	}
}
