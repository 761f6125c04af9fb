package contract_test

import (
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

func TestAvroSchema_HasColumnsOfContainerFile(t *testing.T) {
	const text = `{"type": "record", "name": "Order", "fields": [
		{"name": "id", "type": "long", "doc": "The number"},
		{"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}},
		{"name": "at", "type": ["null", {"type": "long", "logicalType": "timestamp-micros"}]},
		{"name": "tags", "type": {"type": "map", "values": "string"}},
		{"name": "either", "type": ["int", "string"]},
		{"name": "parts", "type": {"type": "array", "items": "Order"}}]}`
	var container strings.Builder
	writer, err := ocf.NewWriter(&container, avro.MustParse(text))
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	const expected = "id INTEGER [The number], total NUMERIC, at TIMESTAMP, tags REPEATED RECORD, tags.key STRING, tags.value STRING, " +
		"either RECORD, either.int_value INTEGER, either.string_value STRING, parts REPEATED JSON"
	for _, files := range []fileSet{{"a.avro": container.String()}, {"c.avsc": text}, {"a.avro": container.String(), "c.avsc": text}} {
		result, _, err := testCase{files: files}.runInference(t)
		if err != nil {
			t.Fatal(err)
		}
		if actual := formatColumns(result); actual != expected || strings.Contains(formatFindings(result), "violation") {
			t.Errorf("%d files: %s\n%v", len(files), actual, result.Findings)
		}
	}
}

func TestAvroSchema(t *testing.T) {
	const (
		order = `{"type": "record", "name": "Order", "namespace": "shop", "fields": [{"name": "to", "type": "Address"},
			{"name": "from", "type": ["null", "shop.Address"]}]}`
		address = `{"type": "record", "name": "shop.Address", "fields": [{"name": "zip", "type": "string"}]}`
		columns = "to RECORD, to.zip STRING, from RECORD, from.zip STRING"
		union   = "[" + address + "," + order + "]"
	)
	const link = `{"type": "record", "name": "R%[2]d", "fields": [{"name": "a", "type": "R%[1]d"}, {"name": "b", "type": "R%[1]d"}]},`
	checkCases(t, map[string]testCase{
		"a type in a file of its name": {
			files: fileSet{"order.avsc": order, "Address.avsc": address}, entries: []string{"order.avsc"}, columns: columns,
		},
		"a type in another of the files": {files: fileSet{"a.avsc": order, "b.avsc": address}, columns: columns},
		"an undefined type":              {files: fileSet{"a.avsc": order}, errorText: `Address" is not defined`},
		"a union with root_type":         {files: fileSet{"c.avsc": union}, options: `root_type = "Order"`, columns: columns},
		"a union without root_type":      {files: fileSet{"c.avsc": union}, errorText: "shop.Address, shop.Order. To select one"},
		"nullable elements": {
			files: fileSet{"c.avsc": `{"type": "record", "name": "R",
				"fields": [{"name": "a", "type": {"type": "array", "items": ["null", "int"]}}]}`},
			columns: "a REPEATED INTEGER", findings: "maybe_null_elements a c.avsc",
		},
		"exponential names": {
			files:   fileSet{"c.avsc": `[{"type": "fixed", "name": "R0", "size": 1},` + formatChain(40, link) + `"null"]`},
			options: `root_type = "R40"`, errorText: "more than 100000 columns",
		},
	})
}
