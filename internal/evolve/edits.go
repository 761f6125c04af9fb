package evolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Edits are the entries of a configuration that apply once. They are stored in private state while they are deferred.
type Edits struct {
	// Drop and the keys of Rename are live paths. A value of Rename is the new name, with or without the path of its parent.
	Drop   []string          `json:"drop,omitempty"`
	Rename map[string]string `json:"rename,omitempty"`
	// Expressions maps the new path of a column to the SQL that a rewrite uses for it.
	Expressions map[string]string `json:"expressions,omitempty"`
}

const dependentsNote = "Views that use the old name are not updated, " +
	"and afterwards the table cannot be queried through a wildcard or with legacy SQL."

func (e Edits) listOldPaths() []string { return slices.Sorted(maps.Keys(e.Rename)) }

// getNewPath returns the path of a renamed column under the live path of its parent.
func (e Edits) getNewPath(oldPath string) string {
	parent, _ := splitPath(oldPath)
	_, name := splitPath(e.Rename[oldPath])
	return schema.Path(parent, name)
}

// renameParents returns path with the new names of its parents.
func (e Edits) renameParents(path string) string {
	parent, name := splitPath(path)
	if parent == "" {
		return name
	}
	for oldPath := range e.Rename {
		if table.EqualNames(oldPath, parent) {
			return schema.Path(e.renameParents(e.getNewPath(oldPath)), name)
		}
	}
	return schema.Path(e.renameParents(parent), name)
}

// omitApplied returns the entries that applied lacks, comparing paths case-insensitively.
func (e Edits) omitApplied(applied Edits) Edits {
	subtractMap := func(entries, applied map[string]string, isEqual func(a, b string) bool) map[string]string {
		entries = maps.Clone(entries)
		for appliedPath, appliedValue := range applied {
			maps.DeleteFunc(entries, func(path, value string) bool {
				return table.EqualNames(path, appliedPath) && isEqual(value, appliedValue)
			})
		}
		return entries
	}
	return Edits{
		Drop:        slices.DeleteFunc(slices.Clone(e.Drop), func(path string) bool { return table.ContainsName(applied.Drop, path) }),
		Rename:      subtractMap(e.Rename, applied.Rename, table.EqualNames),
		Expressions: subtractMap(e.Expressions, applied.Expressions, func(a, b string) bool { return a == b }),
	}
}

func splitPath(path string) (parent, name string) {
	dot := strings.LastIndex(path, ".")
	return path[:max(dot, 0)], path[dot+1:]
}

// findColumn returns the column at a dotted path and that path in the letter case of columns, or nil.
func findColumn(columns schema.Schema, path string) (column *schema.Field, exactPath string) {
	for name := range strings.SplitSeq(path, ".") {
		index := slices.IndexFunc(columns, func(field schema.Field) bool { return table.EqualNames(field.Name, name) })
		if index < 0 {
			return nil, ""
		}
		column = &columns[index]
		columns, exactPath = column.Fields, schema.Path(exactPath, column.Name)
	}
	return column, exactPath
}

// checkDesiredColumns reports whether the desired columns and edits are valid, independently of the live table.
func (p *planner) checkDesiredColumns() bool {
	errorCount := len(p.Errors)
	if err := p.desired.Columns.Validate(); err != nil {
		p.addError(ColumnsArgument, "Invalid columns", "%s", err)
	}
	edits := p.desired.Edits.omitApplied(p.desired.AppliedEdits)
	checkRemovedColumn := func(argument table.Setting, path, override string) {
		if column, _ := findColumn(p.desired.Columns, edits.renameParents(path)); column != nil {
			p.addError(argument, "The column is still configured", "%s names %q, but the samples or the schema still contain that column, "+
				"so it would be added again, empty. Remove it there (for samples: overrides = { %q = { %s } }), or remove the entry.",
				argument, path, path, override)
		}
	}
	for _, path := range edits.Drop {
		checkRemovedColumn(DropArgument, path, "exclude = true")
	}
	for _, oldPath := range edits.listOldPaths() {
		parent, name := splitPath(edits.Rename[oldPath])
		checkRemovedColumn(RenameArgument, oldPath, "name = "+hcltext.Quote(name))
		if err := schema.CheckName(name); err != nil {
			p.addError(RenameArgument, "Invalid new name", "Column %q cannot be renamed to %q: %s.", oldPath, name, err)
		} else if oldParent, _ := splitPath(oldPath); parent != "" && !table.EqualNames(parent, oldParent) {
			p.addError(RenameArgument, "Invalid new name", "A rename cannot move %q into %q. Declare the new column, give it its values "+
				"in rewrite_expressions, and put the old one in drop_columns.", oldPath, parent)
		}
	}
	return len(p.Errors) == errorCount
}

// resolveEdits returns the drops and renames that apply now, with the exact live paths and unqualified new names.
func (p *planner) resolveEdits() Edits {
	pending := p.desired.Edits.omitApplied(p.desired.AppliedEdits)
	resolved := Edits{Rename: map[string]string{}}
	if !p.checkDistinctNames(pending) {
		return resolved
	}
	for _, oldPath := range pending.listOldPaths() {
		if livePath := p.resolveRename(oldPath, pending.getNewPath(oldPath)); livePath != "" {
			_, resolved.Rename[livePath] = splitPath(pending.Rename[oldPath])
		}
	}
	for _, path := range pending.Drop {
		if livePath := p.resolveDrop(path); livePath != "" {
			resolved.Drop = append(resolved.Drop, livePath)
		}
	}
	return resolved
}

func (p *planner) resolveRename(oldPath, newPath string) (livePath string) {
	column, livePath := findColumn(p.live.Columns, oldPath)
	existing, _ := findColumn(p.live.Columns, newPath)
	switch {
	case column == nil && existing != nil:
	case column == nil:
		p.addWarning(RenameArgument, fmt.Sprintf("Nothing to rename for %q", oldPath),
			"The table has neither %q nor %q. Check the names: the entry applies only once.", oldPath, newPath)
	case existing != nil:
		p.addError(RenameArgument, "Both names exist", "Column %q cannot become %q, because the table has both. "+
			"Remove the entry, or choose another name.", oldPath, newPath)
		return ""
	case p.Target.FindSettingUsing(oldPath) != "":
		p.addError(RenameArgument, "The column is in use", "BigQuery cannot rename %q while %s uses it. "+
			"Configure that setting with the new name, and set allow_rewrite = true.", oldPath, p.Target.FindSettingUsing(oldPath))
		return ""
	case p.live.FindSettingUsing(oldPath) != "":
		p.requireRewrite(RenameArgument, "The column is in use",
			fmt.Sprintf("BigQuery cannot rename %q in place while %s uses it.", oldPath, p.live.FindSettingUsing(oldPath)), "Remove the entry.")
	case strings.Contains(oldPath, "."):
		p.requireRewrite(RenameArgument, "A nested field cannot be renamed in place",
			fmt.Sprintf("%q is a nested field, and BigQuery renames only top-level columns in place.", oldPath), "Remove the entry.")
	}
	return livePath
}

func (p *planner) resolveDrop(path string) (livePath string) {
	column, livePath := findColumn(p.live.Columns, path)
	switch {
	case column == nil:
		p.addWarning(DropArgument, fmt.Sprintf("Nothing to drop for %q", path),
			"The table has no column %q. Check the name: the entry applies only once.", path)
	case p.desired.AppliedEditsUnknown:
		p.addError(DropArgument, "The drop_columns entry may have been applied before the import",
			"The table was imported, so state does not record whether the entry %q already dropped an earlier column of that name. "+
				"To keep the column, remove the entry. To drop it, first apply drop_columns = [], then add the entry again.", path)
		return ""
	case p.Target.FindSettingUsing(path) != "":
		p.addError(DropArgument, "The column is in use", "BigQuery cannot drop %q while %s uses it.", path, p.Target.FindSettingUsing(path))
		return ""
	case strings.Contains(path, "."):
		p.requireRewrite(DropArgument, "A nested field cannot be dropped in place",
			fmt.Sprintf("%q is a nested field, and BigQuery drops only top-level columns in place.", path),
			"Remove the entry. The field then stays in the table, and is NULL in new rows.")
	}
	return livePath
}

// checkDistinctNames rejects a name that two entries share. After an interruption
// the name would not identify one column, and the wrong one could be dropped.
func (p *planner) checkDistinctNames(pending Edits) bool {
	paths := slices.Clone(pending.Drop)
	for _, oldPath := range pending.listOldPaths() {
		paths = append(paths, oldPath, pending.getNewPath(oldPath))
	}
	seen := make(map[string]bool, len(paths))
	for _, path := range paths {
		if seen[schema.Fold(path)] {
			p.addError(RenameArgument, "One name is used twice", "%q appears twice in the new entries of drop_columns and rename_columns, "+
				"ignoring case as BigQuery does. Apply them one at a time, through a temporary name if necessary.", path)
			return false
		}
		seen[schema.Fold(path)] = true
	}
	return true
}

// applyToColumns returns columns, whose live path starts with parent, after the resolved edits.
func (e Edits) applyToColumns(parent string, columns schema.Schema) schema.Schema {
	if len(e.Drop)+len(e.Rename) == 0 {
		return columns
	}
	var edited schema.Schema
	for _, column := range columns {
		if path := schema.Path(parent, column.Name); !slices.Contains(e.Drop, path) {
			column.Name, column.Fields = cmp.Or(e.Rename[path], column.Name), e.applyToColumns(path, column.Fields)
			edited = append(edited, column)
		}
	}
	return edited
}

// mapLiveNames returns the live name of each column that the resolved edits rename, by its new path.
func (e Edits) mapLiveNames() map[string]string {
	liveNames := make(map[string]string, len(e.Rename))
	for oldPath := range e.Rename {
		_, liveNames[e.renameParents(e.getNewPath(oldPath))] = splitPath(oldPath)
	}
	return liveNames
}
