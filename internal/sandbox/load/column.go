package load

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// column is a field with an index of its children by name.
type column struct {
	*data.Field
	kind         data.Kind
	path         string
	children     []column
	childIndexes map[string]int
	defaultValue *data.Value // nil until evaluated
}

func newColumn(f *data.Field, path string) column {
	c := column{Field: f, kind: f.Kind(), path: path}
	if len(f.Fields) > 0 {
		c.childIndexes = data.IndexByName(f.Fields)
	}
	for i := range f.Fields {
		c.children = append(c.children, newColumn(&f.Fields[i], c.getChildPath(f.Fields[i].Name)))
	}
	return c
}

func (c *column) getChildPath(child string) string {
	if c.path == "" {
		return child
	}
	return c.path + "." + child
}

// FieldError is why one value does not load.
type FieldError struct {
	Path, Message string
}

func (e *FieldError) Error() string { return e.Message }

func (c *column) newError(message string) error {
	return &FieldError{c.path, message + ". Field: " + c.path}
}

func (c *column) newValueError(cause error, text string) error {
	return &FieldError{c.path, cause.Error() + ". Field: " + c.path + "; Value: " + text}
}

func (c *column) newNullError() error {
	return &FieldError{c.path, "Only optional fields can be set to NULL. Field: " + c.path + "; Value: NULL"}
}

// completeRow checks the required columns. An array that is missing or null is stored empty. Only a streamed row gets
// defaults for the columns that it lacks: a load job gives them to the columns that its schema omits, in RearrangeRows.
func (l *Loader) completeRow(parent *column, row data.Row, present []bool) error {
	for i := range parent.children {
		c := &parent.children[i]
		if !present[i] && c.Default != "" && l.parser.dialect == streamed {
			if c.defaultValue == nil {
				if l.options.Evaluate == nil {
					return c.newError("The default value needs Options.Evaluate")
				}
				value, err := l.options.Evaluate(c.Field)
				if err != nil {
					return err
				}
				c.defaultValue = &value
			}
			row[i] = *c.defaultValue
		}
		switch {
		case row[i].Valid:
		case c.Mode == data.Repeated:
			row[i] = data.List()
		case c.Mode == data.Required && present[i]:
			return c.newNullError()
		case c.Mode == data.Required:
			return &FieldError{c.path, "Missing required field: " + c.path + "."}
		}
	}
	return nil
}

// RearrangeRows moves the values of rows from one schema to another that has all
// its columns, in any order, and perhaps more.
func RearrangeRows(rows []data.Row, from, to []data.Field, options Options) (_ []data.Row, err error) {
	l := NewStreamingLoader(to, options)
	source := newColumn(&data.Field{Fields: from}, "")
	if hasSameLayout(from, to) {
		return rows, nil
	}
	for i, row := range rows {
		if rows[i], err = l.rearrangeRow(row, &source, &l.root); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func hasSameLayout(from, to []data.Field) bool {
	return slices.EqualFunc(from, to, func(a, b data.Field) bool { return a.Name == b.Name && hasSameLayout(a.Fields, b.Fields) })
}

func (l *Loader) rearrangeRow(row data.Row, from, to *column) (_ data.Row, err error) {
	moved, present := make(data.Row, len(to.children)), make([]bool, len(to.children))
	for i := range from.children {
		j := to.childIndexes[data.Fold(from.children[i].Name)]
		moved[j], present[j] = row[i], true
		records := moved[j : j+1]
		if to.children[j].Mode == data.Repeated {
			records = moved[j].Items
		}
		for k, record := range records {
			if record.Valid && to.children[j].kind == data.Struct {
				if records[k].Items, err = l.rearrangeRow(record.Items, &from.children[i], &to.children[j]); err != nil {
					return nil, err
				}
			}
		}
	}
	return moved, l.completeRow(to, moved, present)
}
