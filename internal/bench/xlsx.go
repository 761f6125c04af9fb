package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/xuri/excelize/v2"
)

// workbookRowSize is the approximate size of a row as CSV. The size of a workbook is given in those terms.
const workbookRowSize = 100

func newWorkbookSuite() suite {
	return suite{"xlsx", []benchCase{{
		input: input{name: "orders.xlsx", megabytes: 500_000 * workbookRowSize / 1e6, writeContent: writeWorkbook},
		args:  buildInferArgs,
		peers: []peer{
			{"pandas with openpyxl", "import sys, pandas\npandas.read_excel(sys.argv[1], engine='openpyxl').dtypes"},
			{"Polars", "import sys, polars\npolars.read_excel(sys.argv[1], infer_schema_length=None).schema"},
		},
	}}}
}

func writeWorkbook(out io.Writer, size int64, g *generator) (err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	sheet, err := book.NewStreamWriter("Sheet1")
	if err != nil {
		return err
	}
	err = sheet.SetRow("A1", []any{"id", "placed_at", "customer", "product", "units", "price", "weight", "is_paid"})
	for row := int64(1); row <= size/workbookRowSize && err == nil; row++ {
		err = sheet.SetRow(fmt.Sprint("A", row+1), []any{
			row, g.randomTime().Truncate(time.Second), fmt.Sprintf("%07d", g.IntN(1e6)), g.randomWords(2, 6),
			g.IntN(50), math.Round(g.Float64()*1e5) / 100, g.Float64(), g.randomBool(80),
		})
	}
	return errors.Join(err, sheet.Flush(), book.Write(out))
}
