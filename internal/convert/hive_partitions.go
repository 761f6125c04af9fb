package convert

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// partitionValue is what the directories of one file give to one column.
type partitionValue struct {
	column *column
	// encoded is the value as JSON. It is nil if the path lacks the key.
	encoded []byte
	// err is set if the column does not accept the value. It is an error only once the file has a record.
	err error
}

// findPartitionColumns returns the top-level fields that some file has a partition key for. They are removed from
// the fields that each record must have, since addPartitionValues checks them after it has added them.
func (c *conversion) findPartitionColumns() (columns []*column) {
	root, checked := c.root, map[string]bool{}
	for _, file := range c.result.Files {
		for _, partition := range c.options.ParseHivePath(file.File).Partitions {
			if checked[partition.Key] {
				continue
			}
			checked[partition.Key] = true
			index := slices.IndexFunc(root.fields, func(field *column) bool { return field.hasKey(partition.Key) })
			if index >= 0 && !slices.Contains(columns, root.fields[index]) {
				root.fields[index].isRequired = false
				columns = append(columns, root.fields[index])
			}
		}
	}
	root.mandatoryFields = slices.DeleteFunc(root.mandatoryFields, func(field *column) bool { return !field.isRequired })
	return columns
}

func (c *column) hasKey(key string) bool {
	return slices.ContainsFunc(c.Keys, func(own string) bool { return schema.Fold(own) == schema.Fold(key) })
}

// encodePartitionValues returns an entry for each partition of file that has a column, and one for each other partition column.
func (r *rewriter) encodePartitionValues(file *format.File) (values []partitionValue) {
	partitions := r.conversion.options.ParseHivePath(file.File).Partitions
	for _, c := range r.conversion.partitionColumns {
		previousCount := len(values)
		for _, partition := range partitions {
			if c.hasKey(partition.Key) {
				values = append(values, r.encodePartitionValue(c, partition))
			}
		}
		if len(values) == previousCount {
			values = append(values, partitionValue{column: c})
		}
	}
	return values
}

func (r *rewriter) encodePartitionValue(c *column, partition source.HivePartition) partitionValue {
	if partition.IsNull {
		return partitionValue{column: c, encoded: []byte("null")}
	}
	text := []byte(partition.Value)
	if c.Type.IsNumber() {
		text = value.TrimZeroPadding(text)
	}
	r.out = r.out[:0]
	if c.isRepeated || c.typeSet == value.InRecord || r.writeScalar(c, text) != nil {
		return partitionValue{column: c, err: fmt.Errorf("column %q is %s, which does not accept the value in its partition directory. "+
			"Rename the directory, or set hive_partitioning = false", c.Path, c.Summary())}
	}
	return partitionValue{column: c, encoded: bytes.Clone(r.out)}
}

// addPartitionValues adds the file's partition values to the record that starts at r.out[start]. Where the record has
// the column already, the two must be equal.
func (r *rewriter) addPartitionValues(start int) error {
	for _, partition := range r.partitions {
		c := partition.column
		var inRecord []byte
		if r.conversion.result.HivePartitioning.HasKeyInRecords {
			inRecord = findField(r.out[start:], c.label)
		}
		stored := inRecord
		switch {
		case partition.err != nil:
			return partition.err
		case partition.encoded == nil:
		case inRecord == nil:
			stored = partition.encoded
			r.out = r.out[:len(r.out)-len("}")]
			if len(r.out) > start+len("{") {
				r.out = append(r.out, ',')
			}
			r.out = append(append(append(r.out, c.label...), stored...), '}')
		case !r.areEqualValues(c, inRecord, partition.encoded):
			return fmt.Errorf("column %q differs between this record and its partition directory. "+
				"Move the record, or set hive_partitioning = false to keep the values of the records", c.Path)
		}
		if c.Mode == schema.Required && (string(stored) == "null" || stored == nil && c.Default == "") {
			return c.newMissingValueError()
		}
	}
	return nil
}

// findField returns the value after label in an object that the rewriter has written, or nil.
func findField(object []byte, label string) []byte {
	for i := len("{"); i < len(object)-len("}"); {
		start := findValueEnd(object, i) + len(":")
		end := findValueEnd(object, start)
		if string(object[i:start]) == label {
			return object[start:end]
		}
		i = end + len(",")
	}
	return nil
}

// areEqualValues compares two JSON values of column c, which may be formatted differently.
func (r *rewriter) areEqualValues(c *column, a, b []byte) bool {
	return bytes.Equal(a, b) || string(a) != "null" && string(b) != "null" && r.canonicalize(c, a) == r.canonicalize(c, b)
}

func (r *rewriter) canonicalize(c *column, text []byte) string {
	if text[0] == '"' {
		text = r.unquoteString(text)
	}
	if number, ok := parseNumber(text); ok && c.Type.IsNumber() {
		return string(number.AppendPlain(nil))
	}
	if c.Type.IsTemporal() {
		canonical := rewriter{conversion: r.conversion}
		if canonical.reformatTemporal(c, text) {
			return string(canonical.out)
		}
	}
	return string(text)
}
