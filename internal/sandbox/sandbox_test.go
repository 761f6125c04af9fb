package sandbox_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"cloud.google.com/go/bigquery"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

const tables = "projects/p/datasets/d/tables"

// fixture is a sandbox with the dataset p.d, and Google's client for it.
type fixture struct {
	*sandbox.Server
	t      *testing.T
	client *bigquery.Client
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	s := sandbox.ForTest(t, "p", "d")
	client, err := bigquery.NewClient(t.Context(), "p", option.WithEndpoint(s.Endpoint()), option.WithoutAuthentication())
	if err != nil {
		t.Fatal(err)
	}
	return &fixture{s, t, client}
}

func (f *fixture) getTable(name string) *bigquery.Table { return f.client.Dataset("d").Table(name) }

func (f *fixture) mustDo(method, path, body string) []byte {
	f.t.Helper()
	response, err := f.Do(method, path, body)
	if err != nil {
		f.t.Fatal(err)
	}
	return response
}

func tableJSON(name, fields string, properties ...string) string {
	return fmt.Sprintf(`{"tableReference":{"projectId":"p","datasetId":"d","tableId":%q},"schema":{"fields":[%s]}%s}`,
		name, fields, strings.Join(append([]string{""}, properties...), ","))
}

func (f *fixture) createTable(name, fields string, properties ...string) {
	f.t.Helper()
	f.mustDo("POST", tables, tableJSON(name, fields, properties...))
}

func (f *fixture) insertRows(name string, records ...string) {
	f.t.Helper()
	response := f.mustDo("POST", tables+"/"+name+"/insertAll", `{"rows":[{"json":`+strings.Join(records, `},{"json":`)+`}]}`)
	if strings.Contains(string(response), "insertErrors") {
		f.t.Fatalf("%s", response)
	}
}

// checkProperty compares a property of the resource at path with JSON text; ""
// means that it is absent.
func (f *fixture) checkProperty(path, name, expected string) {
	f.t.Helper()
	var properties map[string]jsontext.Value
	if err := json.Unmarshal(f.mustDo("GET", path, ""), &properties); err != nil {
		f.t.Fatal(err)
	}
	actual, expectedJSON := properties[name], jsontext.Value(expected)
	_, _ = actual.Canonicalize(), expectedJSON.Canonicalize()
	if string(actual) != string(expectedJSON) {
		f.t.Errorf("%s of %s:\n  actual %s\nexpected %s", name, path, string(actual), string(expectedJSON))
	}
}

func (f *fixture) checkFields(table, expected string) {
	f.t.Helper()
	f.checkProperty(tables+"/"+table, "schema", `{"fields":[`+expected+`]}`)
}

func formatRows(rows *bigquery.RowIterator) ([]string, error) {
	var printed []string
	for {
		var row []bigquery.Value
		if err := rows.Next(&row); errors.Is(err, iterator.Done) {
			return printed, nil
		} else if err != nil {
			return nil, err
		}
		printed = append(printed, fmt.Sprint(row))
	}
}

func (f *fixture) checkRows(table string, expected ...string) {
	f.t.Helper()
	actual, err := formatRows(f.getTable(table).Read(f.t.Context()))
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		f.t.Errorf("rows of %s: %v\n%s", table, err, diff)
	}
}

func checkError(t *testing.T, err error, fragment string) {
	t.Helper()
	if fragment == "" && err != nil || fragment != "" && (err == nil || !strings.Contains(err.Error(), fragment)) {
		t.Errorf("got error %v, expected %q", err, fragment)
	}
}

func checkStatus(t *testing.T, err error, status int, reason string) {
	t.Helper()
	if e, ok := errors.AsType[*googleapi.Error](err); !ok || e.Code != status || e.Errors[0].Reason != reason {
		t.Errorf("got %v, expected %d %s", err, status, reason)
	}
}
