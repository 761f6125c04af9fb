package json

import (
	"math"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// member is the scanner's cache for one key or array index. It predicts what
// comes next and knows which values add nothing to its profile node, so that
// most values cost one comparison and one increment.
type member struct {
	// head and mask contain the first sixteen bytes of the raw key.
	head, mask [2]uint64
	// next is the key that followed last time, or the next array position.
	next *member
	// lastObject is the ordinal of the last object that had this key.
	lastObject int64
	// length is that of the raw key: the key with its quotes and colon.
	length int32
	// maxPlainLength is the length up to which strings need no classification, or -1.
	maxPlainLength int32
	numbers        numberLimits
	isElement      bool

	// These count values that have not been added to the node yet.
	textCount, integerCount, decimalCount int64
	// These count all values; only the first has been added to the node.
	nullCount, boolCount, objectCount, arrayCount int64

	// stringFastPath is nil until the first string.
	stringFastPath *stringFastPath
	// start is a sentinel before the first key of an object, and predicts it.
	start *member
	// required are the names that each object should have.
	required []requirement
	// element is the first position of an array.
	element *member
	// tail is the rest of the raw key.
	tail []maskedWord
	hash uint64
	// byHash finds keys that were not predicted. It is a cache and may be incomplete.
	byHash []*member
	// children are indexed like the node's.
	children []*member
	// caseVariants is shared by keys that differ in letter case alone.
	caseVariants *caseVariantGroup
	// variantLastObject replaces lastObject, which is forceSlowPath in a case variant.
	variantLastObject int64
	// isBeforeTupleEnd is set on positions before the last of a tuple.
	isBeforeTupleEnd bool
	// hasEmptyArray is set once the node has recorded an empty array.
	hasEmptyArray bool
	parent        *member
	node          *profile.Node
}

type maskedWord struct{ word, mask uint64 }

// requirement is a name with the keys that satisfy it.
type requirement struct {
	name string
	keys []*member
}

type caseVariantGroup struct {
	lastObject int64
	last       *member
}

// noPrediction is a key that matches no text.
var noPrediction = &member{head: [2]uint64{1}}

// forceSlowPath, as lastObject, keeps a key off the fast path.
const forceSlowPath = math.MaxInt64

func newMember(node *profile.Node, parent *member) *member {
	return &member{head: noPrediction.head, next: noPrediction, maxPlainLength: -1, node: node, parent: parent}
}

// newElementMembers makes the members for the positions of m's arrays.
func (m *member) newElementMembers() *member {
	count := m.node.TrackedElementCount()
	var next *member
	for position := count - 1; position >= 0; position-- {
		element := newMember(m.node.EnsureElement(position), m)
		element.isElement, element.isBeforeTupleEnd = true, position < count-2
		element.next = next
		if next == nil {
			element.next = element
		}
		next = element
	}
	return next
}

// untrackKeys drops all members below m, whose node has collapsed. One pair of
// members then represents every key and every element at any depth.
func (m *member) untrackKeys() {
	inside := m.node.UntrackedNode()
	key, element := newMember(inside, nil), newMember(inside, nil)
	element.isElement, element.next = true, element
	m.start, m.byHash, m.required, m.children = newMember(nil, nil), nil, nil, []*member{key}
	for _, below := range []*member{key, element} {
		below.start, below.element, below.children = m.start, element, m.children
	}
}

// isUntracked reports whether untrackKeys has been called on m or above it.
func (m *member) isUntracked() bool { return len(m.children) == 1 && m.children[0].parent == nil }

// flushCounts adds the counts of the fast paths to the nodes.
func (m *member) flushCounts() {
	for kind, count := range [...]int64{
		value.Text: m.textCount, value.Integer: m.integerCount, value.Decimal: m.decimalCount,
		value.Null: m.nullCount - 1, value.Bool: m.boolCount - 1, value.Object: m.objectCount - 1, value.Array: m.arrayCount - 1,
	} {
		if count > 0 {
			m.node.AddCount(value.Kind(kind), count)
		}
	}
	if m.stringFastPath != nil {
		m.stringFastPath.dates.flushTo(m.node)
		m.stringFastPath.texts.flushTo(m.node)
	}
	for _, child := range m.children {
		if child.parent == m {
			child.flushCounts()
		}
	}
	for element := m.element; element != nil; element = element.next {
		element.flushCounts()
		if element.next == element {
			break
		}
	}
}
