package schema

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ChangeKind is what differs about a column.
type ChangeKind string

// The kinds of change.
const (
	Added           ChangeKind = "added"
	Removed         ChangeKind = "removed"
	TypeChanged     ChangeKind = "type"
	ModeChanged     ChangeKind = "mode"
	PropertyChanged ChangeKind = "property"
)

// Impact is what a change requires on a table that contains rows.
type Impact string

// The impacts, least intrusive first.
const (
	// InPlace changes are a patch of the table's metadata.
	InPlace Impact = "in_place"
	// NeedsDDL changes require an ALTER TABLE statement.
	NeedsDDL Impact = "ddl"
	// Breaking changes lose data or require a rewrite of the table.
	Breaking Impact = "breaking"
)

// Change is one difference at one column.
type Change struct {
	Path   string
	Kind   ChangeKind
	Impact Impact
	// From is nil for an added column and To for a removed one.
	From, To *Field
	// Property is the API's name of the property, for PropertyChanged.
	Property string
}

// String describes the change in one line.
func (c Change) String() string {
	switch c.Kind {
	case Added:
		return fmt.Sprintf("%s: added as %s", c.Path, c.To.Summary())
	case Removed:
		return fmt.Sprintf("%s: removed, was %s", c.Path, c.From.Summary())
	case PropertyChanged:
		return fmt.Sprintf("%s: %s changed", c.Path, c.Property)
	default:
		return fmt.Sprintf("%s: %s -> %s", c.Path, c.From.Summary(), c.To.Summary())
	}
}

// textProperties are the properties of a column that are plain text.
var textProperties = []struct {
	name   string
	impact Impact
	field  func(*Field) *string
}{
	{"description", InPlace, func(f *Field) *string { return &f.Description }},
	{"defaultValueExpression", InPlace, func(f *Field) *string { return &f.Default }},
	{"roundingMode", InPlace, func(f *Field) *string { return &f.RoundingMode }},
	{"collation", Breaking, func(f *Field) *string { return &f.Collation }},
}

// Diff lists the changes from one schema to the other. Like BigQuery, it ignores
// order and letter case. An added or removed record is one change.
func Diff(from, to Schema) []Change {
	return appendDiff(nil, "", false, from, to)
}

func appendDiff(changes []Change, parent string, inArray bool, from, to Schema) []Change {
	fromByName, toByName := from.Index(), to.Index()
	for i := range from {
		old := &from[i]
		path := Path(parent, old.Name)
		if next := toByName.Find(old.Name); next != nil {
			changes = appendFieldDiff(changes, path, inArray || old.IsRepeated(), old, next)
		} else {
			changes = append(changes, Change{Path: path, Kind: Removed, Impact: Breaking, From: old})
		}
	}
	for i := range to {
		if next := &to[i]; fromByName.Find(next.Name) == nil {
			impact := InPlace
			if next.Mode == Required {
				impact = Breaking
			}
			changes = append(changes, Change{Path: Path(parent, next.Name), Kind: Added, Impact: impact, To: next})
		}
	}
	return changes
}

func appendFieldDiff(changes []Change, path string, inArray bool, from, to *Field) []Change {
	addChange := func(kind ChangeKind, impact Impact, property string) {
		changes = append(changes, Change{Path: path, Kind: kind, Impact: impact, From: from, To: to, Property: property})
	}
	switch conversion := from.ConversionTo(*to); {
	case conversion == ConversionSame:
	case conversion.IsAlter() && !inArray:
		addChange(TypeChanged, NeedsDDL, "")
	default:
		addChange(TypeChanged, Breaking, "")
	}
	switch {
	case from.Mode == to.Mode:
	case from.Mode == Required && to.Mode == Nullable:
		addChange(ModeChanged, InPlace, "")
	default:
		addChange(ModeChanged, Breaking, "")
	}
	for _, p := range textProperties {
		if *p.field(from) != *p.field(to) {
			addChange(PropertyChanged, p.impact, p.name)
		}
	}
	if !slices.Equal(from.PolicyTags, to.PolicyTags) {
		addChange(PropertyChanged, InPlace, "policyTags")
	}
	for _, name := range listChangedProperties(from.Other, to.Other) {
		addChange(PropertyChanged, InPlace, name)
	}
	if from.Type == Record && to.Type == Record {
		return appendDiff(changes, path, inArray, from.Fields, to.Fields)
	}
	return changes
}

func listChangedProperties(a, b map[string]jsontext.Value) []string {
	if len(a)+len(b) == 0 {
		return nil
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(names, strings.Compare)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return bytes.Equal(canonicalizeJSON(a[name]), canonicalizeJSON(b[name]))
	})
}

func canonicalizeJSON(value jsontext.Value) jsontext.Value {
	value = value.Clone()
	_ = value.Canonicalize() // An absent property fails and stays empty.
	return value
}
