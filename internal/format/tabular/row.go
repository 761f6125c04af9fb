// Package tabular finds the title, the header and the footer among rows of cells. It knows no file
// format: CSV and workbooks both supply a Sample of their first rows, and then their last rows.
package tabular

import (
	"bytes"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// The limits of detection, in non-blank rows.
const (
	// MaxSampleRows is the number of first rows in which the header is detected.
	MaxSampleRows = 100
	// MaxFooterRows is the number of last rows in which a footer is detected.
	MaxFooterRows = 100
)

// Category is the type of a cell, as far as it distinguishes names from values.
type Category uint8

// The categories. Those after Text are typed.
const (
	// Unclassified makes detection call its Classifier when it needs the category.
	Unclassified Category = iota
	Null
	Text
	Number
	Temporal
	Boolean
	// Address is an email address, a URL or a UUID.
	Address
	categoryCount
)

func (c Category) isTyped() bool { return c > Text }

// Classifier returns the Category of a non-empty cell's text.
type Classifier func(text []byte) Category

// Cell is one cell of a Row.
type Cell struct {
	// Text has no quotes and no surrounding spaces.
	Text     []byte
	Category Category
	// IsTrimmed is set if spaces were removed from Text.
	IsTrimmed bool
}

// Row is a row with at least one non-empty cell.
type Row struct {
	// Cells includes the trailing empty cells that the file stores.
	Cells           []Cell
	Position        profile.Position
	FollowsBlankRow bool
	// IsProse is set if a space follows each delimiter, as in a sentence, although the next row has none.
	IsProse bool
}

func (r *Row) getText(column int) []byte {
	if column >= len(r.Cells) {
		return nil
	}
	return r.Cells[column].Text
}

func isNonEmpty(cell Cell) bool { return len(cell.Text) > 0 }

// firstText returns the text of the first non-empty cell.
func (r *Row) firstText() []byte { return r.getText(max(slices.IndexFunc(r.Cells, isNonEmpty), 0)) }

func (r *Row) nonEmptyCount() (count int) {
	for _, cell := range r.Cells {
		if isNonEmpty(cell) {
			count++
		}
	}
	return count
}

// extent returns the number of cells up to the last non-empty one.
func (r *Row) extent() int {
	extent := len(r.Cells)
	for extent > 0 && !isNonEmpty(r.Cells[extent-1]) {
		extent--
	}
	return extent
}

func (r *Row) hasSameCells(other *Row) bool {
	return slices.EqualFunc(r.Cells[:r.extent()], other.Cells[:other.extent()], func(a, b Cell) bool { return bytes.Equal(a.Text, b.Text) })
}

// categorizeCell returns the Category of a cell, and caches it in the row.
func (c Classifier) categorizeCell(r *Row, column int) Category {
	text := r.getText(column)
	if len(text) == 0 {
		return Null
	}
	cell := &r.Cells[column]
	switch {
	case cell.Category != Unclassified:
	case isAddress(text):
		cell.Category = Address
	default:
		cell.Category = c(text)
	}
	return cell.Category
}

func isAddress(text []byte) bool {
	at := bytes.IndexByte(text, '@')
	isEmail := at > 0 && bytes.IndexByte(text[at:], '.') > 0 && bytes.IndexByte(text, ' ') < 0
	isUUID := len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-'
	return isEmail || isUUID || bytes.HasPrefix(text, []byte("http://")) || bytes.HasPrefix(text, []byte("https://"))
}

// countCells counts the cells of a row whose Category matches.
func (c Classifier) countCells(r *Row, matches func(Category) bool) (count int) {
	for column := range r.Cells {
		if matches(c.categorizeCell(r, column)) {
			count++
		}
	}
	return count
}
