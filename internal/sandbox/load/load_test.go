package load_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/load"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

func formatValues(values []data.Value) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.Text
		switch {
		case !v.Valid:
			parts[i] = "NULL"
		case len(v.Items) > 0:
			parts[i] = "(" + formatValues(v.Items) + ")"
		}
	}
	return strings.Join(parts, "|")
}

// checkLoad loads content. expected is ! and a substring of the error, or else the rows with ; between them.
func checkLoad(t *testing.T, fields, optionsJSON, content, expected string) {
	t.Helper()
	var options load.Options
	if err := json.Unmarshal([]byte("{"+optionsJSON+"}"), &options); err != nil {
		t.Fatal(err)
	}
	rows, err := load.ReadFile([]byte("["+fields+"]"), options, []byte(content))
	formatted := make([]string, len(rows))
	for i, row := range rows {
		formatted[i] = formatValues(row)
	}
	actual := strings.Join(formatted, ";")
	if fragment, expectsError := strings.CutPrefix(expected, "!"); expectsError && err != nil && strings.Contains(err.Error(), fragment) {
		return
	}
	if err != nil || actual != expected {
		t.Errorf("%.80q into %s with {%s}: got %q, %v; expected %q", content, fields, optionsJSON, actual, err, expected)
	}
}

func formatField(kind string) string { return `{"name":"a","type":"` + kind + `"}` }

const asJSON = `"sourceFormat":"NEWLINE_DELIMITED_JSON"`

func TestLoad_Scalars(t *testing.T) {
	const tenth = `NUMERIC","precision":"3","scale":"1`
	for kind, cases := range map[string][]string{
		"BOOL":    {"Y => true", "0 => false", "on => !"},
		"INT64":   {"-9223372036854775808 => -9223372036854775808", "9223372036854775808 => !", "1.0 => !", "+1 => !", "007 => !", " 1 => !"},
		"FLOAT64": {"1.50E3 => 1500", "-Infinity => -Infinity", "inf => !", "0x1p2 => !", "1e999 => !"},
		"NUMERIC": {
			"-0012.50 => -12.5", "1e28 => 1" + strings.Repeat("0", 28), "1e29 => !", "0.0000000001 => !Invalid NUMERIC value", ". => !",
		},
		"BIGNUMERIC": {"5.7e38 => 57" + strings.Repeat("0", 37), "5.8e38 => !"},
		tenth:        {"-0.25 => -0.3", "99.95 => !"},
		tenth + `","roundingMode":"ROUND_HALF_EVEN`: {"0.25 => 0.2", "-0.35 => -0.4"},
		`STRING","maxLength":"2`:                    {"éé => éé", "abc => !"},
		"BYTES":                                     {"/w== => /w==", "_w== => !", "/w => !"},
		"DATE": {
			"2024-02-29 => 2024-02-29", "2023-02-29 => !", "2024-2-9 => !", "0000-01-01 => !", "2024/02/29 => !",
		},
		"TIME": {"01:02:03.5 => 01:02:03.500000", "01:02 => !", "1:02:03 => !", "24:00:00 => !"},
		"DATETIME": {
			"2024-01-31T12:00:00 => 2024-01-31T12:00:00", "2024-01-31 => !", "2024-01-31 12:00:00Z => !",
			"2024-01-31 12:00:00.1234567 => !Invalid datetime string",
		},
		"TIMESTAMP": {
			"2024/01/31 12:00 => 2024-01-31T12:00:00Z", "2024-01-31T00:00:00.5 -00:30 => 2024-01-31T00:30:00.500000Z",
			"2024-01-31 12:00:00 UTC => 2024-01-31T12:00:00Z", "-1.5 => 1969-12-31T23:59:58.500000Z",
			"2024-01-31 => !", "2024-01-31 12:00:00 -0700 => !", "2024-01-31 12:00:00+05 => !", "1534680695000 => !", "0001-01-01 00:00+01:00 => !",
		},
		"GEOGRAPHY": {"POINT(1 2) => POINT(1 2)", "Paris => !"},
	} {
		for _, c := range cases {
			text, expected, _ := strings.Cut(c, " => ")
			checkLoad(t, formatField(kind), "", text, expected)
			checkLoad(t, formatField(kind), asJSON, `{"a":"`+text+`"}`, expected)
		}
	}
	checkLoad(t, formatField("INTERVAL"), "", "-0-1 2 3:4:5.5", "-0-1 2 3:4:5.500")
	checkLoad(t, formatField("INTERVAL"), asJSON, `{"a":"P-1M2DT3H4M5.5S"}`, "-0-1 2 3:4:5.500")
	checkLoad(t, formatField("INTERVAL"), asJSON, `{"a":"0-1 2 3:4:5"}`, "!")
	checkLoad(t, formatField(`RANGE","rangeElementType":{"type":"DATE"},"mode":"`), "", `"[2024-01-01, NULL)"`, "(2024-01-01|NULL)")
}

func TestJSON_Structures(t *testing.T) {
	const fields = `{"name":"s","type":"STRING"},{"name":"j","type":"JSON"},
		{"name":"r","type":"RECORD","mode":"REPEATED","fields":[{"name":"n","type":"INT64"}]}`
	for content, expected := range map[string]string{
		"{\"S\":1.50,\"r\":[{\"n\":1},{}]}\r\n\n{\"s\":true,\"r\":null}": "1.50|NULL|((1)|(NULL));true|NULL|",
		`{"j":null}`: "NULL|null|",
		`{"j":{"b":[[1.50],18446744073709551615],"a":1,"a":2}}`: `NULL|{"a":1,"b":[[1.5],18446744073709551615]}|`,
		`{"j":"[1]"}`:       `NULL|"[1]"|`,
		`[{"s":"x"}]`:       "!Start of array",
		"{\n}":              "!Parser terminated",
		`{} {}`:             "!end of line",
		"\ufeff{}":          "!",
		"{\"s\":\"\xff\"}":  "!UTF-8",
		`{"x":1}`:           "!No such field: x",
		`{"s":"a","S":"b"}`: "!Multiple definition",
		`{"s":{}}`:          "!non-record field",
		`{"s":[]}`:          "!non-repeated field",
		`{"r":{}}`:          "!imported as a JSON array",
		`{"r":[null]}`:      "!Only optional fields",
		`{"r":[[]]}`:        "!Nested arrays",
		`{"r":[{"n":"x"}]}`: "!Field: r.n; Value: x",
		`{"j":` + strings.Repeat("[", 501) + strings.Repeat("]", 501) + "}": "!500 levels",
	} {
		checkLoad(t, fields, asJSON, content, expected)
	}
	checkLoad(t, formatField(`INT64","mode":"REQUIRED`), asJSON, `{}`, "!Missing required field")
	checkLoad(t, formatField("INT64"), asJSON+`,"ignoreUnknownValues":true,"maxBadRecords":1`, "{\"a\":1,\"x\":[]}\n{\"a\":[]}", "1")
	checkLoad(t, formatField("INT64"), asJSON+`,"columnNameCharacterMap":"V2"`, "{}", "!only supported for CSV")
}

func TestCSV_Options(t *testing.T) {
	const fields = `{"name":"s_","type":"STRING"},{"name":"n","type":"INT64"}`
	const byName = `"skipLeadingRows":2,"sourceColumnMatch":"NAME"`
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	fmt.Fprint(w, "a,1")
	_ = w.Close()
	for _, c := range [][3]string{
		{``, "\"a,\"\"\",1\r\n,\n\"\",\"\"", `a,"|1;NULL|NULL;|NULL`},
		{``, compressed.String(), "a|1"},
		{``, compressed.String()[:compressed.Len()-4], "!EOF"},
		{``, "s_,n\na,1", `!line_number: 1 byte_offset_to_start_of_line: 0 column_index: 1 column_name: "n" column_type: INT64 value: "n"`},
		{``, "\"a\nb\",1", "!Missing close quote"},
		{`"allowQuotedNewlines":true`, "\"a\r\nb\",1", "a\r\nb|1"},
		{``, `"a"b,1`, "!Data between close quote"},
		{`"quote":"","fieldDelimiter":"\\t"`, "\"a\"b\t1", `"a"b|1`},
		{`"fieldDelimiter":"§"`, "a§1", "!one byte"},
		{``, "a", "!contains only 1 columns"},
		{`"allowJaggedRows":true`, "a", "a|NULL"},
		{``, "a,1,", "!Too many values"},
		{`"ignoreUnknownValues":true`, "a,1,x", "a|1"},
		{``, "a\x00,1", "!ASCII 0"},
		{``, "a\x1b,1", "!ASCII 27"},
		{``, "a,1\n\"b\"c,2", "!row starting at position: 4. Error: Data between close quote"},
		{``, "a,1\rb,2", "!carriage return"},
		{``, "\ufeffa,1", "!byte order mark"},
		{`"nullMarker":"NA"`, "NA,NA\n,1", "NULL|NULL;|1"},
		{`"nullMarker":"NA"`, "a,", "!"},
		{`"nullMarkers":["","-"]`, "-,", "NULL|NULL"},
		{`"nullMarkers":["-"],"nullMarker":"NA"`, "", "!both"},
		{byName, "title\nN,s_\n1,a", "a|1"},
		{byName, "title\nn\n1", "NULL|1"},
		{byName, "title\nn,s?\n1,a", "!not in the schema"},
		{byName + `,"columnNameCharacterMap":"V2"`, "title\nn,s?\n1,a", "a|1"},
		{``, "\xe9,1", "\ufffd|1"},
		{`"encoding":"ISO-8859-1"`, "\xe9,1", "é|1"},
		{`"encoding":"UTF-16LE"`, "\xe9\x00,\x001\x00", "é|1"},
		{`"encoding":"windows-1252"`, "a,1", "!Unsupported encoding"},
	} {
		checkLoad(t, fields, c[0], c[1], c[2])
	}
}

// ZetaSQL's CAST ... FORMAT is the reference for formats and time zones.
func TestFormat_MatchesZetaSQL(t *testing.T) {
	for _, c := range [][3]string{
		{"DATE", "DD.MM.YYYY", "31.12.2024"},
		{"DATE", "DD.MM.YYYY", "2024-12-31"},
		{"DATE", "MM/DD/YYYY", "2/3/2024"},
		{"DATE", "MM/DD/YYYY", "2/30/2024"},
		{"DATE", "YYYYMMDD", "20240131"},
		{"DATE", "DD-MM-YY", "5-2-99"},
		{"DATE", "DD MM RR", "5  2 99"},
		{"DATE", "DY DD.MM.YYYY", "Tue 31.12.2024"},
		{"TIME", "HH12:MI", "12:05"},
		{"DATETIME", `YYYY-MM-DD"T"HH24:MI:SS.FF3`, "2024-01-31T01:02:03.5"},
		{"DATETIME", "YYYY-MM-DD HH24:MI:SS.FF3", "2024-01-31 01:02:03"},
		{"DATETIME", "YYYY-MM-DD HH24:MI:SS.FF3", "2024-01-31 01:02:03.1234"},
		{"TIMESTAMP", "YYYY-MM-DD HH24:MI TZHTZM", "2024-01-31 01:02 -0730"},
		{"TIMESTAMP", "YYYY-MM-DD HH24:MI", "2024-03-31 02:30"},
		{"TIMESTAMP", "YYYY-MM-DD HH24:MI", "2024-03-31 03:30"},
		{"TIMESTAMP", "YYYY-MM-DD HH24:MI", "2024-10-27 02:30"},
	} {
		kind, format, text := c[0], c[1], c[2]
		sql := fmt.Sprintf("SELECT CAST(%q AS %s FORMAT %q", text, kind, format)
		if kind == "TIMESTAMP" {
			sql += " AT TIME ZONE 'Europe/Paris'"
		}
		expected := "!"
		if result, err := zetasql.Evaluate(t.Context(), zetasql.Query{SQL: sql + ")"}); err == nil {
			expected = formatValues(result.Rows[0])
		}
		checkLoad(t, formatField(kind), fmt.Sprintf(`"timeZone":"Europe/Paris","%sFormat":%q`, strings.ToLower(kind), format), text, expected)
	}
}

// BigQuery documents these elements, but this ZetaSQL cannot parse with them.
func TestFormat_MonthNamesAndMeridian(t *testing.T) {
	checkLoad(t, formatField("DATE"), `"dateFormat":"DD-Mon-YYYY"`, "5-feb-1999", "1999-02-05")
	checkLoad(t, formatField("DATE"), `"dateFormat":"MONTH DD YYYY"`, "March 1 2024", "2024-03-01")
	checkLoad(t, formatField("TIME"), `"timeFormat":"HH12:MI AM"`, "12:05 am\n1:00 PM", "00:05:00;13:00:00")
}

func TestCSV_QuotedNewlinesLimitFileSize(t *testing.T) {
	options := load.Options{AllowQuotedNewlines: true, Encoding: "UTF-16LE"}
	_, err := load.ReadFile([]byte(`[{"name":"s","type":"STRING"}]`), options, make([]byte, 1<<30+2))
	if err == nil || !strings.Contains(err.Error(), "Max allowed size is: 1073741824") {
		t.Errorf("got %v, expected the size limit", err)
	}
}

func FuzzCSV_MatchesStandardLibrary(f *testing.F) {
	f.Add("a,\"b\"\"\n\"\n\n,c")
	f.Fuzz(func(t *testing.T, content string) {
		const fields = `[{"name":"a","type":"STRING"},{"name":"b","type":"STRING"}]`
		options := load.Options{AllowQuotedNewlines: true, PreserveASCIIControlCharacters: true, NullMarker: "\xff"}
		rows, err := load.ReadFile([]byte(fields), options, []byte(content))
		reader := csv.NewReader(strings.NewReader(content))
		reader.FieldsPerRecord = 2
		records, refErr := reader.ReadAll()
		if refErr != nil || strings.ContainsAny(content, "\r\ufeff") || !utf8.ValidString(content) {
			return
		}
		if err != nil || len(rows) != len(records) {
			t.Fatalf("%d rows, %v; expected %q", len(rows), err, records)
		}
		for i, record := range records {
			if rows[i][0].Text != record[0] || rows[i][1].Text != record[1] {
				t.Fatalf("row %d is %v, expected %q", i, rows[i], record)
			}
		}
	})
}

func FuzzJSON_LoadedValueIsValid(f *testing.F) {
	f.Add(`{"j":{"a":[1e2,null]},"r":[{"t":"2024-01-31 12:00","i":"PT1S","n":1e-3,"d":"1 May 24"}]}`)
	f.Fuzz(func(t *testing.T, line string) {
		const fields = `[{"name":"j","type":"JSON"},{"name":"r","type":"RECORD","mode":"REPEATED","fields":[
			{"name":"t","type":"TIMESTAMP"},{"name":"i","type":"INTERVAL"},{"name":"n","type":"NUMERIC"},{"name":"d","type":"DATE"}]}]`
		rows, _ := load.ReadFile([]byte(fields), load.Options{SourceFormat: load.JSON, DateFormat: "DD MON RR"}, []byte(line))
		if len(rows) != 1 {
			return
		}
		if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true)) || rows[0][0].Valid && !jsontext.Value(rows[0][0].Text).IsValid() {
			t.Fatalf("loaded %q as %v", line, rows[0])
		}
	})
}
