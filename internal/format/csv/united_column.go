package csv

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/tabular"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// unitedColumn is the columns of all files that have one name, in any letter case.
type unitedColumn struct {
	name    string
	first   profile.Position
	classes profile.Histogram[resolvedClass]
	size    numberSize
	length  profile.Maximum

	// These are set by resolveKind.
	hint format.KeyHint
	// kind is that of the first value, and Text if the values differ in category or are ambiguous.
	kind           value.Kind
	areMarkersNull bool
}

func (c *unitedColumn) contains(matches func(resolvedClass) bool) bool {
	return c.classes.Count(matches) > 0
}

// addFile resolves the columns of a file, and unites them with those of the other files. It is safe for concurrent use.
func (r *inferenceRun) addFile(f *profiledFile, columns []columnProfile) {
	conventions := detectConventions(f.fileLayout, columns)
	f.parseOptions, f.isOmitted = make([]parseOptions, len(columns)), make([]bool, len(columns))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.files = append(r.files, f)
	for i, name := range slices.Backward(f.Names) {
		column := &columns[i]
		// Without a header, only the last columns can be omitted without shifting the others.
		mayOmit := f.NameChanges[i] == tabular.Unnamed && (f.RowCount > 0 || i == len(columns)-1 || f.isOmitted[i+1])
		f.isOmitted[i] = mayOmit && column.classes.Count(func(class lexicalClass) bool { return class.Kind > blankCell }) == 0
		if f.isOmitted[i] {
			continue
		}
		united, resolver := r.columnsByName[schema.Fold(name)], conventions.newColumnResolver(i)
		if united == nil {
			united = new(unitedColumn)
			r.columnsByName[schema.Fold(name)] = united
		}
		if position := f.Position.Locate(i); position.Compare(united.first) < 0 {
			united.name, united.first = name, position
		}
		for _, bucket := range column.classes {
			united.classes.Merge(resolver.resolveBucket(bucket))
		}
		united.size.merge(column.sizes[resolver.Separator])
		united.length.Merge(column.length)
		f.parseOptions[i] = resolver.parseOptions
	}
}

func (r *inferenceRun) Finish() (*profile.Node, error) {
	slices.SortFunc(r.files, func(a, b *profiledFile) int { return cmp.Compare(a.file.Index, b.file.Index) })
	columns := slices.SortedFunc(maps.Values(r.columnsByName), func(a, b *unitedColumn) int { return a.first.Compare(b.first) })
	for _, column := range columns {
		column.resolveKind(r.HintKey(column.name))
	}
	r.chooseLoadOptions(slices.DeleteFunc(slices.Clone(columns), func(c *unitedColumn) bool { return c.hint.IsExcluded }))

	root := profile.New(nil)
	for _, f := range r.files {
		if f.file.RecordCount > 0 {
			root.Add(value.ObjectClass, f.file.RecordCount, profile.LazyPosition{Locator: f.Position})
		}
	}
	for _, column := range columns {
		r.fillNode(root.EnsureChild(column.name, profile.LazyPosition{Locator: column.first}), column)
	}
	return root, r.checkHeaders()
}

// resolveKind determines the kind of the column's values, and thus whether its markers are NULL.
func (c *unitedColumn) resolveKind(hint format.KeyHint) {
	slices.SortStableFunc(c.classes, func(a, b profile.Bucket[resolvedClass]) int { return a.First.Compare(b.First) })
	c.rejectConflictingCommas()
	first := c.classes.FindFirst(resolvedClass.isValue).Class
	c.hint, c.kind = hint, first.value.Kind
	if c.contains(func(class resolvedClass) bool {
		return class.isValue() && (class.isAmbiguous() || class.category() != first.category())
	}) {
		c.kind = value.Text
	}
	mayBeWord := func(class resolvedClass) bool {
		return class.kind == markerCell && !class.isAlwaysNull && !strings.EqualFold(class.marker, "null")
	}
	switch {
	case c.kind == value.Null && !c.contains(mayBeWord):
		c.areMarkersNull = true
	case hint.Type != "" || hint.Format != nil:
		c.areMarkersNull = hint.Type != schema.String
	default:
		c.areMarkersNull = c.kind != value.Null && c.kind != value.Text
	}
}

// rejectConflictingCommas keeps 1,234 as text if it would be 1.234 in one file and 1234 in another, without proof in either.
func (c *unitedColumn) rejectConflictingCommas() {
	isReadAs := func(kind value.Kind) bool {
		return c.contains(func(class resolvedClass) bool { return class.hasUnprovenComma && class.value.Kind == kind })
	}
	if !isReadAs(value.Integer) || !isReadAs(value.Decimal) {
		return
	}
	for i := range c.classes {
		if class := &c.classes[i].Class; class.hasUnprovenComma {
			class.value, class.ambiguity = textClass, unknownSeparator
		}
	}
}

// fillNode adds the column's cells to a profile node.
func (r *inferenceRun) fillNode(node *profile.Node, c *unitedColumn) {
	loadFormat := r.loadFormats[r.predictTemporalType(c)]
	for _, bucket := range c.classes {
		cell, class := bucket.Class, bucket.Class.value
		switch {
		case cell.kind == markerCell && !cell.isAlwaysNull && !c.areMarkersNull:
			class = textClass
		case r.loadsAsNull(cell):
			class = value.NullClass
		case !cell.isValue():
			class = requireConversion(value.NullClass)
		case c.kind == value.Text:
			// Review reports why the column is STRING.
			class.Kind = value.Text
		case cell.loadFormat != "" && cell.loadFormat == loadFormat:
			class.LoadableTypes |= value.NewTypeSet(temporalTypes[class.Kind])
		}
		node.Add(class, bucket.Count, profile.LazyPosition{Locator: bucket.First})
	}
	node.Length = c.length
	if c.classes.Count(resolvedClass.isText) <= profile.MaxClassifiedTexts {
		node.Digits, node.Scale = c.size.digits, c.size.scale
	}
}
