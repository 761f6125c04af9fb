package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// preamble describes the rows above the first record, which no walker visits.
type preamble struct {
	// RowCount counts blank rows too, as a load job does.
	RowCount int
	// Quoted and Multiline are as in irregularities.
	Quoted, Multiline bool
	// IsIrregular is set if a load job would split these rows differently.
	IsIrregular bool
}

// newTabularClassifier returns the tabular.Classifier for cells that are stored as text.
func newTabularClassifier(options *Options) tabular.Classifier {
	c := classifier{markers: newMarkerSet(options)}
	return func(text []byte) tabular.Category {
		lexical, _ := c.classifyCell(text, typeHint{}, temporal.FormatSet{}, false)
		switch kind := lexical.Classes[decimalPoint].Kind; {
		case lexical.Kind <= markerCell:
			return tabular.Null
		case lexical.Kind == formattedDateCell || kind.IsTemporal():
			return tabular.Temporal
		case kind == value.Bool:
			return tabular.Boolean
		case lexical.Kind == textCell:
			return tabular.Text
		}
		return tabular.Number
	}
}

// splitCells returns the cells of a row of data, without their quotes.
func (d Dialect) splitCells(r *row, data []byte) []tabular.Cell {
	cells := make([]tabular.Cell, len(r.bounds)-1)
	for i := range cells {
		var scratch []byte
		text, _ := d.unquote(r.rawCell(data, i), &scratch)
		cells[i].Text = trimSpace(text)
		cells[i].IsTrimmed = len(cells[i].Text) < len(text)
	}
	return cells
}

func (s *sample) buildTabularSample(options *Options) *tabular.Sample {
	rows, line, counted := make([]tabular.Row, len(s.rows)), int64(1), 0
	for i := range s.rows {
		r := &s.rows[i]
		line, counted = line+int64(bytes.Count(s.data[counted:r.start], []byte{s.lineEnd})), r.start
		rows[i] = tabular.Row{
			Cells: s.splitCells(&r.row, s.data), Position: profile.Position{File: s.file, Line: line, Offset: int64(r.start)},
			FollowsBlankRow: r.followsBlankRow, IsProse: s.isPadded(s.rows[i:i+1]) && !s.isPadded(s.rows[i+1:min(i+2, len(s.rows))]),
		}
	}
	// R quotes names and row names, unless it is configured to write plain tab-separated text.
	startsWithoutQuote := func(r sampleRow) bool { return s.data[r.start] != s.Quote && s.data[r.start] != '#' }
	return &tabular.Sample{
		Rows: rows, Classify: newTabularClassifier(options), IsSingleColumn: s.consistentRowCount == 0,
		MayHaveRowNames: s.Delimiter == '\t' || !slices.ContainsFunc(s.rows, startsWithoutQuote),
	}
}

// detectHeader sets the fields of the layout that depend on the header.
func (s *sample) detectHeader(l *fileLayout) (err error) {
	table, options := s.buildTabularSample(l.Options), l.Options.toTabular()
	if line := options.HeaderRow; line != nil && *line > 0 && table.Rows[0].Position.Line != max(*line, int64(min(s.start, 1)+1)) {
		return fmt.Errorf("csv.header_row is %d, but that line is blank", *line)
	}
	l.Header, err = table.DetectHeader(options)
	if err != nil {
		return err
	}
	l.footerDetector = table.NewFooterDetector(&l.Header, options)
	if first := table.Rows[l.Index].Cells[0].Text; len(first) > 0 && table.Classify(first) == tabular.Text {
		l.firstText = string(first)
	}
	preambleRows := s.rows[:l.Index+l.RowCount]
	switch {
	case l.RowCount > 0:
		last := &preambleRows[len(preambleRows)-1]
		l.dataOffset, l.Preamble.RowCount = last.next, last.number
		l.headerLine = bytes.Clone(bytes.TrimSuffix(s.data[last.start:last.next], []byte{'\n'}))
	case len(l.Names) == 1 && l.Index == 0:
		// The empty lines above the first value are NULL.
		l.Preamble.RowCount = min(s.start, 1)
	default:
		first := &s.rows[l.Index]
		l.dataOffset, l.Preamble.RowCount = first.start, first.number-1
	}
	isAligned := s.hasHorizontalRule && slices.Contains(l.NameChanges, tabular.Normalized) && l.RowCount == 1 && s.quotedRowCount == 0
	l.Padded = isAligned || s.isPadded(s.rows[len(preambleRows):])
	followsTitle := l.Index > 0 && !table.Rows[l.Index].FollowsBlankRow && s.rows[l.Index-1].cellCount == 1
	if followsTitle && l.IsAssumed && l.Options.Delimiter == "" && s.Delimiter == ',' && s.isPadded(s.rows[l.Index:]) {
		return s.newErrorAt(s.rows[l.Index-1].start, errCommasInText)
	}
	return s.checkPreamble(l, preambleRows)
}

// isPadded reports whether a space follows each delimiter of the rows.
func (s *sample) isPadded(rows []sampleRow) (isPadded bool) {
	for _, r := range rows {
		for i := 1; i < r.extent; i++ {
			switch cell := r.rawCell(s.data, i); {
			case len(cell) == 0 || cell[0] == s.Quote:
			case cell[0] == ' ':
				isPadded = s.Delimiter != ' '
			default:
				return false
			}
		}
	}
	return isPadded
}

func (s *sample) checkPreamble(l *fileLayout, rows []sampleRow) error {
	p, text := &l.Preamble, s.data[:l.dataOffset]
	if invalid := findInvalidUTF8(text); invalid < len(text) {
		return s.newErrorAt(invalid, chunk.ErrEncoding)
	}
	for i, r := range rows {
		if r.err != nil {
			return s.newErrorAt(r.start, r.err)
		}
		isHeader := i >= l.Index
		p.Quoted, p.Multiline = p.Quoted || r.quoted, p.Multiline || r.multiline
		p.IsIrregular = p.IsIrregular || isHeader && (r.hasSpaceOutsideQuotes || r.hasTextAfterQuote) || r.multiline && !isHeader
	}
	hasBareCR := bytes.Count(text, []byte{'\r'}) > bytes.Count(text, []byte("\r\n"))
	p.IsIrregular = p.IsIrregular || hasBareCR || s.hasUnpairedQuote
	return nil
}

// checkIsTable rejects a single column whose first cell seems to be a whole row or a log line.
// It is stricter if isFormatFromContent: neither the file name nor an option identifies the file as CSV.
func (l *fileLayout) checkIsTable(isFormatFromContent bool) error {
	if len(l.Names) != 1 || l.RowCount > 0 && !l.IsAssumed || l.Options.HeaderRow != nil || l.Options.Delimiter != "" {
		return nil
	}
	switch {
	case l.Preamble.Quoted && strings.Count(l.firstText, ",")+strings.Count(l.firstText, ";") > 1:
		return errors.New("each row is one cell in quotes, as when a spreadsheet saves a file that it has not split into columns. " +
			"Use the original file, or set csv.header_row for a single column")
	case strings.Contains(l.firstText, "  "), isFormatFromContent && strings.ContainsAny(l.firstText, " ="):
		return errors.New("the file is neither JSON nor a table with a known delimiter. " +
			"If it is CSV, set csv.delimiter, or csv.header_row for a single column")
	}
	return nil
}

var errCommasInText = diag.Finding{
	Cause: "this row has one cell, and a space follows each comma below it, so it may be a title or the header of one column of text",
}.WithRemedy("If the commas are text", diag.Option("csv.delimiter", `";"`)).
	WithRemedy("To select the header's line", diag.Option("csv.header_row", "")).Err()
