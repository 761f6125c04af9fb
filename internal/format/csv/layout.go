package csv

import (
	"bytes"
	"fmt"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
)

// fileLayout is the structure of one file. That of an empty file has no Names.
type fileLayout struct {
	Dialect
	tabular.Header
	Options *Options
	// Markers are the words that may denote NULL.
	Markers []string
	// Padded is set if spaces follow each delimiter or align the columns, and so are not part of a value.
	Padded   bool
	Preamble preamble

	// escaping is nil for a file without backslash escapes.
	escaping       *escaping
	footerDetector *tabular.FooterDetector
	// headerLine is the header's last line as it is stored, and dataOffset the offset of the first record.
	headerLine []byte
	dataOffset int
	// lineEnd is the byte by which lines are counted, and the last of terminator.
	lineEnd    byte
	terminator []byte
	// firstText is the table's first cell, unless that is typed.
	firstText string
}

// isSkipped reports whether a row below the header is blank, a comment, a horizontal rule or a copy of the header.
// In a table of one column, only a comment is.
func (l *fileLayout) isSkipped(r *row, line []byte) bool {
	return r.isComment || len(l.Names) != 1 && l.isFiller(line)
}

func (l *fileLayout) isFiller(line []byte) bool {
	repeatsHeader := len(l.headerLine) > 0 && bytes.Equal(bytes.TrimRight(line, "\r\n"), bytes.TrimRight(l.headerLine, "\r"))
	return l.isBlank(line) || repeatsHeader || l.isHorizontalRule(line)
}

// readContent returns a cell without its quotes, or without the space that pads it.
func (l *fileLayout) readContent(raw []byte, scratch *[]byte) (text []byte, quoted bool) {
	text, quoted = l.unquote(raw, scratch)
	if l.Padded && !quoted && len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return text, quoted
}

// isAlwaysNull reports whether the marker with this index is NULL even in a STRING column.
// A quoted \N is not: that is how databases write the string.
func (l *fileLayout) isAlwaysNull(marker int, quoted bool) bool {
	return l.Options.NullMarkers != nil || l.Markers[marker] == databaseNullMarker && !quoted
}

// isPlaceholder reports whether the marker with this index is text in every column.
func (l *fileLayout) isPlaceholder(marker int) bool {
	return l.Options.NullMarkers == nil && marker >= len(defaultMarkers)
}

func (l *fileLayout) newTooManyCellsError(cellCount int, line []byte) error {
	remedies := []diag.Remedy{
		{Purpose: "To skip such rows", Setting: diag.Option("max_bad_records", "")},
		newRemedy("To select one of several tables", "header_row", ""), newRemedy("To end it", "footer_rows", ""),
	}
	if l.Options.isTyped() {
		return diag.Finding{Cause: "the row has a value outside the columns of the table. Move the value", Remedies: remedies}.Err()
	}
	finding := diag.Finding{
		Cause: fmt.Sprintf("the row has %d cells, but the table has %d columns with the delimiter %q",
			cellCount, len(l.Names), string(l.Delimiter)),
	}
	switch {
	case line[0] == '#':
		finding = finding.WithRemedy("If it is a comment", diag.Option("csv.comment_prefix", `"#"`))
	case bytes.Contains(line, []byte{'\\', l.Delimiter}) && l.escaping == nil:
		finding = finding.WithRemedy("If a backslash escapes the delimiter", diag.Option("csv.escape", `"\\"`))
	}
	finding = finding.WithAdvice("Quote a cell that contains the delimiter").
		WithRemedy("To change the delimiter", diag.Option("csv.delimiter", ""))
	finding.Remedies = append(finding.Remedies, remedies...)
	return finding.Err()
}
