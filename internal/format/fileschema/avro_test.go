package fileschema_test

import (
	"bytes"
	"math"
	"math/big"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
)

func writeAvro(fields string, records []object, options ...ocf.WriterOpt) []byte {
	var file bytes.Buffer
	writer := must(ocf.NewWriter(&file, avro.MustParse(`{"type": "record", "name": "Row", "namespace": "shop", "fields": [`+fields+`]}`),
		options...))
	for _, record := range records {
		must(0, writer.Encode(record))
	}
	must(0, writer.Close())
	return file.Bytes()
}

// writeAvroColumn has the one column v, and a record for each value.
func writeAvroColumn(column string, values ...any) []byte {
	var records []object
	for _, value := range values {
		records = append(records, object{"v": value})
	}
	return writeAvro(`{"name": "v", "type": `+column+`}`, records)
}

// writeLargeAvroColumn is writeAvroColumn for a file of which only the header is read.
func writeLargeAvroColumn(column string, value any) []byte {
	return writeAvro(`{"name": "v", "type": `+column+`}`, []object{{"v": value}},
		ocf.WithMetadata(map[string][]byte{"padding": generatePadding()}))
}

func formatLogicalType(underlying, name string) string {
	return `{"type": "` + underlying + `", "logicalType": "` + name + `"}`
}

func TestAvroScalars(t *testing.T) {
	nanos := formatLogicalType("long", "timestamp-nanos")
	checkCases(t, map[string]sampleCase{
		"boolean": {file: writeAvroColumn(`["null", "boolean"]`, true, nil), expected: summary{columns: "v BOOLEAN", rows: "true; NULL"}},
		"long":    {file: writeAvroColumn(`"long"`, int64(math.MaxInt64)), expected: summary{columns: "v INTEGER", rows: "9223372036854775807"}},
		"double":  {file: writeAvroColumn(`"double"`, 0.1, math.Inf(1)), expected: summary{columns: "v FLOAT", rows: "0.1; Infinity"}},
		"bytes":   {file: writeAvroColumn(`"bytes"`, []byte{255}), expected: summary{columns: "v BYTES", rows: "/w=="}},
		"fixed": {file: writeAvroColumn(`{"type": "fixed", "name": "F", "size": 1}`, []byte{255}),
			expected: summary{columns: "v BYTES", rows: "/w=="}},
		"enum": {file: writeAvroColumn(`{"type": "enum", "name": "E", "symbols": ["A", "B"]}`, "B"),
			expected: summary{columns: "v STRING", rows: "B"}},
		"decimal": {
			file:     writeAvroColumn(`{"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 18}`, big.NewRat(-1, 1e18)),
			expected: summary{columns: "v BIGNUMERIC", rows: "-0.000000000000000001"},
		},
		"unknown logical type": {file: writeAvroColumn(formatLogicalType("long", "ticks"), 5),
			expected: summary{columns: "v INTEGER", rows: "5"}},
		"date": {file: writeAvroColumn(formatLogicalType("int", "date"), -1),
			expected: summary{columns: "v DATE", rows: "1969-12-31"}},
		"time": {file: writeAvroColumn(formatLogicalType("long", "time-micros"), 1),
			expected: summary{columns: "v TIME", rows: "00:00:00.000001"}},
		"optional timestamp": {
			file:     writeAvroColumn(`["null", `+formatLogicalType("long", "timestamp-millis")+`]`, -1, nil),
			expected: summary{columns: "v TIMESTAMP", rows: "1969-12-31T23:59:59.999000Z; NULL"},
		},
		"local timestamp": {file: writeAvroColumn(formatLogicalType("long", "local-timestamp-micros"), 1),
			expected: summary{columns: "v DATETIME", rows: "1970-01-01T00:00:00.000001"}},
		"unused nanos": {file: writeAvroColumn(nanos, 1000),
			expected: summary{"v TIMESTAMP", "needs_conversion", true, "1970-01-01T00:00:00.000001Z"}},
		"used nanos": {file: writeAvroColumn(nanos, 1),
			expected: summary{"v STRING", "too_precise", true, "1970-01-01T00:00:00.000000001Z"}},
		"unread nanos": {file: writeLargeAvroColumn(nanos, 1),
			expected: summary{columns: "v TIMESTAMP", findings: "nanoseconds!", requiresConversion: true}},
		"exported JSON": {file: writeAvroColumn(`{"type": "string", "sqlType": "JSON"}`, `{"a": 1}`),
			expected: summary{columns: "v JSON", rows: `{"a":1}`}},
		"exported DATETIME": {
			file:     writeAvroColumn(formatLogicalType("string", "datetime"), "2024-01-31T12:00:00"),
			expected: summary{"v DATETIME", "needs_conversion", true, "2024-01-31T12:00:00"},
		},
	})
}

func TestAvroLayouts(t *testing.T) {
	type list = []any
	const nullableElements = `{"type": "array", "items": ["null", "int"]}`
	checkCases(t, map[string]sampleCase{
		"no null element": {file: writeAvroColumn(nullableElements, list{1}, list{}),
			expected: summary{columns: "v REPEATED INTEGER", rows: "[1]; []"}},
		"null element": {file: writeAvroColumn(nullableElements, list{1, nil}),
			expected: summary{"v JSON", "needs_conversion null_elements", true, "[1,null]"}},
		"unread elements": {file: writeLargeAvroColumn(nullableElements, list{1}),
			expected: summary{"v REPEATED INTEGER", "maybe_null_elements!", true, "[1]"}},
		"elements with a mode override": {
			writeLargeAvroColumn(nullableElements, list{1}), newOverrideOptions(decide.Override{Mode: "REPEATED"}),
			summary{"v REPEATED INTEGER", "maybe_null_elements", true, "[1]"},
		},
		"map": {
			file:     writeAvroColumn(`{"type": "map", "values": ["null", "int"]}`, object{"k": 1}, object{"n": nil}),
			expected: summary{columns: "v REPEATED RECORD, v.key STRING, v.value INTEGER", rows: "[{k 1}]; [{n NULL}]"},
		},
		"union": {
			file: writeAvroColumn(`["null", "string", `+formatLogicalType("int",
				"date")+`, {"type": "record", "name": "Cat", "fields": [{"name": "lives", "type": "int"}]}]`,
				"x", int32(1), object{"lives": 9}, nil),
			expected: summary{
				"v RECORD, v.string_value STRING, v.int_value DATE, v.Cat_value RECORD, v.Cat_value.lives INTEGER", "needs_conversion", true,
				"{x NULL NULL}; {NULL 1970-01-02 NULL}; {NULL NULL {9}}; NULL",
			},
		},
		"recursion": {file: writeAvroColumn(`["null", "Row"]`, object{"v": object{"v": nil}}),
			expected: summary{"v JSON", "too_deep", true, `{"v":{"v":null}}`}},
		"a name used twice": {
			file: writeAvro(`{"name": "a", "type": {"type": "record", "name": "P", "fields": [{"name": "x", "type": "int"}]}},
			  {"name": "b", "type": "shop.P"}`,
				[]object{{"a": object{"x": 1}, "b": object{"x": 2}}}),
			expected: summary{columns: "a RECORD, a.x INTEGER, b RECORD, b.x INTEGER", rows: "{1} {2}"},
		},
		"always null": {
			file:     writeAvro(`{"name": "a", "type": "int"}, {"name": "b", "type": "null"}`, []object{{"a": 1, "b": nil}}),
			expected: summary{columns: "a INTEGER, b STRING", findings: "no_evidence", rows: "1 NULL"},
		},
	})
}

func TestAvro_DocBecomesDescription(t *testing.T) {
	file := writeAvro(`{"name": "v", "type": "int", "doc": "In cents"}`, []object{{"v": 1}}, ocf.WithCodec(ocf.SnappyCodec()))
	for expected, options := range map[string]decide.Options{"In cents": {},
		"Mine": newOverrideOptions(decide.Override{Description: "Mine"})} {
		if actual := checkFiles(t, summary{columns: "v INTEGER", rows: "1"}, options, file).Schema[0].Description; actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
