package decide

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// The codes of findings about key=value directories.
const (
	HivePartitionKey    diag.Code = "hive_partition_key"
	IgnoredDirectoryKey diag.Code = "folder_key"
)

// maxExternalTableKeys is BigQuery's limit on the partition keys of an external table.
const maxExternalTableKeys = 10

const ignoreDirectories = "To ignore the directories"

var disableHivePartitioning = diag.Option("hive_partitioning", "false")

// zeroPaddedKeys are padded so that directories sort by time. Their leading zeros are not part of the value.
var zeroPaddedKeys = []string{"month", "week", "day", "hour", "minute", "second"}

// externalTableKeyTypes are the types that BigQuery documents for partition keys.
var externalTableKeyTypes = []schema.Type{schema.String, schema.Integer, schema.Date, schema.Timestamp}

// HivePartitioning is what inference found in the directories of the files.
type HivePartitioning struct {
	// Options is nil unless one external table can read all files as partitioned.
	Options *loadconfig.HivePartitioningOptions
	// HasKeyInRecords is set when some partition key is also a key of the records.
	HasKeyInRecords bool
}

// ParseHivePath returns the Hive partitions of file, and none if hive_partitioning is false.
func (o Options) ParseHivePath(file source.File) source.HivePath {
	if o.HivePartitioning != nil && !*o.HivePartitioning {
		return source.HivePath{}
	}
	return file.ParseHivePath()
}

// hiveKey is one partition key of any number of files.
type hiveKey struct {
	name  string
	first profile.Position
	// inRecords is set when some records have the key too, and inAllRecords when all have a value for it.
	inRecords, inAllRecords bool
}

// hiveLayout is the paths of all files, and their keys in order of first appearance.
type hiveLayout struct {
	paths []source.HivePath
	keys  []hiveKey
}

func (l *hiveLayout) findKey(name string) int {
	return slices.IndexFunc(l.keys, func(key hiveKey) bool { return schema.Fold(key.name) == schema.Fold(name) })
}

// profileHivePartitions adds the partition values of each file to root, once for each of its records.
func (d *decider) profileHivePartitions(root *profile.Node) hiveLayout {
	layout := hiveLayout{paths: make([]source.HivePath, len(d.files))}
	for fileIndex, file := range d.files {
		if file.Format.IsContract {
			continue
		}
		layout.paths[fileIndex] = d.options.ParseHivePath(file.File)
		count := file.RecordCount
		if file.Format.DeclaresSchema {
			count = 1
		}
		var seen []int
		for depth, partition := range layout.paths[fileIndex].Partitions {
			// The offset puts the keys after the file's own columns.
			position := profile.Position{File: fileIndex, Line: -1, Offset: math.MaxInt64/2 + int64(depth)}
			keyIndex := layout.findKey(partition.Key)
			if keyIndex < 0 {
				keyIndex = len(layout.keys)
				layout.keys = append(layout.keys, newHiveKey(root, partition.Key, position))
			}
			key := layout.keys[keyIndex]
			switch {
			case slices.Contains(seen, keyIndex):
				d.addError(new(format.Column), d.newError(position, "the path has the partition key %q twice", key.name).
					WithAdvice("Rename a directory").WithRemedy(ignoreDirectories, disableHivePartitioning))
			case !utf8.ValidString(partition.Key + partition.Value):
				d.addError(new(format.Column), d.newError(position, "a partition directory is not valid UTF-8").
					WithAdvice("Rename it").WithRemedy(ignoreDirectories, disableHivePartitioning))
			case count > 0 && !key.inAllRecords:
				at := profile.LazyPosition{Locator: position}
				node := root.EnsureChild(key.name, at)
				node.Add(d.addHiveValue(node, partition, at), count-1, at)
			}
			seen = append(seen, keyIndex)
		}
	}
	return layout
}

func newHiveKey(root *profile.Node, name string, position profile.Position) hiveKey {
	inRecords := root.FindCaseVariants(name)
	if len(inRecords) == 0 {
		return hiveKey{name: name, first: position}
	}
	union := profile.Union(inRecords...)
	first := slices.MinFunc(inRecords, func(a, b *profile.Node) int { return a.First.Compare(b.First) })
	return hiveKey{name: first.Name, first: position, inRecords: true, inAllRecords: union.Count(isNonNull) >= root.Count(isNonNull)}
}

// addHiveValue counts one value: as a boolean or an integer if it is written as in JSON, and otherwise as a string.
func (d *decider) addHiveValue(node *profile.Node, partition source.HivePartition, at profile.LazyPosition) value.Class {
	text := []byte(partition.Value)
	digits := text
	overrideType := combineRules(d.rootMatcher.matchChild(node.Name).rules()).declared.Type
	if slices.Contains(zeroPaddedKeys, strings.ToLower(partition.Key)) || overrideType.IsNumber() {
		digits = value.TrimZeroPadding(text)
	}
	var number value.Number
	class := value.NullClass
	switch {
	case partition.IsNull:
	case partition.Value == "true" || partition.Value == "false":
		class = value.BoolClass
	case node.Format() == nil && len(digits) > 0 && number.Parse(digits) == len(digits) && !number.IsDecimal && partition.Value != "-0":
		class, _ = node.AddNumber(&number, digits, at)
		return class
	default:
		class, _ = node.AddString(text, utf8.RuneCount(text), at)
		return class
	}
	node.Add(class, 1, at)
	return class
}

// checkHivePartitions adds the findings about key=value directories.
func (d *decider) checkHivePartitions(root *format.Column, layout hiveLayout) (partitioning HivePartitioning) {
	for i := range layout.keys {
		key := &layout.keys[i]
		column := findColumnByKey(root, key.name)
		// An alias makes another key part of the same column.
		key.inRecords = key.inRecords || column != nil && len(column.Keys) > 1
		switch {
		case column == nil:
		case key.inRecords:
			partitioning.HasKeyInRecords = true
			column.AddInfo(d.newFinding(HivePartitionKey, key.first, "It is both a key of the records and a partition directory. "+
				"Conversion checks that the two are equal").WithRemedy(ignoreDirectories, disableHivePartitioning).WithConversion())
		default:
			column.AddInfo(d.newFinding(HivePartitionKey, key.first, "Its values come from partition directories, so the files need "+
				"conversion or an external table with hive_partitioning_options").WithRemedy(ignoreDirectories,
				disableHivePartitioning).WithConversion())
		}
	}
	d.checkIgnoredDirectories(root, layout)
	partitioning.Options = d.buildHiveOptions(root, layout)
	return partitioning
}

func findColumnByKey(root *format.Column, key string) *format.Column {
	if index := slices.IndexFunc(root.Columns, func(c *format.Column) bool { return slices.Contains(c.Keys, key) }); index >= 0 {
		return root.Columns[index]
	}
	return nil
}

// checkIgnoredDirectories warns of a key=value directory that is not a partition but seems to be data: it differs
// between the files, or a declared column of its name has no values.
func (d *decider) checkIgnoredDirectories(root *format.Column, layout hiveLayout) {
	checked := map[string]bool{}
	for fileIndex, path := range layout.paths {
		for _, directory := range path.Ignored {
			if checked[directory.Key] {
				continue
			}
			checked[directory.Key] = true
			index := slices.IndexFunc(root.Columns, func(c *format.Column) bool { return schema.Fold(c.Name) == schema.Fold(directory.Key) })
			hasOtherValues := slices.ContainsFunc(layout.paths, func(other source.HivePath) bool {
				return slices.ContainsFunc(other.Ignored, func(p source.HivePartition) bool { return p.Key == directory.Key && p != directory })
			})
			if index >= 0 && len(root.Columns[index].Keys) == 0 || index < 0 && hasOtherValues {
				root.AddWarning(d.newFinding(IgnoredDirectoryKey, profile.Position{File: fileIndex, Line: -1},
					"The directory with the key %q is not read "+
						"as a partition, because it is above the directory that the files entry names", directory.Key).
					WithAdvice("To read it, name its parent directory in files").WithRemedy(ignoreDirectories, disableHivePartitioning))
			}
		}
	}
}

// buildHiveOptions returns nil if BigQuery cannot read the files as one partitioned external table.
func (d *decider) buildHiveOptions(root *format.Column, layout hiveLayout) *loadconfig.HivePartitioningOptions {
	if len(layout.keys) == 0 || len(layout.keys) > maxExternalTableKeys {
		return nil
	}
	first := layout.paths[layout.keys[0].first.File]
	hasOtherLayout := func(file format.File) bool {
		path, hasSameKey := layout.paths[file.Index], func(a, b source.HivePartition) bool { return a.Key == b.Key }
		return !file.Format.IsContract && (path.Prefix != first.Prefix || !slices.EqualFunc(path.Partitions, first.Partitions, hasSameKey))
	}
	if slices.ContainsFunc(d.files, hasOtherLayout) {
		return nil
	}
	options := &loadconfig.HivePartitioningOptions{Mode: "CUSTOM", Fields: []string{}}
	var templates []string
	for _, key := range layout.keys {
		if key.inRecords {
			return nil
		}
		keyType := schema.String
		if column := findColumnByKey(root, key.name); column != nil {
			options.Fields = append(options.Fields, column.Name)
			if column.Format == nil && slices.Contains(externalTableKeyTypes, column.Type) {
				keyType = column.Type
			}
		}
		templates = append(templates, fmt.Sprintf("{%s:%s}", key.name, keyType))
	}
	options.SourceURIPrefix = first.Prefix + strings.Join(templates, "/")
	return options
}
