package contract

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// reportMissingKeys reads the samples again, because a profile locates a missing key only if its hints name that key.
func (r *reviewer) reportMissingKeys(root *format.Column) {
	if len(r.missing) == 0 {
		return
	}
	hints := missingKeyHints{root, r.missing}
	positions := map[string]profile.Position{}
	if samples := r.profileAgain(hints); samples != nil {
		collectMissingKeys(samples, positions)
	}
	for column := range format.AllColumns(root.Columns) {
		if declared, isMissing := r.missing[column]; isMissing {
			r.reportViolation(column, positions[column.Path], declared, "requires a value, and a record has none")
		}
	}
}

func collectMissingKeys(node *profile.Node, positions map[string]profile.Position) {
	for path, position := range node.FirstMissingField {
		positions[path] = profile.FindEarliest(positions[path], position)
	}
	for _, child := range slices.Concat(node.Children, node.Elements) {
		collectMissingKeys(child, positions)
	}
}

// missingKeyHints implements profile.PathHints for one column. The required names are column paths.
type missingKeyHints struct {
	column  *format.Column
	missing map[*format.Column]declaration
}

func (h missingKeyHints) listFields() []*format.Column {
	record := h.column
	for record.Reshape == format.Wrapper {
		record = record.Columns[0]
	}
	return record.Columns
}

func (h missingKeyHints) Child(key string) profile.PathHints {
	for _, field := range h.listFields() {
		if slices.Contains(field.Keys, key) {
			return missingKeyHints{field, h.missing}
		}
	}
	return nil
}

func (h missingKeyHints) RequiredNames() (paths []string) {
	for _, field := range h.listFields() {
		if _, isMissing := h.missing[field]; isMissing {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

func (h missingKeyHints) Satisfies(path string) bool { return h.column.Path == path }
func (missingKeyHints) AliasGroup(string) string     { return "" }
func (missingKeyHints) Format() *temporal.Format     { return nil }
func (missingKeyHints) TupleLength() int             { return 0 }
