package format

import (
	"iter"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// Column is an inferred column with the mapping from sample keys to its values. The root record is a Column without a name.
type Column struct {
	// Field has no Fields; they are in Columns.
	schema.Field
	Path    string
	Columns []*Column
	// Keys are the sample keys that map to the column. There are none if the samples lack it, or if its parent is reshaped.
	Keys []string
	// ExcludedKeys are the keys of a record that map to no column.
	ExcludedKeys []string
	// Format is the date format of the values, if an override sets one.
	Format  *temporal.Format
	Reshape Reshape
	// Flatten is set when the elements of inner arrays become the column's own.
	Flatten bool
	// NonNullCount is the number of parent objects, out of ParentCount, in which the column is not null.
	NonNullCount, ParentCount int64
	Findings                  []diag.Finding

	// Node is the profile of the column's values.
	Node *profile.Node
	// HasExplicitType is set when the user has specified the type of this column, or named a column inside it.
	HasExplicitType bool
	// HasOverride is set when any override applies, which turns warnings into notes.
	HasOverride bool
}

// Reshape is the source of a RECORD's fields, if that is not the keys of an object.
type Reshape uint8

// The methods by which an array becomes a RECORD.
const (
	// Wrapper has one field, which contains the whole array.
	Wrapper Reshape = iota + 1
	// Tuple has one field per array index.
	Tuple
)

// AllColumns yields the columns at all depths, parents first.
func AllColumns(columns []*Column) iter.Seq[*Column] {
	return func(yield func(*Column) bool) { walkColumns(columns, yield) }
}

func walkColumns(columns []*Column, yield func(*Column) bool) bool {
	for _, column := range columns {
		if !yield(column) || !walkColumns(column.Columns, yield) {
			return false
		}
	}
	return true
}

// FirstPosition is where the column first occurs in the samples, if it does.
func (c *Column) FirstPosition() profile.Position { return c.Node.First }

// AddInfo adds a finding about the column, and leaves its NeedsAction unchanged.
func (c *Column) AddInfo(finding diag.Finding) {
	finding.Path = c.Path
	c.Findings = append(c.Findings, finding)
}

// AddWarning adds a finding that needs action unless the column has an override.
func (c *Column) AddWarning(finding diag.Finding) {
	finding.NeedsAction = !c.HasOverride
	c.AddInfo(finding)
}

// RemoveFindings removes the column's findings that have one of the codes.
func (c *Column) RemoveFindings(codes ...diag.Code) {
	c.Findings = slices.DeleteFunc(c.Findings, func(f diag.Finding) bool { return slices.Contains(codes, f.Code) })
}

// RequiresConversion reports whether one of the column's own findings requires conversion.
func (c *Column) RequiresConversion() bool {
	return slices.ContainsFunc(c.Findings, func(f diag.Finding) bool { return f.RequiresConversion })
}

// CheckHeader returns an error if the header of a tabular file has several names that aliases map to one column of c.
func (c *Column) CheckHeader(names []string, position diag.Position) error {
	for _, column := range c.Columns {
		if len(column.Keys) < 2 {
			continue
		}
		present := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !slices.ContainsFunc(column.Keys, func(key string) bool { return schema.Fold(key) == schema.Fold(name) })
		})
		if len(present) > 1 {
			return column.NewAliasConflict(present[0], present[1], position).Err()
		}
	}
	return nil
}

// NewAliasConflict describes a record that has two of the column's keys.
func (c *Column) NewAliasConflict(key, otherKey string, position diag.Position) diag.Finding {
	finding := diag.New("", position, "a record has both %q and %q, which aliases map to this column", key, otherKey)
	finding.Path = c.Path
	return finding.WithAdvice("Correct the sample, or remove the alias to keep two columns")
}

// Override returns the override that gives the column these HCL attributes.
func (c *Column) Override(attributes string) diag.Setting { return diag.Override(c.Path, attributes) }

// OverrideType returns the override that gives the column the type t.
func (c *Column) OverrideType(t schema.Type) diag.Setting {
	return c.Override(`type = "` + string(t) + `"`)
}
