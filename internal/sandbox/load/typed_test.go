package load_test

import (
	"bytes"
	"math/big"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
)

func encodeParquet[Record any](t *testing.T, records ...Record) string {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, records); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// checkOwnSchema loads content into its own schema.
func checkOwnSchema(t *testing.T, options load.Options, content, expectedType string, expectedRows ...string) {
	t.Helper()
	source := load.Source{Content: []byte(content)}
	fields, err := load.ReadSchema(options, source)
	if actual := (data.Type{Kind: data.Struct, Members: data.Members(fields)}).String(); err != nil || actual != expectedType {
		t.Fatalf("got %s, %v\nwant %s", actual, err, expectedType)
	}
	result, err := load.ReadFiles(fields, options, source)
	if err != nil || len(result.Rows) != len(expectedRows) {
		t.Fatalf("%d rows, %v", len(result.Rows), err)
	}
	for i, row := range result.Rows {
		if formatValues(row) != expectedRows[i] {
			t.Errorf("got %s, expected %s", formatValues(row), expectedRows[i])
		}
	}
}

func TestParquet_Wrappers(t *testing.T) {
	type record struct {
		L []int32           `parquet:"l,list"`
		M map[string]string `parquet:"m"`
		E string            `parquet:"e,enum,optional"`
	}
	file := encodeParquet(t, record{[]int32{-1, 2}, map[string]string{"k": "v"}, "a"}, record{})
	options := load.Options{SourceFormat: load.Parquet}
	checkOwnSchema(t, options, file,
		"STRUCT<l STRUCT<list ARRAY<STRUCT<element INT64>>>, m STRUCT<key_value ARRAY<STRUCT<key STRING, value STRING>>>, e BYTES>",
		"(((-1)|(2)))|(((k|v)))|YQ==", "()|()|NULL")
	options.ParquetOptions = load.ParquetOptions{EnumAsString: true, EnableListInference: true, MapTargetType: "ARRAY_OF_STRUCT"}
	checkOwnSchema(t, options, file,
		"STRUCT<l ARRAY<INT64>, m ARRAY<STRUCT<key STRING, value STRING>>, e STRING>",
		"(-1|2)|((k|v))|a", "||NULL")
}

func TestParquet_Scalars(t *testing.T) {
	type decimal struct {
		A int64 `parquet:"a,decimal(10:18)"`
	}
	type instant struct {
		A int64 `parquet:"a,timestamp(microsecond)"`
	}
	type lists struct {
		A [][]int64 `parquet:"a,list" parquet-element:",list"`
	}
	const asParquet = `"sourceFormat":"PARQUET"`
	checkLoad(t, formatField("NUMERIC"), asParquet, encodeParquet(t, decimal{-15e9}), "-1.5")
	checkLoad(t, formatField("NUMERIC"), asParquet, encodeParquet(t, decimal{1}), "!out of valid NUMERIC range")
	checkLoad(t, formatField("BIGNUMERIC"), asParquet, encodeParquet(t, decimal{1}), "!changed type")
	checkLoad(t, formatField("BIGNUMERIC"), asParquet+`,"decimalTargetTypes":["STRING","BIGNUMERIC"]`, encodeParquet(t, decimal{1}),
		"0.0000000001")
	checkLoad(t, formatField("DATETIME"), asParquet, encodeParquet(t, instant{1}), "1970-01-01T00:00:00.000001")
	checkLoad(t, formatField("INT64"), asParquet, encodeParquet(t, struct{ A uint32 }{1 << 31}), "2147483648")
	checkLoad(t, formatField("INT64"), asParquet, encodeParquet(t, struct{ A uint64 }{1 << 63}), "!out of the range")
	checkLoad(t, formatField("JSON"), asParquet, encodeParquet(t, struct{ A string }{"1"}), "!Unsupported field type: JSON")
	checkLoad(t, formatField("INT64"), asParquet+`,"parquetOptions":{"enableListInference":true}`, encodeParquet(t, lists{}), "!Nested arrays")
	checkLoad(t, formatField("INT64"), asParquet, "a,b", "!not in Parquet format")
}

func TestAvro_Types(t *testing.T) {
	var file bytes.Buffer
	writer, err := ocf.NewWriter(&file, avro.MustParse(`{"type":"record","name":"Node","namespace":"x","fields":[
		{"name":"nothing","type":"null"},
		{"name":"next","type":["null","Node"]},
		{"name":"at","type":["null",{"type":"long","logicalType":"local-timestamp-millis"}]},
		{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}},
		{"name":"suit","type":{"type":"enum","name":"Suit","symbols":["A","B"]}},
		{"name":"hands","type":{"type":"map","values":{"type":"array","items":"Suit"}}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	record := map[string]any{
		"nothing": nil, "next": nil, "at": time.UnixMilli(1500).UTC(), "price": big.NewRat(-5, 2), "suit": "A",
		"hands": map[string]any{"k": []any{"B"}},
	}
	if err := writer.Encode(record); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	const rest = ", price NUMERIC, suit STRING, hands ARRAY<STRUCT<key STRING, value ARRAY<STRING>>>>"
	checkOwnSchema(t, load.Options{SourceFormat: load.Avro}, file.String(), "STRUCT<at INT64"+rest, "1500|-2.5|A|((k|(B)))")
	checkOwnSchema(t, load.Options{SourceFormat: load.Avro, UseAvroLogicalTypes: true}, file.String(),
		"STRUCT<at DATETIME"+rest, "1970-01-01T00:00:01.500000|-2.5|A|((k|(B)))")
	checkLoad(t, formatField("INT64"), `"sourceFormat":"AVRO"`, file.String(), "!Cannot add fields")
}
