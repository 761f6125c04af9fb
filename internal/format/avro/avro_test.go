package avro_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"

	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/avro"
)

const nodeSchema = `{"type": "record", "name": "Node", "namespace": "tree", "fields": [
  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-nanos"}},
  {"name": "scores", "type": {"type": "array", "items": ["null", "double", "string"]}},
  {"name": "labels", "type": {"type": "map", "values": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}}},
  {"name": "next", "type": ["null", "Node"]}]}`

func writeNodeFile(t testing.TB, count int, options ...ocf.WriterOpt) []byte {
	t.Helper()
	var file bytes.Buffer
	writer, err := ocf.NewWriter(&file, library.MustParse(nodeSchema), append(options, ocf.WithBlockCount(2))...)
	node := map[string]any{"at": 1, "scores": []any{nil, 0.5, "s3cret"}, "labels": map[string]any{}, "next": nil}
	for i := 0; i < count && err == nil; i++ {
		err = writer.Encode(node)
	}
	if err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// buildContainer frames a schema and one block, neither of which need be valid.
func buildContainer(schema, codec string, records int, block []byte) []byte {
	prefixLength := func(data string) []byte { return append(binary.AppendVarint(nil, int64(len(data))), data...) }
	sync := make([]byte, 16)
	return slices.Concat([]byte(avro.Magic), binary.AppendVarint(nil, 2), prefixLength("avro.schema"), prefixLength(schema),
		prefixLength("avro.codec"), prefixLength(codec), []byte{0}, sync,
		binary.AppendVarint(nil, int64(records)), prefixLength(string(block)), sync)
}

// readRecords returns the records, if the file can be read.
func readRecords(t *testing.T, content []byte) (string, error) {
	t.Helper()
	described, err := avro.Describe(bytes.NewReader(content))
	if err != nil {
		return "", err
	}
	var lines limitedBuffer
	if err := avro.WriteJSON(t.Context(), bytes.NewReader(content), nil, &lines); err != nil {
		return "", err
	}
	writeLines := func(out io.Writer) error {
		_, err := io.WriteString(out, lines.text.String())
		return err
	}
	if err := described.ResolveFromRecords(writeLines); err != nil {
		t.Errorf("the records do not match their columns: %v", err)
	}
	return lines.text.String(), nil
}

func TestWriteJSON_Codecs(t *testing.T) {
	expected := strings.Repeat(`{"at":"1970-01-01T00:00:00.000000001Z",`+
		`"scores":[null,{"double_value":0.5},{"string_value":"s3cret"}],"labels":[],"next":null}`+"\n", 5)
	for _, codec := range []ocf.Codec{ocf.SnappyCodec(), ocf.DeflateCodec(1), ocf.MustZstdCodec(nil, nil)} {
		if actual, err := readRecords(t, writeNodeFile(t, 5, ocf.WithCodec(codec))); err != nil || actual != expected {
			t.Errorf("%s: got %s, %v", codec.Name(), actual, err)
		}
	}
}

func TestWriteJSON_TruncatedFileReturnsError(t *testing.T) {
	file := writeNodeFile(t, 4)
	sync := file[len(file)-16:]
	for i := range file {
		// The format cannot distinguish truncation between blocks from the end.
		if _, err := readRecords(t, file[:i]); (err == nil) != bytes.HasSuffix(file[:i], sync) {
			t.Errorf("the first %d bytes: %v", i, err)
		} else if err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("the error quotes a value: %v", err)
		}
	}
}

func TestWriteJSON_InvalidFileReturnsError(t *testing.T) {
	newSchema := func(columnType string) string {
		return `{"type": "record", "name": "R", "fields": [{"name": "v", "type": ` + columnType + `}]}`
	}
	for expected, file := range map[string][]byte{
		"is not a record":                    buildContainer(`"string"`, "null", 0, nil),
		"write it with snappy":               buildContainer(newSchema(`"int"`), "bzip2", 0, nil),
		"header cannot be read":              buildContainer(newSchema(`"Missing"`), "null", 0, nil),
		"record 2: the Avro data is":         buildContainer(newSchema(`"int"`), "null", 2, []byte{2}),
		`column "v" contains bytes that are`: buildContainer(newSchema(`"string"`), "null", 1, []byte{2, 0xff}),
		"a time of day is negative":          buildContainer(newSchema(`{"type": "int", "logicalType": "time-millis"}`), "null", 1, []byte{1}),
	} {
		if _, err := readRecords(t, file); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(writeNodeFile(f, 3))
	f.Fuzz(func(t *testing.T, content []byte) { _, _ = readRecords(t, content) })
}

// FuzzSchema keeps the framing intact, so that mutations reach the schema parser.
func FuzzSchema(f *testing.F) {
	f.Add(nodeSchema, []byte{2, 2, 0, 0, 0, 2, 0, 0, 0, 0})
	f.Add(`{"type":"record","name":"a.R","fields":[{"name":"u","type":[{"type":"fixed","name":"F","size":1},
	  {"type":"enum","name":"b.F","symbols":["X"]}]},
	  {"name":"l","type":{"type":"array","items":["null","F"]}}]}`, []byte{0, 7, 2, 0, 0})
	f.Fuzz(func(t *testing.T, schema string, block []byte) {
		_, _ = readRecords(t, buildContainer(schema, "null", 1, block))
	})
}

// limitedBuffer fails past 1 MB, since a corrupt file may declare any number of records that occupy no bytes.
type limitedBuffer struct{ text strings.Builder }

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.text.Len() > 1<<20 {
		return 0, io.ErrShortWrite
	}
	return b.text.Write(data)
}
