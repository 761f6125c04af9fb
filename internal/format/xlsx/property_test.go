package xlsx_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/proptest"
)

// generatedCell is one value for both writers.
type generatedCell struct {
	text string
	// stored is a value for excelize, and numberFormat the id of a built-in format.
	stored       any
	numberFormat int
}

func newTextCell(text string) generatedCell { return generatedCell{text: text, stored: text} }

func newTimeGenerator(unit time.Duration, layout string, numberFormat int) *rapid.Generator[generatedCell] {
	return rapid.Map(rapid.Int64Range(-1e9, 4e9), func(seconds int64) generatedCell {
		t := time.Unix(seconds, 0).UTC().Truncate(unit)
		return generatedCell{t.Format(layout), t, numberFormat}
	})
}

var columnGenerators = []*rapid.Generator[generatedCell]{
	rapid.Map(rapid.IntRange(-1e12, 1e12), func(n int) generatedCell { return generatedCell{text: strconv.Itoa(n), stored: n} }),
	rapid.Map(rapid.IntRange(-1e9, 1e9), func(n int) generatedCell {
		return generatedCell{strconv.FormatFloat(float64(n)/1000, 'f', -1, 64), float64(n) / 1000, 4}
	}),
	rapid.Map(rapid.Bool(), func(b bool) generatedCell { return generatedCell{text: strconv.FormatBool(b), stored: b} }),
	rapid.Map(rapid.SampledFrom([]string{"Kim", "007", "Zoë & <Lee>", `5" pipe, bent`, "two\nlines", "日本語"}), newTextCell),
	newTimeGenerator(24*time.Hour, time.DateOnly, 14),
	newTimeGenerator(time.Second, time.DateTime, 22),
}

// writeWorkbook writes rows with excelize, which shares no code with the reader.
func writeWorkbook(rows [][]generatedCell, uses1904 bool) ([]byte, error) {
	book := excelize.NewFile()
	defer book.Close()
	errs := []error{book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &uses1904})}
	for i, row := range rows {
		for j, cell := range row {
			reference, _ := excelize.CoordinatesToCellName(j+1, i+1)
			style, err := book.NewStyle(&excelize.Style{NumFmt: cell.numberFormat})
			errs = append(errs, err, book.SetCellValue("Sheet1", reference, cell.stored), book.SetCellStyle("Sheet1", reference, reference, style))
		}
	}
	var content bytes.Buffer
	errs = append(errs, book.Write(&content))
	return content.Bytes(), errors.Join(errs...)
}

// writeCSV pads each row to width, as a spreadsheet does.
func writeCSV(rows [][]generatedCell, width int) []byte {
	var content bytes.Buffer
	writer := csv.NewWriter(&content)
	for _, row := range rows {
		record := make([]string, width)
		for i, cell := range row {
			record[i] = cell.text
		}
		_ = writer.Write(record) // Writing to memory cannot fail.
	}
	writer.Flush()
	return content.Bytes()
}

func TestConvert_WorkbookAndCSVGiveSameRows(t *testing.T) {
	const caseCount = 150
	convertedCount := 0
	proptest.Check(t, caseCount, func(t *rapid.T) {
		columns := rapid.SliceOfN(rapid.SampledFrom(columnGenerators), 2, 6).Draw(t, "columns")
		rows := rapid.SampledFrom([][][]generatedCell{nil, {{newTextCell("Sales report")}, nil}}).Draw(t, "title")
		header := make([]generatedCell, len(columns))
		for i := range header {
			header[i] = newTextCell(fmt.Sprint("field_", string(rune('a'+i))))
		}
		rows = append(rows[:len(rows):len(rows)], header)
		nulls := rapid.SampledFrom([]generatedCell{{}, newTextCell("N/A")})
		for range rapid.IntRange(1, 25).Draw(t, "record count") {
			record := []generatedCell{columns[0].Draw(t, "key")}
			for _, column := range columns[1:] {
				record = append(record, rapid.OneOf(column, column, column, nulls).Draw(t, "cell"))
			}
			rows = append(rows, record)
		}
		footers := [][][]generatedCell{nil, {nil, {newTextCell("Source: ledger")}}, nil, {{newTextCell("Total"), {text: "5", stored: 5}}}}
		rows = append(rows, rapid.SampledFrom(footers).Draw(t, "footer")...)
		workbook, err := writeWorkbook(rows, rapid.Bool().Draw(t, "1904 date system"))
		if err != nil {
			t.Fatal(err)
		}
		text := writeCSV(rows, len(columns))
		expectedTypes, expected, expectedErr := convertFile(t.Context(), "table", text, infer.Options{Format: "csv"})
		types, actual, err := convertFile(t.Context(), "table", workbook, infer.Options{ChunkSize: 100})
		if types != expectedTypes || actual != expected || (err == nil) != (expectedErr == nil) {
			t.Fatalf("%s\nas CSV: %s, %v\n%s\nas a workbook: %s, %v\n%s", text, expectedTypes, expectedErr, expected, types, err, actual)
		}
		if err == nil {
			convertedCount++
		}
	})
	if convertedCount < caseCount/2 {
		t.Errorf("only %d tables were converted", convertedCount)
	}
}
