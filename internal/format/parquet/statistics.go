package parquet

import (
	"encoding/binary"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

// iterateChunks yields the metadata of a leaf column in each row group.
func (f *footer) iterateChunks(leaf int) iter.Seq[*chunkMetadata] {
	return func(yield func(*chunkMetadata) bool) {
		for _, group := range f.RowGroups {
			if leaf < len(group.Columns) && !yield(&group.Columns[leaf].Metadata) {
				return
			}
		}
	}
}

// getNullability reports whether a leaf column has values at the given definition level,
// which is where some optional node above it is null. A null count can only
// rule them out, since it includes the nulls and empty lists of every level.
func (f *footer) getNullability(leaf, level int) fileschema.Nullability {
	nulls := fileschema.HasNoNulls
	for chunk := range f.iterateChunks(leaf) {
		if counts := chunk.Sizes.DefinitionLevels; level < len(counts) {
			if counts[level] > 0 {
				return fileschema.HasNulls
			}
		} else if count, known := chunk.Statistics.Nulls.Get(); !known || count > 0 {
			nulls = fileschema.MayHaveNulls
		}
	}
	return nulls
}

// findMaxMagnitude returns the largest absolute value in a column of 64-bit integers, if
// every row group with a value states its bounds.
func (f *footer) findMaxMagnitude(leaf int, signed bool) (largest uint64, known bool) {
	for chunk := range f.iterateChunks(leaf) {
		if chunk.Statistics.Nulls.V == chunk.ValueCount {
			continue
		}
		for _, bound := range [][]byte{chunk.Statistics.Min, chunk.Statistics.Max} {
			if len(bound) != 8 {
				return 0, false
			}
			value := binary.LittleEndian.Uint64(bound)
			if signed && int64(value) < 0 {
				value = -value
			}
			largest = max(largest, value)
		}
	}
	return largest, true
}

// usesNanoseconds reports whether a column of nanoseconds is known to have
// digits below the microsecond.
func (f *footer) usesNanoseconds(leaf int) bool {
	for chunk := range f.iterateChunks(leaf) {
		for _, bound := range [][]byte{chunk.Statistics.Min, chunk.Statistics.Max} {
			if len(bound) == 8 && int64(binary.LittleEndian.Uint64(bound))%1000 != 0 {
				return true
			}
		}
	}
	return false
}

// geoColumn is a column in GeoParquet's metadata.
type geoColumn struct {
	Encoding string `json:"encoding"`
	// CRS is absent for longitude and latitude, and null if it is unknown.
	CRS jsontext.Value `json:"crs"`
}

// parseGeoColumns maps the top-level columns that GeoParquet calls geometries to
// whether they are well-known binary in longitude and latitude.
func (f *footer) parseGeoColumns() map[string]bool {
	var geo struct {
		Columns map[string]geoColumn `json:"columns"`
	}
	for _, entry := range f.Metadata {
		if entry.Key == "geo" && json.Unmarshal([]byte(entry.Value), &geo) != nil {
			return nil // The key is not GeoParquet's.
		}
	}
	columns := map[string]bool{}
	for name, column := range geo.Columns {
		columns[name] = column.Encoding == "WKB" && isLongitudeLatitude(string(column.CRS))
	}
	return columns
}

// isLongitudeLatitude accepts a coordinate reference system by name or as PROJJSON.
func isLongitudeLatitude(crs string) bool {
	var described struct {
		ID struct {
			Code jsontext.Value `json:"code"`
		} `json:"id"`
	}
	if json.Unmarshal([]byte(crs), &described) == nil {
		code := string(described.ID.Code)
		return code == "4326" || code == `"4326"` || code == `"CRS84"`
	}
	return crs == "" || crs == "OGC:CRS84" || crs == "EPSG:4326" || crs == "srid:4326"
}
