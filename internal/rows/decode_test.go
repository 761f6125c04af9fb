package rows

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func newTestDecoder(t testing.TB, fields string) *pageDecoder {
	t.Helper()
	parsed, err := schema.Parse(fields)
	if err != nil {
		t.Fatal(err)
	}
	return &pageDecoder{batch: Batch{columns: selection{}.describeColumns(parsed)}}
}

func encodeJSONRow(batch *Batch, row int) []byte {
	var encoder JSONLinesEncoder
	return encoder.AppendRow(encoder.AppendHeader(nil, batch.columns), batch, row)
}

const recordType = `"type": "RECORD", "fields": [{"name": "at", "type": "TIMESTAMP"}, {"name": "j", "type": "JSON"},
  {"name": "x", "type": "FLOAT", "mode": "REPEATED"}]`

func TestDecodePage_EveryType(t *testing.T) {
	const big = "-578960446186580977117854925043439539266.34992332820282019728792003956564819968"
	for _, c := range []struct {
		field, wire string
		class       Class
		json, csv   string
	}{
		{`"type": "BOOLEAN"`, `"true"`, Bool, `true`, `true`},
		{`"type": "INTEGER"`, `"-9223372036854775808"`, Long, `-9223372036854775808`, `-9223372036854775808`},
		{`"type": "INTEGER"`, `null`, Long, `null`, `\N`},
		{`"type": "FLOAT"`, `"1.7976931348623157E308"`, BigDecimal, `1.7976931348623157E308`, `1.7976931348623157E308`},
		{`"type": "FLOAT"`, `"NaN"`, BigDecimal, `"NaN"`, `NaN`},
		{`"type": "FLOAT"`, `"-inf"`, BigDecimal, `"-Infinity"`, `-Infinity`},
		{`"type": "NUMERIC"`, `"0.000000001"`, BigDecimal, `0.000000001`, `0.000000001`},
		{`"type": "BIGNUMERIC"`, `"` + big + `"`, BigDecimal, big, big},
		{`"type": "STRING"`, `""`, String, `""`, `""`},
		{`"type": "STRING"`, `" a"`, String, `" a"`, `" a"`},
		{`"type": "STRING"`, `"\u00e9,\"\n\""`, String, `"é,\"\n\""`, "\"é,\"\"\n\"\"\""},
		{`"type": "BYTES"`, `"/w=="`, Bytes, `"/w=="`, `/w==`},
		{`"type": "TIMESTAMP"`, `"-1"`, Date, `"1969-12-31T23:59:59.999999Z"`, `1969-12-31T23:59:59.999999Z`},
		{`"type": "TIMESTAMP"`, `"-62135596800000000"`, Date, `"0001-01-01T00:00:00Z"`, `0001-01-01T00:00:00Z`},
		{`"type": "DATE"`, `"2024-02-29"`, Date, `"2024-02-29"`, `2024-02-29`},
		{`"type": "TIME"`, `"12:00:00.5"`, Date, `"12:00:00.5"`, `12:00:00.5`},
		{`"type": "DATETIME"`, `"2024-01-31T12:00:00"`, Date, `"2024-01-31T12:00:00"`, `2024-01-31T12:00:00`},
		{`"type": "GEOGRAPHY"`, `"POINT(1 2)"`, String, `"POINT(1 2)"`, `POINT(1 2)`},
		{`"type": "INTERVAL"`, `"1-2 3 4:5:6"`, String, `"P1Y2M3DT4H5M6S"`, `1-2 3 4:5:6`},
		{`"type": "JSON"`, `"[\n 18446744073709551615, 1.50]"`, String, `[18446744073709551615,1.50]`, `"[18446744073709551615,1.50]"`},
		{`"type": "JSON"`, `"null"`, String, `null`, `null`},
		{`"type": "JSON"`, `null`, String, ``, `\N`},
		{
			`"type": "RANGE", "rangeElementType": {"type": "TIMESTAMP"}`, `"[1000000, UNBOUNDED)"`, String,
			`"[1970-01-01T00:00:01Z, UNBOUNDED)"`, `"[1970-01-01T00:00:01Z, UNBOUNDED)"`,
		},
		{`"type": "INTEGER", "mode": "REPEATED"`, `[{"v": "1"}, {"v": "2"}]`, String, `[1,2]`, `"[1,2]"`},
		{`"type": "INTEGER", "mode": "REPEATED"`, `null`, String, `[]`, `[]`},
		{recordType, `null`, String, `null`, `\N`},
		{recordType, `{"f": [{}, {"v": null}, {"v": []}]}`, String, `{"at":null,"x":[]}`, `"{""at"":null,""x"":[]}"`},
		{
			recordType + `, "mode": "REPEATED"`, `[{"v": {"f": [{"v": "0"}, {"v": "{}"}, {"v": [{"v": "Infinity"}, {"v": "0.1"}]}]}}]`, String,
			`[{"at":"1970-01-01T00:00:00Z","j":{},"x":["Infinity",0.1]}]`, `"[{""at"":""1970-01-01T00:00:00Z"",""j"":{},""x"":[""Infinity"",0.1]}]"`,
		},
	} {
		d := newTestDecoder(t, `[{"name": "c", `+c.field+`}]`)
		batch, err := d.decodePage([]byte(`[{"f": [{"v": ` + c.wire + `}]}]`))
		if err != nil {
			t.Errorf("%s: %v", c.wire, err)
			continue
		}
		line := `{"c":` + c.json + "}\n"
		if c.json == "" {
			line = "{}\n"
		}
		got := []string{
			string(batch.columns[0].Class()),
			string(encodeJSONRow(batch, 0)),
			string(new(CSVEncoder).AppendRow(nil, batch, 0)),
		}
		if expected := []string{string(c.class), line, c.csv + "\n"}; !slices.Equal(got, expected) {
			t.Errorf("%s as %s:\n     got %q\nexpected %q", c.wire, c.field, got, expected)
		}
	}
}

func TestDecodePage_SchemaMismatchQuotesNoValue(t *testing.T) {
	for _, page := range []string{
		`[{"f": []}]`,
		`[{"f": [{"v": "1"}, {"v": "secret"}]}]`,
		`[{"f": [{"v": "secret"}]}]`,
		`[{"f": [{"v": ["secret"]}]}]`,
	} {
		_, err := newTestDecoder(t, `[{"name": "c", "type": "TIMESTAMP"}]`).decodePage([]byte(page))
		if !errors.Is(err, errSchemaMismatch) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", page, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`[{"f":[{"v":"a"},{"v":[{"v":{"f":[{"v":"1"},{"v":"[1]"},{"v":[{"v":"\"\u00e9"}]}]}}]}]}]`))
	f.Fuzz(func(t *testing.T, page []byte) {
		// No numbers: those are copied without validation.
		record := strings.Replace(recordType, "FLOAT", "STRING", 1)
		batch, err := newTestDecoder(t, `[{"name": "s", "type": "STRING"}, {"name": "r", "mode": "REPEATED", `+record+`}]`).decodePage(page)
		for row := 0; err == nil && row < batch.RowCount(); row++ {
			line := encodeJSONRow(batch, row)
			if bytes.Count(line, []byte("\n")) != 1 || !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true)) {
				t.Fatalf("not one line of JSON: %q", line)
			}
		}
	})
}

func TestCompareNumbers(t *testing.T) {
	expected := []string{
		"NaN", "-Infinity", "-9007199254740993", "-9007199254740992", "-2", "0.1", "0.10000000000000000001", "9", "1.0E1",
		"99999999999999999999.9", "100000000000000000000", "Infinity",
	}
	got := slices.Clone(expected)
	slices.Reverse(got)
	slices.SortFunc(got, compareNumbers)
	if !slices.Equal(got, expected) {
		t.Errorf("got %q", got)
	}
}
