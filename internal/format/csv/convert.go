package csv

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// target is the table column that a column of the file is converted to. It has no Column if there is none.
type target struct {
	parseOptions
	*format.Column
	// index is that of Column among the root's columns.
	index int
}

// recordReader implements format.Reader for conversion.
type recordReader struct {
	layout   *fileLayout
	splitter *splitter
	// targets is parallel to the layout's names, and inFile to the root's columns.
	targets    []target
	inFile     []bool
	converters map[*format.Worker]*converter
}

func (f *profiledFile) OpenRecords(ctx context.Context, stream *source.Stream, root *format.Column) (format.Reader, error) {
	content, err := f.Options.openContent(ctx, stream)
	if err != nil {
		return nil, err
	}
	r := &recordReader{
		layout: f.fileLayout, splitter: newSplitter(content, f.fileLayout, f.file.Index, f.chunkSize),
		targets: make([]target, len(f.Names)), inFile: make([]bool, len(root.Columns)), converters: map[*format.Worker]*converter{},
	}
	indexes := indexColumnsByKey(root.Columns)
	for i, name := range f.Names {
		if index, ok := indexes[schema.Fold(name)]; ok && !f.isOmitted[i] {
			r.targets[i], r.inFile[index] = target{f.parseOptions[i], root.Columns[index], index}, true
		}
	}
	return r, nil
}

func (r *recordReader) ReadChunk(w *format.Worker) (func() error, error) {
	if err := r.splitter.readChunk(w.Chunk); err != nil {
		return nil, err
	}
	c := r.converters[w]
	if c == nil {
		c = &converter{
			recordReader: r, sink: w.Sink, walker: newWalker(r.layout, nil),
			markers: newMarkerSet(r.layout.Options), cells: make([]format.Cell, len(r.inFile)),
		}
		r.converters[w] = c
	}
	return func() error {
		// The bad records are those that inference has skipped.
		_, err := c.walker.walkChunk(w.Chunk, int64(len(w.Chunk.Data)), c.convertBatch)
		return err
	}, nil
}

func (*recordReader) Finish() error { return nil }

// converter writes the records of one worker's chunks to its sink.
type converter struct {
	*recordReader
	sink     format.RecordSink
	walker   walker
	markers  markerSet
	cells    []format.Cell
	unquoted []byte
	// buffer contains the texts of the current record that are not slices of the chunk.
	buffer []byte
}

func (c *converter) convertBatch(b *batch) error {
	for row := range b.rowCount {
		first := row * b.width
		clear(c.cells)
		c.buffer = c.buffer[:0]
		for i := range min(b.width, len(c.targets)) {
			target, ok := &c.targets[i], true
			if target.Column != nil {
				c.cells[target.index], ok = c.convertCell(b.rawCell(first+i), target)
			}
			if !ok {
				return b.ErrorAt(int(b.bounds[first+i])+1, fmt.Errorf(
					"column %q: the cell is not a valid %s, or the file has changed since its schema was inferred", target.Path, target.Type))
			}
		}
		if err := c.sink.WriteRow(c.cells, c.inFile); err != nil {
			return b.ErrorAt(int(b.bounds[first])+1, err)
		}
	}
	return nil
}

// retainCell returns a cell with the text by which extended is longer than c.buffer.
func (c *converter) retainCell(kind value.Kind, extended []byte) format.Cell {
	cell := format.Cell{Kind: kind, Text: extended[len(c.buffer):]}
	c.buffer = extended
	return cell
}

func newTextCell(text []byte) format.Cell { return format.Cell{Kind: value.Text, Text: text} }

func (c *converter) convertCell(raw []byte, target *target) (_ format.Cell, ok bool) {
	content, quoted := c.layout.readContent(raw, &c.unquoted)
	if quoted && len(content) > 0 && len(c.unquoted) > 0 && &content[0] == &c.unquoted[0] {
		content = c.retainCell(value.Text, append(c.buffer, content...)).Text
	}
	text := trimSpace(content)
	marker := c.markers.findIndex(text)
	isMarker := marker >= 0 && !c.markers.isValue(marker, target.Type)
	if target.Type == schema.String {
		if c.layout.Padded && !quoted {
			content = text
		}
		if len(content) == 0 && !quoted || isMarker && (target.NonNullCount == 0 || c.layout.isAlwaysNull(marker, quoted)) {
			return format.Cell{}, true
		}
		return newTextCell(content), true
	}
	if len(text) == 0 || isMarker {
		return format.Cell{}, true
	}
	switch target.Type {
	case schema.Boolean:
		boolean, ok := parseBool(text)
		return c.retainCell(value.Bool, strconv.AppendBool(c.buffer, boolean)), ok
	case schema.Integer, schema.Float, schema.Numeric, schema.BigNumeric:
		return c.convertNumber(text, target)
	case schema.Date, schema.Time, schema.DateTime, schema.Timestamp:
		return c.convertTemporal(text, target)
	case schema.Interval:
		if extended, ok := value.AppendISOInterval(c.buffer, text); ok {
			return c.retainCell(value.Text, extended), true
		}
	case schema.JSON:
		if jsontext.Value(text).IsValid() {
			return format.Cell{Kind: value.Object, Text: text}, true
		}
	}
	return newTextCell(text), true
}

func (c *converter) convertNumber(text []byte, target *target) (format.Cell, bool) {
	if word := normalizeNonFinite(text); word != "" {
		return c.retainCell(value.Text, append(c.buffer, word...)), true
	}
	cell := c.retainCell(value.Integer, appendNumber(c.buffer, text, decimalSeparators[target.Separator]))
	var number value.Number
	length := number.Parse(cell.Text)
	if number.IsDecimal {
		cell.Kind = value.Decimal
	}
	return cell, length > 0 && length == len(cell.Text)
}

var canonicalLayouts = map[schema.Type]string{
	schema.Date: time.DateOnly, schema.Time: "15:04:05.999999",
	schema.DateTime: "2006-01-02 15:04:05.999999", schema.Timestamp: "2006-01-02T15:04:05.999999Z",
}

func (c *converter) convertTemporal(text []byte, target *target) (format.Cell, bool) {
	if target.Format != nil {
		// The sink applies the format of an override.
		return newTextCell(text), true
	}
	if class, ok := value.ClassifyTemporal(text); ok && class.Kind != value.TooPrecise || target.DateFormat == nil {
		return newTextCell(text), ok
	}
	parts, ok := target.DateFormat.Parse(text)
	return c.retainCell(value.Text, parts.UTC().AppendFormat(c.buffer, canonicalLayouts[target.DateFormat.Type()])), ok
}
