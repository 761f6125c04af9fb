package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// readText reads a whole file of at most maxMiB, or standard input for "-". It
// honours a byte order mark, since PowerShell redirects output to UTF-16.
func readText(name string, stdin io.Reader, maxMiB int) ([]byte, error) {
	input := stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), int64(maxMiB)<<20+1))
	if len(text) > maxMiB<<20 {
		return nil, fmt.Errorf("%s is larger than %d MiB: is it the right file?", name, maxMiB)
	}
	return text, err
}

// maxSchemaFileMiB allows 10,000 columns with the longest names and descriptions.
const maxSchemaFileMiB = 128

// readSchemaFile reads a valid schema from the named file, or from stdin for "-".
func readSchemaFile(name string, stdin io.Reader) (schema.Schema, error) {
	text, err := readText(name, stdin, maxSchemaFileMiB)
	if err != nil {
		return nil, err
	}
	if name == "-" {
		name = "standard input"
	}
	var envelope struct {
		Schema jsontext.Value `json:"schema"`
	}
	if json.Unmarshal(text, &envelope) == nil && envelope.Schema != nil {
		text = envelope.Schema
	}
	parsed, err := schema.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s is not a BigQuery schema: %w. If it contains samples, `bqschema infer` prints their schema", name, err)
	}
	if err := parsed.Validate(); err != nil {
		return nil, fmt.Errorf("%s is not a BigQuery schema: %w", name, err)
	}
	return parsed, nil
}
