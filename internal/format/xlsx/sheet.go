package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
)

// The limits of a worksheet in Excel.
const (
	maxRowCount    = 1 << 20
	maxColumnCount = 1 << 14
)

var (
	errInvalidCell     = errors.New("its stored value is not valid for its type")
	errInvalidPosition = errors.New("its position is out of order, or beyond the limits of a worksheet")
	errNoFormulaResult = errors.New("its formula has no stored result: open the workbook in a spreadsheet program, recalculate it and save it")
)

// cell is a non-empty cell of the current row.
type cell struct {
	// column counts from 0.
	column int
	// start and end are offsets in sheetReader.values.
	start, end int
	isText     bool
}

// sheetReader reads the non-empty rows of a worksheet.
type sheetReader struct {
	book    *workbook
	sheet   worksheet
	scanner *xmlScanner

	// These describe the current row, whose rowNumber counts from 1. Values that are not text are canonical.
	rowNumber int
	cells     []cell
	values    []byte

	// stored is the content of the current cell's v element.
	stored []byte
}

func (b *workbook) openSheet(sheet worksheet) (*sheetReader, error) {
	content, err := b.openPart(sheet.part, maxSheetSize)
	if err != nil {
		return nil, err
	}
	return &sheetReader{book: b, sheet: sheet, scanner: newXMLScanner(content)}, nil
}

// readRow advances to the next row that has a value, or returns io.EOF.
func (r *sheetReader) readRow() error {
	// A row is a child of worksheet > sheetData.
	const rowDepth = 3
	s := r.scanner
	r.cells, r.values = r.cells[:0], r.values[:0]
	for len(r.cells) == 0 && s.scanTag() {
		if s.isEnd || s.depth != rowDepth || string(s.name) != "row" {
			continue
		}
		previous := r.rowNumber
		r.rowNumber++
		for name, text := s.readAttribute(); len(name) > 0; name, text = s.readAttribute() {
			if string(name) == "r" {
				r.rowNumber = parseIndex(text)
				break
			}
		}
		if r.rowNumber <= previous || r.rowNumber > maxRowCount {
			return fmt.Errorf("sheet %q, the row after row %d: %w", r.sheet.name, previous, errInvalidPosition)
		}
		if err := r.readCells(rowDepth); err != nil {
			return err
		}
	}
	if s.err == nil || errors.Is(s.err, io.EOF) {
		return s.err
	}
	return fmt.Errorf("sheet %q: %w", r.sheet.name, s.err)
}

func (r *sheetReader) readCells(rowDepth int) error {
	for column := -1; r.scanner.scanChild(rowDepth); {
		if string(r.scanner.name) != "c" {
			continue
		}
		tag := r.parseCellTag(column + 1)
		start, err := len(r.values), errInvalidPosition
		isText := false
		if column < tag.column && tag.column < maxColumnCount {
			column = tag.column
			isText, err = r.readValue(tag)
		}
		if len(r.values) > chunk.MaxRecordSize {
			err = chunk.ErrRecordTooLarge
		}
		if err != nil && r.scanner.err == nil {
			return fmt.Errorf("sheet %q, cell %s%d: %w", r.sheet.name, formatColumn(tag.column), r.rowNumber, err)
		}
		if len(r.values) > start {
			r.cells = append(r.cells, cell{column, start, len(r.values), isText})
		}
	}
	return nil
}

// cellType is the t attribute of a cell.
type cellType uint8

const (
	invalidCell cellType = iota
	numberCell
	sharedStringCell
	// textCell is an inline string, the text result of a formula, or an error such as #N/A.
	textCell
	booleanCell
	isoDateCell
)

func parseCellType(text []byte) cellType {
	switch string(text) {
	case "n", "":
		return numberCell
	case "s":
		return sharedStringCell
	case "str", "inlineStr", "e":
		return textCell
	case "b":
		return booleanCell
	case "d":
		return isoDateCell
	}
	return invalidCell
}

// cellTag is the attributes of a cell.
type cellTag struct {
	column   int
	cellType cellType
	kind     numberKind
}

func (r *sheetReader) parseCellTag(defaultColumn int) cellTag {
	tag, style := cellTag{column: defaultColumn, cellType: numberCell}, 0
	for name, text := r.scanner.readAttribute(); len(name) > 0; name, text = r.scanner.readAttribute() {
		switch string(name) {
		case "r":
			tag.column = parseColumn(text)
		case "t":
			tag.cellType = parseCellType(text)
		case "s":
			style = parseIndex(text)
		}
	}
	if 0 <= style && style < len(r.book.numberKinds) {
		tag.kind = r.book.numberKinds[style]
	}
	return tag
}

// readValue consumes the current cell, and appends its value to r.values.
func (r *sheetReader) readValue(tag cellTag) (isText bool, err error) {
	s, start := r.scanner, len(r.values)
	hasFormula, hasResult := false, false
	r.stored = r.stored[:0]
	for depth := s.depth; s.scanChild(depth); {
		switch string(s.name) {
		case "f":
			hasFormula = true
		case "v":
			r.stored = r.stored[:0]
			s.scanText(&r.stored)
			hasResult = len(r.stored) > 0 || tag.cellType == textCell
		case "is":
			r.values, hasResult = s.appendRichText(r.values[:start]), true
		}
	}
	// Libraries that cannot calculate store no result, or a 0 together with a request to recalculate.
	if hasFormula && (!hasResult || r.book.needsRecalculation && string(r.stored) == "0") {
		return false, errNoFormulaResult
	}
	switch stored := bytes.TrimSpace(r.stored); {
	case len(r.values) > start:
		return true, nil
	case tag.cellType == textCell:
		r.values = decodeEscapes(append(r.values, r.stored...), start)
		return true, nil
	case len(stored) > 0 && !r.appendValue(stored, tag):
		return false, errInvalidCell
	}
	return tag.cellType == sharedStringCell, nil
}

// appendValue appends the value that a non-empty v element denotes, and reports whether it is valid.
func (r *sheetReader) appendValue(stored []byte, tag cellTag) (ok bool) {
	switch tag.cellType {
	case sharedStringCell:
		stored, ok = r.book.sharedStrings.lookUp(parseIndex(stored))
		r.values = append(r.values, stored...)
	case booleanCell:
		boolean, err := strconv.ParseBool(string(stored))
		r.values, ok = strconv.AppendBool(r.values, boolean), err == nil
	case isoDateCell:
		r.values, ok = appendISODate(r.values, stored, tag.kind)
	case numberCell:
		if tag.kind != quantity {
			serial, err := strconv.ParseFloat(string(stored), 64)
			if err == nil {
				r.values, ok = appendSerialDate(r.values, serial, tag.kind, r.book.uses1904)
			}
		}
		if !ok {
			r.values, ok = appendNumber(r.values, stored)
		}
	}
	return ok
}

// parseIndex returns -1 unless text is 1 to 9 digits.
func parseIndex(text []byte) (index int) {
	if len(text) == 0 || len(text) > 9 {
		return -1
	}
	for _, digit := range text {
		if digit-'0' > 9 {
			return -1
		}
		index = index*10 + int(digit-'0')
	}
	return index
}

// parseColumn returns the column of a reference such as AB12, counted from 0.
func parseColumn(reference []byte) int {
	column := 0
	for i := 0; i < len(reference) && (reference[i]|0x20)-'a' < 26 && column <= maxColumnCount; i++ {
		column = column*26 + int((reference[i]|0x20)-'a') + 1
	}
	return column - 1
}

func formatColumn(column int) (letters string) {
	for ; column >= 0; column = column/26 - 1 {
		letters = string(rune('A'+column%26)) + letters
	}
	return letters
}
