package contract_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// secret is a sample value that no finding or error may contain.
const secret = "s3cret"

type fileSet map[string]string

// testCase is one inference in a temporary working directory.
type testCase struct {
	files fileSet
	// entries is the files argument. It is the working directory by default.
	entries []string
	// options are arguments of the data source, in HCL.
	options string

	// columns is "path TYPE, ...", with each description in brackets.
	columns string
	// findings is "code path file:line, ...", without the position of a note.
	findings string
	// errorText is part of the expected error.
	errorText string
}

func (c testCase) runInference(t *testing.T) (*infer.Result, infer.Options, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range c.files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	var options infer.Options
	text, err := hcltext.ObjectAsJSON([]byte(c.options))
	if err == nil {
		err = json.Unmarshal(text, &options, json.RejectUnknownMembers(true))
	}
	if c.entries == nil {
		c.entries = []string{"."}
	}
	files, findErr := source.Finder{}.Find(t.Context(), c.entries)
	if err := errors.Join(err, findErr); err != nil {
		t.Fatal(err)
	}
	result, err := infer.Run(t.Context(), files, options)
	return result, options, err
}

func formatColumns(result *infer.Result) string {
	var columns []string
	for path, field := range result.Schema.All() {
		columns = append(columns, strings.TrimSuffix(fmt.Sprintf("%s %s [%s]", path, field.Summary(), field.Description), " []"))
	}
	return strings.Join(columns, ", ")
}

func formatFindings(result *infer.Result) string {
	var findings []string
	for _, finding := range result.Findings {
		text := fmt.Sprint(finding.Code, " ", finding.Path)
		if finding.NeedsAction {
			text += " " + finding.Position.String()
		}
		findings = append(findings, strings.TrimSpace(text))
	}
	return strings.Join(findings, ", ")
}

func checkCases(t *testing.T, cases map[string]testCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			result, _, err := c.runInference(t)
			if err != nil {
				if c.errorText == "" || !strings.Contains(err.Error(), c.errorText) || strings.Contains(err.Error(), secret) {
					t.Fatalf("error: %.1000v\nexpected: %q", err, c.errorText)
				}
				return
			}
			if actual := formatColumns(result); actual != c.columns {
				t.Errorf("columns:  %.2000s\nexpected: %s%s", actual, c.columns, c.errorText)
			}
			if actual := formatFindings(result); actual != c.findings || strings.Contains(fmt.Sprint(result.Findings), secret) {
				t.Errorf("findings: %s\nexpected: %s\n%v", actual, c.findings, result.Findings)
			}
		})
	}
}

// newObjectSchema returns a file set with the JSON Schema of an object that has these properties.
func newObjectSchema(properties string) fileSet {
	return fileSet{"c.json": `{"$schema": "https://json-schema.org/schema", "type": "object", "properties": {` + properties + `}}`}
}

func (s fileSet) withFile(name, content string) fileSet {
	extended := maps.Clone(s)
	extended[name] = content
	return extended
}

// formatChain returns count lines, with the index and the next index as the arguments of each.
func formatChain(count int, line string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, line+"\n", i, i+1)
	}
	return text.String()
}

func newMemoryFile(name, content string) source.File {
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	return source.File{Name: name, Size: int64(len(content)), Open: open}
}
