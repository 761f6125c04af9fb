package fileschema

import (
	"cmp"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// unknownLength represents text of any length, which may exceed any STRING(n).
const unknownLength = 100 << 20

// AddTo adds the file to a profile as one record, in which each value represents
// all values of its type, formatted as by a Writer.
func (f *File) AddTo(root *profile.Node, position profile.Position) {
	(&profiler{at: profile.LazyPosition{Locator: position}}).addType(root, f.newRootType(), false)
}

type profiler struct {
	// at advances with each type, which keeps the columns in order.
	at profile.LazyPosition
}

// addType returns the first number at or below the node that JSON might round.
func (p *profiler) addType(node *profile.Node, t *Type, isElement bool) (rounded profile.Position) {
	p.at.Index++
	// Writers allow null elements by default, so only a known null counts.
	if t.Nullability == HasNulls || t.Nullability == MayHaveNulls && !isElement {
		node.Add(value.NullClass, 1, p.at)
	}
	switch {
	case t.Element != nil:
		node.Add(value.ArrayClass, 1, p.at)
		// Each member of a tuple has the element's type, and nothing follows the last.
		node.EnsureElement(node.TrackedElementCount() - 1)
		for index := range max(node.TrackedElementCount()-1, 1) {
			rounded = profile.FindEarliest(rounded, p.addType(node.EnsureElement(index), t.Element, true))
		}
	case t.BigQueryType == schema.Record:
		class := value.ObjectClass
		class.DeclaredTypes = value.InRecord
		node.Add(class, 1, p.at)
		rounded = p.addFields(node, t.Fields)
	case t.BigQueryType != "":
		class, size := t.classifyScalar()
		node.Add(class, 1, p.at)
		node.AddSize(size, p.at)
		node.DateFormats = temporal.NoFormats
		if class.Kind.IsNumber() {
			node.NumberSize = node.NumberSize.Max(size)
		}
		if class.Kind.IsNumber() && class.LoadableTypes&value.InJSON == 0 {
			rounded = p.at.Resolve()
		}
	}
	node.FirstRoundedNumber = profile.FindEarliest(node.FirstRoundedNumber, rounded)
	return rounded
}

func (p *profiler) addFields(record *profile.Node, fields []Field) (rounded profile.Position) {
	// previous has the last key of each column, by the first of its equivalent keys.
	previous := make(map[*profile.Node]*profile.Node, len(fields))
	for i := range fields {
		p.at.Index++
		child := record.EnsureChild(fields[i].Name, p.at)
		if !record.Collapsed {
			column := child.EquivalentKeys()[0]
			if other := previous[column]; other == child {
				child.MarkDuplicateKey(p.at)
			} else if other != nil {
				other.FirstCollision.SetOnce(p.at)
				child.FirstCollision.SetOnce(p.at)
			}
			previous[column] = child
		}
		rounded = profile.FindEarliest(rounded, p.addType(child, &fields[i].Type, false))
	}
	return rounded
}

// classifyScalar returns the class of all values of a scalar type. Its ConvertibleTypes can represent
// only some of them, so the user must choose those, and conversion checks each value.
func (t *Type) classifyScalar() (value.Class, schema.Size) {
	class := value.Class{Kind: value.Text, LoadableTypes: value.InString | value.InJSON}
	size := schema.Size{Digits: t.Digits, Scale: t.Scale, Length: cmp.Or(t.MaxLength, unknownLength)}
	if t.Annotation == AnyNumber {
		class.Kind, size.Length = value.Decimal, 0
		class.LoadableTypes |= value.InFloat | value.InNumeric | value.InBigNumeric
		return class, size
	}
	switch t.BigQueryType {
	case schema.Boolean:
		class = value.BoolClass
	case schema.Float:
		class.Kind, class.ConvertibleTypes = value.Decimal, value.InInteger|value.InNumeric|value.InBigNumeric
	case schema.Date:
		class.Kind, class.ConvertibleTypes = value.Date, value.InDateTime
	case schema.Time:
		class.Kind = value.Time
	case schema.DateTime:
		class.Kind = value.DateTime
	case schema.Timestamp:
		class.Kind = value.Timestamp
	case schema.Bytes, schema.Geography:
		class.LoadableTypes, class.ConvertibleTypes = value.InJSON, value.InString
	case schema.JSON:
		class.LoadableTypes, class.ConvertibleTypes = 0, value.InString
	case schema.String:
		if t.Annotation == TooPrecise {
			class.Kind = value.TooPrecise
		} else {
			class.MatchesFormat, class.ConvertibleTypes = true, value.AllTypes&^value.InRecord
		}
	}
	if t.BigQueryType == schema.Integer || t.Annotation == Decimal || t.Annotation == Unsigned {
		class, size.Length = t.classifyExact(), 0
	}
	class.DeclaredTypes = value.NewTypeSet(t.BigQueryType)
	class.LoadableTypes |= class.DeclaredTypes
	return class, size
}

// ExceedsFloat reports whether t has exact numbers that a double might round.
func (t *Type) ExceedsFloat() bool { return t.Digits+t.Scale > value.SafeDoubleDigits }

func (t *Type) classifyExact() value.Class {
	class := value.Class{Kind: value.Integer, MatchesFormat: true, LoadableTypes: value.InString | value.InJSON}
	if t.Annotation == Decimal {
		class.Kind = value.Decimal
	}
	switch {
	case !t.ExceedsFloat():
		class.LoadableTypes |= value.InFloat
	case t.Annotation == Decimal:
		class.LoadableTypes &^= value.InJSON
		class.ConvertibleTypes = value.InJSON | value.InFloat | value.InNumeric | value.InBigNumeric
	case !t.HasMeasuredDigits:
		class.ConvertibleTypes = value.InFloat
	}
	if t.Scale == 0 && !t.HasMeasuredDigits {
		class.ConvertibleTypes |= value.InInteger
	}
	for _, target := range schema.Types {
		if t.BigQueryType.ConversionTo(target) == schema.ConversionInPlace {
			class.LoadableTypes |= value.NewTypeSet(target)
		}
	}
	return class
}
