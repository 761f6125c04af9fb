package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

type cell struct {
	text   string
	quoted bool
}

// csvScanner splits text into records. An invalid record still ends at
// its line, so that maxBadRecords can skip it.
type csvScanner struct {
	rest             string
	delimiter, quote string
	quotedNewlines   bool
	cells            []cell
}

func (l *Loader) newCSVScanner(text string) (*csvScanner, error) {
	o := &l.options
	s := &csvScanner{
		rest: text, delimiter: cmp.Or(o.FieldDelimiter, ","), quote: *cmp.Or(o.Quote, new(`"`)), quotedNewlines: o.AllowQuotedNewlines,
	}
	if s.delimiter == `\t` || s.delimiter == "tab" {
		s.delimiter = "\t"
	}
	for _, character := range []string{s.delimiter, s.quote} {
		if len(character) > 1 && (utf8.RuneCountInString(character) > 1 || !strings.EqualFold(o.Encoding, "ISO-8859-1")) {
			return nil, fmt.Errorf("The delimiter and the quote must be one byte each, found: %q", character)
		}
	}
	return s, nil
}

// readRecord reads one record into s.cells. An empty line has no cells.
func (s *csvScanner) readRecord() error {
	s.cells = s.cells[:0]
	line := s.readLine()
	if trimLineEnd(line) == "" {
		return nil
	}
	for more := true; more; {
		if s.quote == "" || !strings.HasPrefix(line, s.quote) {
			var text string
			text, line, more = strings.Cut(line, s.delimiter)
			if !more {
				text = trimLineEnd(text)
			}
			if strings.Contains(text, "\r") {
				return errors.New("A carriage return without a line feed is outside quotes")
			}
			s.cells = append(s.cells, cell{text: text})
			continue
		}
		text, after, err := s.readQuotedCell(line[len(s.quote):])
		if err != nil {
			return err
		}
		s.cells = append(s.cells, cell{text, true})
		line, more = strings.CutPrefix(after, s.delimiter)
		if !more && trimLineEnd(after) != "" {
			return errors.New("Data between close quote character (" + s.quote + ") and field separator")
		}
	}
	return nil
}

func (s *csvScanner) readLine() string {
	end := strings.IndexByte(s.rest, '\n') + 1
	if end == 0 {
		end = len(s.rest)
	}
	line := s.rest[:end]
	s.rest = s.rest[end:]
	return line
}

func trimLineEnd(line string) string {
	if line, ended := strings.CutSuffix(line, "\n"); ended {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// readQuotedCell reads up to the closing quote, and returns the rest of that line too.
func (s *csvScanner) readQuotedCell(line string) (content, after string, err error) {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(line, s.quote)
		text.WriteString(before)
		switch {
		case found && strings.HasPrefix(after, s.quote):
			text.WriteString(s.quote)
			line = after[len(s.quote):]
		case found:
			return text.String(), after, nil
		case s.quotedNewlines && s.rest != "":
			line = s.readLine()
		default:
			return "", "", errors.New("Missing close quote character (" + s.quote + ")")
		}
	}
}

func (l *Loader) readCSV(content []byte) error {
	for _, c := range l.root.children {
		if c.kind == data.Struct || c.Mode == data.Repeated {
			return c.newError("Cannot load CSV data with a nested or repeated schema")
		}
	}
	s, err := l.newCSVScanner(string(content))
	if err != nil {
		return err
	}
	var headerErr error
	for i := 0; i < int(l.options.SkipLeadingRows) && s.rest != ""; i++ {
		headerErr = s.readRecord()
	}
	targets, err := l.matchCSVColumns(s.cells, headerErr)
	if err != nil {
		return err
	}
	for line := l.options.SkipLeadingRows + 1; s.rest != ""; line++ {
		record := s.rest
		err := s.readRecord()
		position := csvPosition{int64(line), len(content) - len(record)}
		record = record[:len(record)-len(s.rest)]
		var row data.Row
		switch {
		case err != nil:
			err = fmt.Errorf("Error detected while parsing row starting at position: %d. Error: %w", position.offset, err)
		case len(s.cells) == 0:
			continue
		case len(record) > maxRowBytes:
			err = position.errorf("%w", errRowTooLarge)
		case position.offset == 0 && strings.HasPrefix(record, "\ufeff"):
			err = position.errorf("The data begins with a byte order mark")
		default:
			row, err = l.parseCSVRow(s.cells, targets, position)
		}
		if err := l.addRow(row, err); err != nil {
			return err
		}
	}
	return nil
}

// matchCSVColumns returns the index of the column for each cell, or -1 for none.
func (l *Loader) matchCSVColumns(header []cell, headerErr error) ([]int, error) {
	var targets []int
	switch l.options.SourceColumnMatch {
	case "", "POSITION", "SOURCE_COLUMN_MATCH_UNSPECIFIED":
		for i := range l.root.children {
			targets = append(targets, i)
		}
		return targets, nil
	case "NAME":
		if l.options.SkipLeadingRows == 0 {
			return nil, errors.New("sourceColumnMatch NAME needs skipLeadingRows, whose last row is the header")
		}
	default:
		return nil, fmt.Errorf("Invalid sourceColumnMatch %s", l.options.SourceColumnMatch)
	}
	isMatched := make([]bool, len(l.root.children))
	for _, name := range header {
		i, known := l.root.childIndexes[data.Fold(l.options.mapName(name.text))]
		switch {
		case !known && !l.options.IgnoreUnknownValues:
			return nil, fmt.Errorf("The CSV header names a column that is not in the schema: %q", name.text)
		case !known:
			i = -1
		case isMatched[i]:
			return nil, fmt.Errorf("Duplicate column name in the CSV header: %q", name.text)
		default:
			isMatched[i] = true
		}
		targets = append(targets, i)
	}
	return targets, headerErr
}

// mapName applies columnNameCharacterMap.
func (o *Options) mapName(name string) string {
	return strings.Map(func(r rune) rune {
		if o.ColumnNameCharacterMap == "V1" && !data.IsClassicRune(r) || o.ColumnNameCharacterMap == "V2" && !data.IsFlexibleRune(r) {
			return '_'
		}
		return r
	}, name)
}

type csvPosition struct {
	line   int64
	offset int
}

func (p csvPosition) errorf(format string, args ...any) error {
	return fmt.Errorf("%w; line_number: %d byte_offset_to_start_of_line: %d", fmt.Errorf(format, args...), p.line, p.offset)
}

func (l *Loader) parseCSVRow(cells []cell, targets []int, position csvPosition) (data.Row, error) {
	if len(cells) > len(targets) && !l.options.IgnoreUnknownValues {
		return nil, position.errorf("Too many values in line. Found %d column(s) when expecting %d", len(cells), len(targets))
	}
	if len(cells) < len(targets) && !l.options.AllowJaggedRows {
		return nil, position.errorf("CSV table references column position %d, but line contains only %d columns", len(targets)-1, len(cells))
	}
	row, present := make(data.Row, len(l.root.children)), make([]bool, len(l.root.children))
	for i, target := range targets[:min(len(cells), len(targets))] {
		if target < 0 {
			continue
		}
		c := &l.root.children[target]
		value, err := l.parseCSVValue(c, cells[i])
		if err != nil {
			return nil, fmt.Errorf("%w column_index: %d column_name: %q column_type: %s value: %q", position.errorf("%w", err), i, c.Name, c.kind,
				cells[i].text)
		}
		row[target], present[target] = value, true
	}
	if err := l.completeRow(&l.root, row, present); err != nil {
		return nil, position.errorf("%w", err)
	}
	return row, nil
}

// isControlCharacter reports whether r needs preserveAsciiControlCharacters.
func isControlCharacter(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }

// checkQuotedNewlinesLimit applies to every file of a job with allowQuotedNewlines, with or without such a newline.
func (o *Options) checkQuotedNewlinesLimit(size int) error {
	limit := int64(4 << 30)
	if encoding := strings.ToUpper(o.Encoding); strings.HasPrefix(encoding, "UTF-16") || strings.HasPrefix(encoding, "UTF-32") {
		limit = 1 << 30
	}
	if o.SourceFormat == CSV && o.AllowQuotedNewlines && int64(size) > limit {
		return fmt.Errorf("Input CSV files are not splittable and at least one of the files is larger than the maximum allowed size. "+
			"Size is: %d. Max allowed size is: %d", size, limit)
	}
	return nil
}

func (l *Loader) parseCSVValue(c *column, in cell) (data.Value, error) {
	if i := strings.IndexFunc(in.text, isControlCharacter); i >= 0 && !l.options.PreserveASCIIControlCharacters {
		return data.Value{}, fmt.Errorf("Bad character (ASCII %d) encountered", in.text[i])
	}
	null := in.text == l.options.NullMarker
	if len(l.options.NullMarkers) > 0 {
		null = slices.Contains(l.options.NullMarkers, in.text)
	}
	// Quotes distinguish an empty string from NULL.
	emptyString := in.quoted && in.text == "" && (c.kind == data.String || c.kind == data.Bytes)
	if null && !emptyString {
		return data.Value{}, nil
	}
	return l.parser.parseScalar(c.Field, in.text)
}
