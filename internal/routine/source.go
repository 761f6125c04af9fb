package routine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// sourceFile is the text under one label, split into statements.
type sourceFile struct {
	label string
	text  string // normalized
	// definitions are the CREATE statements to deploy. All other statements are in testStatements.
	definitions, testStatements []*statement
	sqlx                        sqlxMetadata
}

// Normalize removes what editors and checkouts add to a file: a byte order mark and
// carriage returns. GoogleSQL reads every line ending as \n, also inside strings.
func Normalize(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
}

// Validate returns the syntax errors of sources, which map labels to file contents. The error joins *SourceError values.
func Validate(sources map[string]string) error {
	_, err := parseSources(sources)
	return err
}

// parseSources returns the files without errors, sorted by label.
func parseSources(sources map[string]string) ([]*sourceFile, error) {
	var files []*sourceFile
	var errs []error
	for _, label := range slices.Sorted(maps.Keys(sources)) {
		file, err := parseSource(label, sources[label])
		if err != nil {
			errs = append(errs, err)
			continue
		}
		files = append(files, file)
	}
	return files, errors.Join(errs...)
}

// parseSource finds the statements and the names that they define. BigQuery validates the rest of the grammar.
func parseSource(label, text string) (*sourceFile, error) {
	f := &sourceFile{label: label, text: Normalize(text)}
	remaining, err := f.tokenize()
	if err != nil {
		return nil, err
	}
	for previousEnd := 0; len(remaining) > 0; {
		if remaining[0].Is(";") {
			previousEnd, remaining = remaining[0].End(), remaining[1:]
			continue
		}
		s, err := parseStatement(f, remaining)
		if err != nil {
			return nil, err
		}
		if err := s.parseTestAnnotations(previousEnd); err != nil {
			return nil, err
		}
		if s.isDefinition() {
			f.definitions = append(f.definitions, s)
		} else {
			f.testStatements = append(f.testStatements, s)
		}
		previousEnd, remaining = s.getSpan().end, remaining[len(s.tokens):]
	}
	if len(f.definitions)+len(f.testStatements) == 0 {
		return nil, f.errorAt(0, "there is no statement; "+expectedDefinition)
	}
	return f, nil
}

func (f *sourceFile) tokenize() (tokens, error) {
	sql, err := f.parseSQLXConfig()
	if err != nil {
		return nil, err
	}
	all, err := sqltext.Tokenize(sql)
	if unclosed, ok := errors.AsType[*sqltext.UnclosedError](err); ok {
		return nil, &SourceError{Label: f.label, Line: unclosed.Line, Err: err}
	}
	return f.parseTemplates(all)
}

func (f *sourceFile) errorAt(offset int, format string, args ...any) *SourceError {
	return &SourceError{Label: f.label, Line: 1 + strings.Count(f.text[:offset], "\n"), Err: fmt.Errorf(format, args...)}
}

// edit replaces a span of a source file.
type edit struct {
	span
	text string
}

// applyEdits returns the text of a span with edits applied. An edit inside another one is ignored.
func (f *sourceFile) applyEdits(within span, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	offset := within.start
	for _, e := range edits {
		if e.start >= offset {
			out.WriteString(f.text[offset:e.start])
			out.WriteString(e.text)
			offset = e.end
		}
	}
	out.WriteString(f.text[offset:within.end])
	return out.String()
}

// newLineEdit returns an edit that preserves the line count, so that BigQuery's positions map to source lines.
func (f *sourceFile) newLineEdit(replaced span, text string) edit {
	return edit{replaced, strings.Repeat("\n", strings.Count(f.text[replaced.start:replaced.end], "\n")) + text}
}
