package csv

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
)

// maxFooterSize is the number of bytes at the end of a file in which a footer is detected.
const maxFooterSize = 1 << 20

// findTail returns the offset of the rows at the end of data that tabular.FooterDetector needs, if the file ends there.
func (l *fileLayout) findTail(data []byte) int {
	configured, limit := l.Options.FooterRows, max(len(data)-maxFooterSize, 0)
	textEnd := l.trimBlankRows(data)
	if limit > 0 && textEnd <= limit {
		return len(data)
	}
	start, r := len(data), new(row)
	// The bound allows for as many skipped rows as footer rows.
	for count, visited := int64(0), 0; count < tabular.MaxFooterRows && visited < 2*tabular.MaxFooterRows; visited++ {
		previous := l.findLastRowEnd(data[:l.trimBlankRows(data[:start])])
		if start == 0 || previous < limit {
			break
		}
		start = previous
		l.readRow(r, data, start, len(l.Names))
		if l.isSkipped(r, data[start:r.next]) {
			continue
		}
		count++
		if configured != nil && count >= *configured ||
			configured == nil && !l.footerDetector.MayFollowFooterStart(&tabular.Row{Cells: l.splitCells(r, data)}) {
			break
		}
	}
	if blank := limit + l.findRecentBlankLine(data[limit:textEnd]); configured == nil && blank < start {
		return l.findLastRowEnd(data[:blank])
	}
	return start
}

// trimBlankRows returns the length of data without the blank rows at its end.
func (l *fileLayout) trimBlankRows(data []byte) int {
	// stride is a multiple of the length of most blank rows.
	const stride = 840
	for end := len(data); end > 0; {
		switch c := data[end-1]; {
		case end >= stride && end+stride <= len(data) && end%stride == 0 && bytes.Equal(data[end-stride:end], data[end:end+stride]):
			end -= stride
		case l.endsCell(c) || isBlankByte(c):
			end--
		case c == l.Quote && end > 1 && data[end-2] == c && len(l.Names) > 1:
			end -= 2
		default:
			return end
		}
	}
	return 0
}

// findRecentBlankLine returns the offset of the first blank line among the last tabular.MaxFooterRows lines, or len(text).
func (l *fileLayout) findRecentBlankLine(text []byte) int {
	first, end := len(text), len(text)
	for count := 0; count <= tabular.MaxFooterRows && end > 0; count++ {
		start := bytes.LastIndexByte(text[:end-1], l.lineEnd) + 1
		if l.isBlank(text[start:end]) {
			first = start
		}
		end = start
	}
	return first
}

// detectFooter returns the footer of a file, and the offset in its last chunk at which the records end.
func (l *fileLayout) detectFooter(c *chunk.Chunk) (footer tabular.Footer, end int, err error) {
	var rows []tabular.Row
	var starts []int
	followsBlankRow, textEnd, r := false, l.trimBlankRows(c.Data), new(row)
	for i := l.findTail(c.Data); i < textEnd; i = r.next {
		l.readRow(r, c.Data, i, len(l.Names)+1)
		if line := c.Data[i:r.next]; l.isSkipped(r, line) {
			followsBlankRow = l.isBlank(line)
			continue
		}
		rows = append(rows, tabular.Row{Cells: l.splitCells(r, c.Data), Position: c.Locate(i), FollowsBlankRow: followsBlankRow})
		starts, followsBlankRow = append(starts, i), false
	}
	if configured := l.Options.FooterRows; configured != nil && int64(len(rows)) < *configured && c.Locate(0).Offset > int64(l.dataOffset) {
		return footer, 0, fmt.Errorf("csv.footer_rows is %d, but the last %d MB have fewer rows", *configured, maxFooterSize>>20)
	}
	footer, recordCount := l.footerDetector.Detect(rows)
	end = slices.Concat(starts, []int{len(c.Data)})[recordCount]
	if len(l.Names) == 1 {
		// An empty line is NULL, unless it ends the table.
		end = l.trimBlankRows(c.Data[:end])
		if end > 0 {
			l.readRow(r, c.Data, l.findLastRowEnd(c.Data[:end]), 1)
			end = r.next
		}
		if rest := bytes.TrimLeft(c.Data[end:], "\r\n"); len(rest) > 0 {
			footer.Position = c.Locate(len(c.Data) - len(rest))
		}
	}
	return footer, end, nil
}
