package fileschema_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

func TestMerge_IndependentOfFileOrder(t *testing.T) {
	integer, double := parquet.Int(64), writeParquetColumn(parquet.Leaf(parquet.DoubleType), 1.5)
	money := writeParquetColumn(parquet.Decimal(2, 9, parquet.Int32Type), int32(150))
	for name, c := range map[string]struct {
		a, b     []byte
		expected summary
	}{
		"same columns": {writeParquetColumn(integer, 1), writeParquetColumn(integer, 1<<60),
			summary{columns: "v INTEGER", rows: "1; 1152921504606846976"}},
		"int32 and int64": {writeParquetColumn(parquet.Int(32), int32(1)), writeParquetColumn(integer, 2),
			summary{columns: "v INTEGER", rows: "1; 2"}},
		"required and optional": {writeParquetColumn(integer, 1), writeParquetColumn(parquet.Optional(integer), nil),
			summary{"v INTEGER", "differing_schemas", true, "1; NULL"}},
		"a new field": {
			writeParquetColumn(parquet.Group{"a": integer}, object{"a": 1}),
			writeParquetColumn(parquet.Group{"a": integer, "b": parquet.String()}, object{"a": 2, "b": "x"}),
			summary{"v RECORD, v.a INTEGER, v.b STRING", "differing_schemas", true, "{1 NULL}; {2 x}"},
		},
		"integer and decimal": {writeParquetColumn(integer, 1), money,
			summary{"v NUMERIC", "differing_schemas needs_conversion", true, "1; 1.5"}},
		"two decimals": {writeParquetDecimal(38, 0, "1"), money,
			summary{"v BIGNUMERIC", "differing_schemas needs_conversion", true, "1; 1.5"}},
		"small integer, float": {writeParquetColumn(integer, 1), double,
			summary{"v FLOAT", "differing_schemas needs_conversion", true, "1; 1.5"}},
		"large integer, float": {
			writeParquetColumn(integer, 1<<53+1), double,
			summary{"v STRING", "differing_schemas exact_number needs_conversion", true, "9007199254740993; 1.5"},
		},
		"any long, float": {writeAvroColumn(`"long"`, 1), writeAvroColumn(`"double"`, 1.5),
			summary{"v FLOAT", "differing_schemas exact_number! needs_conversion", true, "1; 1.5"}},
		"wide decimal, float": {writeParquetDecimal(30, 2, "100"), double,
			summary{"v FLOAT", "differing_schemas exact_number! needs_conversion", true, "1; 1.5"}},
		"number and text": {writeAvroColumn(`"int"`, 1), writeAvroColumn(`"string"`, "x"),
			summary{"v STRING", "differing_schemas mixed_types needs_conversion", true, "1; x"}},
		"Parquet and Avro": {writeParquetColumn(integer, 1), writeAvroColumn(`"long"`, 2),
			summary{"v INTEGER", "needs_conversion", true, "1; 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			checkFiles(t, c.expected, decide.Options{}, c.a, c.b)
			rows := strings.Split(c.expected.rows, "; ")
			c.expected.rows = rows[1] + "; " + rows[0]
			checkFiles(t, c.expected, decide.Options{}, c.b, c.a)
		})
	}
}

func TestAliases(t *testing.T) {
	integer, options := parquet.Int(64), newOverrideOptions(decide.Override{Aliases: []string{"w"}})
	renamed := writeParquet(parquet.Group{"w": integer}, []object{{"w": 2}})
	checkFiles(t, summary{columns: "v INTEGER", findings: "differing_schemas renamed", requiresConversion: true}, options,
		writeParquetColumn(integer, 1), renamed)

	both := writeParquet(parquet.Group{"v": integer, "w": integer}, []object{{"v": 1, "w": 2}})
	_, err := infer.Run(t.Context(), newSampleFiles(both), infer.Options{Options: options})
	if !strings.Contains(fmt.Sprint(err), `has both "v" and "w"`) {
		t.Errorf("got %v, expected an error for a file with a key and its alias", err)
	}
}

func TestExactRecordCount(t *testing.T) {
	three := writeParquetColumn(parquet.Int(64), 1, 2, 3)
	if count := must(infer.Run(t.Context(), newSampleFiles(three, three), infer.Options{})).ExactRecordCount(); count == nil || *count != 6 {
		t.Errorf("Parquet: got %v, expected 6", count)
	}
	if count := must(infer.Run(t.Context(), newSampleFiles(three, writeAvroColumn(`"int"`, 1)),
		infer.Options{})).ExactRecordCount(); count != nil {
		t.Errorf("Avro: got %d, expected no count", *count)
	}
}

func TestCompressedFile_RequiresConversion(t *testing.T) {
	for _, file := range [][]byte{writeParquetColumn(parquet.Int(64), 1), writeAvroColumn(`"int"`, 1)} {
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		must(writer.Write(file))
		must(0, writer.Close())
		checkFiles(t, summary{"v INTEGER", "needs_conversion", true, "1"}, decide.Options{}, compressed.Bytes())
	}
}

func TestInvalidFile_ErrorNamesFileAndCause(t *testing.T) {
	parquetBytes, avroBytes := writeParquetColumn(parquet.String(), "s3cret"), writeAvroColumn(`"string"`, "s3cret")
	trailer := len(parquetBytes) - 8
	for _, c := range []struct {
		name     string
		content  []byte
		options  infer.Options
		expected string
	}{
		{name: "short", content: parquetBytes[:trailer], expected: "truncated"},
		{name: "empty.parquet", expected: "truncated"},
		{name: "text.parquet", content: []byte("id,name\n1,s3cret\n"), expected: "in another format"},
		{name: "long footer", content: slices.Concat(parquetBytes[:trailer], []byte("\xff\xff\xff\x7fPAR1")), expected: "footer is corrupt"},
		{name: "short footer", content: slices.Concat(parquetBytes[:trailer], []byte("\x02\x00\x00\x00PAR1")), expected: "footer is corrupt"},
		{name: "PARE", content: slices.Concat(parquetBytes[:trailer+4], []byte("PARE")), expected: "encrypted"},
		{name: "header", content: avroBytes[:30], expected: "header is truncated"},
		{name: "block", content: avroBytes[:len(avroBytes)-1], expected: "truncated or still being written"},
		{name: "schema.avro", content: []byte(`{"type": "record", "name": "s3cret"}`), expected: "not an Avro container file"},
		{name: "empty.avro", expected: "header is truncated"},
		{name: "envelope", content: avroBytes, options: infer.Options{RecordPath: "v"}, expected: "record_path applies to JSON only"},
		{name: "exponential", content: writeAvro(buildExponentialFields(), nil), expected: "more than 100000 columns"},
	} {
		_, err := infer.Run(t.Context(), []source.File{newSourceFile(c.name, c.content, new(atomic.Int64))}, c.options)
		if text := fmt.Sprint(err); !strings.HasPrefix(text, c.name+": ") || !strings.Contains(text, c.expected) ||
			strings.Contains(text, "s3cret") {
			t.Errorf("%s: got %v, expected %q", c.name, err, c.expected)
		}
	}
}

// buildExponentialFields defines in a few lines a record of 2^40 columns.
func buildExponentialFields() string {
	var fields strings.Builder
	fields.WriteString(`{"name": "f0", "type": {"type": "fixed", "name": "T0", "size": 1}}`)
	for i := range 40 {
		fmt.Fprintf(&fields,
			`, {"name": "f%[2]d", "type": {"type": "record", "name": "T%[2]d",
			  "fields": [{"name": "a", "type": "T%[1]d"}, {"name": "b", "type": "T%[1]d"}]}}`, i, i+1)
	}
	return fields.String()
}

// writeFilesOfSize returns files of the given size that have a column with an unresolved property.
func writeFilesOfSize(megabytes int) map[string][]byte {
	random := rand.NewChaCha8([32]byte{})
	records := make([]object, 100*megabytes)
	for i := range records {
		noise := make([]byte, 10_000)
		must(random.Read(noise))
		records[i] = object{"at": int64(i) * 1000, "noise": noise}
	}
	columns := parquet.Group{"at": parquet.Timestamp(parquet.Nanosecond), "noise": parquet.Leaf(parquet.ByteArrayType)}
	return map[string][]byte{
		"parquet": writeParquet(columns, records, parquet.SkipPageBounds("noise")),
		"avro": writeAvro(`{"name": "at", "type": `+formatLogicalType("long",
			"timestamp-nanos")+`}, {"name": "noise", "type": "bytes"}`, records),
	}
}

func TestLargeFile_ReadsOnlySchema(t *testing.T) {
	for format, content := range writeFilesOfSize(4) {
		var bytesRead atomic.Int64
		result := must(infer.Run(t.Context(), []source.File{newSourceFile(format, content, &bytesRead)}, infer.Options{}))
		if formatColumns(result) != "at TIMESTAMP, noise BYTES" || bytesRead.Load() > 100_000 {
			t.Errorf("%s: read %d of %d bytes to find %s", format, bytesRead.Load(), len(content), formatColumns(result))
		}
	}
}

// BenchmarkFileSize shows that a file's size does not change the time.
func BenchmarkFileSize(b *testing.B) {
	for _, format := range []string{"parquet", "avro"} {
		for _, megabytes := range []int{1, 10, 100} {
			b.Run(fmt.Sprintf("%s/%dMB", format, megabytes), func(b *testing.B) {
				path := filepath.Join(b.TempDir(), format)
				must(0, os.WriteFile(path, writeFilesOfSize(megabytes)[format], 0o600))
				files := must(source.Finder{}.Find(b.Context(), []string{path}))
				for b.Loop() {
					must(infer.Run(b.Context(), files, infer.Options{}))
				}
			})
		}
	}
}
