package tabular

import (
	"bytes"
	"slices"
)

// maxKeyValueRows bounds the rows with several cells that are skipped above a header.
const maxKeyValueRows = 30

// skipComments returns the index of the first row that is not a # comment. A row that starts
// with # and has the cell count of another row is a header or a record.
func (s *Sample) skipComments() int {
	startsWithHash := func(row Row) bool { return bytes.HasPrefix(row.getText(0), []byte("#")) }
	for i, row := range s.Rows {
		isTableRow := func(other Row) bool { return len(other.Cells) == len(row.Cells) && !startsWithHash(other) }
		switch {
		case !startsWithHash(row),
			s.IsSingleColumn && !bytes.HasPrefix(row.getText(0), []byte("# ")),
			row.nonEmptyCount() > 1 && !row.IsProse && slices.ContainsFunc(s.Rows[i:], isTableRow):
			return i
		}
	}
	return 0
}

// findTableStart returns the index of the first row, from first on, that is not a title or a key/value line.
// Such lines differ in width or type from the table below them, and are not a table themselves.
func (s *Sample) findTableStart(first int) int {
	start, maxWidth, keyValueCount := first, 0, 0
	for i := first; i < len(s.Rows) && keyValueCount <= maxKeyValueRows && !s.IsSingleColumn; i++ {
		width := s.measureWidth(i)
		startsTable := width > maxWidth && i > start && s.startsWiderTable(i, maxWidth) || width == 2 && maxWidth == 2 &&
			s.followsKeyValueLines(start, i)
		if startsTable && !s.containsTable(start, i) {
			start = i
		}
		maxWidth = max(maxWidth, width)
		if s.Rows[i].nonEmptyCount() > 1 {
			keyValueCount++
		}
	}
	return start
}

// measureWidth returns the extent of a row, or 1 if its punctuation shows that it is one statement.
func (s *Sample) measureWidth(index int) int {
	row, precedesBlankRow := &s.Rows[index], index+1 < len(s.Rows) && s.Rows[index+1].FollowsBlankRow
	if hasKeyWithColon(row) || precedesBlankRow && (row.IsProse || row.nonEmptyCount() == 1 && len(row.Cells) > 2) {
		return 1
	}
	return row.extent()
}

func hasKeyWithColon(row *Row) bool {
	hasColon := func(text []byte) bool { return bytes.HasSuffix(text, []byte(":")) }
	count := row.nonEmptyCount()
	return hasColon(row.firstText()) && (count == 1 || count == 2 && !hasColon(row.getText(row.extent()-1)))
}

// startsWiderTable reports whether a row is a header, and not one overlong record of a table with widthAbove columns.
func (s *Sample) startsWiderTable(index, widthAbove int) bool {
	row, role := &s.Rows[index], s.Classify.findRole(s.Rows[index:])
	isContinued := index+1 < len(s.Rows) && len(s.Rows[index+1].Cells) > widthAbove
	if role == provenHeader {
		return isContinued || widthAbove == 1
	}
	isSeparated := row.FollowsBlankRow || 2*widthAbove <= row.nonEmptyCount() || !s.canBeHeader(&s.Rows[index-1])
	return role == assumedHeader && isSeparated && (isContinued || widthAbove == 1 && index+1 == len(s.Rows))
}

// followsKeyValueLines reports whether a row after a blank one is a header of two columns whose first,
// unlike the keys of Rows[start:index], is typed.
func (s *Sample) followsKeyValueLines(start, index int) bool {
	rows := s.Rows[index:]
	return rows[0].FollowsBlankRow && (index > start+1 || !s.canBeHeader(&s.Rows[start])) &&
		!s.Classify.categorizeCell(&s.Rows[start], 0).isTyped() &&
		s.Classify.findRole(rows) == provenHeader && s.Classify.categorizeColumns(rows)[0].isTyped()
}

func (s *Sample) canBeHeader(row *Row) bool {
	return !row.IsProse && !hasKeyWithColon(row) && s.Classify.countCells(row, Category.isTyped) == 0
}

// containsTable reports whether skipping Rows[start:end] could drop records or the header of Rows[end].
func (s *Sample) containsTable(start, end int) bool {
	last, next := &s.Rows[end-1], &s.Rows[end]
	if !next.FollowsBlankRow && last.nonEmptyCount() > 1 && s.canBeHeader(last) && (end-1 == start || last.extent() > s.Rows[end-2].extent()) {
		// Either a header that leaves the last columns unnamed, or a key/value line.
		if last.findNamingStyle() > next.findNamingStyle() || len(last.Cells) >= next.extent() && 2*last.nonEmptyCount() > next.extent() {
			return true
		}
	}
	for start < end {
		blockEnd := start + 1
		for blockEnd < end && !s.Rows[blockEnd].FollowsBlankRow {
			blockEnd++
		}
		if s.isTable(s.Rows[start:blockEnd]) {
			return true
		}
		start = blockEnd
	}
	return false
}

// isTable distinguishes a table from titles and key/value lines. The block has no blank rows.
func (s *Sample) isTable(block []Row) bool {
	rows := slices.DeleteFunc(slices.Clone(block), func(row Row) bool {
		return row.nonEmptyCount() == 1 || row.IsProse || hasKeyWithColon(&row) || bytes.HasPrefix(row.getText(0), []byte("# "))
	})
	if len(rows) == 0 {
		// Lines of titles, unless they are a table of one column.
		return len(block) > 2 && (block[0].findNamingStyle() != freeText || s.findUniformCategory(block[1:], 0).isTyped())
	}
	if len(rows) == 1 {
		return false
	}
	header, records := &rows[0], rows[1:]
	if header.nonEmptyCount() > 2 && records[0].nonEmptyCount() > 2 || s.Classify.categorizeCell(&records[0], 0).isTyped() {
		return true
	}
	if len(rows) > 2 && s.findUniformCategory(rows, 1).isTyped() {
		// A table needs no header: the values of key/value lines seldom have one type.
		return true
	}
	return s.canBeHeader(header) && header.nonEmptyCount() == header.extent() &&
		(header.findNamingStyle() != freeText || len(records) > 1 && s.findUniformCategory(records, 1) != Null)
}

// findUniformCategory returns the Category of at least three quarters of a column's cells, or Null.
func (s *Sample) findUniformCategory(rows []Row, column int) Category {
	var counts [categoryCount]int
	for i := range rows {
		counts[s.Classify.categorizeCell(&rows[i], column)]++
	}
	for category := Text; category < categoryCount; category++ {
		if counts[category] > 0 && 4*counts[category] >= 3*(len(rows)-counts[Null]) {
			return category
		}
	}
	return Null
}
