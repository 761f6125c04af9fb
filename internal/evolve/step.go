package evolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/cast"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Step is one write to a table. Planning again after any step gives the remaining steps, so the next run
// finishes an interrupted one. The types are declared in the order in which they run: the one most likely
// to fail first, and the one that deletes values last.
type Step interface {
	// Action describes the step's type, as in "could not drop columns".
	Action() string
}

// AlterType widens types. It runs before Rename, so it uses the live names.
type AlterType struct {
	// Columns are the affected top-level columns with their new types. BigQuery widens a nested field by restating its column.
	Columns schema.Schema
	// Guard must pass before the statement runs.
	Guard FloatGuard
}

// Rename renames top-level columns.
type Rename struct {
	// Names maps each live name to the new one.
	Names map[string]string
}

// Patch updates the table resource to the plan's Target.
type Patch struct {
	// Columns is the field list to send, or nil to send none.
	Columns  schema.Schema
	Settings []table.Setting
}

// Drop drops top-level columns.
type Drop struct {
	Names []string
}

// Rewrite replaces the table with one that has the plan's Target definition and the converted rows. It is a plan's only step.
type Rewrite struct {
	Mapping cast.Mapping
	// Changes describes, one line each, what happens to the stored values.
	Changes []string
}

// Action implements Step.
func (Rewrite) Action() string { return "rewrite the table" }

// Action implements Step.
func (AlterType) Action() string { return "widen columns" }

// Action implements Step.
func (Rename) Action() string { return "rename columns" }

// Action implements Step.
func (Patch) Action() string { return "update the definition" }

// Action implements Step.
func (Drop) Action() string { return "drop columns" }

// SQL returns the step's statement.
func (s AlterType) SQL(id table.ID) string {
	return formatAlterTable(id, s.Columns, func(column schema.Field) string {
		return "ALTER COLUMN " + sqltext.QuoteName(column.Name) + " SET DATA TYPE " + formatBareType(column)
	})
}

// SQL returns the step's statement.
func (s Rename) SQL(id table.ID) string {
	return formatAlterTable(id, slices.Sorted(maps.Keys(s.Names)), func(name string) string {
		return "RENAME COLUMN " + sqltext.QuoteName(name) + " TO " + sqltext.QuoteName(s.Names[name])
	})
}

// SQL returns the step's statement.
func (s Drop) SQL(id table.ID) string {
	return formatAlterTable(id, s.Names, func(name string) string { return "DROP COLUMN " + sqltext.QuoteName(name) })
}

func formatAlterTable[T any](id table.ID, operands []T, formatAction func(T) string) string {
	actions := make([]string, len(operands))
	for i, operand := range operands {
		actions[i] = formatAction(operand)
	}
	return "ALTER TABLE " + id.SQL() + " " + strings.Join(actions, ", ")
}

// formatBareType returns the type of column as SET DATA TYPE accepts it: without NOT NULL, DEFAULT or OPTIONS at any depth.
func formatBareType(column schema.Field) string {
	bare := schema.Schema{column}.Clone()
	for _, field := range bare.All() {
		field.Description, field.Default, field.RoundingMode = "", "", ""
		if field.Mode == schema.Required {
			field.Mode = schema.Nullable
		}
	}
	return bare[0].SQLDefinition()
}

// IsBlockedByStreaming reports whether BigQuery rejects step on a table with recent streaming writes.
func IsBlockedByStreaming(step Step) bool {
	switch step.(type) {
	case AlterType, Rename:
		return true
	}
	return false
}
