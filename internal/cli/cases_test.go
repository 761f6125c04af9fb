package cli_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/cli"
)

type jsonObject map[string]jsontext.Value

// inferredOutput is the part of `infer --output json` that the cases check.
type inferredOutput struct {
	Columns     jsonObject `json:"columns"`
	LoadsAsIs   *bool      `json:"loads_as_is"`
	RecordCount *int64     `json:"record_count"`
	LoadOptions jsonObject `json:"load_options"`
	Findings    []struct {
		Path string `json:"path"`
	} `json:"findings"`
}

// expectedCase is described in testdata/cases/README.md.
type expectedCase struct {
	inferredOutput
	Note           string       `json:"note"`
	ColumnsInclude jsonObject   `json:"columns_include"`
	FindingOn      string       `json:"finding_on"`
	Rows           []jsonObject `json:"rows"`
	ErrorNaming    string       `json:"error_naming"`
	OrErrorNaming  string       `json:"or_error_naming"`
}

func runOnFile(t *testing.T, args ...string) (succeeded bool, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status := cli.Run(t.Context(), "test", args, cli.Streams{In: strings.NewReader(""), Out: &out, Err: &errs})
	return status == 0, out.String(), errs.String()
}

// canonicalize returns the non-null members of an object in the canonical form of RFC 8785.
func (o jsonObject) canonicalize() map[string]string {
	members := map[string]string{}
	for name, member := range o {
		if member.Kind() != 'n' && member.Canonicalize() == nil {
			members[name] = string(member)
		}
	}
	return members
}

func checkSubset(t *testing.T, name string, expected, actual jsonObject) {
	t.Helper()
	expectedMembers, actualMembers := expected.canonicalize(), actual.canonicalize()
	maps.DeleteFunc(actualMembers, func(key, _ string) bool { return expected[key] == nil })
	if diff := cmp.Diff(expectedMembers, actualMembers); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", name, diff)
	}
}

func (expected *expectedCase) checkInferred(t *testing.T, output string) {
	t.Helper()
	var actual inferredOutput
	if err := json.Unmarshal([]byte(output), &actual); err != nil {
		t.Fatal(err)
	}
	if expected.Columns != nil && len(actual.Columns) != len(expected.Columns) {
		t.Errorf("the columns are %v", actual.Columns)
	}
	checkSubset(t, "columns", expected.Columns, actual.Columns)
	checkSubset(t, "columns_include", expected.ColumnsInclude, actual.Columns)
	checkSubset(t, "load_options", expected.LoadOptions, actual.LoadOptions)
	if expected.LoadsAsIs != nil && !cmp.Equal(expected.LoadsAsIs, actual.LoadsAsIs) {
		t.Errorf("loads_as_is is not %t", *expected.LoadsAsIs)
	}
	if expected.RecordCount != nil && !cmp.Equal(expected.RecordCount, actual.RecordCount) {
		t.Errorf("record_count is not %d", *expected.RecordCount)
	}
	hasFinding := expected.FindingOn == ""
	for _, finding := range actual.Findings {
		hasFinding = hasFinding || finding.Path == expected.FindingOn
	}
	if !hasFinding {
		t.Errorf("no finding has the path %q", expected.FindingOn)
	}
}

func parseJSONLines(lines string) (rows []jsonObject, err error) {
	for line := range strings.Lines(lines) {
		var row jsonObject
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func TestCases(t *testing.T) {
	t.Parallel()
	inputs, _ := filepath.Glob("testdata/cases/*/input.*")
	if len(inputs) == 0 {
		t.Fatal("testdata/cases has no inputs")
	}
	for _, input := range inputs {
		t.Run(filepath.Base(filepath.Dir(input)), func(t *testing.T) {
			var expected expectedCase
			text, err := os.ReadFile(filepath.Join(filepath.Dir(input), "expected.json"))
			if err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(text, &expected, json.RejectUnknownMembers(true)); err != nil {
				t.Fatal(err)
			}
			_, inferred, _ := runOnFile(t, "infer", input, "--output", "json")
			succeeded, converted, stderr := runOnFile(t, "convert", input)
			setting := expected.ErrorNaming + expected.OrErrorNaming
			if !succeeded || expected.ErrorNaming != "" {
				if succeeded || setting == "" || !strings.Contains(strings.ReplaceAll(stderr, "-", "_"), setting) {
					t.Fatalf("convert succeeded: %t, and the error must name %q: %s", succeeded, setting, stderr)
				}
				return
			}
			expected.checkInferred(t, inferred)
			rows, err := parseJSONLines(converted)
			isEqual := func(a, b jsonObject) bool { return maps.Equal(a.canonicalize(), b.canonicalize()) }
			if err != nil || expected.Rows != nil && !slices.EqualFunc(expected.Rows, rows, isEqual) {
				t.Errorf("%v; the converted rows are\n%s", err, converted)
			}
		})
	}
}
