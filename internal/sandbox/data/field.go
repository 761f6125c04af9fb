package data

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Int is a 64-bit integer of the REST API: sent as a string, accepted either way.
type Int int64

// MarshalJSON writes n as a string.
func (n Int) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d"`, n), nil }

// UnmarshalJSON reads a string, a number or null.
func (n *Int) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	parsed, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	*n = Int(parsed)
	return err
}

// Unknown contains the properties that the sandbox stores without interpreting them.
type Unknown = map[string]jsontext.Value

// The modes of a Field. An absent mode means Nullable.
const (
	Nullable = "NULLABLE"
	Required = "REQUIRED"
	Repeated = "REPEATED"
)

// Field is a TableFieldSchema of the REST API.
type Field struct {
	Name           string         `json:"name"`
	Type           string         `json:"type"`
	Mode           string         `json:"mode,omitzero"`
	Fields         []Field        `json:"fields,omitempty"`
	Description    string         `json:"description,omitzero"`
	PolicyTags     *PolicyTags    `json:"policyTags,omitzero"`
	DataPolicies   []Policy       `json:"dataPolicies,omitempty"`
	GovernanceTags jsontext.Value `json:"dataGovernanceTagsInfo,omitempty"`
	MaxLength      Int            `json:"maxLength,omitzero"`
	Precision      Int            `json:"precision,omitzero"`
	Scale          Int            `json:"scale,omitzero"`
	RoundingMode   string         `json:"roundingMode,omitzero"`
	Collation      *string        `json:"collation,omitzero"`
	Default        string         `json:"defaultValueExpression,omitzero"`
	RangeElement   RangeElement   `json:"rangeElementType,omitzero"`
	Unknown        Unknown        `json:",embed"`
}

// PolicyTags restrict who may read a column.
type PolicyTags struct {
	Names []string `json:"names"`
}

// Policy is a data policy: a masking or access rule that is set directly on a column.
type Policy struct {
	Name string `json:"name"`
}

// RangeElement is the type of the bounds of a RANGE.
type RangeElement struct {
	Type string `json:"type"`
}

// ParseKind parses a type name or alias, in any case. It returns "" for an unknown one.
func ParseKind(name string) Kind {
	switch kind := Kind(strings.ToUpper(name)); kind {
	case "INTEGER":
		return Int64
	case "FLOAT":
		return Float64
	case "BOOLEAN":
		return Bool
	case "RECORD":
		return Struct
	case "DECIMAL":
		return Numeric
	case "BIGDECIMAL":
		return BigNumeric
	case Bool, Int64, Float64, Numeric, BigNumeric, String, Bytes, Date, Time, Datetime, Timestamp,
		Geography, JSON, Interval, Range, Struct:
		return kind
	default:
		return ""
	}
}

// LegacyName is the name of k in the schemas of responses.
func (k Kind) LegacyName() string {
	switch k {
	case Int64:
		return "INTEGER"
	case Float64:
		return "FLOAT"
	case Bool:
		return "BOOLEAN"
	case Struct:
		return "RECORD"
	default:
		return string(k)
	}
}

// Kind is the kind of f, or of its elements if it is repeated.
func (f *Field) Kind() Kind { return ParseKind(f.Type) }

// SQLType is the type of the column in a query.
func (f *Field) SQLType() Type {
	t := Type{Kind: f.Kind(), Members: Members(f.Fields)}
	if t.Kind == Range {
		t.Elem = &Type{Kind: ParseKind(f.RangeElement.Type)}
	}
	if f.Mode == Repeated {
		return Type{Kind: Array, Elem: &t}
	}
	return t
}

// Members lists the names and types of fields.
func Members(fields []Field) []Member {
	var members []Member
	for i := range fields {
		members = append(members, Member{fields[i].Name, fields[i].SQLType()})
	}
	return members
}

// NewField returns the nullable or repeated column for m.
func NewField(m Member) Field {
	f, t := Field{Name: m.Name, Mode: Nullable}, m.Type
	if t.Kind == Array {
		f.Mode, t = Repeated, *t.Elem
	}
	f.Type = t.Kind.LegacyName()
	if t.Kind == Range {
		f.RangeElement.Type = string(t.Elem.Kind)
	}
	for i, member := range t.Members {
		if member.Name == "" {
			member.Name = fmt.Sprintf("_field_%d", i+1)
		}
		f.Fields = append(f.Fields, NewField(member))
	}
	return f
}

// Fold returns the form in which column names are compared.
func Fold(name string) string { return strings.ToLower(name) }

// IndexByName maps the folded name of each field to its index.
func IndexByName(fields []Field) map[string]int {
	positions := make(map[string]int, len(fields))
	for i := range fields {
		positions[Fold(fields[i].Name)] = i
	}
	return positions
}

// IsFlexibleRune reports whether r may be part of a column name.
func IsFlexibleRune(r rune) bool {
	return unicode.In(r, unicode.L, unicode.N, unicode.Pc, unicode.Pd, unicode.M) ||
		unicode.IsSpace(r) || strings.ContainsRune("&%=+:'<>#|", r)
}

// IsClassicRune reports whether r is an ASCII letter, a digit or an underscore.
func IsClassicRune(r rune) bool {
	return r == '_' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// AllRunes reports whether every rune of text is allowed.
func AllRunes(text string, allowed func(rune) bool) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !allowed(r) })
}
