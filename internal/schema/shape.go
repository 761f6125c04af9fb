package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// shapeVersion is the format that Shape writes. Shapes live in Terraform state,
// so ParseShape must read every released version.
const shapeVersion = 1

// Evidence is how much the samples showed of a column.
type Evidence string

// The levels of evidence.
const (
	// NoValues is a column that was always absent, null or, with IsArray, [].
	NoValues Evidence = "nothing"
	// OnlyEmptyObjects is a column whose only value was {}.
	OnlyEmptyObjects Evidence = "empty_objects"
	HasValues        Evidence = "values"
)

// Origin is the source of a sampled column's type.
type Origin string

// The origins of a type.
const (
	Inferred     Origin = ""
	FromBase     Origin = "base_schema"
	FromOverride Origin = "override"
)

// ColumnStatistics is what a shape records about the sample values of one column:
// enough to determine which other column definitions accept them.
type ColumnStatistics struct {
	Evidence Evidence `json:"seen"`
	Origin   Origin   `json:"origin,omitzero"`
	// CompatibleTypes lists the other types that store every value (or element) unchanged.
	CompatibleTypes []Type `json:"fits,omitempty"`
	// IsArray is set when every value was an array that a REPEATED column accepts.
	IsArray bool `json:"arrays,omitzero"`
	// IsNeverNull is set when every record had a value, as REQUIRED demands.
	IsNeverNull bool `json:"filled,omitzero"`
	// Digits, Scale and Length are the maximum Size of the values.
	Digits int64 `json:"digits,omitzero"`
	Scale  int64 `json:"scale,omitzero"`
	Length int64 `json:"length,omitzero"`
	// SourceNames are the column names that the keys of this column would have without an override, where they differ from its own.
	SourceNames []string `json:"sources,omitempty"`
	// AmbiguousSetting names the reading option, such as csv.date_order, without which the values were left as STRING.
	AmbiguousSetting string `json:"ambiguous_setting,omitzero"`
	// TimeZone is the time_zone option of a date or time column, unless that is UTC.
	TimeZone string `json:"time_zone,omitzero"`
}

func (s *ColumnStatistics) maxSize() Size {
	return Size{Digits: int(s.Digits), Scale: int(s.Scale), Length: int(s.Length)}
}

// HasDefaultType reports whether the column's type was chosen without any sample value.
// A RECORD without values exists for the fields that were declared in it.
func (f Field) HasDefaultType() bool {
	return f.Statistics != nil && f.Type != Record && f.Statistics.Evidence != HasValues && f.Statistics.Origin == Inferred
}

// wireShape is kept small, because Terraform copies and re-encodes a shape many
// times per plan. Columns with equal statistics share one entry.
type wireShape struct {
	Version    int                `json:"version"`
	Columns    []wireField        `json:"columns"`
	Statistics []ColumnStatistics `json:"samples"`
}

type statisticsTable struct {
	entries []ColumnStatistics
	indexes map[statisticsKey]uint
}

// statisticsKey is ColumnStatistics in a comparable form.
type statisticsKey struct {
	evidence                                Evidence
	origin                                  Origin
	compatibleTypes                         uint32 // a bit for each of Types
	isArray, isNeverNull                    bool
	digits, scale, length                   int64
	sourceNames, ambiguousSetting, timeZone string
}

// intern returns the 1-based index of the entry that equals s, or 0 for nil.
func (t *statisticsTable) intern(s *ColumnStatistics) uint {
	if s == nil {
		return 0
	}
	key := statisticsKey{
		s.Evidence, s.Origin, 0, s.IsArray, s.IsNeverNull, s.Digits, s.Scale, s.Length,
		strings.Join(s.SourceNames, "."), s.AmbiguousSetting, s.TimeZone,
	}
	for _, compatible := range s.CompatibleTypes {
		key.compatibleTypes |= 1 << (slices.Index(Types, compatible) + 1)
	}
	if t.indexes[key] == 0 {
		t.entries = append(t.entries, *s)
		t.indexes[key] = uint(len(t.entries))
	}
	return t.indexes[key]
}

// Shape encodes the schema with the Statistics of its columns.
func (s Schema) Shape() string {
	statistics := statisticsTable{indexes: map[statisticsKey]uint{}}
	columns := s.toWire(&statistics)
	return encodeJSON(wireShape{Version: shapeVersion, Columns: columns, Statistics: statistics.entries})
}

// ParseShape reads what Shape wrote.
func ParseShape(text string) (Schema, error) {
	var shape wireShape
	err := json.Unmarshal([]byte(text), &shape)
	switch {
	case shape.Version > shapeVersion:
		return nil, fmt.Errorf("this shape has version %d and comes from a newer bqschema: upgrade the provider", shape.Version)
	case err != nil || shape.Version < 1:
		return nil, errors.New("not a shape: pass the shape output of bqschema_inferred, or set schema for plain schema JSON")
	}
	return fromWire("", shape.Columns, shape.Statistics)
}
