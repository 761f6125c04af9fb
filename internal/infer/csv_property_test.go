package infer_test

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// csvGenerator generates a table, and writes it in the dialect of one of many programs.
type csvGenerator struct {
	t                                        *rapid.T
	delimiter, lineEnd, null, dateLayout     string
	decimalComma, quoteAll, trailing, jagged bool
}

// generatedColumn generates a cell as it is written, and the value that it denotes.
type generatedColumn struct {
	types []schema.Type
	cell  func(row int) (written, expected string)
}

func (s *csvGenerator) drawIndex(count int) int { return rapid.IntRange(0, count-1).Draw(s.t, "index") }

func (s *csvGenerator) drawOneOf(choices ...string) string { return choices[s.drawIndex(len(choices))] }

func (s *csvGenerator) drawDigits(maxDigits int) string {
	text := strconv.AppendInt(nil, 1+int64(s.drawIndex(9)), 10)
	for range s.drawIndex(maxDigits) {
		text = strconv.AppendInt(text, int64(s.drawIndex(10)), 10)
	}
	return string(text)
}

func (s *csvGenerator) drawColumn() generatedColumn {
	newVerbatimColumn := func(t schema.Type, cell func() string) generatedColumn {
		return generatedColumn{[]schema.Type{t}, func(int) (string, string) { text := cell(); return text, text }}
	}
	newTemporalColumn := func(t schema.Type, written, expected string) generatedColumn {
		return generatedColumn{[]schema.Type{t}, func(row int) (string, string) {
			instant := time.Unix(rapid.Int64Range(0, 4e9).Draw(s.t, "time"), 0).UTC()
			if row == 0 {
				instant = time.Date(2024, 1, 31, 9, 0, 0, 0, time.UTC)
			}
			return instant.Format(written), instant.Format(expected)
		}}
	}
	switch s.drawIndex(9) {
	case 0:
		maxDigits := []int{3, 15, 19, 24}[s.drawIndex(4)]
		column := newVerbatimColumn(schema.Integer, func() string { return s.drawOneOf("", "-") + s.drawDigits(maxDigits) })
		column.types = append(column.types, schema.Numeric)
		return column
	case 1, 2:
		maxDigits, grouped := []int{2, 7, 11}[s.drawIndex(3)], s.drawIndex(3) == 0
		return generatedColumn{[]schema.Type{schema.Float, schema.Numeric, schema.BigNumeric}, func(row int) (string, string) {
			sign, integer, fraction := s.drawOneOf("", "-"), s.drawDigits(maxDigits), s.drawDigits(maxDigits)
			if row == 0 {
				fraction = "5"
			}
			expected := sign + integer + "." + fraction
			for i := len(integer) - 3; grouped && i > 0; i -= 3 {
				integer = integer[:i] + "," + integer[i:]
			}
			written := sign + integer + "." + fraction
			if !s.decimalComma {
				return written, expected
			}
			return sign + strings.ReplaceAll(integer, ",", ".") + "," + fraction, expected
		}}
	case 3:
		return newTemporalColumn(schema.Date, s.dateLayout, time.DateOnly)
	case 4:
		return newTemporalColumn(schema.DateTime, s.dateLayout+s.drawOneOf(" 15:04:05", " 3:04:05 PM"), "2006-01-02T15:04:05")
	case 5:
		return generatedColumn{[]schema.Type{schema.Boolean}, func(int) (string, string) {
			word := s.drawOneOf("true", "false", "TRUE", "False")
			return word, strings.ToLower(word)
		}}
	case 6:
		return newVerbatimColumn(schema.String, func() string { return "0" + s.drawDigits(5) })
	case 7:
		return newVerbatimColumn(schema.String, func() string { return "kiln " + s.drawDigits(3) })
	}
	return generatedColumn{[]schema.Type{schema.String}, func(row int) (string, string) {
		text := "glaze"
		if row > 0 {
			text = s.drawOneOf("NA", "-", "1,5", "31.12.2024", "Zoë", "日本語", "a,b;c|d\te", `5" "pipe"`, "two\nlines", "two\r\nlines", "'", "end ")
			text += s.drawOneOf("", "", "x")
		}
		return text, text
	}}
}

func (s *csvGenerator) formatRow(cells []string) string {
	for s.jagged && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	for i, cell := range cells {
		if strings.ContainsAny(cell, s.delimiter+"\"\r\n") || s.quoteAll && cell != "" && cell != `\N` {
			cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
	}
	if s.trailing {
		cells = append(cells, "")
	}
	return strings.Join(cells, s.delimiter) + s.lineEnd
}

// drawFiles returns the files, and the values of their rows. A file's first row proves its conventions, so that no cell is ambiguous.
func (s *csvGenerator) drawFiles(columns []generatedColumn) (files []string, expected [][]string) {
	title := s.drawOneOf("", "", "Export"+s.lineEnd+s.lineEnd, "# by hand"+s.lineEnd)
	for range 1 + s.drawIndex(2) {
		order, names := rapid.Permutation([]int{0, 1, 2, 3, 4, 5}[:len(columns)]).Draw(s.t, "order"), []string{"id"}
		for _, columnIndex := range order {
			names = append(names, "c"+strconv.Itoa(columnIndex))
		}
		var file strings.Builder
		file.WriteString(title + s.formatRow(names))
		for row := range []int{3, 20, 400}[s.drawIndex(3)] {
			cells, values := []string{strconv.Itoa(row)}, make([]string, len(columns))
			for _, columnIndex := range order {
				var written string
				if row == 0 || s.drawIndex(8) > 0 {
					written, values[columnIndex] = columns[columnIndex].cell(row)
				} else if columns[columnIndex].types[0] != schema.String || s.null == `\N` {
					written = s.null
				}
				cells = append(cells, written)
			}
			file.WriteString(s.formatRow(cells))
			expected = append(expected, values)
		}
		files = append(files, file.String())
	}
	return files, expected
}

func isSameValue(t schema.Type, expected, stored string) bool {
	switch {
	case expected == "" || stored == "":
	case t == schema.Float:
		return isSameDouble(expected, stored)
	case t == schema.Numeric || t == schema.BigNumeric:
		a, _ := new(big.Rat).SetString(expected)
		b, _ := new(big.Rat).SetString(stored)
		return a.Cmp(b) == 0
	}
	return expected == stored
}

func TestCSV_GeneratedTablesLoadUnchanged(t *testing.T) {
	const caseCount = 150
	loadableCount := 0
	proptest.Check(t, caseCount, func(t *rapid.T) {
		s := &csvGenerator{t: t}
		s.delimiter, s.lineEnd = s.drawOneOf(",", ";", "\t", "|"), s.drawOneOf("\n", "\r\n", "\n", "\r\n", "\r")
		s.null = s.drawOneOf("", "", "NA", "NULL", `\N`)
		s.dateLayout = s.drawOneOf(time.DateOnly, "02.01.2006", "1/2/2006", "02/01/2006", "2 Jan 2006")
		s.decimalComma, s.quoteAll = s.drawIndex(4) == 2, s.drawIndex(4) == 2
		s.trailing, s.jagged = s.drawIndex(6) == 3, s.drawIndex(6) == 3
		columns := make([]generatedColumn, 1+s.drawIndex(6))
		for i := range columns {
			columns[i] = s.drawColumn()
		}
		files, expected := s.drawFiles(columns)
		t.Logf("%.500q", files)
		result, err := inferWithAllWorkerCounts(t, newCSVFiles(files...), infer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if result.LoadsAsIs {
			loadableCount++
		}
		rows := loadRows(t, result, files)
		if len(rows) != len(expected) || len(result.Schema) != len(columns)+1 {
			t.Fatalf("%d of %d rows, in %s", len(rows), len(expected), formatColumns(result.Schema))
		}
		for i, field := range result.Schema[1:] {
			columnIndex, _ := strconv.Atoi(field.Name[1:])
			if !slices.Contains(columns[columnIndex].types, field.Type) {
				t.Fatalf("%s is %s, not one of %v: %v", field.Name, field.Type, columns[columnIndex].types, result.Findings)
			}
			for row := range rows {
				if expectedValue, actual := expected[row][columnIndex], rows[row][i+1]; !isSameValue(field.Type, expectedValue, actual) {
					t.Fatalf("%s %s in row %d: %q is stored as %q", field.Name, field.Type, row, expectedValue, actual)
				}
			}
		}
	})
	if loadableCount < caseCount/4 && !t.Failed() {
		t.Errorf("only %d tables load unchanged, too few to test the load options", loadableCount)
	}
}

// FuzzCSV checks that the result is independent of the chunk size, and that the load options are sufficient.
func FuzzCSV(f *testing.F) {
	for _, text := range []string{
		"a,b\n1,2.5\n-3,\"4\"\nNA,1e3\n", "T\n\na;b\r\n1.234,5;31.12.2024\r\n0,5;1.1.2024\r\n", "1\t\"x\n2\t\\N\n",
		",S,,C\nn,a,b,a\nx,true,09:30,2024-01-02 03:04:05\n", "sep=|\na| b\n\"x\"\"\"| 007\n# c\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.Contains(text, secret) {
			checkAnyCSV(t, infer.Options{}, text)
		}
	})
}

func checkAnyCSV(t testingT, options infer.Options, files ...string) {
	t.Helper()
	result, err := inferWithAllWorkerCounts(t, newCSVFiles(files...), options)
	if err == nil && result.Files[0].Format.Name == "csv" && result.Files[0].Compression == "" {
		loadRows(t, keepAmbiguousFooter(t, result, files, options), files)
	}
}

// irregularCellGroups are cells that may occur together in a column.
var irregularCellGroups = [][]string{
	{"0", "1", "-0", "12", "999", "1000", "9007199254740993", "9223372036854775807", "9223372036854775808", "1 000", "601 234 567", " 7"},
	{"0.0", "1.0", "0.5", "1.234", "12.50", "1e3", "0.1234567891", "0.30000000000000004", "1.23456789012345678", "NaN", "inf", "(1.5)", "5",
		"1.5e-3", "2.5E+20", "12.345", "1.200", `"1,234.5"`, `"1,234,567"`, ".5"},
	{`"1,5"`, `"1,234"`, `"1.234,5"`, "1.234", "1.234.567", `"0,10"`, "3", "192.168.100.200"},
	{"2024-01-02", "2024-1-2", "31.12.2024", "01.02.2024", "9999-12-31"},
	{"01/02/2024", "13/01/2024", "1/13/2024", "3-Nov-23", "3 May 2024", "3 March 2024"},
	{"2024-01-02 03:04:05", "2024-01-02 3:04:05", "2024-01-02 3:04:05.5", "2024-01-02 03:04", "2024-01-02T03:04:05Z",
		"2024-01-02 03:04:05+02"},
	{"09:30", "09:30:00", "9:30:00", "9:30 PM", "12:00 am"},
	{"true", "FALSE", "y"},
	{"", "", `""`, " ", "NA", " NA", "NULL", `\N`, ` \N`, "-"},
	{"x", "é", "007", "+1", "$5", "#", "# x", `"a""b"`, "\"a\nb\"", `"a" b`, ` "a"`, `5"`, "a;b", "'a'"},
}

func TestCSV_IrregularTablesLoadAsReported(t *testing.T) {
	settings := []string{
		"", "", "", `as_is_only = true`, `time_zone = "Asia/Tokyo"`, `max_bad_records = 2`, `csv = { header_row = 0 }`,
		`csv = { null_markers = ["NA", "0"] }`,
		`csv = { decimal_separator = ",", date_order = "MDY" }`, `overrides = { a = { type = "STRING" } }`,
		`overrides = { a = { exclude = true } }`,
		`overrides = { a = { type = "NUMERIC" } }`, `overrides = { a = { type = "BOOL" } }`,
		`base_schema = [{ name = "b", type = "FLOAT" }, { name = "a", type = "STRING" }]`,
	}
	options := map[string]infer.Options{}
	for _, setting := range settings {
		options[setting] = parseArguments(t, setting)
	}
	proptest.Check(t, 1000, func(t *rapid.T) {
		s := &csvGenerator{t: t}
		pools, delimiter, lineEnd := make([][]string, 1+s.drawIndex(3)), s.drawOneOf(",", ";", "\t"), s.drawOneOf("\n", "\r\n")
		for i := range pools {
			group := irregularCellGroups[s.drawIndex(len(irregularCellGroups))]
			for range 1 + s.drawIndex(4) {
				pools[i] = append(pools[i], s.drawOneOf(group...))
				if s.drawIndex(6) == 0 {
					pools[i] = append(pools[i], s.drawOneOf(irregularCellGroups[len(irregularCellGroups)-1-s.drawIndex(2)]...))
				}
			}
		}
		files, between := make([]string, 1+s.drawIndex(5)/4), delimiter+s.drawOneOf("", "", "", "", " ")
		end := s.drawOneOf("", "", "", "", delimiter) + lineEnd
		for i := range files {
			files[i] = strings.Join([]string{"a", "b", "c"}[:len(pools)], delimiter) + lineEnd
			for range []int{1, 3, 8, 30, 8, 3, 8, 300}[s.drawIndex(8)] {
				var cells []string
				for _, pool := range pools {
					cells = append(cells, s.drawOneOf(pool...))
				}
				if s.drawIndex(60) == 3 {
					cells = append(cells, s.drawOneOf("", "x"))[:1+s.drawIndex(len(cells)+1)]
				}
				files[i] += strings.Join(cells, between) + end
			}
		}
		setting := s.drawOneOf(settings...)
		t.Logf("%s: %.300q", setting, files)
		checkAnyCSV(t, options[setting], files...)
	})
}
