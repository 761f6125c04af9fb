package jsonschema

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// kindSet is a set of JSON types.
type kindSet uint8

const (
	nullKind kindSet = 1 << iota
	booleanKind
	integerKind
	// fractionKind is a number that is not an integer.
	fractionKind
	stringKind
	objectKind
	arrayKind

	numberKinds = integerKind | fractionKind
	allKinds    = arrayKind<<1 - 1
)

var (
	kindsByTypeName = map[string]kindSet{
		"null": nullKind, "boolean": booleanKind, "integer": integerKind, "number": numberKinds,
		"string": stringKind, "object": objectKind, "array": arrayKind,
	}
	kindsByJSONKind = map[jsontext.Kind]kindSet{
		'n': nullKind, 't': booleanKind, 'f': booleanKind, '0': integerKind, '"': stringKind, '{': objectKind, '[': arrayKind,
	}
)

// valueSet is a superset of the values that a schema allows, precise enough to choose a column type.
// Its zero value is the empty set. It is not modified once it has been combined with another.
type valueSet struct {
	allowed kindSet
	// implied are the kinds that the other keywords suggest. They apply if no keyword restricts allowed.
	implied kindSet
	// isNullable is OpenAPI's nullable, which adds null whatever the other schemas of an allOf state.
	isNullable  bool
	isRecursive bool
	description string

	scalarConstraints
	objectConstraints
	// elements is nil if they are unconstrained.
	elements *valueSet
}

// scalarConstraints are infinite where the schema states no limit.
type scalarConstraints struct {
	format                             string
	maxLength, minimum, maximum, scale float64
	// largestBound is the largest magnitude of any stated minimum or maximum, or 0.
	largestBound float64
	// exceedsDouble is set on a union if some alternative has exact numbers that a double would round.
	exceedsDouble bool
}

type objectConstraints struct {
	properties []property
	// isFreeForm is set if some alternative is an object without declared properties.
	isFreeForm bool
	// hasDynamicKeys is set if a schema describes the values of keys that are not listed.
	hasDynamicKeys bool
	isClosed       bool
}

type property struct {
	name string
	// values is nil if only "required" names the property.
	values     *valueSet
	isRequired bool
	// isPartial is set if only some alternatives declare the property.
	isPartial bool
}

func newUnconstrained() *valueSet {
	infinity := math.Inf(1)
	return &valueSet{
		allowed: allKinds, implied: allKinds,
		scalarConstraints: scalarConstraints{maxLength: infinity, minimum: -infinity, maximum: infinity, scale: infinity},
		objectConstraints: objectConstraints{isFreeForm: true},
	}
}

func (v *valueSet) listKinds() kindSet {
	kinds := v.allowed
	if kinds == allKinds {
		kinds = v.implied
	}
	if v.isNullable {
		kinds |= nullKind
	}
	return kinds
}

// getScale returns the maximum number of digits after the decimal point.
func (v *valueSet) getScale() float64 {
	if v.listKinds()&fractionKind == 0 {
		return 0
	}
	return v.scale
}

func (v *valueSet) hasLargeExactNumbers() bool {
	const maxSafeInteger = 1 << 53
	return v.exceedsDouble || !math.IsInf(v.getScale(), 0) && v.largestBound > maxSafeInteger
}

// maxListEntries limits the work on properties, required names and enum values, which can grow faster than the number of schemas.
const maxListEntries = 2_000_000

// combiner computes unions and intersections until it has an error.
type combiner struct {
	entryCount int
	err        error
}

func (c *combiner) countEntries(count int) {
	c.entryCount += count
	if c.entryCount > maxListEntries && c.err == nil {
		c.err = fmt.Errorf("with its references expanded, the contract combines more than %d properties and enum values", maxListEntries)
	}
}

// intersectSets implements allOf. A nil set is unconstrained.
func (c *combiner) intersectSets(a, b *valueSet) *valueSet {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	isClosed := a.isClosed || b.isClosed
	return &valueSet{
		allowed: a.allowed & b.allowed, implied: cmp.Or(a.implied&b.implied, allKinds), description: cmp.Or(a.description, b.description),
		isNullable: a.isNullable || b.isNullable, isRecursive: a.isRecursive || b.isRecursive,
		scalarConstraints: scalarConstraints{
			format: cmp.Or(a.format, b.format), maxLength: min(a.maxLength, b.maxLength), scale: min(a.scale, b.scale),
			minimum: max(a.minimum, b.minimum), maximum: min(a.maximum, b.maximum), largestBound: max(a.largestBound, b.largestBound),
			exceedsDouble: a.exceedsDouble || b.exceedsDouble,
		},
		objectConstraints: objectConstraints{
			properties: c.mergeProperties(a.properties, b.properties, c.intersectProperties),
			isFreeForm: a.isFreeForm && b.isFreeForm, hasDynamicKeys: (a.hasDynamicKeys || b.hasDynamicKeys) && !isClosed, isClosed: isClosed,
		},
		elements: c.intersectSets(a.elements, b.elements),
	}
}

func (c *combiner) intersectProperties(a, b *property) property {
	if a == nil || b == nil {
		return *cmp.Or(a, b)
	}
	merged := property{name: a.name, isRequired: a.isRequired || b.isRequired, values: c.intersectSets(a.values, b.values)}
	// What some alternatives state about a property adds its fields, and cannot narrow the constraints common to all.
	switch {
	case a.values == nil || b.values == nil:
		merged.isPartial = a.values != nil && a.isPartial || b.values != nil && b.isPartial
	case a.isPartial && b.isPartial:
		merged.values, merged.isPartial = c.uniteSets(a.values, b.values), true
	case a.isPartial:
		merged.values = c.uniteSets(b.values, merged.values)
	case b.isPartial:
		merged.values = c.uniteSets(a.values, merged.values)
	}
	return merged
}

// uniteSets implements oneOf and anyOf. The constraints of a set count only for the kinds that it allows.
func (c *combiner) uniteSets(a, b *valueSet) *valueSet {
	union := &valueSet{
		allowed: a.allowed | b.allowed, implied: a.listKinds() | b.listKinds(), description: cmp.Or(a.description, b.description),
		isNullable: a.isNullable || b.isNullable, isRecursive: a.isRecursive || b.isRecursive,
	}
	// selectOnly returns the set that determines the constraints for kinds, or nil if both do.
	selectOnly := func(kinds kindSet) *valueSet {
		switch {
		case a.listKinds()&kinds == 0:
			return b
		case b.listKinds()&kinds == 0:
			return a
		}
		return nil
	}
	if only := selectOnly(numberKinds | stringKind); only != nil {
		union.scalarConstraints = only.scalarConstraints
	} else {
		union.scalarConstraints = scalarConstraints{
			maxLength: max(a.maxLength, b.maxLength), scale: max(a.getScale(), b.getScale()),
			minimum: min(a.minimum, b.minimum), maximum: max(a.maximum, b.maximum), largestBound: max(a.largestBound, b.largestBound),
		}
		union.exceedsDouble = a.hasLargeExactNumbers() || b.hasLargeExactNumbers()
		if a.format == b.format {
			union.format = a.format
		}
	}
	if only := selectOnly(objectKind); only != nil {
		union.objectConstraints = only.objectConstraints
	} else {
		union.objectConstraints = objectConstraints{
			properties: c.mergeProperties(a.properties, b.properties, c.uniteProperties),
			isFreeForm: a.isFreeForm && !a.isClosed || b.isFreeForm && !b.isClosed,
			isClosed:   a.isClosed && b.isClosed, hasDynamicKeys: a.hasDynamicKeys || b.hasDynamicKeys,
		}
	}
	if only := selectOnly(arrayKind); only != nil {
		union.elements = only.elements
	} else if a.elements != nil && b.elements != nil {
		union.elements = c.uniteSets(a.elements, b.elements)
	}
	return union
}

func (c *combiner) uniteProperties(a, b *property) property {
	if a == nil || b == nil {
		return property{name: cmp.Or(a, b).name, values: cmp.Or(a, b).values, isPartial: true}
	}
	merged := property{name: a.name, isRequired: a.isRequired && b.isRequired, values: cmp.Or(a.values, b.values), isPartial: true}
	if a.values != nil && b.values != nil {
		merged.values, merged.isPartial = c.uniteSets(a.values, b.values), a.isPartial || b.isPartial
	}
	return merged
}

// mergeProperties calls merge for each name, with nil for the list that lacks it.
func (c *combiner) mergeProperties(a, b []property, merge func(a, b *property) property) []property {
	c.countEntries(len(a) + len(b))
	if c.err != nil {
		return nil
	}
	unmatched := make(map[string]*property, len(b))
	for i := range b {
		unmatched[b[i].name] = &b[i]
	}
	merged := slices.Clone(a)
	for i := range a {
		merged[i] = merge(&a[i], unmatched[a[i].name])
		delete(unmatched, a[i].name)
	}
	for i := range b {
		if unmatched[b[i].name] != nil {
			merged = append(merged, merge(nil, &b[i]))
		}
	}
	return merged
}
