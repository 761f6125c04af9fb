package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// typedFile is a Parquet or an Avro file, which has a schema of its own.
type typedFile struct {
	fields []data.Field
	rows   func(visit func(data.Row) error) error
}

func (o *Options) openTypedFile(content []byte) (*typedFile, error) {
	if o.SourceFormat == Parquet {
		return o.openParquet(content)
	}
	return o.openAvro(content)
}

// ReadSchema returns the columns that Parquet or Avro files give a new table:
// those of the alphabetically last one.
func ReadSchema(options Options, sources ...Source) ([]data.Field, error) {
	last := slices.MaxFunc(sources, func(a, b Source) int { return strings.Compare(a.URI, b.URI) })
	file, err := options.openTypedFile(last.Content)
	if err != nil {
		return nil, err
	}
	return file.fields, nil
}

// selectDecimalKind returns the first sufficient type of decimalTargetTypes, else the widest.
func (o *Options) selectDecimalKind(precision, scale int) data.Kind {
	chosen := data.Numeric
	for _, target := range []struct {
		kind         data.Kind
		isSufficient bool
	}{
		{data.Numeric, scale <= 9 && precision-scale <= 29},
		{data.BigNumeric, scale <= 38 && precision-scale <= 38},
		{data.String, true},
	} {
		if slices.Contains(o.DecimalTargetTypes, string(target.kind)) {
			chosen = target.kind
			if target.isSufficient {
				break
			}
		}
	}
	return chosen
}

func newTimeValue(kind data.Kind, t time.Time) (data.Value, error) {
	if !isInDateRange(kind, t) {
		return data.Value{}, fmt.Errorf("Invalid %s value %s: it is out of range", kind, t.UTC())
	}
	return data.TimeValue(kind, t), nil
}

// fieldMapping maps a field of a file to a column, if there is one.
type fieldMapping struct {
	column  *column
	index   int
	members []fieldMapping
}

func (l *Loader) readTyped(content []byte) error {
	file, err := l.options.openTypedFile(content)
	if err != nil {
		return err
	}
	if _, err := data.CheckSchema(file.fields); err != nil {
		return err
	}
	mappings, err := l.mapFields(file.fields, &l.root)
	if err != nil {
		return err
	}
	return file.rows(func(values data.Row) error {
		row, err := l.convertRecord(mappings, &l.root, values)
		l.result.Rows = append(l.result.Rows, row)
		return err
	})
}

func (l *Loader) mapFields(fields []data.Field, parent *column) (_ []fieldMapping, err error) {
	mappings := make([]fieldMapping, len(fields))
	for i, f := range fields {
		index, known := parent.childIndexes[data.Fold(f.Name)]
		if !known && l.options.IgnoreUnknownValues {
			continue
		} else if !known {
			return nil, fmt.Errorf("Cannot add fields (field: %s)", parent.getChildPath(f.Name))
		}
		c, kind := &parent.children[index], f.Kind()
		switch {
		case c.kind == data.JSON && l.options.SourceFormat == Parquet:
			return nil, errors.New("Unsupported field type: JSON")
		case (f.Mode == data.Repeated) != (c.Mode == data.Repeated):
			return nil, fmt.Errorf("Field %s has changed mode to or from REPEATED", c.path)
		case kind == c.kind:
		case kind == data.String && (c.kind == data.JSON || c.kind == data.Geography):
		case kind == data.Timestamp && c.kind == data.Datetime && l.options.SourceFormat == Parquet:
		default:
			return nil, fmt.Errorf("Field %s has changed type from %s to %s", c.path, c.Type, f.Type)
		}
		mappings[i] = fieldMapping{column: c, index: index}
		if mappings[i].members, err = l.mapFields(f.Fields, c); err != nil {
			return nil, err
		}
	}
	return mappings, nil
}

func (l *Loader) convertRecord(mappings []fieldMapping, parent *column, values data.Row) (_ data.Row, err error) {
	row, present := make(data.Row, len(parent.children)), make([]bool, len(parent.children))
	for i, p := range mappings {
		if p.column == nil {
			continue
		}
		row[p.index], present[p.index] = values[i], true
		items := row[p.index : p.index+1]
		if p.column.Mode == data.Repeated {
			items = values[i].Items
		}
		for k := range items {
			if items[k], err = l.convertValue(p, items[k]); err != nil {
				return nil, err
			}
		}
	}
	return row, l.completeRow(parent, row, present)
}

func (l *Loader) convertValue(p fieldMapping, v data.Value) (data.Value, error) {
	c := p.column
	if !v.Valid && c.Mode == data.Repeated {
		return v, c.newNullError()
	} else if !v.Valid {
		return v, nil
	}
	switch c.kind {
	case data.Struct:
		row, err := l.convertRecord(p.members, c, v.Items)
		return data.List(row...), err
	case data.Datetime:
		return data.Scalar(strings.TrimSuffix(v.Text, "Z")), nil
	case data.Numeric, data.BigNumeric, data.String, data.Bytes, data.JSON, data.Geography:
		value, ok := l.parser.tryParseScalar(c.Field, v.Text)
		if !ok || !utf8.ValidString(v.Text) {
			return v, c.newValueError(fmt.Errorf("The value is out of valid %s range", c.kind), v.Text)
		}
		return value, nil
	default:
		return v, nil
	}
}
