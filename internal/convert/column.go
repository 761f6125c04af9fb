package convert

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// column is a format.Column, prepared for rewriting many values.
type column struct {
	*format.Column
	// label is the name with its quotes and colon.
	label                  string
	typeSet                value.TypeSet
	isRepeated, isRequired bool

	fields []*column
	// keys are in the order of first appearance, which most records repeat.
	keys  []key
	byKey map[string]int
	// mandatoryFields are REQUIRED and have no default value.
	mandatoryFields []*column
}

// key is one of the sample keys that map to a field.
type key struct {
	quoted string
	// column is nil for an excluded key.
	column *column
}

func newColumn(inferred *format.Column) *column {
	c := &column{
		Column: inferred, label: quoteName(inferred.Name) + ":", typeSet: value.NewTypeSet(inferred.Type),
		isRepeated: inferred.IsRepeated(), isRequired: inferred.Mode == schema.Required, byKey: map[string]int{},
	}
	addKeys := func(names []string, field *column) {
		for _, name := range names {
			c.byKey[name], c.keys = len(c.keys), append(c.keys, key{quoteName(name), field})
		}
	}
	for _, inner := range inferred.Columns {
		field := newColumn(inner)
		c.fields = append(c.fields, field)
		if field.isMandatory() {
			c.mandatoryFields = append(c.mandatoryFields, field)
		}
		addKeys(inner.Keys, field)
	}
	addKeys(inferred.ExcludedKeys, nil)
	return c
}

func quoteName(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Names have been checked to be UTF-8.
	return string(quoted)
}

func (c *column) isMandatory() bool { return c.isRequired && c.Default == "" }

// checkMandatoryFields fails unless present includes all mandatory fields.
func (c *column) checkMandatoryFields(present []*column) error {
	if len(present) >= len(c.mandatoryFields) {
		return nil
	}
	missing := slices.IndexFunc(c.mandatoryFields, func(field *column) bool { return !slices.Contains(present, field) })
	return c.mandatoryFields[missing].newMissingValueError()
}

// ValueError means that a column does not accept the value of a record.
type ValueError struct {
	Path string
	// IsMissing is set for a REQUIRED column without a value.
	IsMissing bool
	message   string
}

func (e *ValueError) Error() string { return fmt.Sprintf("column %q %s", e.Path, e.message) }

func (c *column) newMissingValueError() error {
	return &ValueError{c.Path, true, "is REQUIRED, but this record has no value for it. Correct the file, or make the column NULLABLE"}
}

func (c *column) newMismatchError() error {
	return &ValueError{
		c.Path, false, "is " + c.Summary() + ", which cannot store this value unchanged. Correct the file, or give the column another type",
	}
}

func (c *column) newNullElementError() error {
	return &ValueError{c.Path, false, "is REPEATED, but an array contains null. Correct the file, or give the column the type JSON"}
}
