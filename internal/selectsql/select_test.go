package selectsql_test

import (
	"strings"
	"testing"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/selectsql"
)

var bothColumnTypes = []schema.Type{schema.JSON, schema.String}

// newScalarCase has the one column a. Its rows map a JSON value to the column's, or to "" if the value must be rescued.
func newScalarCase(arguments, sample string, values map[string]string) testCase {
	c := testCase{arguments: arguments, samples: `{"a": ` + sample + "}", rows: map[string]string{"{}": `{"a":null}`}}
	for input, expected := range values {
		c.rows[`{"a":`+input+"}"] = `{"a":` + expected + "}"
		if expected == "" {
			c.rows[`{"a":`+input+"}"] = `{"a":null} rescued`
		}
	}
	return c
}

func formatOverride(settings string) string { return "overrides = { a = { " + settings + " } }" }

func TestBuildSelect_ScalarsAreExactOrRescued(t *testing.T) {
	runCases(t, bothColumnTypes, map[string]testCase{
		"INTEGER": newScalarCase("", "1", map[string]string{
			"9223372036854775807": `"9223372036854775807"`, `"7"`: "7", "2.0": "2", "null": "null",
			"3.5": "", "9223372036854775808": "", `"007"`: "", `"0x10"`: "", "true": "", "[1]": "", "{}": "",
		}),
		"declared INTEGER": newScalarCase(formatOverride(`type = "INT64"`), "1", map[string]string{"1.2e3": "1200", `"1e-12"`: ""}),
		"FLOAT": newScalarCase("", "0.5", map[string]string{
			"0.30000000000000004": "0.30000000000000004", "0": "0", "-1e-7": "-1e-07", `"NaN"`: `"NaN"`,
			"9007199254740993": "", `"1e999"`: "", `"1e-999"`: "", `"inf"`: "",
		}),
		"NUMERIC(5, 2)": newScalarCase(formatOverride(`type = "NUMERIC(5, 2)"`), "1", map[string]string{
			"-999.99": `"-999.99"`, `"1.500"`: `"1.5"`, "1000": "", "0.001": "", `"1e-3"`: "",
		}),
		"BOOLEAN": newScalarCase("", "true", map[string]string{"false": "false", "1": "", `"TRUE"`: ""}),
		"STRING(3)": newScalarCase(formatOverride(`type = "STRING(3)"`), `"x"`,
			map[string]string{`"äöü"`: `"äöü"`, "12": `"12"`, `"abcd"`: "", "[]": ""}),
		"BYTES": newScalarCase(formatOverride(`type = "BYTES"`), `"aGk="`, map[string]string{`"aGk="`: `"aGk="`, `"aGk"`: ""}),
		"DATE": newScalarCase("", `"2031-01-01"`,
			map[string]string{`"2032-02-29"`: `"2032-02-29"`, `"2031-02-29"`: "", `"2031-01-01 10:00:00"`: ""}),
		"TIME": newScalarCase("", `"10:00:00"`,
			map[string]string{`"10:00:00.5"`: `"10:00:00.500"`, `"23:59:60"`: "", `"10:00:00.0000001"`: ""}),
		"TIMESTAMP": newScalarCase("", `"2031-01-01T10:00:00Z"`, map[string]string{
			`"2031/01/01 10:00 +01:00"`: `"2031-01-01T09:00:00Z"`, `"2031-01-01T10:00:00"`: "",
		}),
		"time_zone": newScalarCase(`time_zone = "Europe/Paris"`, `"2031-01-01T10:00:00"`, map[string]string{
			`"2024-03-31 02:30:00"`: `"2024-03-31T01:30:00Z"`, `"2031-01-01T10:00:00Z"`: `"2031-01-01T10:00:00Z"`,
		}),
		"INTERVAL": newScalarCase(formatOverride(`type = "INTERVAL"`), `"P1DT2H"`,
			map[string]string{`"P1DT2H"`: `"P1DT2H"`, `"PT0.0000001S"`: ""}),
		"date format": newScalarCase(formatOverride(`format = "DD.MM.YYYY"`), `"31.01.2031"`, map[string]string{
			`"1.2.2031"`: `"2031-02-01"`, `"31.02.2031"`: "", `"1.2.31"`: "",
		}),
		"format with a zone": newScalarCase(formatOverride(`format = "%a %b %d %T %z %Y"`), `"Wed Oct 10 20:19:24 +0000 2018"`,
			map[string]string{
				`"Wed Oct 10 20:19:24 -0130 2018"`: `"2018-10-10T21:49:24Z"`, `"Wed Oct 10 20:19:24 UTC 2018"`: `"2018-10-10T20:19:24Z"`,
				`"Wed Oct 10 20:19:60 +0000 2018"`: "",
			}),
		"format and time_zone": newScalarCase(formatOverride(`format = "%d/%m/%Y %I:%M %p"`)+"\n"+`time_zone = "Asia/Tokyo"`,
			`"1/2/2031 1:05 PM"`,
			map[string]string{`"1/2/2031 1:05 pm"`: `"2031-02-01T04:05:00Z"`}),
		"epoch_millis": newScalarCase(formatOverride(`format = "epoch_millis"`), "1", map[string]string{
			"-1500": `"1969-12-31T23:59:58.500Z"`, "0.0001": "", "999999999999999999": "",
		}),
		"epoch_nanos": newScalarCase(formatOverride(`format = "epoch_nanos"`), "1000", map[string]string{
			"1900000000000001000": `"2030-03-17T17:46:40.000001Z"`, "1900000000000001001": "",
		}),
	})
}

func TestBuildSelect_Structure(t *testing.T) {
	runCases(t, bothColumnTypes, map[string]testCase{
		"records and arrays": {
			samples: `{"u": {"id": 1}, "list": [{"tags": ["x"]}]}`,
			rows: map[string]string{
				`{"list":[{"tags":["z","a"]},{}],"u":{"id":2}}`: `{"list":[{"tags":["z","a"]},{"tags":[]}],"u":{"id":2}}`,
				`{"list":null,"u":null}`:                        `{"list":[],"u":null}`,
				`{"new":1,"u":{"id":2}}`:                        `{"list":[],"u":{"id":2}} rescued`,
				`{"list":[{"new":null}]}`:                       `{"list":[{"tags":[]}],"u":null} rescued`,
				`{"list":[{"tags":["a",null]},7]}`:              `{"list":[{"tags":["a"]}],"u":null} rescued`,
				`{"list":{},"u":[]}`:                            `{"list":[],"u":null} rescued`,
				`[{"u":{"id":1}},{"u":{"id":2}}]`:               `{"list":[],"u":{"id":1}} {"list":[],"u":{"id":2}}`,
				`7`:                                             `{"list":[],"u":null} rescued`,
				`null`:                                          "",
			},
		},
		"reshaped arrays": {
			arguments: `overrides = { f = { nested_arrays = "flatten" }, p = { tuple = ["x", "y"], nested_arrays = "wrap" } }`,
			samples:   `{"f": [[1]], "p": [[[1, 2]]]}`,
			rows: map[string]string{
				`{"f":[[3,1],[],[2]],"p":[[[1,2],[3,null]],[]]}`: `{"f":[3,1,2],"p":[{"value":[{"x":1,"y":2},{"x":3,"y":null}]},{"value":[]}]}`,
				`{"f":[1]}`:         `{"f":[],"p":[]} rescued`,
				`{"p":[[[1,2,3]]]}`: `{"f":[],"p":[{"value":[{"x":1,"y":2}]}]} rescued`,
			},
		},
		"keys": {
			arguments: `column_names = "classic"`,
			samples:   `{"a\"') --\\": 1, "b.c": 1, "id": 1, "select": 1} {"ID": 1}`,
			rows: map[string]string{
				`{"ID":3,"a\"') --\\":1,"b.c":2,"select":4}`: `{"a_______":1,"b_c":2,"id":3,"select":4}`,
				`{"a\"') --\\":1,"x":0}`:                     `{"a_______":1,"b_c":null,"id":null,"select":null} rescued`,
				`{"ID":1,"id":1}`:                            `{"a_______":null,"b_c":null,"id":1,"select":null} rescued`,
			},
		},
		"REQUIRED and renamed": {
			arguments: `overrides = { a = { name = "b", mode = "REQUIRED" } }`, samples: `{"a": 1}`,
			rows: map[string]string{`{"a":2}`: `{"b":2}`, `{}`: `{"b":null} rescued`},
		},
		"excluded keys stay out of _rescued": {
			arguments: `overrides = { "**.password" = { exclude = true } }`,
			samples:   `{"password": 1, "users": [{"id": 1, "password": 1}]}`,
			rows: map[string]string{
				`{"password":9,"users":[{"id":1,"password":9}]}`:   `{"users":[{"id":1}]}`,
				`{"password":9,"users":[{"id":"x","password":9}]}`: `{"users":[{"id":null}],"_rescued":{"users":[{"id":"x"}]}}`,
				`{"users":{"id":1,"password":9}}`:                  `{"users":[],"_rescued":{"users":{"id":1}}}`,
				`{"new":{"Password":9}}`:                           `{"users":[],"_rescued":"withheld: it may contain an excluded key"}`,
				`[[{"password":9}]]`:                               `{"users":[],"_rescued":"not a JSON object"}`,
			},
		},
		"record_path": {
			arguments: `record_path = "data.items"`, samples: `{"data": {"items": [{"a": 1}]}}`,
			rows: map[string]string{
				`{"data":{"items":[{"a":1},{"a":2}]},"page":1}`: `{"a":1} {"a":2}`,
				`{"data":[{"items":{"a":3}},{"items":null}]}`:   `{"a":3}`,
				`{"error":1}`: `{"a":null,"_rescued":"{\"error\":1}"}`,
			},
		},
	})
}

func TestBuildSelect_StringColumnKeepsText(t *testing.T) {
	runCases(t, []schema.Type{schema.String}, map[string]testCase{"digits, duplicates and invalid JSON": {
		samples: `{"m": 12345678901234567890.123456789, "s": "x", "j": [[1]]}`,
		rows: map[string]string{
			`{"m": 12345678901234567890.123456789, "s": 1.10}`: `{"j":null,"m":"12345678901234567890.123456789","s":"1.10"}`,
			`{"j":[[18446744073709551616]]}`:                   `{"j":null,"m":null,"s":null,"_rescued":"{\"j\":[[18446744073709551616]]}"}`,
			`{"s":"a","s":"b"}`:                                `{"j":null,"m":null,"s":"a","_rescued":"{\"s\":\"a\",\"s\":\"b\"}"}`,
			`[{}] x`:                                           `{"j":null,"m":null,"s":null,"_rescued":"[{}] x"}`,
			`[{"s":"\ud83d\ude00","j":[["\ud83d\ude00"]]}]`:    `{"j":[["😀"]],"m":null,"s":"😀"}`,
			" \n": "",
		},
	}})
}

func TestBuildSelect_PassesOtherColumnsThrough(t *testing.T) {
	source := selectsql.Source{Column: "Message.body"}
	source.TimePartitioning.Unit = "DAY"
	source.Columns = schema.Schema{
		{Name: "ID", Type: schema.Integer},
		{Name: "message", Type: schema.Record, Fields: schema.Schema{{Name: "body", Type: schema.JSON}, {Name: "size", Type: schema.Integer}}},
	}
	sql, err := buildSelect(t, source, "", `{"id": 1, "_rescued": 1}`)
	requireNoError(t, err)
	for _, item := range []string{
		"_source.`ID` AS `source_ID`", "STRUCT(_source.`message`.`size` AS `size`), NULL) AS `message`",
		"_source._PARTITIONTIME AS `partition_time`", " AS `__rescued`",
	} {
		if !strings.Contains(sql, item) {
			t.Errorf("expected %s in:\n%s", item, sql)
		}
	}
}

func TestBuildSelect_UnsupportedOptions(t *testing.T) {
	for arguments, expected := range map[string]string{
		`record_path = "*"`: "record_path with *", `overrides = { "**.*secret*" = { exclude = true } }`: "no JSONPath",
	} {
		_, err := buildSelect(t, selectsql.Source{Column: "body"}, arguments, `{"r": {"a": 1, "\"secret": 1}}`)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
}
