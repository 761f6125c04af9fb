// Package profile records the values that occur at each path of the samples. It contains
// no policy, and profiles merge to the same result in any order.
//
// One profile must receive its values in reading order, because it keeps the first position of each observation.
package profile

import (
	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// These limits keep a profile small when keys are data.
const (
	// MaxKeys is the number of keys at one path above which they are no longer tracked.
	MaxKeys = schema.MaxColumns
	// maxWeight is the same limit for maps of maps, where no single path has many keys.
	maxWeight = 15 * MaxKeys
	// maxPaths limits the samples that exceed neither. A path uses about 1 KB.
	maxPaths = 2 * maxWeight
)

// ErrTooManyPaths is the error for a profile that exceeds maxPaths.
var ErrTooManyPaths = diag.New("", diag.Position{},
	"the samples have more than %d distinct key paths, so their keys must be data", maxPaths).
	WithRemedy("If the values of an object are the records", diag.Option("record_path", `"*"`)).Err()

// PathHints requests additional observations at a path. Nil requests none.
type PathHints interface {
	// Child returns the hints for a key of this path's objects.
	Child(key string) PathHints
	// AliasGroup identifies the column of this path's key if aliases map other keys to it too, and is empty otherwise.
	AliasGroup(key string) string
	// Format is a date format to match the values against, or nil.
	Format() *temporal.Format
	// TupleLength is the number of array indexes to profile separately.
	TupleLength() int
	// RequiredNames lists the names for which each object at this path should have a key.
	RequiredNames() []string
	// Satisfies reports whether this path's key corresponds to one of its parent's RequiredNames.
	Satisfies(name string) bool
}

// Node is the profile of one path.
type Node struct {
	// Name is the exact key. It is empty for the root and for elements.
	Name string
	// First is where the key first occurs.
	First Position
	Values

	// Children are the keys of the objects at this path, in no particular order.
	Children []*Node
	// Index is the node's index in its parent's Children.
	Index int
	// Elements has one node for the elements of the arrays at this path. If the hints have
	// a TupleLength, it has one per index, and one more for all later elements.
	Elements []*Node
	// Collapsed is set when the keys at this path are not tracked, because they exceed the count or depth limit.
	Collapsed bool

	// FirstDuplicateKey is where an object has this key a second time.
	FirstDuplicateKey Position
	// FirstNestedDuplicateKey is the first duplicate key in any object at or below this path, tracked or not.
	FirstNestedDuplicateKey Position
	// FirstCollision is where an object has both this key and one of its EquivalentKeys.
	FirstCollision Position
	// FirstRoundedNumber is the first number at or below this path that a JSON column would round.
	FirstRoundedNumber Position
	// FirstShortTuple is the first array with fewer elements than the TupleLength.
	FirstEmptyArray, FirstShortTuple Position
	// FirstMissingField maps each of the RequiredNames to the first object that lacks it.
	FirstMissingField map[string]Position

	parent *Node
	hints  PathHints
	// byFoldedName indexes Children case-insensitively, as BigQuery matches names.
	byFoldedName map[string][]*Node
	// byAliasGroup indexes the Children that have an aliasGroup.
	byAliasGroup map[string][]*Node
	aliasGroup   string
	// untracked represents everything below a collapsed node.
	untracked *Node
	depth     int
	// weight counts the paths below, each child's up to MaxKeys+1. It only increases,
	// so whether a node collapses does not depend on reading order.
	weight int
	// pathCount is the number of tracked nodes below.
	pathCount int
}

// New returns an empty profile.
func New(hints PathHints) *Node { return &Node{hints: hints} }

// NewSink returns a profile that tracks no paths, for a pass that only validates.
func NewSink() *Node { return &Node{Collapsed: true} }

// ExceedsPathLimit reports whether the profile under this root has more than maxPaths paths.
func (n *Node) ExceedsPathLimit() bool { return n.pathCount > maxPaths }

// UntrackedNode returns the node that represents everything below a collapsed node.
func (n *Node) UntrackedNode() *Node {
	if n.untracked == nil {
		n.untracked = &Node{parent: n, Collapsed: true}
		n.untracked.untracked = n.untracked
	}
	return n.untracked
}

// EnsureChild finds or adds the node for a key. If n is collapsed, or the new key collapses it, the result is UntrackedNode.
func (n *Node) EnsureChild(name string, at LazyPosition) *Node {
	if n.Collapsed {
		return n.UntrackedNode()
	}
	folded := schema.Fold(name)
	for _, variant := range n.byFoldedName[folded] {
		if variant.Name == name {
			return variant
		}
	}
	child := &Node{Name: name, First: at.Resolve(), parent: n, depth: n.depth + 1, Index: len(n.Children)}
	child.Collapsed = child.depth >= schema.MaxDepth
	if n.hints != nil {
		child.setHints(n.hints.Child(name))
		n.addToAliasGroup(child)
	}
	if n.byFoldedName == nil {
		n.byFoldedName = map[string][]*Node{}
	}
	n.Children = append(n.Children, child)
	n.byFoldedName[folded] = append(n.byFoldedName[folded], child)
	n.addWeight(1, 1)
	if n.Collapsed {
		return n.UntrackedNode()
	}
	return child
}

// FindCaseVariants returns the children whose names equal name, ignoring case.
func (n *Node) FindCaseVariants(name string) []*Node { return n.byFoldedName[schema.Fold(name)] }

func (n *Node) addToAliasGroup(child *Node) {
	if child.hints != nil {
		child.aliasGroup = child.hints.AliasGroup(child.Name)
	}
	if child.aliasGroup == "" {
		return
	}
	if n.byAliasGroup == nil {
		n.byAliasGroup = map[string][]*Node{}
	}
	n.byAliasGroup[child.aliasGroup] = append(n.byAliasGroup[child.aliasGroup], child)
}

// EquivalentKeys returns n and the siblings that belong to the same column: its case variants and aliases, in the order they were added.
func (n *Node) EquivalentKeys() []*Node {
	if n.aliasGroup != "" {
		return n.parent.byAliasGroup[n.aliasGroup]
	}
	return n.parent.FindCaseVariants(n.Name)
}

func (n *Node) setHints(hints PathHints) {
	if hints != nil {
		n.hints, n.format = hints, hints.Format()
	}
}

// Hints returns the node's hints, or nil.
func (n *Node) Hints() PathHints { return n.hints }

// MarkDuplicateKey records that an object has the key of n a second time.
func (n *Node) MarkDuplicateKey(at LazyPosition) {
	position := at.Resolve()
	n.FirstDuplicateKey = FindEarliest(n.FirstDuplicateKey, position)
	for ancestor := n.parent; ancestor != nil; ancestor = ancestor.parent {
		ancestor.FirstNestedDuplicateKey = FindEarliest(ancestor.FirstNestedDuplicateKey, position)
	}
}

// MarkMissingField records an object that lacks one of the RequiredNames.
func (n *Node) MarkMissingField(name string, position Position) {
	if n.FirstMissingField == nil {
		n.FirstMissingField = map[string]Position{}
	}
	n.FirstMissingField[name] = FindEarliest(n.FirstMissingField[name], position)
}

// TrackedElementCount is the number of nodes that Elements can have.
func (n *Node) TrackedElementCount() int {
	if n.hints == nil {
		return 1
	}
	return n.hints.TupleLength() + 1
}

// EnsureElement finds or adds the node for an index below TrackedElementCount.
func (n *Node) EnsureElement(index int) *Node {
	if n.untracked == n {
		return n
	}
	for len(n.Elements) <= index {
		element := &Node{parent: n, depth: n.depth, Collapsed: n.depth >= schema.MaxDepth}
		element.setHints(n.hints)
		n.Elements = append(n.Elements, element)
		n.addWeight(0, 1)
	}
	return n.Elements[index]
}

// addWeight accounts for new paths in n and its ancestors, and collapses those that then exceed a limit.
func (n *Node) addWeight(weight, pathCount int) {
	const saturated = MaxKeys + 1
	for ; n != nil; n = n.parent {
		before := min(n.weight, saturated)
		n.weight += weight
		n.pathCount += pathCount
		weight = min(n.weight, saturated) - before
		exceedsLimit := len(n.Children) > MaxKeys || n.weight > maxWeight && n.parent != nil
		if exceedsLimit && !n.Collapsed {
			pathCount -= n.collapseChildren()
		}
	}
}

// collapseChildren stops tracking the keys of n, and returns the number of nodes that this frees.
func (n *Node) collapseChildren() (freedCount int) {
	for _, child := range n.Children {
		freedCount += 1 + child.pathCount
		child.untrackSubtree()
	}
	n.pathCount -= freedCount
	n.Collapsed, n.Children, n.byFoldedName, n.byAliasGroup = true, nil, nil, nil
	return freedCount
}

// untrackSubtree keeps a scanner that still references one of the nodes from adding keys to it.
func (n *Node) untrackSubtree() {
	for _, child := range n.Children {
		child.untrackSubtree()
	}
	for _, element := range n.Elements {
		element.untrackSubtree()
	}
	n.Collapsed, n.Children, n.byFoldedName, n.byAliasGroup, n.Elements, n.untracked = true, nil, nil, nil, nil, n
}

// Merge adds the observations of other to n, and leaves other unchanged.
func (n *Node) Merge(other *Node) {
	n.mergeValues(&other.Values)
	n.First = FindEarliest(n.First, other.First)
	n.FirstDuplicateKey = FindEarliest(n.FirstDuplicateKey, other.FirstDuplicateKey)
	n.FirstNestedDuplicateKey = FindEarliest(n.FirstNestedDuplicateKey, other.FirstNestedDuplicateKey)
	n.FirstCollision = FindEarliest(n.FirstCollision, other.FirstCollision)
	n.FirstRoundedNumber = FindEarliest(n.FirstRoundedNumber, other.FirstRoundedNumber)
	n.FirstEmptyArray = FindEarliest(n.FirstEmptyArray, other.FirstEmptyArray)
	n.FirstShortTuple = FindEarliest(n.FirstShortTuple, other.FirstShortTuple)
	for name, position := range other.FirstMissingField {
		n.MarkMissingField(name, position)
	}
	for index, element := range other.Elements {
		n.EnsureElement(index).Merge(element)
	}
	if other.Collapsed && !n.Collapsed {
		n.parent.addWeight(0, -n.collapseChildren())
		n.addWeight(other.weight, 0)
	}
	for _, otherChild := range other.Children {
		child := n.EnsureChild(otherChild.Name, LazyPosition{Locator: otherChild.First})
		if !n.Collapsed {
			child.Merge(otherChild)
		}
	}
}

// Union returns the profile of the nodes' values as if they were at one path.
func Union(nodes ...*Node) *Node {
	if len(nodes) == 1 {
		return nodes[0]
	}
	union := &Node{Name: nodes[0].Name}
	for _, node := range nodes {
		union.Merge(node)
	}
	return union
}

// MergeElements returns the profile of the elements at every index of the node's arrays.
func (n *Node) MergeElements() *Node {
	if len(n.Elements) == 0 {
		return new(Node)
	}
	return Union(n.Elements...)
}
