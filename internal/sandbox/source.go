package sandbox

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// source is SQL text that is rewritten for ZetaSQL, whose catalog is flat: each name
// of a table or a routine is replaced with a single identifier.
type source struct {
	sql              string
	project, dataset string   // defaults for unqualified names
	locals           []string // arguments, which a FROM clause may name
	edits            []edit
	rewritten        string
}

type edit struct {
	start, end int
	text       string
}

// resolveName parses a name in any quoting style. A domain-scoped project has dots of its
// own, so the name is split from the right.
func (s *source) resolveName(path []string) tableRef {
	parts := strings.Split(strings.Join(path, "."), ".")
	n := len(parts)
	ref := tableRef{s.project, s.dataset, parts[n-1]}
	if n > 1 {
		ref.Dataset = parts[n-2]
	}
	if n > 2 {
		ref.Project = strings.Join(parts[:n-2], ".")
	}
	return ref
}

func (s *source) replaceNode(n *zetasql.Node, text string) {
	s.edits = append(s.edits, edit{n.Start, n.End, text})
}

// surroundNode inserts text before and after n. Other edits may replace n or its parts.
func (s *source) surroundNode(n *zetasql.Node, prefix, suffix string) {
	s.edits = append(s.edits, edit{n.Start, n.Start, prefix}, edit{n.End, n.End, suffix})
}

// applyEdits returns the text of root with the edits, omitting edits nested in another.
func (s *source) applyEdits(root *zetasql.Node) string {
	edits := append([]edit{{0, root.Start, ""}, {root.End, len(s.sql), ""}}, s.edits...)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	s.edits = nil
	at := 0
	for _, e := range edits {
		if e.start >= at {
			out.WriteString(s.sql[at:e.start] + e.text)
			s.edits, at = append(s.edits, e), e.end
		}
	}
	s.rewritten = out.String()
	return s.rewritten
}

// extractNode returns the text of n with the edits that lie inside it.
func (s *source) extractNode(n *zetasql.Node) string {
	isOutside := func(e edit) bool { return e.start < n.Start || e.end > n.End }
	return (&source{sql: s.sql, edits: slices.DeleteFunc(slices.Clone(s.edits), isOutside)}).applyEdits(n)
}

// mapErrorPosition moves the position of an error from the rewritten text to the original.
func (s *source) mapErrorPosition(err error) error {
	sqlErr, ok := errors.AsType[*zetasql.Error](err)
	if !ok || sqlErr.Line == 0 {
		return err
	}
	offset, _, _ := scanPosition(s.rewritten, func(_, line, column int) bool { return line == sqlErr.Line && column >= sqlErr.Column })
	for _, e := range s.edits {
		if offset < e.start {
			break
		}
		if offset < e.start+len(e.text) {
			offset = e.start
			break
		}
		offset += e.end - e.start - len(e.text)
	}
	return s.errorAt(offset, sqlErr.Message)
}

func (s *source) errorAt(offset int, message string) error {
	_, line, column := scanPosition(s.sql, func(at, _, _ int) bool { return at >= offset })
	return &zetasql.Error{Message: message, Line: line, Column: column}
}

// scanPosition scans text until reached is true, counting lines and columns as ZetaSQL does.
func scanPosition(text string, reached func(offset, line, column int) bool) (offset, line, column int) {
	const tabWidth = 8
	line, column = 1, 1
	for offset, r := range text {
		switch {
		case reached(offset, line, column):
			return offset, line, column
		case r == '\n', r == '\r' && !strings.HasPrefix(text[offset:], "\r\n"):
			line, column = line+1, 1
		case r == '\t':
			column += tabWidth - (column-1)%tabWidth
		default:
			column++
		}
	}
	return len(text), line, column
}

func quoteIdentifier(identifier string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`", "\n", `\n`).Replace(identifier) + "`"
}
