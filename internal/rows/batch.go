package rows

// Batch is a sequence of rows. Each value is text that keeps every digit; a STRUCT
// or an ARRAY is JSON.
type Batch struct {
	columns []Column
	text    []byte
	cells   []cell // in row-major order
}

// cell is the range of a value in Batch.text.
type cell struct {
	start, end int
	isNull     bool
}

// RowCount is the number of rows.
func (b *Batch) RowCount() int { return len(b.cells) / len(b.columns) }

// Value returns the text of one value, or false for NULL.
func (b *Batch) Value(row, column int) ([]byte, bool) {
	c := b.cells[row*len(b.columns)+column]
	return b.text[c.start:c.end], !c.isNull
}
