package contract_test

import (
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
)

var orderContract = fileSet{"c.json": `{"type": "object", "required": ["id"], "additionalProperties": false, "properties": {
	"id": {"type": "integer"}, "code": {"type": "string"}, "due": {"type": ["string", "null"], "format": "date"},
	"lines": {"type": "array", "items": {"type": "object", "required": ["n"], "properties": {"n": {"type": "number"}}}}}}`}

const orderColumns = "id INTEGER, code STRING, due DATE, lines REPEATED RECORD, lines.n FLOAT"

func TestSamples(t *testing.T) {
	withSamples := func(lines ...string) fileSet { return orderContract.withFile("s.jsonl", strings.Join(lines, "\n")) }
	const valid = `{"id": 1, "code": "2031-01-02", "due": null, "lines": [{"n": 1}]}`
	protoFiles := fileSet{"c.proto": proto3 + `message M { int64 order_id = 1; uint64 size = 2;
		map<string, int32> by_key = 3; double d = 4; }`}
	checkCases(t, map[string]testCase{
		"the contract chooses among the compatible types": {files: withSamples(valid), columns: orderColumns},
		"a sample that sorts before the contract": {
			files: orderContract.withFile("a.jsonl", valid+"\n{}"), columns: orderColumns, findings: "contract_violation id a.jsonl:2",
		},
		"wrong types": {
			files:    withSamples(valid, `{"id": 2, "code": 5}`, `{"id": 3, "due": "`+secret+`"}`, `{"id": 1.5}`),
			columns:  "id FLOAT, code STRING, due STRING, lines REPEATED RECORD, lines.n FLOAT",
			findings: "contract_violation id s.jsonl:4, contract_violation code s.jsonl:2, near_miss due, contract_violation due s.jsonl:3",
		},
		"wrong shape": {
			files: withSamples(valid, `{"id": 2, "lines": [1]}`), columns: "id INTEGER, code STRING, due DATE, lines JSON",
			findings: "mixed_shapes lines, contract_violation lines s.jsonl:2",
		},
		"null, missing and unknown keys": {
			files:    withSamples(valid, `{"id": null}`, `{"id": 3, "lines": [{"n": 1, "open": true}, {}]}`, `{"id": 4, "extra": true}`),
			columns:  orderColumns + ", lines.open BOOLEAN, extra BOOLEAN",
			findings: "contract_violation id s.jsonl:2, contract_violation lines.n s.jsonl:3, contract_violation extra s.jsonl:4",
		},
		"on_conflict": {
			files: withSamples(valid, `{"id": 2, "extra": 1}`), options: `on_conflict = "fail"`,
			errorText: `s.jsonl:2: column "extra": The contract c.json does not allow this key`,
		},
		"a number is as exact as its samples": {
			files:   newObjectSchema(`"n": {"type": "number"}`).withFile("s.jsonl", `{"n": 12345678901234567890.12}`),
			columns: "n NUMERIC", findings: "exact_number n",
		},
		"canonical protobuf JSON": {
			files:   protoFiles.withFile("s.jsonl", `{"orderId": "1", "size": "18446744073709551615", "byKey": {"a": 1}, "d": "NaN"}`),
			options: `on_conflict = "fail"`, columns: "orderId INTEGER, size NUMERIC, byKey JSON, d FLOAT", findings: "contract_json byKey",
		},
		"protobuf JSON with the original names": {
			files:   protoFiles.withFile("s.jsonl", `{"order_id": "1", "by_key": {}}`),
			columns: "order_id INTEGER, size NUMERIC, by_key JSON, d FLOAT", findings: "contract_json by_key",
		},
		"CSV": {
			files:   orderContract.withFile("s.csv", "id,code,due\n1,10,\n,11,\n3,12,\n"),
			columns: orderColumns, findings: "needs_conversion, contract_violation id s.csv:3",
		},
		"CSV without a header": {
			files: newObjectSchema(`"a": {"type": "integer"}`).withFile("s.csv", "1\n2\n"), options: `csv = { header_row = 0 }`,
			columns: "a INTEGER, column_1 INTEGER", findings: "needs_conversion",
		},
		"Hive partitions": {
			files: orderContract.withFile("day=2031-01-02/s.jsonl", valid), columns: orderColumns + ", day DATE", findings: "hive_partition_key day",
		},
		"record_path": {
			files: withSamples(`{"data": [` + valid + `]}`), options: `record_path = "data"`, columns: orderColumns, findings: "needs_conversion",
		},
		"a contract of the envelope": {files: withSamples(valid), options: `record_path = "lines"`, errorText: "describes the envelope"},
	})
}

func TestSamples_ContractHasNoRecords(t *testing.T) {
	result, options, err := testCase{files: orderContract.withFile("s.csv", "id,code\n1,1.50\n2,NA\n")}.runInference(t)
	if err != nil {
		t.Fatal(err)
	}
	if id := result.Columns[0]; result.RecordCount != 2 || id.NonNullCount != 2 || id.ParentCount != 2 {
		t.Errorf("%d records, and id in %d of %d", result.RecordCount, id.NonNullCount, id.ParentCount)
	}
	var rows strings.Builder
	err = convert.Write(t.Context(), &rows, result, result.Files, options)
	if expected := `{"id":1,"code":"1.50"}` + "\n" + `{"id":2,"code":"NA"}` + "\n"; err != nil || rows.String() != expected {
		t.Errorf("rows: %s, error: %v", &rows, err)
	}
}
