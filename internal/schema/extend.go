package schema

import (
	"maps"
	"slices"
)

// CanRepresent reports whether the type of f stores every sample value of desired unchanged.
// It ignores the fields of a record. A declared column requires exactly its own type.
func (f Field) CanRepresent(desired Field) bool {
	statistics := desired.Statistics
	if statistics == nil || statistics.Origin == FromOverride {
		return f.Type == desired.Type && f.Parameters == desired.Parameters && f.IsRepeated() == desired.IsRepeated()
	}
	isCompatible := f.Type == desired.Type || slices.Contains(statistics.CompatibleTypes, f.Type)
	switch {
	case statistics.Evidence == NoValues && !statistics.IsArray:
		return true
	case f.Type == JSON && !f.IsRepeated():
		return isCompatible
	case f.IsRepeated() != statistics.IsArray:
		return false
	case statistics.Evidence == NoValues:
		return true
	case f.Type == Range && desired.Type == Range:
		return f.RangeElement == desired.RangeElement
	}
	return (isCompatible || statistics.Evidence == OnlyEmptyObjects && f.Type == Record) && f.Allows(statistics.maxSize())
}

// Extend returns base with the changes that desired, a shape or a declared schema, requires.
// Every column of base keeps its position, the case of its name, and the properties that
// desired does not set. It keeps its type if that can represent the samples; otherwise it gets
// a type for both its own values and the samples, and Diff reports the impact of that change.
// New columns come last. The result has no Statistics.
func Extend(base, desired Schema) Schema {
	desiredByName, baseByName := desired.Index(), base.Index()
	extended := make(Schema, 0, max(len(base), len(desired)))
	for _, field := range base {
		if match := desiredByName.Find(field.Name); match != nil {
			field = field.extendWith(*match)
		} else {
			field = field.asNullable()
		}
		field.Statistics = nil
		extended = append(extended, field)
	}
	for _, field := range desired {
		if baseByName.Find(field.Name) == nil {
			field.Statistics = nil
			if len(field.Fields) > 0 {
				field.Fields = Extend(nil, field.Fields)
			}
			extended = append(extended, field)
		}
	}
	return extended
}

func (f Field) extendWith(desired Field) Field {
	if !f.CanRepresent(desired) {
		f = f.widen(desired)
	}
	statistics := desired.Statistics
	switch {
	case f.IsRepeated():
	case desired.Mode == Required:
		f.Mode = Required
	case statistics == nil || !statistics.IsNeverNull:
		f.Mode = Nullable
	}
	// A record that is always null does not relax its REQUIRED fields.
	if f.Type == Record && (statistics == nil || statistics.Evidence != NoValues || len(desired.Fields) > 0) {
		f.Fields = Extend(f.Fields, desired.Fields)
	}
	return f.inheritProperties(desired)
}

// widen returns f with a type for both its own values and the samples of desired, preferring
// one that BigQuery can alter it to. For a declared column it is the declared type.
func (f Field) widen(desired Field) Field {
	if desired.Statistics != nil && desired.Statistics.Origin != FromOverride {
		candidates := append([]Type{f.Type}, f.Type.listAlterTargets()...)
		if f.Type == Integer && slices.Contains(candidates, desired.Type) {
			// The table ends up as if it had been created from these statistics.
			candidates = slices.Insert(candidates, 1, desired.Type)
		}
		if f.Type != Record {
			candidates = append(candidates, String)
		}
		for _, candidate := range candidates {
			if wider := f.withType(Field{Type: candidate, Mode: f.Mode}); candidate != Range && wider.CanRepresent(desired) {
				return wider
			}
		}
		if asJSON := f.withType(Field{Type: JSON}); asJSON.CanRepresent(desired) {
			return asJSON
		}
	}
	return f.withType(desired)
}

// withType returns f with the type and parameters of other, REPEATED if other is.
func (f Field) withType(other Field) Field {
	if f.IsRepeated() != other.IsRepeated() {
		f.Mode = Nullable
		if other.IsRepeated() {
			f.Mode = Repeated
		}
	}
	f.Type, f.Parameters = other.Type, other.Parameters
	if f.Type != Record {
		f.Fields = nil
	}
	return f
}

// inheritProperties returns f with the properties that other sets.
func (f Field) inheritProperties(other Field) Field {
	for _, p := range textProperties {
		if value := *p.field(&other); value != "" {
			*p.field(&f) = value
		}
	}
	if other.PolicyTags != nil {
		f.PolicyTags = other.PolicyTags
	}
	if len(other.Other) > 0 {
		merged := maps.Clone(other.Other)
		for name, value := range f.Other {
			if _, isSet := merged[name]; !isSet {
				merged[name] = value
			}
		}
		f.Other = merged
	}
	return f
}
