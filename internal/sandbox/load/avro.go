package load

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// avroColumn is the field that an Avro type becomes. Its Type is empty if
// BigQuery omits it.
type avroColumn struct {
	data.Field
	convert func(datum any) (data.Value, error) // of what the library decodes, unless that is nil
}

func (c avroColumn) readValue(datum any) (data.Value, error) {
	if datum == nil {
		return data.Value{}, nil
	}
	return c.convert(datum)
}

// avroMapper maps the types of one file.
type avroMapper struct {
	*Options
	named map[string]avroColumn // a record's entry is empty until its fields are mapped
}

func (o *Options) openAvro(content []byte) (*typedFile, error) {
	reader, err := ocf.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("The Apache Avro library failed to parse the header with the following error: %w", err)
	}
	root, err := (&avroMapper{o, map[string]avroColumn{}}).mapType(reader.Schema().Root())
	if err != nil {
		return nil, err
	}
	if root.Kind() != data.Struct || root.Mode == data.Repeated {
		return nil, errors.New("The Avro schema must be a record with at least one field")
	}
	return &typedFile{root.Fields, func(visit func(data.Row) error) error {
		defer reader.Close()
		for {
			var datum any
			if err := reader.Decode(&datum); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			record, err := root.convert(datum)
			if err != nil {
				return err
			}
			if err := visit(record.Items); err != nil {
				return err
			}
		}
	}}, nil
}

func (m *avroMapper) mapType(n *avro.SchemaNode) (c avroColumn, err error) {
	name := n.Name
	if n.Namespace != "" && !strings.Contains(name, ".") {
		name = n.Namespace + "." + name
	}
	switch n.Type {
	case "null":
		return c, nil
	case "union":
		branches := slices.DeleteFunc(slices.Clone(n.Branches), func(b avro.SchemaNode) bool { return b.Type == "null" })
		if len(branches) > 1 {
			return c, errors.New("A union of several types becomes a RECORD whose field names BigQuery does not document")
		} else if len(branches) == 0 {
			return c, nil
		}
		return m.mapType(&branches[0])
	case "array":
		return m.mapArray(n)
	case "map":
		return m.mapAvroMap(n)
	case "record", "error":
		m.named[name] = c
		c, err = m.mapRecord(n)
	case "boolean", "int", "long", "float", "double", "string", "bytes", "enum", "fixed":
		c, err = m.mapScalar(n)
	default:
		return m.resolveReference(n.Type), nil
	}
	m.named[name] = c
	return c, err
}

// resolveReference finds a named type by its full name, or else by its short one.
func (m *avroMapper) resolveReference(name string) avroColumn {
	if c, found := m.named[name]; found {
		return c
	}
	for full, c := range m.named {
		if strings.HasSuffix(full, "."+name) {
			return c
		}
	}
	return avroColumn{}
}

func (m *avroMapper) mapRecord(n *avro.SchemaNode) (c avroColumn, _ error) {
	var members []avroColumn
	for _, f := range n.Fields {
		member, err := m.mapType(&f.Type)
		if err != nil {
			return c, fmt.Errorf("%w. Field: %s", err, f.Name)
		}
		member.Name, member.Description = f.Name, f.Doc
		if member.Type != "" {
			members, c.Fields, c.Type = append(members, member), append(c.Fields, member.Field), data.Struct.LegacyName()
		}
	}
	c.Mode = data.Nullable
	c.convert = func(datum any) (_ data.Value, err error) {
		record, _ := datum.(map[string]any)
		values := make([]data.Value, len(members))
		for i, member := range members {
			if values[i], err = member.readValue(record[member.Name]); err != nil {
				return data.Value{}, err
			}
		}
		return data.List(values...), nil
	}
	return c, nil
}

func (m *avroMapper) mapArray(n *avro.SchemaNode) (avroColumn, error) {
	element, err := m.mapType(n.Items)
	if err == nil && element.Mode == data.Repeated && element.Type != "" {
		err = errors.New("Arrays of arrays are not supported")
	}
	c := avroColumn{element.Field, func(datum any) (_ data.Value, err error) {
		items, _ := datum.([]any)
		values := make([]data.Value, len(items))
		for i, item := range items {
			if values[i], err = element.readValue(item); err != nil {
				return data.Value{}, err
			}
		}
		return data.List(values...), nil
	}}
	c.Mode = data.Repeated
	return c, err
}

func (m *avroMapper) mapAvroMap(n *avro.SchemaNode) (avroColumn, error) {
	value, err := m.mapType(n.Values)
	value.Name = "value"
	if err != nil || value.Type == "" {
		return avroColumn{}, err
	}
	key := data.Field{Name: "key", Type: string(data.String), Mode: data.Nullable}
	field := data.Field{Type: data.Struct.LegacyName(), Mode: data.Repeated, Fields: []data.Field{key, value.Field}}
	return avroColumn{field, func(datum any) (data.Value, error) {
		entries, _ := datum.(map[string]any)
		var items []data.Value
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			item, err := value.readValue(entries[name])
			if err != nil {
				return data.Value{}, err
			}
			items = append(items, data.List(data.Scalar(name), item))
		}
		return data.List(items...), nil
	}}, nil
}

func (m *avroMapper) mapScalar(n *avro.SchemaNode) (avroColumn, error) {
	kind := map[string]data.Kind{
		"boolean": data.Bool, "int": data.Int64, "long": data.Int64, "float": data.Float64, "double": data.Float64,
		"string": data.String, "enum": data.String, "bytes": data.Bytes, "fixed": data.Bytes,
	}[n.Type]
	logical := map[string]data.Kind{
		"date": data.Date, "time": data.Time, "timestamp": data.Timestamp, "local-timestamp": data.Datetime,
	}[strings.TrimSuffix(strings.TrimSuffix(n.LogicalType, "-millis"), "-micros")]
	switch {
	case n.LogicalType == "uuid" || strings.HasSuffix(n.LogicalType, "-nanos"):
		return avroColumn{}, fmt.Errorf("BigQuery does not list the logical type %s", n.LogicalType)
	case n.LogicalType == "decimal" && kind == data.Bytes:
		kind = m.selectDecimalKind(n.Precision, n.Scale)
	case logical != "" && kind == data.Int64 && m.UseAvroLogicalTypes:
		kind = logical
	}
	return avroColumn{data.Field{Type: kind.LegacyName(), Mode: data.Nullable}, func(datum any) (data.Value, error) {
		return convertAvroValue(n, kind, datum)
	}}, nil
}

func convertAvroValue(n *avro.SchemaNode, kind data.Kind, datum any) (data.Value, error) {
	switch v := datum.(type) {
	case float32:
		return data.FloatValue(float64(v)), nil
	case float64:
		return data.FloatValue(v), nil
	case []byte:
		return data.Scalar(base64.StdEncoding.EncodeToString(v)), nil
	case avro.Duration:
		encoded := v.Bytes()
		return convertAvroValue(n, kind, encoded[:])
	case *big.Rat:
		return data.DecimalValue(new(big.Rat).Mul(v, new(big.Rat).SetInt(data.Pow10(n.Scale))).Num(), n.Scale), nil
	case time.Duration:
		return convertAvroValue(n, kind, time.Unix(0, 0).Add(v))
	case time.Time:
		if kind != data.Int64 {
			return newTimeValue(kind, v)
		}
		count := v.UnixMicro()
		if n.LogicalType == "date" {
			count = v.Unix() / secondsPerDay
		} else if strings.HasSuffix(n.LogicalType, "-millis") {
			count = v.UnixMilli()
		}
		return data.Scalar(strconv.FormatInt(count, 10)), nil
	default: // booleans, integers and strings
		return data.Scalar(fmt.Sprint(v)), nil
	}
}
