package xlsx_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/csv"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// The indexes of the styles of buildParts.
const (
	dateStyle = iota + 1
	dateTimeStyle
	timeStyle
	elapsedStyle
	literalStyle
	monthStyle
)

// buildParts returns the parts of a workbook with one worksheet for each of the sheetData contents.
func buildParts(workbookProperties string, sheets ...string) map[string]string {
	const relationship = `<Relationship Id="%s" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target="%s"/>`
	parts := map[string]string{
		"_rels/.rels": "<Relationships>" + fmt.Sprintf(relationship, "1", "officeDocument", "xl/workbook.xml") + "</Relationships>",
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd\.mm\.yyyy\ hh:mm"/>` +
			`<numFmt numFmtId="165" formatCode="[h]:mm"/><numFmt numFmtId="166" formatCode="[Red]0.0&quot; days&quot;"/>` +
			`<numFmt numFmtId="167" formatCode="[$-409]mmm"/></numFmts><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/>` +
			`<xf numFmtId="21"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="167"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml": `<?xml version="1.0"?><sst><si><t>007</t></si><si><t/></si>` +
			`<si><r><rPr><b/></rPr><t xml:space="preserve">a &amp; </t></r><r><t>&#x62;_x000D__x005F_x0041_</t></r><rPh><t>c</t></rPh></si></sst>`,
	}
	links := []string{fmt.Sprintf(relationship, "s", "styles", "styles.xml"),
		fmt.Sprintf(relationship, "t", "sharedStrings", "/xl/sharedStrings.xml")}
	var list strings.Builder
	for i, rows := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		fmt.Fprintf(&list, `<sheet name=%q r:id=%[1]q/>`, name)
		links = append(links, fmt.Sprintf(relationship, name, "worksheet", name+".xml"))
		parts["xl/"+name+".xml"] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
	}
	parts["xl/workbook.xml"] = `<workbook xmlns:r="r">` + workbookProperties + "<sheets>" + list.String() + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + strings.Join(links, "") + "</Relationships>"
	return parts
}

func zipParts(t rapid.TB, parts map[string]string) []byte {
	t.Helper()
	var content bytes.Buffer
	writer := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, _ := writer.Create(name) // Close reports the error.
		_, _ = io.WriteString(part, parts[name])
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

func formatRow(cells ...string) string { return "<row>" + strings.Join(cells, "") + "</row>" }

func formatText(text string) string { return `<c t="inlineStr"><is><t>` + text + "</t></is></c>" }

func formatNumber(style int, number string) string {
	return fmt.Sprintf(`<c s="%d"><v>%s</v></c>`, style, number)
}

// formatColumn returns the rows of a sheet with an id column, and the cells in the column v.
func formatColumn(cells ...string) string {
	var rows strings.Builder
	rows.WriteString(formatRow(formatText("id"), formatText("v")))
	for _, cell := range cells {
		rows.WriteString(formatRow(formatNumber(0, "1"), cell))
	}
	return rows.String()
}

func newFiles(name string, content []byte) []source.File {
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	return []source.File{{Name: name, Size: int64(len(content)), Open: open}}
}

// convertFile returns the types of the columns and the converted records.
func convertFile(ctx context.Context, name string, content []byte, options infer.Options) (types, records string, err error) {
	result, err := infer.Run(ctx, newFiles(name, content), options)
	if err != nil {
		return "", "", err
	}
	for _, field := range result.Schema {
		types += " " + string(field.Type)
	}
	var out strings.Builder
	err = convert.Write(ctx, &out, result, result.Files, options)
	return types[1:], out.String(), err
}

func TestConvert_StoredTypes(t *testing.T) {
	formatNumbers := func(style int, numbers ...string) (cells []string) {
		for _, number := range numbers {
			cells = append(cells, formatNumber(style, number))
		}
		return cells
	}
	for name, c := range map[string]struct {
		cells                            []string
		properties, override, columnType string
		expected                         []string
	}{
		"numbers": {
			cells:    formatNumbers(0, "19.989999999999998", "0.30000000000000004", "1E5", "-1.0000000000000001E-5", "+.5"),
			expected: []string{"19.99", "0.30000000000000004", "1e5", "-0.00001", "0.5"}, columnType: "FLOAT",
		},
		"more digits than a double": {
			cells: formatNumbers(0, "12345678901234567890.123"), expected: []string{`"12345678901234567890.123"`}, columnType: "NUMERIC",
		},
		"NUMERIC override": {
			cells: formatNumbers(0, "19.989999999999998"), override: "NUMERIC(12, 2)", expected: []string{`"19.99"`}, columnType: "NUMERIC",
		},
		"1900 date system": {
			cells:    formatNumbers(dateStyle, "1", "59", "61", "45322", "2958465"),
			expected: []string{`"1900-01-01"`, `"1900-02-28"`, `"1900-03-01"`, `"2024-01-31"`, `"9999-12-31"`}, columnType: "DATE",
		},
		"1904 date system": {
			cells: formatNumbers(monthStyle, "0", "43860"), properties: `<workbookPr date1904="1"/>`,
			expected: []string{`"1904-01-01"`, `"2024-01-31"`}, columnType: "DATE",
		},
		"dates with times": {
			cells:      append(formatNumbers(dateTimeStyle, "45322", "45322.3958333333", "45322.999999999993"), formatNumber(dateStyle, "45322.5")),
			expected:   []string{`"2024-01-31 00:00:00"`, `"2024-01-31 09:30:00"`, `"2024-02-01 00:00:00"`, `"2024-01-31 12:00:00"`},
			columnType: "DATETIME",
		},
		"times": {
			cells: formatNumbers(timeStyle, "0", "0.500001423611111"), expected: []string{`"00:00:00"`, `"12:00:00.123"`}, columnType: "TIME",
		},
		"ISO dates": {
			cells: []string{`<c t="d" s="1"><v>2024-01-31T00:00:00Z</v></c>`}, expected: []string{`"2024-01-31"`}, columnType: "DATE",
		},
		"serial numbers without a day": {
			cells: formatNumbers(dateStyle, "60", "0", "-1", "2958466"), expected: []string{"60", "0", "-1", "2958466"}, columnType: "INTEGER",
		},
		"formats that are not dates": {
			cells: []string{formatNumber(elapsedStyle, "1.5"), formatNumber(literalStyle, "2")}, expected: []string{"1.5", "2"}, columnType: "FLOAT",
		},
		"booleans": {
			cells: []string{`<c t="b"><v>1</v></c>`, `<c t="b"><f>1=2</f><v>0</v></c>`}, expected: []string{"true", "false"}, columnType: "BOOLEAN",
		},
		"formula results and empty cells": {
			cells:    []string{"<c><f>1+1</f><v>2</v></c>", `<c t="str"><f>""</f><v></v></c>`, `<c t="e"><f>NA()</f><v>#N/A</v></c>`, `<c s="1"/>`},
			expected: []string{"2", "null", "null", "null"}, columnType: "INTEGER",
		},
		"shared strings": {
			cells:    []string{`<c t="s"><v>0</v></c>`, `<c t="s"><v>1</v></c>`, `<c t="s"><v>2</v></c>`},
			expected: []string{`"007"`, "null", `"a & b\r_x0041_"`}, columnType: "STRING",
		},
		"text stays text": {
			cells:    []string{formatText("12"), formatText("2024-01-31"), formatText("TRUE"), formatText("a,\"b\"\r\n<!-- c --><![CDATA[<d>]]>")},
			expected: []string{`"12"`, `"2024-01-31"`, `"TRUE"`, `"a,\"b\"\n<d>"`}, columnType: "STRING",
		},
		"text after many numbers": {
			cells:    append(slices.Repeat(formatNumbers(0, "1234"), 300), formatText("7")),
			expected: append(slices.Repeat([]string{`"1234"`}, 300), `"7"`), columnType: "STRING",
		},
		"text with an override": {
			cells: []string{formatText("1.50"), formatText("7")}, override: "FLOAT", expected: []string{"1.50", "7"}, columnType: "FLOAT",
		},
		"prefixes and single quotes": {
			cells: []string{"\n<x:c  note='>' t = 'b' >\n<x:v> 1 </x:v></x:c>"}, expected: []string{"true"}, columnType: "BOOLEAN",
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := infer.Options{Options: decide.Options{Overrides: decide.Overrides{"v": {Type: c.override}}}}
			types, records, err := convertFile(t.Context(), "a.xlsx", zipParts(t, buildParts(c.properties, formatColumn(c.cells...))), options)
			expected := `{"id":1,"v":` + strings.Join(c.expected, "}\n"+`{"id":1,"v":`) + "}\n"
			if diff := cmp.Diff(expected, records); err != nil || diff != "" || types != "INTEGER "+c.columnType {
				t.Errorf("%v; the types are %s; records (-expected +actual):\n%s", err, types, diff)
			}
		})
	}
}

func TestInfer_ReportsNumbersStoredAsText(t *testing.T) {
	content := zipParts(t, buildParts("", formatColumn(slices.Repeat([]string{formatText("12")}, 300)...)))
	result, err := infer.Run(t.Context(), newFiles("a.xlsx", content), infer.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if last := result.Findings[len(result.Findings)-1]; last.Code != "stored_as_text" || last.Path != "v" || last.Line != 2 {
		t.Errorf("the findings are %v", result.Findings)
	}
}

func TestConvert_Layouts(t *testing.T) {
	table := formatColumn(formatNumber(0, "2"))
	indented := `<row r="3"><c r="C3" t="str"><v>Report</v></c></row><row r="5"><c r="C5" t="str"><v>id</v></c>` + formatText("v") +
		`</row><row><c r="C6"><v>1</v></c><c><v>2</v></c></row>`
	for name, c := range map[string]struct {
		sheets  []string
		options infer.Options
	}{
		"empty sheets beside one with data": {sheets: []string{"", table, `<row><c s="1"/></row>`}},
		"sheet in another letter case":      {sheets: []string{formatColumn(), table}, options: infer.Options{Sheet: "SHEET2"}},
		"title and empty columns":           {sheets: []string{indented}},
		"note below a blank row":            {sheets: []string{table + "<row/>" + formatRow(formatText("Source: ledger"))}},
		"row numbers in options": {
			sheets:  []string{formatRow(formatText("a\nb"), formatText("c"), formatText("d")) + table + formatRow(formatText("Total"))},
			options: infer.Options{CSV: csv.Options{HeaderRow: new(int64(2)), FooterRows: new(int64(1)), Delimiter: ";"}},
		},
		"comment_prefix": {
			sheets: []string{table + formatRow(formatText("# a"), formatText("b"))}, options: infer.Options{CSV: csv.Options{CommentPrefix: "#"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, records, err := convertFile(t.Context(), "export", zipParts(t, buildParts("", c.sheets...)), c.options)
			if err != nil || records != `{"id":1,"v":2}`+"\n" {
				t.Errorf("got %v, %s", err, records)
			}
		})
	}
}

func TestConvert_InvalidWorkbooks(t *testing.T) {
	const secret = "s3cret"
	table, records := formatColumn(formatNumber(0, "2")), formatColumn(slices.Repeat([]string{formatText("a\nb")}, 200)...)
	zipSheets := func(sheets ...string) []byte { return zipParts(t, buildParts("", sheets...)) }
	zipWithPart := func(name, content string) []byte {
		parts := buildParts("", table)
		parts[name] = content
		return zipParts(t, parts)
	}
	for name, c := range map[string]struct {
		content         []byte
		sheet, override string
		phrase          string
	}{
		"several sheets": {content: zipSheets(table, "", table), phrase: `contain data: "Sheet1", "Sheet3". To select one, set sheet`},
		"unknown sheet":  {content: zipSheets(table), sheet: "Other", phrase: `no worksheet "Other", only "Sheet1"`},
		"no data":        {content: zipSheets(""), phrase: "no worksheet of the workbook contains data"},
		"formula without value": {content: zipSheets(records + formatRow("<c><f>1+1</f><v/></c>")),
			phrase: "cell A202: its formula has no stored result"},
		"text formula": {content: zipSheets(formatColumn(`<c t="str"><f>A1</f></c>`)),
			phrase: "cell B2: its formula has no stored result"},
		"placeholder result": {
			content: zipParts(t, buildParts(`<calcPr fullCalcOnLoad="1"/>`, formatColumn("<c><f>1+1</f><v>0</v></c>"))), phrase: "no stored result",
		},
		"totals": {content: zipSheets(records + formatRow(formatText("Total"), formatNumber(0, "2"))),
			phrase: "a.xlsx:202: This row may start totals"},
		"value right of table": {content: zipSheets(records + formatRow(`<c r="E202"><v>1</v></c>`)),
			phrase: "a.xlsx:202: the row has a value outside"},
		"value left of table": {content: zipSheets(strings.ReplaceAll(records, "<row>", "<row><c/>") + table),
			phrase: "a.xlsx:202: the row has a value outside"},
		"ambiguous text number": {content: zipSheets(formatColumn(formatText("1.234"))), override: "FLOAT", phrase: "a.xlsx:2"},
		"invalid number": {content: zipSheets(formatColumn(formatNumber(0, "1,"+secret))),
			phrase: "cell B2: its stored value is not valid"},
		"invalid string index": {content: zipSheets(formatColumn(`<c t="s"><v>3</v></c>`)), phrase: "cell B2: its stored value is not valid"},
		"rows out of order":    {content: zipSheets(table + `<row r="1"/>`), phrase: "out of order"},
		"cells out of order":   {content: zipSheets(formatColumn(`<c r="A2"><v>1</v></c>`)), phrase: "out of order"},
		"truncated sheet":      {content: zipWithPart("xl/Sheet1.xml", "<worksheet><sheetData>"+table), phrase: "invalid or truncated"},
		"invalid styles":       {content: zipWithPart("xl/styles.xml", "<a>&"+secret+";"), phrase: "invalid or truncated"},
		"DTD": {content: zipWithPart("xl/sharedStrings.xml", `<!DOCTYPE sst [<!ENTITY a "b">]><sst/>`),
			phrase: "invalid or truncated"},
		"truncated archive":      {content: zipSheets(table)[:300], phrase: "truncated"},
		"other archive":          {content: zipParts(t, map[string]string{"a.txt": secret}), phrase: "not a valid .xlsx workbook"},
		"oversized cell":         {content: zipSheets(formatColumn(formatText(strings.Repeat("a", 2<<20)))), phrase: "limit of 1 MB"},
		"cell split by comments": {content: zipSheets(formatColumn(formatNumber(0, strings.Repeat("1<!---->", 1<<18)))), phrase: "limit of 1 MB"},
		"zip bomb":               {content: zipSheets(strings.Repeat("<row/>", 6<<20)), phrase: "compression ratio limit of 200"},
		"oversized styles":       {content: zipWithPart("xl/styles.xml", strings.Repeat(" ", 33<<20)), phrase: "limit of 32 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			options := infer.Options{Sheet: c.sheet, Options: decide.Options{Overrides: decide.Overrides{"v": {Type: c.override}}}}
			_, _, err := convertFile(t.Context(), "a.xlsx", c.content, options)
			if err == nil || !strings.Contains(err.Error(), c.phrase) || strings.Contains(err.Error(), secret) {
				t.Errorf("got %v, expected %q", err, c.phrase)
			}
		})
	}
}

// FuzzSheet checks that any worksheet gives an error, or as many converted records as were counted.
func FuzzSheet(f *testing.F) {
	f.Add(formatColumn(formatNumber(dateTimeStyle, "45322.25"), `<c t="s"><v>2</v></c>`, formatNumber(0, "19.989999999999998")))
	f.Add(`<row r="2"><c r="B2" t="d"><f/><v>2024-01-31T10:00:00</v></c><c t='inlineStr'><is><r><t><![CDATA[a]]>&#65;</t></r></is></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		options := infer.Options{CSV: csv.Options{FooterRows: new(int64(0))}}
		result, err := infer.Run(t.Context(), newFiles("a.xlsx", zipParts(t, buildParts("", rows))), options)
		if err != nil {
			return
		}
		var out bytes.Buffer
		err = convert.Write(t.Context(), &out, result, result.Files, options)
		if count := bytes.Count(out.Bytes(), []byte("\n")); err != nil || int64(count) != result.RecordCount {
			t.Errorf("%v; %d of %d records were converted", err, count, result.RecordCount)
		}
	})
}
