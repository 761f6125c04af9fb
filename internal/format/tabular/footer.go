package tabular

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
)

// Footer describes the end of a file's table.
type Footer struct {
	// Position is the first row that is omitted.
	Position profile.Position
	// AmbiguousRow is the first row that is read as a record, although it may start totals, notes or a second table.
	AmbiguousRow profile.Position
	// AmbiguousRowCount is the value of Options.FooterRows that omits AmbiguousRow, or 0 if it is not among the last rows.
	AmbiguousRowCount int
	// MayBeHeader is set if AmbiguousRow starts a second table, which may be the one to read.
	MayBeHeader bool
}

// FooterDetector compares the last rows of a file with its first records. It retains no cell values.
type FooterDetector struct {
	classify    Classifier
	options     *Options
	columnCount int
	// firstRecord is its position, and cellCount its number of stored cells.
	firstRecord profile.Position
	cellCount   int
	// headerStyle is that of the names if it distinguishes them from the first record, and otherwise freeText.
	headerStyle namingStyle
	// secondTable is a second header in the Sample.
	secondTable profile.Position
	// categoryLabels are the totalsLabels that this file uses as ordinary values, such as the region All.
	categoryLabels []string

	// These describe the first column of the records with several cells.
	isKeyTyped, isKeyAlwaysSet bool
	maxKeyLength               int
	// hasSparseRecords is set if a row with one cell precedes a row with several.
	hasSparseRecords bool
	// isDoubleSpaced is set if blank rows separate the records, and so delimit no block.
	isDoubleSpaced bool
}

// NewFooterDetector returns the detector for the file whose Header was detected in the sample.
func (s *Sample) NewFooterDetector(header *Header, options *Options) *FooterDetector {
	d := &FooterDetector{classify: s.Classify, options: options, columnCount: len(header.Names)}
	isHeaderCopy := func(row Row) bool {
		return header.RowCount > 0 && row.hasSameCells(&s.Rows[header.Index+header.RowCount-1])
	}
	records := slices.DeleteFunc(slices.Clone(s.Rows[header.Index+header.RowCount:]), isHeaderCopy)
	if len(records) == 0 {
		return d
	}
	d.firstRecord, d.cellCount = records[0].Position, len(records[0].Cells)
	d.categoryLabels = findCategoryLabels(records)
	if header.HasIdentifierNames {
		d.headerStyle = s.Rows[header.Index].findNamingStyle()
	}
	d.isDoubleSpaced = len(records) > 1 && records[0].FollowsBlankRow && records[1].FollowsBlankRow
	var counts [categoryCount]int
	followsSparseRow := false
	// The last row may be the footer.
	for i := range records[:max(len(records)-1, 1)] {
		row := &records[i]
		if d.startsBlock(row) {
			break
		}
		if row.nonEmptyCount() == 1 {
			followsSparseRow = true
			continue
		}
		counts[s.Classify.categorizeCell(row, 0)]++
		d.maxKeyLength, d.hasSparseRecords = max(d.maxKeyLength, len(row.getText(0))), followsSparseRow
	}
	d.isKeyTyped, d.isKeyAlwaysSet = counts[Text] == 0 && slices.Max(counts[Number:]) > 0, counts[Null] == 0 && d.maxKeyLength > 0
	if index := d.findSecondTable(records); index < len(records) {
		d.secondTable = records[index].Position
	}
	return d
}

// MayFollowFooterStart reports whether the row before this one is needed to detect the footer.
func (d *FooterDetector) MayFollowFooterStart(row *Row) bool {
	return d.columnCount > 1 && (row.nonEmptyCount() == 1 || d.hasTotalsLabel(row)) || hasNoteLabel(row)
}

// Detect returns the Footer, and the number of rows that precede it. Rows are the last ones of the file, up to
// MaxFooterRows: those that Options.FooterRows counts, or else those from the first that follows a blank row,
// and from the last for which MayFollowFooterStart is false.
func (d *FooterDetector) Detect(rows []Row) (footer Footer, recordCount int) {
	if configured := d.options.FooterRows; configured != nil {
		recordCount = max(len(rows)-int(*configured), 0)
	} else {
		recordCount = d.findNotes(rows)
		records := rows[:recordCount]
		secondTable := d.findSecondTable(records)
		if index := min(d.findAmbiguousRow(records), secondTable); index < recordCount {
			footer = Footer{AmbiguousRow: rows[index].Position, AmbiguousRowCount: len(rows) - index, MayBeHeader: index == secondTable}
		}
		if d.secondTable.Compare(footer.AmbiguousRow) < 0 {
			footer = Footer{AmbiguousRow: d.secondTable, MayBeHeader: true}
		}
	}
	if recordCount < len(rows) {
		footer.Position = rows[recordCount].Position
	}
	return footer, recordCount
}

// startsBlock reports whether a blank row separates the row from the records above it.
func (d *FooterDetector) startsBlock(row *Row) bool {
	return row.FollowsBlankRow && !d.isDoubleSpaced && d.columnCount > 1 && row.Position != d.firstRecord
}

func (d *FooterDetector) hasTextForTypedKey(row *Row) bool {
	return d.isKeyTyped && d.classify.categorizeCell(row, 0) == Text && bytes.ContainsFunc(row.getText(0), unicode.IsLetter)
}

// findNotes returns the index of the first of the last rows that cannot be records, or len(rows).
// Each has one cell, in the first column, and one of them has two independent signs of a note.
func (d *FooterDetector) findNotes(rows []Row) int {
	const minParagraphLength = 80
	first := len(rows)
	for first > 0 && d.columnCount > 1 && rows[first-1].extent() == 1 {
		first--
	}
	start, blockStart := len(rows), -1
	for i := first; i < len(rows); i++ {
		row := &rows[i]
		if d.startsBlock(row) {
			blockStart = i
		}
		isSeparated, isMistyped, hasNoDelimiter := blockStart >= 0, d.hasTextForTypedKey(row), len(row.Cells) == 1
		isParagraph := len(row.getText(0)) > max(minParagraphLength, 3*d.maxKeyLength) && d.columnCount > 2 && !d.hasSparseRecords
		switch {
		case hasNoDelimiter && clientTrailerPattern.Match(row.getText(0)),
			hasNoteLabel(row) && (isSeparated || isMistyped || isParagraph),
			isSentence(row) && isSeparated && isMistyped:
			start = min(start, i)
			if isSeparated {
				start = min(start, blockStart)
			}
		case !hasNoteLabel(row) && !isSentence(row) && !isMistyped && (!isSeparated || !hasNoDelimiter):
			// This may be a record, so the table does not end above it.
			start, blockStart = len(rows), -1
		}
	}
	return start
}

// findAmbiguousRow returns the index of the first of the last rows that may be totals or notes, or len(rows).
func (d *FooterDetector) findAmbiguousRow(rows []Row) int {
	first := len(rows)
	for i := range slices.Backward(rows) {
		row := &rows[i]
		isAmbiguous := hasNoteLabel(row)
		if d.columnCount > 1 {
			isUnlabeledSum := d.isKeyAlwaysSet && len(row.getText(0)) == 0 && row.Position != d.firstRecord &&
				d.classify.countCells(row, func(c Category) bool { return c == Number }) == row.nonEmptyCount()
			isStamp := row.nonEmptyCount() == 1 && (d.startsBlock(row) || !d.hasSparseRecords &&
				(isSentence(row) || len(row.Cells) == 1 && d.columnCount > 2))
			isAmbiguous = isAmbiguous || d.hasTotalsLabel(row) || d.hasTextForTypedKey(row) || isUnlabeledSum || isStamp
		}
		if isAmbiguous {
			first = i
		}
		if !d.MayFollowFooterStart(row) {
			break
		}
	}
	return first
}

// findSecondTable returns the index of the first row that follows a blank row and may be a header, or len(rows).
func (d *FooterDetector) findSecondTable(rows []Row) int {
	for i := range rows {
		if !d.startsBlock(&rows[i]) {
			continue
		}
		// A table may have a title.
		block := rows[i:]
		if len(block) > 1 && block[0].nonEmptyCount() == 1 && d.classify.categorizeCell(&block[0], 0) == Text {
			block = block[1:]
		}
		row := &block[0]
		hasOtherWidth := len(row.Cells) != d.cellCount && len(row.Cells) != d.columnCount
		hasHeaderStyle := hasIdentifierNames(block) || d.headerStyle != freeText && row.findNamingStyle() == d.headerStyle
		isHeader := d.classify.findRole(block) == provenHeader || hasHeaderStyle && d.classify.countCells(row, Category.isTyped) == 0
		if row.nonEmptyCount() > 1 && (isHeader || hasOtherWidth || d.hasTextForTypedKey(row)) {
			return i
		}
	}
	return len(rows)
}

var (
	// clientTrailerPattern matches the row count of a database client, and the end of a Markdown code block.
	clientTrailerPattern = regexp.MustCompile("(?i)^(?:\\(\\d+ (?:row\\(s\\)|rows?|zeilen?|lignes?|filas?)(?: \\w+)?\\)|```)$")
	noteLabelPattern     = regexp.MustCompile(`(?i)^(?:©|copyright \(c\)|` +
		`(?:notes?|sources?|footnotes|generated(?: by| at| on)?|completion time|quelle|hinweis|fuente|fonte|nota) *:)`)
	totalsLabels = strings.Split("total,totals,grand total,subtotal,sub-total,sum,all,overall,average,summe,gesamt,gesamtsumme,"+
		"gesamtergebnis,insgesamt,total général,totale,totaal,totalt,suma,razem,celkem,toplam,yhteensä,итого,合計,合计,总计,합계", ",")
)

func hasNoteLabel(row *Row) bool {
	return row.nonEmptyCount() == 1 && (noteLabelPattern.Match(row.firstText()) || clientTrailerPattern.Match(row.firstText()))
}

func isSentence(row *Row) bool { return bytes.Count(row.firstText(), []byte(" ")) >= 3 }

// findTotalsLabels returns the totalsLabels that are a cell of row, or the first or last word of its first cell.
func findTotalsLabels(row *Row) (labels []string) {
	const maxLabelLength = 20
	addLabel := func(text []byte) {
		if len(text) > maxLabelLength {
			return
		}
		if label := strings.ToLower(strings.Trim(string(text), " :*")); slices.Contains(totalsLabels, label) {
			labels = append(labels, label)
		}
	}
	text := row.firstText()
	firstWord, _, _ := bytes.Cut(text, []byte(" "))
	addLabel(firstWord)
	addLabel(text[bytes.LastIndexByte(text, ' ')+1:])
	for _, cell := range row.Cells {
		addLabel(cell.Text)
	}
	return labels
}

// findCategoryLabels returns the totalsLabels of the first record that most records have, and at least three.
func findCategoryLabels(records []Row) []string {
	return slices.DeleteFunc(findTotalsLabels(&records[0]), func(label string) bool {
		recordCount := 0
		for i := range records {
			if slices.Contains(findTotalsLabels(&records[i]), label) {
				recordCount++
			}
		}
		return recordCount < 3 || 2*recordCount <= len(records)
	})
}

func (d *FooterDetector) hasTotalsLabel(row *Row) bool {
	return slices.ContainsFunc(findTotalsLabels(row), func(label string) bool { return !slices.Contains(d.categoryLabels, label) })
}
