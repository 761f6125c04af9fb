package decide

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

func isKind(kind value.Kind) func(value.Class) bool {
	return func(class value.Class) bool { return class.Kind == kind }
}

func isAnyClass(value.Class) bool { return true }

func isNonNull(class value.Class) bool { return class.Kind != value.Null }

func isNumber(class value.Class) bool { return class.Kind.IsNumber() }

func isDeclared(class value.Class) bool { return class.DeclaredTypes != 0 }

func isNonNullExcept(kind value.Kind) func(value.Class) bool {
	return func(class value.Class) bool { return isNonNull(class) && class.Kind != kind }
}

func hasKind(node *profile.Node, kind value.Kind) bool { return node.Count(isKind(kind)) > 0 }

// conflict is two values that no typed column can represent together, the earlier one first.
type conflict [2]profile.ClassCount

// newConflict returns nil unless both values occur.
func newConflict(a, b profile.ClassCount) *conflict {
	switch {
	case !a.First.IsSet() || !b.First.IsSet():
		return nil
	case b.First.Compare(a.First) < 0:
		return &conflict{b, a}
	}
	return &conflict{a, b}
}

// arrayLayout describes how the values at a path are nested in arrays.
type arrayLayout struct {
	// depth is the number of arrays around the values of leaf.
	depth int
	leaf  *profile.Node
	// isTuple is set when leaf has arrays that become records.
	isTuple bool
	// shapeConflict and firstNullElement are reasons why only JSON can represent the values.
	shapeConflict    *conflict
	firstNullElement profile.Position
}

// newArrayLayout unwraps the arrays at a path: all of them or, with hasTuples, all but the innermost.
func newArrayLayout(node *profile.Node, hasTuples bool) arrayLayout {
	layout := arrayLayout{leaf: node}
	for {
		leaf := layout.leaf
		if layout.depth > 0 {
			layout.firstNullElement = profile.FindEarliest(layout.firstNullElement, leaf.FindFirst(isKind(value.Null)).First)
		}
		array := leaf.FindFirst(isKind(value.Array))
		if !array.First.IsSet() {
			layout.shapeConflict = newConflict(leaf.FindFirst(isKind(value.Object)), leaf.FindFirst(isNonNullExcept(value.Object)))
			return layout
		}
		layout.shapeConflict = newConflict(array, leaf.FindFirst(isNonNullExcept(value.Array)))
		if layout.shapeConflict != nil {
			return layout
		}
		elements := leaf.MergeElements()
		layout.isTuple = hasTuples && !hasKind(elements, value.Array) && len(leaf.Elements) > 0
		if layout.isTuple {
			return layout
		}
		layout.depth, layout.leaf = layout.depth+1, elements
	}
}

// isRepeatable reports whether a REPEATED column of some type accepts every value.
func isRepeatable(node *profile.Node) bool {
	return hasKind(node, value.Array) && node.Count(isNonNullExcept(value.Array)) == 0 && !hasKind(node.MergeElements(), value.Null)
}
