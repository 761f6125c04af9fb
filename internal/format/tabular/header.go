package tabular

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// Sample is the first rows of a file: at least one, and at most MaxSampleRows.
// If Options.HeaderRow is positive, it starts at that row.
type Sample struct {
	Rows     []Row
	Classify Classifier
	// IsSingleColumn is set if the rows with several cells are too few to be the table.
	IsSingleColumn bool
	// MayHaveRowNames is set if an extra cell in each record cannot be an unquoted delimiter.
	MayHaveRowNames bool
}

// Header describes where the table of a file starts.
type Header struct {
	// Index is that in Sample.Rows of the header or, without one, of the first record. Position is its position.
	Index    int
	Position profile.Position
	// RowCount is 0 for a file without a header.
	RowCount int
	// Names are trimmed and unique. NameChanges is parallel to it.
	Names       []string
	NameChanges []NameChange

	// Title is the first skipped row above the table.
	Title profile.Position
	// IsAssumed is set if no typed column distinguishes the header from a record.
	IsAssumed bool
	// HasIdentifierNames is set if the names are identifiers in a style that the first record does not have.
	HasIdentifierNames bool
	// HasRowNames is set if the header has no cell for the first column, as R writes it.
	HasRowNames bool
	// AmbiguousRow is the first record, if it may be a second header row.
	AmbiguousRow profile.Position
}

var (
	errAmbiguousFirstRow = diag.Finding{
		Cause: "this row has one cell and the rows below it have no header, so it may be a title, the header or a record",
	}.WithRemedy("To select the header's line", diag.Option("csv.header_row", "")).
		WithRemedy("If there is no header", diag.Option("csv.header_row", "0")).Err()
	errAmbiguousHeaderStart = diag.Finding{Cause: "this row may be a title or the first of the header rows"}.
				WithRemedy("To select the header's first line", diag.Option("csv.header_row", "")).Err()
)

// DetectHeader finds the header and the column names.
func (s *Sample) DetectHeader(options *Options) (Header, error) {
	var header Header
	switch {
	case options.HeaderRow == nil:
		if err := s.locateHeader(&header, options); err != nil {
			return header, err
		}
	case *options.HeaderRow > 0:
		header.RowCount = int(max(options.HeaderRowCount, 1))
		header.HasRowNames = header.RowCount == 1 && s.hasRowNames(0)
	}
	rows := s.Rows[header.Index:]
	header.Position = rows[0].Position
	if header.Index > 0 {
		header.Title = s.Rows[0].Position
	}
	if header.RowCount > len(rows) {
		return header, newErrorAt(&rows[0], fmt.Errorf("csv.header_row_count is %d, but the file has fewer rows from here on", header.RowCount))
	}
	nameRows, widthRows := rows[:header.RowCount], rows[:header.RowCount]
	if header.HasRowNames {
		nameRows = []Row{{Cells: slices.Concat([]Cell{{}}, rows[0].Cells)}}
		widthRows = nameRows
	} else if header.RowCount == 0 {
		widthRows = rows
	}
	width := len(slices.MaxFunc(widthRows, func(a, b Row) int { return len(a.Cells) - len(b.Cells) }).Cells)
	if width > schema.MaxColumns {
		return header, newErrorAt(&rows[0], fmt.Errorf("the row exceeds BigQuery's limit of %d columns", schema.MaxColumns))
	}
	header.Names, header.NameChanges = buildNames(nameRows, width)
	return header, nil
}

func newErrorAt(row *Row, cause error) error {
	return &chunk.Error{Position: row.Position, Cause: cause}
}

// locateHeader sets the Index and the RowCount of header, and the evidence for them.
func (s *Sample) locateHeader(header *Header, options *Options) error {
	first := s.skipComments()
	header.Index, header.RowCount = s.findTableStart(first), int(max(options.HeaderRowCount, 1))
	rows, followsTitle := s.Rows[header.Index:], header.Index > first && !s.Rows[header.Index].FollowsBlankRow
	role := s.Classify.findRole(rows)
	switch {
	case options.HeaderRowCount != 1 && followsTitle && hasRepeatedGroups(&s.Rows[header.Index-1], &rows[0]):
		header.Index, header.RowCount = header.Index-1, max(header.RowCount, 2)
	case options.HeaderRowCount > 1 && followsTitle:
		return newErrorAt(&s.Rows[header.Index-1], errAmbiguousHeaderStart)
	case options.HeaderRowCount == 0 && len(rows) > 2 && !rows[1].FollowsBlankRow && s.canBeHeader(&rows[0]) &&
		(hasRepeatedGroups(&rows[0], &rows[1]) || s.isUnitsRow(rows[1:])):
		header.RowCount = 2
	case header.RowCount == 1 && s.hasRowNames(header.Index):
		header.HasRowNames = true
	case options.HeaderRowCount > 0:
	case (role == dataRow || header.Index == 0 && s.Classify.mayBeRecordWithYear(rows)) && (len(rows[0].Cells) > 1 || s.IsSingleColumn):
		header.RowCount = 0
	case !s.IsSingleColumn && rows[0].extent() == 1 && slices.ContainsFunc(rows, func(row Row) bool { return row.extent() > 1 }):
		return newErrorAt(&rows[0], errAmbiguousFirstRow)
	default:
		header.IsAssumed, header.HasIdentifierNames = role == assumedHeader, hasIdentifierNames(rows)
		if len(rows) > 2 && !rows[1].hasSameCells(&rows[0]) && s.Classify.findRole(rows[1:]) == provenHeader {
			header.AmbiguousRow = rows[1].Position
		}
	}
	return nil
}

// hasRowNames reports whether each row below Rows[index] has one more cell than it, and starts with a unique name.
func (s *Sample) hasRowNames(index int) bool {
	header, records := &s.Rows[index], s.Rows[index+1:]
	width, rowNames := len(header.Cells)+1, map[string]bool{"": true}
	for _, record := range records {
		if len(record.Cells) != width || record.FollowsBlankRow || rowNames[string(record.getText(0))] {
			return false
		}
		rowNames[string(record.getText(0))] = true
	}
	return s.MayHaveRowNames && header.nonEmptyCount() == width-1 && s.canBeHeader(header) &&
		slices.ContainsFunc(records, func(record Row) bool { return record.extent() == width })
}

// hasRepeatedGroups reports whether upper has merged cells, of which two have the same distinct names in lower.
// A merged cell is saved as its text followed by empty cells, or by copies of the text.
func hasRepeatedGroups(upper, lower *Row) bool {
	seen := map[string]bool{}
	for start, end := 0, 0; start < lower.extent(); start = end {
		group := upper.getText(start)
		var names []string
		for end < lower.extent() && (end == start || len(upper.getText(end)) == 0 || bytes.Equal(upper.getText(end), group)) {
			names, end = append(names, string(lower.getText(end))), end+1
		}
		key := strings.Join(names, "\x00")
		slices.Sort(names)
		if len(group) == 0 || len(names) < 2 || slices.ContainsFunc(names, isInvalidSubName) || len(slices.Compact(names)) < len(names) {
			continue
		}
		if seen[key] {
			return true
		}
		seen[key] = true
	}
	return false
}

// isInvalidSubName reports whether name is neither a year nor contains a letter or a symbol.
func isInvalidSubName(name string) bool {
	year, _ := strconv.Atoi(name)
	return !isYear(year) && strings.Trim(name, "0123456789.,+-/: ") == ""
}

// missingValueLabels are written in brackets by programs, in cells that have no value.
var missingValueLabels = []string{"blank", "empty", "missing", "n/a", "na", "none", "not set", "null", "unknown"}

// isUnitsRow reports whether rows[0] contains only units in brackets, with at least one above a numeric column.
func (s *Sample) isUnitsRow(rows []Row) bool {
	columns, isAboveNumbers := s.Classify.categorizeColumns(rows), false
	for i, cell := range rows[0].Cells {
		text := string(cell.Text)
		if text == "" {
			continue
		}
		brackets, unit := text[:1]+text[len(text)-1:], strings.ToLower(strings.Trim(text, "()[]"))
		if brackets != "()" && brackets != "[]" || slices.Contains(missingValueLabels, unit) || strings.Trim(unit, "0123456789.,") == "" {
			return false
		}
		isAboveNumbers = isAboveNumbers || columns[i] == Number
	}
	return isAboveNumbers
}
