package provider

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/xuri/excelize/v2"
)

func TestWorkbookExample(t *testing.T) {
	t.Parallel()
	b := newBackend(t)
	config := withoutProtection(b.exampleConfig("workbook"))
	runSteps(t,
		resource.TestStep{
			Config:      strings.Replace(config, `"Invoices"`, "null", 1),
			ExpectError: matchError(`several worksheets contain data: "Invoices", "Notes"`),
		},
		resource.TestStep{Config: strings.Replace(config, "footer_rows = 1", "", 1),
			ExpectError: matchError("invoices.xlsx:7", "csv.footer_rows = 1")},
		resource.TestStep{Config: config, Check: asCheckFunc(func() {
			expectEqual(t, "invoice_no STRING, issued_on DATE, units INTEGER, unit_price NUMERIC, amount NUMERIC, paid BOOLEAN",
				describeFields(b.getTable("invoices").Schema.Fields))
			expectRows(t, b, "SELECT * FROM `$PROJECT`.$DATASET.invoices ORDER BY 1",
				"00731,2025-01-31,3,19.99,59.97,true", "00732,2025-02-03,1,1234.5,1234.5,false", "00733,2025-03-14,12,0.75,9,true")
		})},
	)
}

func TestLoad_TwoSheetsOfOneWorkbook(t *testing.T) {
	t.Parallel()
	f, book := newLoadFixture(newBackend(t), idTable), excelize.NewFile()
	for id, sheet := range []string{"January", "February"} {
		_, err := book.NewSheet(sheet)
		f.must(errors.Join(err, book.SetSheetCol(sheet, "A1", &[]any{"id", id})))
	}
	f.must(book.SaveAs(filepath.Join(f.directory, "a.xlsx")))
	formatSheetLoad := func(sheet string) string {
		return formatLoadBlock(sheet, f.directory, `write_disposition = "WRITE_APPEND"`, "sheet = "+strconv.Quote(sheet))
	}
	runSteps(t, resource.TestStep{
		Config: f.formatConfig("%s%s", formatSheetLoad("January"), formatSheetLoad("February")),
		Check:  asCheckFunc(func() { expectRows(t, f.backend, "SELECT id FROM `$PROJECT`.$DATASET.t ORDER BY id", "0", "1") }),
	})
}
