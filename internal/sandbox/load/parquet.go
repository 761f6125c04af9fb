package load

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	footer "github.com/parquet-go/parquet-go/format"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

// parquetNode is a node of a file's schema, with the field that it becomes.
type parquetNode struct {
	*parquet.Column
	field         data.Field
	children      []*parquetNode
	leaves        []int // the indexes of the columns at or below it
	convertScalar func(parquet.Value) (data.Value, error)
	// isUnwrapped marks a group that is replaced by its only child: a wrapper of a
	// list or a map that the options remove.
	isUnwrapped bool
}

func (o *Options) openParquet(content []byte) (*typedFile, error) {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("Input file is not in Parquet format: %w", err)
	}
	elements := []footer.SchemaElement(file.Metadata().Schema)
	root, err := o.buildParquetNode(file.Root(), &elements)
	if err != nil {
		return nil, err
	}
	if geo, ok := file.Lookup("geo"); ok {
		root.markGeometries(geo)
	}
	return &typedFile{root.field.Fields, func(visit func(data.Row) error) error {
		for _, group := range file.RowGroups() {
			if err := root.readGroup(group, visit); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// markGeometries gives the type GEOGRAPHY to the columns that GeoParquet's metadata lists.
func (n *parquetNode) markGeometries(metadata string) {
	var geo struct {
		Columns map[string]struct{} `json:"columns"`
	}
	if json.Unmarshal([]byte(metadata), &geo) != nil {
		return
	}
	for i, child := range n.children {
		if _, listed := geo.Columns[child.Name()]; listed && child.field.Kind() == data.Bytes {
			n.field.Fields[i].Type = data.Geography.LegacyName()
			child.convertScalar = func(v parquet.Value) (data.Value, error) { return data.Scalar(hex.EncodeToString(v.ByteArray())), nil }
		}
	}
}

// buildParquetNode consumes the elements of c and its children, which the footer lists depth first.
func (o *Options) buildParquetNode(c *parquet.Column, elements *[]footer.SchemaElement) (_ *parquetNode, err error) {
	element := (*elements)[0]
	*elements = (*elements)[1:]
	n := &parquetNode{Column: c, field: data.Field{Name: c.Name(), Mode: data.Nullable}}
	if !strings.Contains(c.Name(), ".") {
		n.field.Name = o.mapName(c.Name())
	}
	if c.Repeated() {
		n.field.Mode = data.Repeated
	}
	kind := data.Struct
	if c.Leaf() {
		n.leaves = []int{c.Index()}
		kind, n.convertScalar = o.mapParquetScalar(c.Type())
		if n.convertScalar == nil {
			return nil, fmt.Errorf("Unsupported Parquet type %s of field %s", c.Type(), c.Name())
		}
	}
	n.field.Type = kind.LegacyName()
	for _, column := range c.Columns() {
		child, err := o.buildParquetNode(column, elements)
		if err != nil {
			return nil, err
		}
		n.children, n.leaves, n.field.Fields = append(n.children, child), append(n.leaves, child.leaves...), append(n.field.Fields, child.field)
	}
	return n, o.unwrapParquet(n, element)
}

func (o *Options) unwrapParquet(n *parquetNode, element footer.SchemaElement) error {
	if len(n.children) != 1 || !n.children[0].Repeated() {
		return nil
	}
	_, isList := element.LogicalType.Value.(*footer.ListType)
	_, isMap := element.LogicalType.Value.(*footer.MapType)
	if old := element.ConvertedType; old.Valid {
		isList, isMap = old.V == deprecated.List, old.V == deprecated.Map || old.V == deprecated.MapKeyValue
	}
	entries := n.children[0]
	switch {
	case isList && o.ParquetOptions.EnableListInference:
		// In the older layouts the repeated node is itself the element.
		if len(entries.children) == 1 && !entries.isUnwrapped && entries.Name() != "array" && entries.Name() != n.Name()+"_tuple" {
			if err := entries.removeWrapper(); err != nil {
				return err
			}
		}
		return n.removeWrapper()
	case isMap && o.ParquetOptions.MapTargetType == "ARRAY_OF_STRUCT":
		return n.removeWrapper()
	default:
		return nil
	}
}

func (n *parquetNode) removeWrapper() error {
	inner := n.children[0].field
	if n.Repeated() && inner.Mode == data.Repeated {
		return fmt.Errorf("Nested arrays are not supported: field %s", strings.Join(n.Path(), "."))
	} else if n.Repeated() {
		inner.Mode = data.Repeated
	}
	inner.Name = n.field.Name
	n.field, n.isUnwrapped = inner, true
	return nil
}

// mapParquetScalar returns no function for a type that BigQuery does not list.
func (o *Options) mapParquetScalar(t parquet.Type) (data.Kind, func(parquet.Value) (data.Value, error)) {
	withFormatter := func(kind data.Kind, formatValue func(parquet.Value) string) (data.Kind, func(parquet.Value) (data.Value, error)) {
		return kind, func(v parquet.Value) (data.Value, error) { return data.Scalar(formatValue(v)), nil }
	}
	asString := func(v parquet.Value) string { return string(v.ByteArray()) }
	switch logical := cmp.Or(t.LogicalType(), &footer.LogicalType{}).Value.(type) {
	case nil:
	case *footer.StringType:
		return withFormatter(data.String, asString)
	case *footer.EnumType:
		if o.ParquetOptions.EnumAsString {
			return withFormatter(data.String, asString)
		}
	case *footer.IntType:
		if !logical.IsSigned {
			return data.Int64, convertUnsigned
		}
	case *footer.DecimalType:
		return withFormatter(o.selectDecimalKind(int(logical.Precision), int(logical.Scale)), func(v parquet.Value) string {
			if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
				return data.DecimalValue(big.NewInt(getParquetInteger(v)), int(logical.Scale)).Text
			}
			return data.DecimalValue(data.SignedInt(v.ByteArray()), int(logical.Scale)).Text
		})
	case *footer.DateType:
		return data.Date, func(v parquet.Value) (data.Value, error) {
			return newTimeValue(data.Date, time.Unix(getParquetInteger(v)*secondsPerDay, 0))
		}
	case *footer.TimeType:
		return data.Time, newEpochConverter(data.Time, logical.Unit)
	case *footer.TimestampType:
		return data.Timestamp, newEpochConverter(data.Timestamp, logical.Unit)
	default:
		return "", nil
	}
	switch t.Kind() {
	case parquet.Boolean:
		return withFormatter(data.Bool, func(v parquet.Value) string { return strconv.FormatBool(v.Boolean()) })
	case parquet.Int32, parquet.Int64:
		return withFormatter(data.Int64, func(v parquet.Value) string { return strconv.FormatInt(getParquetInteger(v), 10) })
	case parquet.Float:
		return withFormatter(data.Float64, func(v parquet.Value) string { return data.FloatValue(float64(v.Float())).Text })
	case parquet.Double:
		return withFormatter(data.Float64, func(v parquet.Value) string { return data.FloatValue(v.Double()).Text })
	case parquet.Int96:
		return data.Timestamp, convertInt96
	default:
		return withFormatter(data.Bytes, func(v parquet.Value) string { return base64.StdEncoding.EncodeToString(v.ByteArray()) })
	}
}

const secondsPerDay = 24 * 60 * 60

func getParquetInteger(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func convertUnsigned(v parquet.Value) (data.Value, error) {
	n := v.Int64()
	if v.Kind() == parquet.Int32 {
		n = int64(v.Uint32())
	} else if n < 0 {
		return data.Value{}, fmt.Errorf("Unsigned value %d is out of the range of INT64", v.Uint64())
	}
	return data.Scalar(strconv.FormatInt(n, 10)), nil
}

func newEpochConverter(kind data.Kind, unit footer.TimeUnit) func(parquet.Value) (data.Value, error) {
	toTime := time.UnixMicro
	switch unit.Value.(type) {
	case *footer.MilliSeconds:
		toTime = time.UnixMilli
	case *footer.NanoSeconds:
		return nil
	}
	return func(v parquet.Value) (data.Value, error) { return newTimeValue(kind, toTime(getParquetInteger(v))) }
}

// convertInt96 reads nanoseconds of the day, then a Julian day.
func convertInt96(v parquet.Value) (data.Value, error) {
	const julianDayOfEpoch = 2440588
	words := v.Int96()
	days, nanos := int64(int32(words[2]))-julianDayOfEpoch, int64(words[1])<<32|int64(words[0])
	return newTimeValue(data.Timestamp, time.Unix(days*secondsPerDay, nanos))
}

// cursors are the unread values of one row, by column.
type cursors [][]parquet.Value

func (n *parquetNode) readGroup(group parquet.RowGroup, visit func(data.Row) error) error {
	reader := group.Rows()
	defer reader.Close()
	batch, columns := make([]parquet.Row, 64), make(cursors, len(n.leaves))
	for {
		count, readErr := reader.ReadRows(batch)
		for _, row := range batch[:count] {
			row.Range(func(column int, values []parquet.Value) bool {
				columns[column] = values
				return true
			})
			record, err := n.readContent(columns)
			if err != nil {
				return err
			}
			if err := visit(record.Items); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

// readValue assembles the value of n from definition and repetition levels.
func (n *parquetNode) readValue(columns cursors) (data.Value, error) {
	first := n.leaves[0]
	for _, leaf := range n.leaves {
		if len(columns[leaf]) == 0 {
			return data.Value{}, fmt.Errorf("The columns of field %s have different lengths", n.Name())
		}
	}
	if columns[first][0].DefinitionLevel() < n.MaxDefinitionLevel() {
		for _, leaf := range n.leaves {
			columns[leaf] = columns[leaf][1:]
		}
		return data.Value{}, nil
	}
	if !n.Repeated() {
		return n.readContent(columns)
	}
	var items []data.Value
	for len(items) == 0 || len(columns[first]) > 0 && columns[first][0].RepetitionLevel() == n.MaxRepetitionLevel() {
		item, err := n.readContent(columns)
		if err != nil {
			return data.Value{}, err
		}
		items = append(items, item)
	}
	return data.List(items...), nil
}

func (n *parquetNode) readContent(columns cursors) (_ data.Value, err error) {
	if n.Leaf() {
		value := columns[n.Index()][0]
		columns[n.Index()] = columns[n.Index()][1:]
		return n.convertScalar(value)
	}
	members := make([]data.Value, len(n.children))
	for i, child := range n.children {
		if members[i], err = child.readValue(columns); err != nil {
			return data.Value{}, err
		}
	}
	if n.isUnwrapped {
		return members[0], nil
	}
	return data.List(members...), nil
}
