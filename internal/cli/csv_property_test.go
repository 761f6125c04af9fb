package cli_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
)

// knownCell is a cell as it is written, and the JSON of the value that it denotes.
type knownCell struct{ text, value string }

func newTextCell(text string) knownCell { return knownCell{text, strconv.Quote(text)} }

var nullCell = knownCell{"", "null"}

// csvLocale is how a program in some country writes a table.
type csvLocale struct{ delimiter, decimalSeparator, groupSeparator, dateLayout string }

var csvLocales = []csvLocale{
	{",", ".", "", time.DateOnly}, {",", ".", ",", "1/2/2006"}, {",", ".", ",", "02/01/06"}, {"\t", ".", ",", "02/01/2006"},
	{";", ",", ".", "02.01.2006"}, {";", ",", " ", "02.01.06"}, {";", ".", "'", "06/01/02"}, {"|", ".", "", "2-Jan-2006"},
}

func (l csvLocale) formatInteger(number int) string {
	digits := strconv.Itoa(number)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + l.groupSeparator + digits[i:]
	}
	return digits
}

func drawOneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawColumn returns the generator of a column's cells.
func (l csvLocale) drawColumn(t *rapid.T) *rapid.Generator[knownCell] {
	newDecimalColumn := func(separator string, scale int) *rapid.Generator[knownCell] {
		return rapid.Custom(func(t *rapid.T) knownCell {
			integer, fraction := rapid.IntRange(1, 999).Draw(t, "integer"), strconv.Itoa(rapid.IntRange(1000, 1999).Draw(t, "fraction"))[1:][:scale]
			return knownCell{fmt.Sprint(integer) + separator + fraction, fmt.Sprint(integer) + "." + fraction}
		})
	}
	integers := rapid.Map(rapid.IntRange(0, 1899), func(n int) knownCell { return knownCell{l.formatInteger(n), strconv.Itoa(n)} })
	dates := rapid.Map(rapid.IntRange(0, 30_000), func(day int) knownCell {
		date := time.Date(1945, 1, 1+day, 0, 0, 0, 0, time.UTC)
		return knownCell{date.Format(l.dateLayout), strconv.Quote(date.Format(time.DateOnly))}
	})
	names := rapid.SampledFrom([]string{"Kim", "Lee Doe", "Zoë", "teal", "a, b; c", `5" pipe`, "two\nlines", "NA", "007", "20-11-45"})
	// Coordinates have a decimal point in every locale.
	return drawOneOf(t, "column", rapid.Map(names, newTextCell), integers, dates,
		newDecimalColumn(l.decimalSeparator, 2), newDecimalColumn(l.decimalSeparator, 3), newDecimalColumn(".", 3))
}

// drawAdversarialRecord changes a record so that it resembles a header row, a comment, totals or a note.
func drawAdversarialRecord(t *rapid.T, record []knownCell) {
	switch drawOneOf(t, "resemblance", "record", "header", "placeholders", "label") {
	case "header":
		for i := range record {
			record[i] = newTextCell(drawOneOf(t, "word", "absent", "withheld", "Pending", "(none)", "night shift"))
		}
	case "placeholders":
		record[len(record)-1] = newTextCell(drawOneOf(t, "placeholder", "-", "none", "?"))
	case "label":
		record[0] = newTextCell(drawOneOf(t, "label", "Total", "#hashtag", "# 12", "it was slow on the phone"))
		for i := drawOneOf(t, "first null", 1, len(record)); i < len(record); i++ {
			record[i] = nullCell
		}
	}
}

// drawCSV returns a file, the names in its header, and its records.
func drawCSV(t *rapid.T) (text string, names []string, records [][]knownCell) {
	locale := drawOneOf(t, "locale", csvLocales...)
	columns := make([]*rapid.Generator[knownCell], rapid.IntRange(2, 5).Draw(t, "column count"))
	for i := range columns {
		columns[i] = locale.drawColumn(t)
	}
	names = slices.Clone(drawOneOf(t, "names", []string{"item", "qty", "price", "day", "city"},
		[]string{"Item", "Unit Price", "Day", "Area", "Rate"}))
	names = names[:len(columns)]
	if len(names) > 2 && rapid.Bool().Draw(t, "has an unnamed column") {
		names[rapid.IntRange(0, len(names)-1).Draw(t, "unnamed column")] = ""
	}
	records = make([][]knownCell, drawOneOf(t, "record count", 3, 5, 30))
	for i := range records {
		for _, column := range columns {
			records[i] = append(records[i], column.Draw(t, "cell"))
		}
	}
	drawAdversarialRecord(t, records[0])
	drawAdversarialRecord(t, records[len(records)-1])

	terminator, quotesAll := drawOneOf(t, "terminator", "\n", "\r\n"), rapid.Bool().Draw(t, "quotes all")
	padsRows := rapid.Bool().Draw(t, "pads rows")
	writeRow := func(cells ...string) {
		cells = slices.Clone(cells)
		for padsRows && len(cells) < len(columns) {
			cells = append(cells, "")
		}
		for i, cell := range cells {
			if quotesAll && cell != "" || strings.ContainsAny(cell, locale.delimiter+"\"\n") {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		text += strings.Join(cells, locale.delimiter) + terminator
	}
	for _, row := range drawOneOf(t, "title", [][]string{}, [][]string{{"Sales report"}, {}},
		[][]string{{"Account:", "4711"}, {"Owner:", "Max"}, {}}) {
		writeRow(row...)
	}
	writeRow(names...)
	for _, record := range records {
		var cells []string
		for _, cell := range record {
			cells = append(cells, cell.text)
		}
		writeRow(cells...)
	}
	for _, row := range drawOneOf(t, "footer", [][]string{}, [][]string{}, [][]string{{}, {}}, [][]string{{"Total", "5"}},
		[][]string{{}, {"Source: the ledger"}}, [][]string{{}, {"Printed today"}}, [][]string{{}, {"sku", "stock"}, {"x", "1"}}) {
		writeRow(row...)
	}
	return text, names, records
}

// isPreserved reports whether actual is the cell's value or its original text.
func (c knownCell) isPreserved(actual jsontext.Value) bool {
	var text string
	if actual.Kind() == '"' && json.Unmarshal(actual, &text) == nil && text == c.text {
		return true
	}
	expected := jsontext.Value(c.value)
	return expected.Canonicalize() == nil && actual.Canonicalize() == nil && string(expected) == string(actual)
}

var csvSettingPattern = regexp.MustCompile(`csv[.-][a-z]+`)

func TestConvert_PreservesEveryCSVRecordOrNamesSetting(t *testing.T) {
	convertedCount, caseCount := 0, 0
	proptest.Check(t, 1500, func(t *rapid.T) {
		text, names, records := drawCSV(t)
		t.Logf("%q", text)
		caseCount++
		status, stdout, stderr := runConvert(t.Context(), strings.NewReader(text), "-", "--format", "csv")
		if status != 0 {
			if stdout != "" || !csvSettingPattern.MatchString(stderr) {
				t.Fatalf("the error names no setting, or follows output: %s%s", stdout, stderr)
			}
			return
		}
		convertedCount++
		rows, err := parseJSONLines(stdout)
		if strings.Contains(stderr, "named by position") && len(rows) > len(records) {
			// An unnamed column can make the header ambiguous. All rows are then records, with a warning.
			rows, names = rows[len(rows)-len(records):], make([]string, len(names))
		}
		if err != nil || len(rows) != len(records) {
			t.Fatalf("%v; expected %d records:\n%s", err, len(records), stdout)
		}
		for i, record := range records {
			for j, cell := range record {
				// Looking the cell up by its header name also checks that no value is part of a name.
				name := names[j]
				if name == "" {
					name = fmt.Sprint("column_", j+1)
				}
				if !cell.isPreserved(rows[i][name]) {
					t.Fatalf("record %d, column %q: %q is not preserved:\n%s", i, name, cell.text, stdout)
				}
			}
		}
	})
	if 4*convertedCount < caseCount && !t.Failed() {
		t.Errorf("only %d of %d files were converted", convertedCount, caseCount)
	}
}
