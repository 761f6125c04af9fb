package load

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// BigQuery documents RANGE values for CSV loads only, so converted records that contain one are uploaded as CSV.

// findRangeColumn returns the path of the first RANGE column, or "".
func findRangeColumn(columns schema.Schema) string {
	for path, field := range columns.All() {
		if field.Type == schema.Range {
			return path
		}
	}
	return ""
}

// checkRangeColumns returns an error if the columns of the files include a RANGE and cannot be written as CSV.
func checkRangeColumns(columns schema.Schema) error {
	rangePath := findRangeColumn(columns)
	nestedIndex := slices.IndexFunc(columns, func(field schema.Field) bool { return field.Type == schema.Record || field.IsRepeated() })
	if rangePath == "" || nestedIndex < 0 {
		return nil
	}
	return fmt.Errorf("BigQuery loads the RANGE column %q only from CSV, which cannot represent the RECORD or REPEATED column %q. "+
		"Load the files into a table in which the range is a STRING, and copy the rows with CAST(... AS RANGE<...>)",
		rangePath, columns[nestedIndex].Name)
}

// newRangeCSVLoad returns a load job that uploads as CSV the JSON Lines that writeJSONLines writes.
func newRangeCSVLoad(columns schema.Schema, writeJSONLines func(context.Context, io.Writer) error) bq.Load {
	// With a null marker an empty field is the empty string. A random marker equals no value.
	nullMarker := rand.Text()
	return bq.Load{
		Columns: columns,
		Options: loadconfig.Options{
			SourceFormat: "CSV", NullMarkers: []string{nullMarker}, AllowQuotedNewlines: new(true), PreserveASCIIControlCharacters: new(true),
		},
		Upload: func(ctx context.Context, out io.Writer) error {
			return writeJSONLines(ctx, &csvTranscoder{out: out, columns: columns, nullMarker: nullMarker})
		},
	}
}

// csvTranscoder writes converted JSON Lines to out as CSV records. Each Write must contain complete lines.
type csvTranscoder struct {
	out        io.Writer
	columns    schema.Schema
	nullMarker string
	buffer     []byte
}

func (t *csvTranscoder) Write(lines []byte) (int, error) {
	t.buffer = t.buffer[:0]
	members := map[string]jsontext.Value{}
	for line := range bytes.Lines(lines) {
		clear(members)
		if json.Unmarshal(line, &members) != nil {
			return 0, errInvalidConvertedRecord
		}
		for i := range t.columns {
			if err := t.appendField(&t.columns[i], members[t.columns[i].Name]); err != nil {
				return 0, err
			}
			t.buffer = append(t.buffer, ',')
		}
		t.buffer[len(t.buffer)-1] = '\n'
	}
	if _, err := t.out.Write(t.buffer); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// errInvalidConvertedRecord replaces the decoder's error, which may quote a value.
var errInvalidConvertedRecord = errors.New("a converted record is not a JSON object")

func (t *csvTranscoder) appendField(field *schema.Field, member jsontext.Value) error {
	// In a JSON column null is a value, and only an absent key is NULL.
	if member == nil || member.Kind() == 'n' && field.Type != schema.JSON {
		t.buffer = append(t.buffer, t.nullMarker...)
		return nil
	}
	text := []byte(member)
	if member.Kind() == '"' && field.Type != schema.JSON {
		text, _ = jsontext.AppendUnquote(nil, member) // Unmarshal has validated member
	}
	if field.Type == schema.Interval {
		var ok bool
		if text, ok = value.AppendCanonicalInterval(nil, text); !ok {
			return fmt.Errorf("a value of column %q is not an INTERVAL in the format PnYnMnDTnHnMnS", field.Name)
		}
	}
	t.buffer = value.AppendCSVQuoted(t.buffer, text)
	return nil
}
