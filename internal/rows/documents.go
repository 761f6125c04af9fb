package rows

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func checkDocumentColumn(field *schema.Field) error {
	if field == nil || !field.IsRepeated() && (field.Type == schema.JSON || field.Type == schema.String) {
		return nil
	}
	err := fmt.Errorf("%q is %s: expected a JSON column, or a STRING column that contains JSON", field.Name, field.Summary())
	return &ArgumentError{argColumn, err}
}

// DocumentsName is the table and the DocumentColumn of the request.
func (r *Reader) DocumentsName() string { return r.TableID.String() + "." + r.Columns[0].Name() }

// OpenDocuments returns the result of a request with DocumentColumn as JSON
// Lines. Unless the records are in envelopes, a row may contain an array of them.
func (r *Reader) OpenDocuments(ctx context.Context, hasEnvelopes bool) io.ReadCloser {
	ctx, cancel := context.WithCancel(ctx)
	lines, out := io.Pipe()
	go func() { out.CloseWithError(r.WriteRows(ctx, out, documentEncoder{hasEnvelopes}, func(int64) {})) }()
	return documentStream{lines, cancel}
}

// documentStream cancels the download when it is closed.
type documentStream struct {
	*io.PipeReader
	cancel context.CancelFunc
}

func (d documentStream) Close() error {
	d.cancel()
	return d.PipeReader.Close()
}

// documentEncoder writes one record per line. Rows are unordered, so format detection
// must not depend on which row is first.
type documentEncoder struct {
	hasEnvelopes bool
}

// Placeholders for which inference reports the same error as for the original value.
const (
	invalidRecord   = "?"
	nonObjectRecord = "0"
)

func (documentEncoder) AppendHeader(out []byte, _ []Column) []byte { return out }

func (e documentEncoder) AppendRow(out []byte, batch *Batch, row int) []byte {
	text, _ := batch.Value(row, 0)
	text = bytes.TrimLeft(text, "\uFEFF \t\r\n")
	switch {
	case len(text) == 0, string(text) == "null":
		return append(out, '\n')
	case text[0] == '{':
		return appendLine(out, text)
	case !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)):
		return appendLine(out, []byte(invalidRecord))
	case e.hasEnvelopes:
		return appendLine(out, text)
	}
	var records []jsontext.Value
	if json.Unmarshal(text, &records, jsontext.AllowDuplicateNames(true)) != nil {
		return appendLine(out, []byte(nonObjectRecord))
	}
	for _, record := range records {
		if record.Kind() != '{' {
			record = []byte(nonObjectRecord)
		}
		out = appendLine(out, record)
	}
	return out
}

// appendLine replaces newlines with tabs: both are valid between JSON tokens and invalid in a string.
func appendLine(out, text []byte) []byte {
	for {
		line, rest, hasNewline := bytes.Cut(text, []byte("\n"))
		out = append(out, line...)
		if !hasNewline {
			return append(out, '\n')
		}
		out, text = append(out, '\t'), rest
	}
}
