package infer_test

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// newCSVFiles returns samples in memory, named a.csv, b.csv and so on.
func newCSVFiles(contents ...string) []source.File {
	files := newJSONFiles(contents...)
	for i := range files {
		files[i].Name = strings.TrimSuffix(files[i].Name, "json") + "csv"
	}
	return files
}

// csvCase is CSV samples with their expected result.
type csvCase struct {
	// text is one file, and files replaces it.
	text      string
	files     []string
	arguments string

	columns, findings  string
	requiresConversion bool
	// loadOptions is part of the load options as JSON.
	loadOptions string
	// rows, unless nil, are the contents of the table, with a bar between values.
	rows                   []string
	messages, errorPhrases []string
}

func checkCSVCases(t *testing.T, rules map[string]csvCase) {
	t.Helper()
	for name, r := range rules {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if r.files == nil {
				r.files = []string{r.text}
			}
			result, err := inferWithAllWorkerCounts(t, newCSVFiles(r.files...), parseArguments(t, r.arguments))
			outcome := formatOutcome(result, err)
			if (err != nil) != (r.errorPhrases != nil) {
				t.Fatalf("got %.2000s", outcome)
			}
			for _, phrase := range slices.Concat(r.messages, r.errorPhrases, []string{r.loadOptions}) {
				if !strings.Contains(outcome, phrase) {
					t.Errorf("no %q in:\n%.2000s", phrase, outcome)
				}
			}
			if err != nil {
				return
			}
			columns, findings := formatColumns(result.Schema), formatFindings(result.Findings)
			if columns != r.columns || findings != r.findings || result.LoadsAsIs == r.requiresConversion {
				t.Errorf("got %s; %s; requires conversion: %t\nexpected %s; %s; %t",
					columns, findings, !result.LoadsAsIs, r.columns, r.findings, r.requiresConversion)
			}
			result = keepAmbiguousFooter(t, result, r.files, parseArguments(t, r.arguments))
			isRow := func(actual []string, expected string) bool { return strings.Join(actual, "|") == expected }
			if rows := loadRows(t, result, r.files); r.rows != nil && !slices.EqualFunc(rows, r.rows, isRow) {
				t.Errorf("rows:\n got %q\nexpected %q", rows, r.rows)
			}
		})
	}
}

// keepAmbiguousFooter returns result or, after checking that an ambiguous footer blocks conversion, the result with footer_rows = 0.
func keepAmbiguousFooter(t testingT, result *infer.Result, files []string, options infer.Options) *infer.Result {
	t.Helper()
	if !strings.Contains(formatFindings(result.Findings), "maybe_footer") {
		return result
	}
	err := convert.Write(t.Context(), io.Discard, result, result.Files, infer.Options{})
	if err == nil || !strings.Contains(err.Error(), "csv.footer_rows") {
		t.Errorf("the conversion of an ambiguous footer returned %v", err)
	}
	options.CSV.FooterRows = new(int64(0))
	result, err = infer.Run(t.Context(), newCSVFiles(files...), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// loadRows loads the converted files with the sandbox's load job, which shares no code with inference.
// If loads_as_is is true, the original files must load the same rows.
func loadRows(t testingT, result *infer.Result, files []string) (rows [][]string) {
	t.Helper()
	var fields []data.Field
	if err := json.Unmarshal([]byte(result.Schema.JSON()), &fields); err != nil {
		t.Fatal(err)
	}
	converted, err := load.ReadFiles(fields, load.Options{SourceFormat: load.JSON, TimeZone: result.Zone.String()},
		load.Source{Content: convertToJSONLines(t, result)})
	if err != nil {
		t.Fatalf("loading the converted files: %v", err)
	}
	if int64(len(converted.Rows)) != result.RecordCount {
		t.Errorf("%d records were counted and %d converted", result.RecordCount, len(converted.Rows))
	}
	if result.LoadsAsIs {
		var sources []load.Source
		for _, file := range files {
			sources = append(sources, load.Source{Content: []byte(file)})
		}
		sources = slices.DeleteFunc(sources, func(s load.Source) bool { return len(s.Content) == 0 })
		asIs, err := load.ReadFiles(fields, decodeJobOptions(t, result.LoadOptions), sources...)
		if err != nil {
			t.Fatalf("loading the files as they are: %v", err)
		}
		same := func(a, b data.Value) bool { return a.Valid == b.Valid && a.Text == b.Text }
		if !slices.EqualFunc(asIs.Rows, converted.Rows, func(a, b data.Row) bool { return slices.EqualFunc(a, b, same) }) {
			t.Errorf("as they are the files load as\n%.2000v\nand converted as\n%.2000v", asIs.Rows, converted.Rows)
		}
	}
	for _, row := range converted.Rows {
		texts := make([]string, len(row))
		for i, value := range row {
			texts[i] = value.Text
		}
		rows = append(rows, texts)
	}
	return rows
}

// decodeJobOptions matches by the names that users see, which are the API's in snake case.
func decodeJobOptions(t testingT, configured loadconfig.Options) (options load.Options) {
	t.Helper()
	text, err := json.Marshal(configured)
	err = cmp.Or(err, json.Unmarshal(text, &options, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true)))
	if err != nil {
		t.Fatal(err)
	}
	return options
}

func convertToJSONLines(t testingT, result *infer.Result) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := convert.Write(t.Context(), &out, result, result.Files, infer.Options{}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
