// Package schema models BigQuery columns: their JSON and DDL forms, the rules
// for their names, how two schemas differ, and which types convert to which.
package schema

import (
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Type is a column type under the name that the API returns.
type Type string

// The column types. An ARRAY is a column whose Mode is Repeated.
const (
	Boolean    Type = "BOOLEAN"
	Integer    Type = "INTEGER"
	Float      Type = "FLOAT"
	Numeric    Type = "NUMERIC"
	BigNumeric Type = "BIGNUMERIC"
	String     Type = "STRING"
	Bytes      Type = "BYTES"
	Date       Type = "DATE"
	Time       Type = "TIME"
	DateTime   Type = "DATETIME"
	Timestamp  Type = "TIMESTAMP"
	Geography  Type = "GEOGRAPHY"
	JSON       Type = "JSON"
	Interval   Type = "INTERVAL"
	Range      Type = "RANGE"
	Record     Type = "RECORD"
)

// Types lists every column type.
var Types = []Type{
	Boolean, Integer, Float, Numeric, BigNumeric, String, Bytes, Date, Time,
	DateTime, Timestamp, Geography, JSON, Interval, Range, Record,
}

// Mode specifies whether a column may be null or is an array.
type Mode string

// The column modes.
const (
	Nullable Mode = "NULLABLE"
	Required Mode = "REQUIRED"
	Repeated Mode = "REPEATED"
)

// Schema is an ordered list of columns.
type Schema []Field

// Field is one column.
type Field struct {
	Name   string
	Type   Type
	Mode   Mode
	Fields Schema
	Parameters

	Description  string
	Default      string
	Collation    string
	RoundingMode string
	// PolicyTags is nil when unset. An empty list clears a column's tags.
	PolicyTags []string
	// Other contains the properties that this package does not know, as given.
	Other map[string]jsontext.Value

	// Statistics is set on the columns of a shape and nil on declared ones.
	Statistics *ColumnStatistics
}

// Parameters refine a Type. Zero means unset, except for Scale beside a Precision.
type Parameters struct {
	MaxLength        int64
	Precision, Scale int64
	RangeElement     Type
}

// IsRepeated reports whether the column is an array.
func (f Field) IsRepeated() bool { return f.Mode == Repeated }

// Summary is the column's mode and type in a few words, such as
// "REPEATED STRING" or "NUMERIC(10, 2)".
func (f Field) Summary() string {
	text := string(f.Type) + f.formatParameters()
	if f.Mode == Nullable {
		return text
	}
	return string(f.Mode) + " " + text
}

// Path joins a column's name to the path of its parent, which is empty at the top.
func Path(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// All yields every column with its dotted path, parents before their fields.
func (s Schema) All() iter.Seq2[string, *Field] {
	return func(yield func(string, *Field) bool) { s.walk("", yield) }
}

func (s Schema) walk(parent string, yield func(string, *Field) bool) bool {
	for i := range s {
		path := Path(parent, s[i].Name)
		if !yield(path, &s[i]) || !s[i].Fields.walk(path, yield) {
			return false
		}
	}
	return true
}

// Count is the number of columns at all depths.
func (s Schema) Count() int {
	count := len(s)
	for i := range s {
		count += s[i].Fields.Count()
	}
	return count
}

// Columns maps each dotted path to the Summary of its column.
func (s Schema) Columns() map[string]string {
	columns := make(map[string]string, len(s))
	for path, field := range s.All() {
		columns[path] = field.Summary()
	}
	return columns
}

// Index finds the columns of one level by name, ignoring case as BigQuery does.
type Index map[string]*Field

// Index indexes the top level of s.
func (s Schema) Index() Index {
	index := make(Index, len(s))
	for i := range s {
		index[Fold(s[i].Name)] = &s[i]
	}
	return index
}

// Find returns the named column, or nil.
func (x Index) Find(name string) *Field { return x[Fold(name)] }

// Clone copies the columns at all depths. Their properties are shared, so
// replace those rather than editing them.
func (s Schema) Clone() Schema {
	clone := slices.Clone(s)
	for i := range clone {
		clone[i].Fields = clone[i].Fields.Clone()
	}
	return clone
}
