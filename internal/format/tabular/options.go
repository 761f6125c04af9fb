package tabular

import (
	"errors"
	"fmt"
)

const maxHeaderRows = 10

// Options replace the detection of the header and the footer.
type Options struct {
	// HeaderRow is the header's first line, or 0 for no header.
	HeaderRow *int64
	// HeaderRowCount is the number of header rows, or 0 to detect it.
	HeaderRowCount int64
	// FooterRows is the number of last non-blank rows that are not data rows.
	FooterRows *int64
}

// Validate reports every invalid option.
func (o *Options) Validate() error {
	var problems []error
	switch {
	case o.HeaderRow != nil && *o.HeaderRow < 0:
		problems = append(problems, errors.New("csv.header_row cannot be negative: use the header's line number, or 0 for none"))
	case o.HeaderRow != nil && *o.HeaderRow == 0 && o.HeaderRowCount != 0:
		problems = append(problems, errors.New("csv.header_row_count cannot be set when csv.header_row is 0, which means no header"))
	}
	if o.HeaderRowCount < 0 || o.HeaderRowCount > maxHeaderRows {
		problems = append(problems, fmt.Errorf("csv.header_row_count cannot be %d: use 1 to %d", o.HeaderRowCount, maxHeaderRows))
	}
	if o.FooterRows != nil && (*o.FooterRows < 0 || *o.FooterRows > MaxFooterRows) {
		problems = append(problems, fmt.Errorf("csv.footer_rows cannot be %d: use 0 to %d", *o.FooterRows, MaxFooterRows))
	}
	return errors.Join(problems...)
}
