package convert_test

import (
	"testing"
)

func TestWrite_AddsHivePartitions(t *testing.T) {
	type row struct {
		ID int64 `parquet:"id"`
	}
	const record = `{"id": 1}`
	runCases(t, map[string]testCase{
		"every format": {
			files: map[string]string{
				"dt=2031-01-01/a.jsonl": record, "dt=2031-01-02/a.csv": "id\n2\n",
				"dt=2031-01-03/a.parquet": encodeParquet(t, row{3}), "dt=2031-01-04/a.avro": encodeAvroIDs(t, 4),
			},
			columns: "id INTEGER, dt DATE",
			rows: []string{
				`{"id":1,"dt":"2031-01-01"}`, `{"id":2,"dt":"2031-01-02"}`, `{"id":3,"dt":"2031-01-03"}`, `{"id":4,"dt":"2031-01-04"}`,
			},
		},
		"types": {
			files:   map[string]string{`n=-7/ok=true/at=2031-01-01 10%3A30%3A00/v=1.10/zip=01234/month=01/q=a%22%2Fb/e=/a.json`: "{}"},
			columns: "n INTEGER, ok BOOLEAN, at DATETIME, v STRING, zip STRING, month INTEGER, q STRING, e STRING",
			rows:    []string{`{"n":-7,"ok":true,"at":"2031-01-01 10:30:00","v":"1.10","zip":"01234","month":1,"q":"a\"/b","e":""}`},
		},
		"default partition and missing key": {
			files:   map[string]string{"n=1/a.json": record, "n=__HIVE_DEFAULT_PARTITION__/a.json": record, "z.json": record},
			columns: "id INTEGER, n INTEGER",
			rows:    []string{`{"id":1,"n":1}`, `{"id":1,"n":null}`, `{"id":1}`},
		},
		"text among numbers": {
			files: map[string]string{"month=01/a.json": record, "month=all/a.json": record},
			rows:  []string{`{"id":1,"month":"01"}`, `{"id":1,"month":"all"}`},
		},
		"overrides": {
			files: map[string]string{"dt=20310102/shop=007/run=x/v=1.10/a.csv": "id\n1\n"},
			arguments: `overrides = {
				dt = { name = "day", format = "%Y%m%d", mode = "REQUIRED" }, shop = { type = "INT64" }
				run = { exclude = true }, v = { type = "NUMERIC" }
			}`,
			columns: "id INTEGER, day REQUIRED DATE, shop INTEGER, v NUMERIC",
			rows:    []string{`{"id":1,"day":"2031-01-02","shop":7,"v":"1.10"}`},
		},
		"disabled": {
			files: map[string]string{"n=1/a.json": record}, arguments: "hive_partitioning = false",
			columns: "id INTEGER", rows: []string{`{"id":1}`},
		},
		"contradicted override": {
			files: map[string]string{"n=x/a.json": record}, arguments: `overrides = { n = { type = "INT64" } }`,
			errorPhrases: []string{`n=x/a.json: column "n"`},
		},
		"NULL in a REQUIRED key": {
			files: map[string]string{"n=__HIVE_DEFAULT_PARTITION__/a.json": record}, arguments: `overrides = { n = { mode = "REQUIRED" } }`,
			errorPhrases: []string{`column "n"`, "REQUIRED"},
		},
		"repeated key": {files: map[string]string{"n=1/N=2/a.json": record}, errorPhrases: []string{`"n" twice`}},
	})
}

func TestWrite_HiveKeyInRecords(t *testing.T) {
	type row struct {
		Month int64 `parquet:"month"`
	}
	conflict := []string{"differs between this record and its partition directory", "hive_partitioning = false"}
	runCases(t, map[string]testCase{
		"equal or absent": {
			files:   map[string]string{"dt=2031-01-01/a.json": `{"x": {"DT": 1}, "DT": "2031-01-01"} {"x": {"DT": 2}}`},
			columns: "x RECORD, x.DT INTEGER, DT DATE",
			rows:    []string{`{"x":{"DT":1},"DT":"2031-01-01"}`, `{"x":{"DT":2},"DT":"2031-01-01"}`},
		},
		"equal in another format": {
			files: map[string]string{"at=2031-01-01 " +
				"10%3A00%3A00Z/n=1/s=é/a.json": `{"at": "2031-01-01T11:00:00+01:00", "n": 1.0, "s": "\u00e9"}`},
			rows: []string{`{"at":"2031-01-01T11:00:00+01:00","n":1.0,"s":"\u00e9"}`},
		},
		"equal in Parquet": {files: map[string]string{"month=01/a.parquet": encodeParquet(t, row{1})}, rows: []string{`{"month":1}`}},
		"different in JSON": {
			files: map[string]string{"n=1/a.json": "{\"n\": 1}\n{\"n\": 2}"}, errorPhrases: append(conflict, `a.json:2: column "n"`),
		},
		"empty in CSV": {files: map[string]string{"n=1/a.csv": "id,n\n1,1\n2,\n"}, errorPhrases: append(conflict, "a.csv:3")},
		"different in Parquet": {
			files: map[string]string{"month=01/a.parquet": encodeParquet(t, row{1}, row{2})}, errorPhrases: append(conflict, "record 2"),
		},
		"different under an alias": {
			files: map[string]string{"old=1/a.json": `{"n": 2}`}, arguments: `overrides = { n = { aliases = ["old"] } }`, errorPhrases: conflict,
		},
		"two directories of one column": {
			files: map[string]string{"old=1/n=2/a.json": `{"id": 1}`}, arguments: `overrides = { n = { aliases = ["old"] } }`,
			errorPhrases: conflict,
		},
		"another type": {files: map[string]string{"n=x/a.json": `{"n": 1}`}, errorPhrases: []string{"partition directory"}},
	})
}
