package fileschema_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
)

type object = map[string]any

func writeParquet(columns parquet.Group, records []object, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	writer := parquet.NewWriter(&file, append(options, parquet.NewSchema("sample", columns))...)
	for _, record := range records {
		must(0, writer.Write(record))
	}
	must(0, writer.Close())
	return file.Bytes()
}

// writeParquetColumn has the one column v, and a record for each value.
func writeParquetColumn(column parquet.Node, values ...any) []byte {
	var records []object
	for _, value := range values {
		records = append(records, object{"v": value})
	}
	return writeParquet(parquet.Group{"v": column}, records)
}

// writeParquetStructs is for maps and optional elements, which the library accepts only from a struct.
func writeParquetStructs[Record any](records []Record, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	must(0, parquet.Write(&file, records, options...))
	return file.Bytes()
}

// generatePadding returns bytes that make a file too large for its records to be read.
func generatePadding() []byte {
	noise := make([]byte, fileschema.SmallFileBytes)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	return noise
}

func withPadding() parquet.WriterOption {
	return parquet.KeyValueMetadata("padding", string(generatePadding()))
}

// writeLargeParquetColumn is writeParquetColumn for a file of which only the footer is read.
func writeLargeParquetColumn(column parquet.Node, value any) []byte {
	return writeParquet(parquet.Group{"v": column}, []object{{"v": value}}, withPadding())
}

func writeParquetDecimal(precision, scale int, unscaled string) []byte {
	number, _ := new(big.Int).SetString(unscaled, 10)
	return writeParquetColumn(parquet.Decimal(scale, precision, parquet.ByteArrayType), append([]byte{0}, number.Bytes()...))
}

// float16 is a type that the library reads and does not offer.
type float16 struct{ parquet.Type }

func (float16) LogicalType() *format.LogicalType {
	return &format.LogicalType{Value: &format.Float16Type{}}
}

type sampleCase struct {
	file     []byte
	options  decide.Options
	expected summary
}

func checkCases(t *testing.T, cases map[string]sampleCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { checkFiles(t, c.expected, c.options, c.file) })
	}
}

func TestParquetScalars(t *testing.T) {
	const nines = "99999999999999999999999999999999999999"
	local := func(unit parquet.TimeUnit) parquet.Node { return parquet.TimestampAdjusted(unit, false) }
	point := []byte("\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\xf0\x3f\x00\x00\x00\x00\x00\x00\x00\x40")
	geoParquet := func(column string) []byte {
		return writeParquet(parquet.Group{"v": parquet.Optional(parquet.Leaf(parquet.ByteArrayType))}, []object{{"v": point}},
			parquet.KeyValueMetadata("geo", `{"columns": {"v": `+column+`}}`))
	}
	checkCases(t, map[string]sampleCase{
		"boolean": {file: writeParquetColumn(parquet.Optional(parquet.Leaf(parquet.BooleanType)), true, nil),
			expected: summary{columns: "v BOOLEAN", rows: "true; NULL"}},
		"int64": {file: writeParquetColumn(parquet.Int(64), int64(math.MinInt64)),
			expected: summary{columns: "v INTEGER", rows: "-9223372036854775808"}},
		"uint32": {file: writeParquetColumn(parquet.Uint(32), uint32(math.MaxUint32)),
			expected: summary{columns: "v INTEGER", rows: "4294967295"}},
		"small uint64": {file: writeParquetColumn(parquet.Uint(64), uint64(7)), expected: summary{columns: "v INTEGER", rows: "7"}},
		"large uint64": {file: writeParquetColumn(parquet.Uint(64), uint64(math.MaxUint64)),
			expected: summary{"v NUMERIC", "exact_number", true, "18446744073709551615"}},
		"double": {file: writeParquetColumn(parquet.Leaf(parquet.DoubleType), 0.1, math.NaN(), math.Inf(-1)),
			expected: summary{columns: "v FLOAT", rows: "0.1; NaN; -Infinity"}},
		"float": {file: writeParquetColumn(parquet.Leaf(parquet.FloatType), float32(0.1)),
			expected: summary{columns: "v FLOAT", rows: "0.10000000149011612"}},
		"decimal": {file: writeParquetColumn(parquet.Decimal(2, 9, parquet.Int32Type), int32(-5)),
			expected: summary{columns: "v NUMERIC", rows: "-0.05"}},
		"decimal(38, 9)":  {file: writeParquetDecimal(38, 9, nines), expected: summary{columns: "v NUMERIC", rows: nines[:29] + "." + nines[:9]}},
		"decimal(38, 10)": {file: writeParquetDecimal(38, 10, "1"), expected: summary{columns: "v BIGNUMERIC", rows: "0.0000000001"}},
		"decimal(38, 0)":  {file: writeParquetDecimal(38, 0, nines), expected: summary{columns: "v BIGNUMERIC", rows: nines}},
		"decimal(76, 0)": {file: writeParquetDecimal(76, 0, nines+nines),
			expected: summary{columns: "v STRING", findings: "exact_number", rows: nines + nines}},

		"text that looks like a date": {file: writeParquetColumn(parquet.String(), "2024-01-31"),
			expected: summary{columns: "v STRING", rows: "2024-01-31"}},
		"enum": {file: writeParquetColumn(parquet.Enum(), "RED"), expected: summary{columns: "v STRING", rows: "RED"}},
		"unannotated bytes": {file: writeParquetColumn(parquet.Leaf(parquet.ByteArrayType), []byte("é")),
			expected: summary{columns: "v BYTES", findings: "bytes_or_text", rows: "w6k="}},
		"bytes declared text": {
			writeParquetColumn(parquet.Leaf(parquet.ByteArrayType), []byte("é")), newOverrideOptions(decide.Override{Type: "STRING"}),
			summary{"v STRING", "needs_conversion", true, "é"},
		},
		"FLOAT16": {
			file: writeParquetColumn(parquet.Leaf(float16{parquet.FixedLenByteArrayType(2)}), [2]byte{0, 0xbe}, [2]byte{1, 0},
				[2]byte{0xff, 0x7b}, [2]byte{0, 0xfc}, [2]byte{1, 0x7c}),
			expected: summary{"v FLOAT", "needs_conversion", true, "-1.5; 5.960464477539063e-08; 65504; -Infinity; NaN"},
		},
		"INTERVAL": {file: writeParquetColumn(parquet.IntervalNode(), [12]byte{0: 14, 4: 3, 8: 5}),
			expected: summary{"v INTERVAL", "needs_conversion", true, "1-2 3 0:0:0.005"}},
		"UUID": {file: writeParquetColumn(parquet.UUID(), [16]byte{15: 1}),
			expected: summary{"v STRING", "needs_conversion", true, "00000000-0000-0000-0000-000000000001"}},
		"JSON": {file: writeParquetColumn(parquet.JSON(), `{"a": [1]}`),
			expected: summary{"v JSON", "needs_conversion", true, `{"a":[1]}`}},
		"projected geometry": {file: geoParquet(`{"encoding": "WKB", "crs": {"id": {"code": 3857}}}`),
			expected: summary{"v BYTES", "needs_conversion", true, "AQEAAAAAAAAAAADwPwAAAAAAAABA"}},
		"geographic geometry": {file: geoParquet(`{"encoding": "WKB"}`),
			expected: summary{columns: "v GEOGRAPHY", rows: "0101000000000000000000f03f0000000000000040"}},

		"date": {file: writeParquetColumn(parquet.Date(), int32(-1)), expected: summary{columns: "v DATE", rows: "1969-12-31"}},
		"time": {file: writeParquetColumn(parquet.Time(parquet.Millisecond), int32(1500)),
			expected: summary{columns: "v TIME", rows: "00:00:01.500000"}},
		"timestamp": {file: writeParquetColumn(parquet.Timestamp(parquet.Microsecond), int64(-1)),
			expected: summary{columns: "v TIMESTAMP", rows: "1969-12-31T23:59:59.999999Z"}},
		"local micros": {file: writeParquetColumn(local(parquet.Microsecond), int64(1)),
			expected: summary{columns: "v DATETIME", rows: "1970-01-01T00:00:00.000001"}},
		"local millis": {file: writeParquetColumn(local(parquet.Millisecond), int64(1000)),
			expected: summary{"v DATETIME", "needs_conversion", true, "1970-01-01T00:00:01"}},
		"millis, as is": {writeParquetColumn(local(parquet.Millisecond), int64(1000)), decide.Options{AsIsOnly: true},
			summary{columns: "v TIMESTAMP", rows: "1970-01-01T00:00:01Z"}},
		"unused nanos": {file: writeParquetColumn(local(parquet.Nanosecond), int64(1000)),
			expected: summary{"v DATETIME", "needs_conversion", true, "1970-01-01T00:00:00.000001"}},
		"unread nanos": {file: writeLargeParquetColumn(local(parquet.Nanosecond), int64(1000)),
			expected: summary{"v DATETIME", "nanoseconds!", true, "1970-01-01T00:00:00.000001"}},
		"nanos in bounds": {file: writeLargeParquetColumn(local(parquet.Nanosecond), int64(1)),
			expected: summary{"v STRING", "too_precise", true, "1970-01-01 00:00:00.000000001"}},
		"nanos between bounds": {
			file:     writeParquetColumn(local(parquet.Nanosecond), int64(0), int64(1), int64(1e9)),
			expected: summary{"v STRING", "too_precise", true, "1970-01-01 00:00:00; 1970-01-01 00:00:00.000000001; 1970-01-01 00:00:01"},
		},
		"INT96": {file: writeParquetColumn(parquet.Leaf(parquet.Int96Type), deprecated.Int96{1000, 0, 2_440_589}),
			expected: summary{columns: "v TIMESTAMP", rows: "1970-01-02T00:00:00.000001Z"}},
		"unread INT96": {
			file:     writeLargeParquetColumn(parquet.Leaf(parquet.Int96Type), deprecated.Int96{1000, 0, 2_440_589}),
			expected: summary{"v TIMESTAMP", "nanoseconds!", true, "1970-01-02T00:00:00.000001Z"},
		},
		"unread INT96 from Spark": {
			file: writeParquet(parquet.Group{"v": parquet.Leaf(parquet.Int96Type)}, []object{{"v": deprecated.Int96{1000, 0, 2_440_589}}},
				withPadding(), parquet.KeyValueMetadata("org.apache.spark.version", "3.5.1")),
			expected: summary{columns: "v TIMESTAMP", rows: "1970-01-02T00:00:00.000001Z"},
		},
		"INT96 past 9999": {file: writeParquetColumn(parquet.Leaf(parquet.Int96Type), deprecated.Int96{0, 0, 9_000_000}),
			expected: summary{columns: "v TIMESTAMP", findings: "near_miss!", requiresConversion: true}},
	})
}

func TestParquetLayouts(t *testing.T) {
	type list = []any
	type lists []struct {
		V []*int64 `parquet:"v,list"`
	}
	type maps []struct {
		V map[string]int64 `parquet:"v"`
	}
	one := new(int64(1))
	number := parquet.Int(64)
	checkCases(t, map[string]sampleCase{
		"list": {file: writeParquetStructs(lists{{[]*int64{one, one}}, {}}),
			expected: summary{columns: "v REPEATED INTEGER", rows: "[1 1]; []"}},
		"bare repeated": {file: writeParquetColumn(parquet.Repeated(number), list{1, 2}, list{}),
			expected: summary{columns: "v REPEATED INTEGER", rows: "[1 2]; []"}},
		"null element": {file: writeParquetStructs(lists{{[]*int64{one, nil}}}),
			expected: summary{"v JSON", "needs_conversion null_elements", true, "[1,null]"}},
		"null element in the footer": {
			file:     writeParquetStructs(lists{{[]*int64{one, nil}}}, withPadding()),
			expected: summary{"v JSON", "needs_conversion null_elements", true, "[1,null]"},
		},
		"no null element in the footer": {file: writeParquetStructs(lists{{[]*int64{one}}}, withPadding()),
			expected: summary{columns: "v REPEATED INTEGER", rows: "[1]"}},
		"list of lists": {file: writeParquetColumn(parquet.List(parquet.List(number)), list{list{1}, list{}}),
			expected: summary{"v JSON", "needs_conversion nested_arrays", true, "[[1],[]]"}},
		"wrapped lists": {
			writeParquetColumn(parquet.List(parquet.List(number)), list{list{1}}), decide.Options{NestedArrays: decide.NestWrap},
			summary{"v REPEATED RECORD, v.value REPEATED INTEGER", "needs_conversion", true, ""},
		},
		"records in a list": {
			file: writeParquetColumn(parquet.List(parquet.Group{"a": parquet.Optional(number), "b": parquet.List(parquet.String())}),
				list{object{"a": 1, "b": list{"x", "y"}}, object{"b": list{}}}, list{}),
			expected: summary{columns: "v REPEATED RECORD, v.a INTEGER, v.b REPEATED STRING", rows: "[{1 [x y]} {NULL []}]; []"},
		},
		"null record": {
			file:     writeParquetColumn(parquet.Optional(parquet.Group{"a": number, "b": number}), nil, object{"a": 1, "b": 2}),
			expected: summary{columns: "v RECORD, v.a INTEGER, v.b INTEGER", rows: "NULL; {1 2}"},
		},
		"map": {
			file:     writeParquetStructs(maps{{map[string]int64{"k": 1}}, {}}),
			expected: summary{columns: "v REPEATED RECORD, v.key STRING, v.value INTEGER", rows: "[{k 1}]; []"},
		},
		"brotli": {file: writeParquetColumn(parquet.Compressed(number, &parquet.Brotli), 1),
			expected: summary{"v INTEGER", "needs_conversion", true, "1"}},
		"illegal name": {
			file:     writeParquet(parquet.Group{"a.b": number}, []object{{"a.b": 1}}),
			expected: summary{columns: "a_b INTEGER", findings: "renamed", requiresConversion: true},
		},
	})
}

func TestParquet_JSONColumnKeysAreChecked(t *testing.T) {
	files := newSampleFiles(writeParquetColumn(parquet.JSON(), `{"ssn": 1, "ssn": 2}`))
	result := must(infer.Run(t.Context(), files, infer.Options{}))
	err := convert.Write(t.Context(), io.Discard, result, result.Files, infer.Options{})
	if !strings.Contains(fmt.Sprint(err), "duplicate key") {
		t.Errorf("convert: got %v, expected an error for the duplicate key", err)
	}
	checkFiles(t, summary{columns: "v STRING", findings: "needs_conversion", requiresConversion: true},
		newOverrideOptions(decide.Override{Type: "STRING"}),
		writeParquetColumn(parquet.JSON(), `{"ssn": 1, "ssn": 2}`))

	options := infer.Options{Options: decide.Options{Overrides: decide.Overrides{"**.ssn": {Exclude: true}}}}
	if _, err := infer.Run(t.Context(), files, options); !strings.Contains(fmt.Sprint(err), "cannot protect") {
		t.Errorf("exclude: got %v, expected an error for the unprotected key", err)
	}
}

// legacyList is a group that is marked as a list, regardless of its fields.
type legacyList struct{ parquet.Group }

func (legacyList) Type() parquet.Type { return parquet.List(parquet.String()).Type() }

func TestParquet_LegacyListLayouts(t *testing.T) {
	number := parquet.Int(64)
	for name, c := range map[string]struct {
		repeated parquet.Node
		expected summary
	}{
		"element": {number, summary{columns: "v REPEATED INTEGER", rows: "[1 2]"}},
		"bag":     {parquet.Group{"item": number}, summary{columns: "v REPEATED INTEGER", rows: "[1 2]"}},
		"array":   {parquet.Group{"item": number}, summary{columns: "v REPEATED RECORD, v.item INTEGER", rows: "[{1} {2}]"}},
		"v_tuple": {parquet.Group{"item": number}, summary{columns: "v REPEATED RECORD, v.item INTEGER", rows: "[{1} {2}]"}},
	} {
		t.Run(name, func(t *testing.T) {
			var file bytes.Buffer
			writer := parquet.NewWriter(&file, parquet.NewSchema("sample",
				parquet.Group{"v": legacyList{parquet.Group{name: parquet.Repeated(c.repeated)}}}))
			must(writer.WriteRows([]parquet.Row{{parquet.Int64Value(1).Level(0, 1, 0), parquet.Int64Value(2).Level(1, 1, 0)}}))
			must(0, writer.Close())
			checkFiles(t, c.expected, decide.Options{}, file.Bytes())
		})
	}
}
