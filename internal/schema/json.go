package schema

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/bqschema/terraform-provider-bqschema/internal/yamljson"
)

// wireField is a TableFieldSchema of the REST API, plus the member that only a
// shape has: the 1-based index of its entry in wireShape.Statistics.
type wireField struct {
	Name         string                    `json:"name"`
	Type         string                    `json:"type"`
	Mode         string                    `json:"mode,omitempty"`
	Description  string                    `json:"description,omitempty"`
	MaxLength    wireInt                   `json:"maxLength,omitzero"`
	Precision    wireInt                   `json:"precision,omitzero"`
	Scale        wireInt                   `json:"scale,omitzero"`
	RangeElement *wireRangeElement         `json:"rangeElementType,omitzero"`
	Default      string                    `json:"defaultValueExpression,omitempty"`
	Collation    string                    `json:"collation,omitempty"`
	RoundingMode string                    `json:"roundingMode,omitempty"`
	PolicyTags   *wirePolicyTags           `json:"policyTags,omitzero"`
	Statistics   uint                      `json:"samples,omitzero"`
	Fields       []wireField               `json:"fields,omitempty"`
	Other        map[string]jsontext.Value `json:",embed"`
}

type wireRangeElement struct {
	Type string `json:"type"`
}

type wirePolicyTags struct {
	Names []string `json:"names"`
}

// wireInt is an int64, which the API writes as a string and users as a number.
type wireInt int64

func (n wireInt) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(n), 10), nil }

func (n *wireInt) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	value, err := strconv.ParseInt(strings.Trim(string(text), `"`), 10, 64)
	*n = wireInt(value)
	return err
}

// Parse reads a schema in JSON or YAML: an array of columns, or an object that has them
// under "fields". Types and modes may have their API or GoogleSQL names, in any case. It
// leaves names and limits to Validate.
func Parse(text string) (Schema, error) {
	var table struct {
		Fields []wireField `json:"fields"`
	}
	document, err := yamljson.EnsureJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	switch document.Kind() {
	case '{':
		err = json.Unmarshal(document, &table)
	case '[':
		err = json.Unmarshal(document, &table.Fields)
	}
	switch {
	case err != nil:
		return nil, describeJSONError(err)
	case table.Fields == nil:
		return nil, errors.New(`a schema is a JSON array of columns, such as [{"name": "id", "type": "INTEGER"}], or the same in YAML`)
	}
	return fromWire("", table.Fields, nil)
}

// describeJSONError gives the position of the error without quoting the text.
func describeJSONError(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("not valid JSON at byte %d", syntax.ByteOffset)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
		return fmt.Errorf("unexpected value at %s", semantic.JSONPointer)
	}
	return errors.New("not a JSON array of columns")
}

func fromWire(parent string, wire []wireField, statistics []ColumnStatistics) (Schema, error) {
	if len(wire) == 0 {
		return nil, nil
	}
	fields := make(Schema, len(wire))
	for i := range wire {
		path := Path(parent, wire[i].Name)
		field, err := wire[i].toField(statistics)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", path, err)
		}
		if len(wire[i].Fields) > 0 {
			if field.Fields, err = fromWire(path, wire[i].Fields, statistics); err != nil {
				return nil, err
			}
		}
		fields[i] = field
	}
	return fields, nil
}

func (w *wireField) toField(statistics []ColumnStatistics) (Field, error) {
	field, err := ParseType(w.Type)
	if err != nil {
		return Field{}, err
	}
	if w.Mode != "" {
		mode, err := ParseMode(w.Mode)
		if err != nil {
			return Field{}, err
		}
		if !field.IsRepeated() {
			field.Mode = mode
		}
	}
	if w.MaxLength != 0 || w.Precision != 0 || w.Scale != 0 {
		field.MaxLength, field.Precision, field.Scale = int64(w.MaxLength), int64(w.Precision), int64(w.Scale)
	}
	if w.RangeElement != nil {
		field.RangeElement = Type(strings.ToUpper(w.RangeElement.Type))
	}
	// Generated schemas write "unset" as {} or null. Only an empty list clears.
	if w.PolicyTags != nil {
		field.PolicyTags = w.PolicyTags.Names
	}
	maps.DeleteFunc(w.Other, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
	if w.Statistics > uint(len(statistics)) {
		return Field{}, errors.New("its index into the statistics of the shape is out of range")
	} else if w.Statistics > 0 {
		field.Statistics = &statistics[w.Statistics-1]
	}
	field.Name, field.Description, field.Default = w.Name, w.Description, w.Default
	field.Collation, field.RoundingMode = w.Collation, w.RoundingMode
	field.Other = w.Other
	return field, nil
}

// ParseMode reads a mode in any case.
func ParseMode(text string) (Mode, error) {
	switch mode := Mode(strings.ToUpper(text)); mode {
	case Nullable, Required, Repeated:
		return mode, nil
	}
	return "", fmt.Errorf("unknown mode %q: use NULLABLE, REQUIRED or REPEATED", text)
}

// toWire returns the columns of a shape, or of a plain schema if statistics is nil.
func (s Schema) toWire(statistics *statisticsTable) []wireField {
	wire := make([]wireField, len(s))
	for i := range s {
		f := &s[i]
		wire[i] = wireField{
			Name: f.Name, Type: string(f.Type), Mode: string(f.Mode), Description: f.Description,
			MaxLength: wireInt(f.MaxLength), Precision: wireInt(f.Precision), Scale: wireInt(f.Scale),
			Default: f.Default, Collation: f.Collation, RoundingMode: f.RoundingMode,
			Fields: f.Fields.toWire(statistics), Other: f.Other,
		}
		if f.RangeElement != "" {
			wire[i].RangeElement = &wireRangeElement{Type: string(f.RangeElement)}
		}
		if f.PolicyTags != nil {
			wire[i].PolicyTags = &wirePolicyTags{Names: f.PolicyTags}
		}
		if statistics != nil {
			wire[i].Statistics = statistics.intern(f.Statistics)
			if f.Mode == Nullable {
				wire[i].Mode = ""
			}
		}
	}
	return wire
}

// JSON is the schema on one line, as the API, bq and hashicorp/google accept it.
func (s Schema) JSON() string { return encodeJSON(s.toWire(nil)) }

// MarshalJSON writes the form of JSON.
func (s Schema) MarshalJSON() ([]byte, error) { return []byte(s.JSON()), nil }

// UnmarshalJSON reads the forms of Parse.
func (s *Schema) UnmarshalJSON(text []byte) (err error) {
	if string(text) != "null" {
		*s, err = Parse(string(text))
	}
	return err
}

func encodeJSON[T []wireField | wireShape](value T) string {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("schema: a column has properties that are not valid JSON: %v", err))
	}
	if norm.NFC.IsNormal(text) {
		return string(text)
	}
	// Terraform normalises strings to NFC, which would change a name so that
	// it no longer matches its key. Escapes pass through unchanged.
	var escaped strings.Builder
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
