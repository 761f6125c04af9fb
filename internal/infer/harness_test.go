package infer_test

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// secret is a sample value that no result or error may contain.
const secret = "s3cret"

// newJSONFiles returns samples in memory, named a.json, b.json and so on.
func newJSONFiles(contents ...string) []source.File {
	files := make([]source.File, len(contents))
	for i, content := range contents {
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
		files[i] = source.File{Name: fmt.Sprintf("%c.json", 'a'+i), Size: int64(len(content)), Open: open}
	}
	return files
}

// parseArguments parses options written as in the data source's block.
func parseArguments(t *testing.T, hcl string) (options infer.Options) {
	t.Helper()
	text, err := hcltext.ObjectAsJSON([]byte(hcl))
	if err == nil {
		err = json.Unmarshal(text, &options, json.RejectUnknownMembers(true))
	}
	if err != nil {
		t.Fatal(err)
	}
	return options
}

// formatColumns returns "path TYPE, path TYPE", in the schema's order.
func formatColumns(columns schema.Schema) string {
	var list []string
	for path, field := range columns.All() {
		list = append(list, path+" "+field.Summary())
	}
	return strings.Join(list, ", ")
}

// formatFindings returns "code path:line, ...", with "!" after a code that needs action.
func formatFindings(findings []diag.Finding) string {
	var list []string
	for _, finding := range findings {
		text := string(finding.Code)
		if finding.NeedsAction {
			text += "!"
		}
		text += " " + finding.Path
		if finding.Line > 0 {
			text += fmt.Sprint(":", finding.Line)
		}
		list = append(list, strings.TrimSpace(text))
	}
	return strings.Join(list, ", ")
}

// formatOutcome returns all user-visible output of a run.
func formatOutcome(result *infer.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	options, _ := json.Marshal(result.LoadOptions)
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n%s %v %d\n", result.Schema.Shape(), options, result.LoadsAsIs, result.RecordCount)
	for _, finding := range result.Findings {
		fmt.Fprintln(&out, finding)
	}
	for column := range format.AllColumns(result.Columns) {
		fmt.Fprintln(&out, column.Path, column.NonNullCount, column.ParentCount)
	}
	return out.String()
}

// testingT is *testing.T or *rapid.T.
type testingT interface {
	rapid.TB
	Context() context.Context
}

// inferWithAllWorkerCounts runs on one worker, and expects the same of several on tiny chunks.
func inferWithAllWorkerCounts(t testingT, files []source.File, options infer.Options) (*infer.Result, error) {
	t.Helper()
	options.WorkerCount = 1
	result, err := infer.Run(t.Context(), files, options)
	expected := formatOutcome(result, err)
	if strings.Contains(expected, secret) {
		t.Errorf("a sample value shows in:\n%.2000s", expected)
	}
	for _, config := range [][2]int{{2, 17}, {5, 200}} {
		options.WorkerCount, options.ChunkSize = config[0], config[1]
		if actual := formatOutcome(infer.Run(t.Context(), files, options)); actual != expected {
			t.Errorf("%d workers on chunks of %d bytes (-one +several):\n%.2000s", config[0], config[1], cmp.Diff(expected, actual))
		}
	}
	return result, err
}

// ruleCase is samples with their expected result.
type ruleCase struct {
	// records is one file. A bar with a space on each side represents a line break.
	records string
	// files replaces records.
	files     []string
	arguments string

	columns, findings string
	needsConversion   bool
	// messagePhrases are phrases of the findings' messages, and errorPhrases those of the error.
	messagePhrases, errorPhrases []string
}

// checkRules also loads each sample for which LoadsAsIs is set, and applies each
// override that a finding suggests.
func checkRules(t *testing.T, rules map[string]ruleCase) {
	t.Helper()
	for name, r := range rules {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if r.files == nil {
				r.files = []string{strings.ReplaceAll(r.records, " | ", "\n") + "\n"}
			}
			result, err := inferWithAllWorkerCounts(t, newJSONFiles(r.files...), parseArguments(t, r.arguments))
			if (err != nil) != (r.errorPhrases != nil) {
				t.Fatalf("got %.2000s", formatOutcome(result, err))
			}
			for _, phrase := range append(r.messagePhrases, r.errorPhrases...) {
				if actual := formatOutcome(result, err); !strings.Contains(actual, phrase) {
					t.Errorf("no %q in:\n%.2000s", phrase, actual)
				}
			}
			if err == nil {
				r.checkResult(t, result)
			}
		})
	}
}

func (r ruleCase) checkResult(t *testing.T, result *infer.Result) {
	t.Helper()
	if actual := formatColumns(result.Schema); actual != r.columns {
		t.Errorf("columns:\n got %.2000s\nwant %.2000s", actual, r.columns)
	}
	if actual := formatFindings(result.Findings); actual != r.findings {
		t.Errorf("findings:\n got %s\nwant %s", actual, r.findings)
	}
	if result.LoadsAsIs == r.needsConversion {
		t.Errorf("loads_as_is is %v", result.LoadsAsIs)
	}
	if result.LoadsAsIs && !keepsFirstDuplicate(result) {
		if err := checkLoadsUnchanged(result.Schema, result.LoadOptions, r.files...); err != nil {
			t.Error(err)
		}
	}
	for _, finding := range result.Findings {
		r.checkSuggestedOverride(t, finding)
	}
}

// keepsFirstDuplicate finds the one loss that a user can request: a JSON column
// for objects that have a key twice.
func keepsFirstDuplicate(result *infer.Result) bool {
	return strings.Contains(formatFindings(result.Findings), string(diag.DuplicateKey))
}

var suggestedOverridePattern = regexp.MustCompile(`the override (".*?" = \{ .*? \})`)

func (r ruleCase) checkSuggestedOverride(t *testing.T, finding diag.Finding) {
	t.Helper()
	suggestion := suggestedOverridePattern.FindStringSubmatch(finding.Message())
	if suggestion == nil {
		return
	}
	options := parseArguments(t, r.arguments)
	pasted, err := hcltext.ObjectAsJSON([]byte(strings.NewReplacer(`type = "..."`, `type = "DATE"`, `name = "..."`,
		`name = "chosen"`).Replace(suggestion[1])))
	if err == nil {
		err = options.Overrides.Add(pasted)
	}
	if err != nil {
		t.Fatal(err)
	}
	result, err := infer.Run(t.Context(), newJSONFiles(r.files...), options)
	if err != nil {
		t.Fatalf("with the suggested %s: %v", suggestion[1], err)
	}
	for _, left := range result.Findings {
		if left.Path == finding.Path && left.NeedsAction {
			t.Errorf("the suggested %s leaves the warning %v", suggestion[1], left)
		}
	}
}

// repeatNumbered repeats format, with the count so far in digits for # and in letters for §.
func repeatNumbered(count int, format, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(strings.ReplaceAll(format, "#", fmt.Sprint(i)), "§", encodeAsLetters(i))
	}
	return strings.Join(parts, separator)
}

// encodeAsLetters writes a number without digits, so that it looks like a name.
func encodeAsLetters(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'g' }, fmt.Sprint(n))
}
