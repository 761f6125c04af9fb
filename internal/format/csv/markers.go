package csv

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// databaseNullMarker is NULL even in a STRING column, unless it is quoted.
const databaseNullMarker = `\N`

// defaultMarkers are what programs write for NULL. They are NULL in a column whose other cells are typed.
var defaultMarkers = []string{
	databaseNullMarker, "NULL", "null", "Null", "(null)", "<null>", "None", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaT",
	"0000-00-00", "0000-00-00 00:00:00", "00.00.0000",
}

// placeholders are what people write for a missing value, a zero or an answer. They are text,
// and are counted separately so that a finding can name csv.null_markers.
var placeholders = []string{"none", "nil", "n.a.", "-", "--", "–", "—", "?", ".", ".."}

var defaultMarkersAndPlaceholders = slices.Concat(defaultMarkers, placeholders)

// markerSet finds null markers and placeholders. It rejects most cells by their first byte and length.
type markerSet struct {
	list      []string
	isDefault bool
	lengths   [256]uint64
}

func newMarkerSet(options *Options) markerSet {
	set := markerSet{list: options.listMarkers(), isDefault: options.NullMarkers == nil}
	for _, marker := range set.list {
		set.lengths[marker[0]] |= 1 << (len(marker) & 63)
	}
	// A marker may follow a space.
	set.lengths[' '], set.lengths['\t'], set.lengths[0xC2] = ^uint64(0), ^uint64(0), ^uint64(0)
	return set
}

func (m *markerSet) mayContain(first byte, length int) bool {
	return m.lengths[first]>>(length&63)&1 != 0
}

// findIndex returns the index of text in the list, or -1.
func (m *markerSet) findIndex(text []byte) int {
	if len(text) == 0 || !m.mayContain(text[0], len(text)) {
		return -1
	}
	return slices.IndexFunc(m.list, func(marker string) bool { return marker == string(text) })
}

// isValue reports whether the entry at index is never NULL in a column of the given type.
func (m *markerSet) isValue(index int, columnType schema.Type) bool {
	return m.isDefault && (index >= len(defaultMarkers) || columnType == schema.JSON && m.list[index] == "null")
}
