package source

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// hiveDefaultPartition is the directory value that Hive and Spark write for NULL.
const hiveDefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// HivePartition is one key=value directory in the path of a file, with percent escapes decoded.
type HivePartition struct {
	Key   string
	Value string
	// IsNull is set, and Value is empty, for Hive's default partition.
	IsNull bool
}

// HivePath is the directory of a file, split at the first partition directory.
type HivePath struct {
	// Prefix is the part of the file name before the first partition directory, with its final slash.
	Prefix string
	// Partitions are in path order.
	Partitions []HivePartition
	// Ignored are the key=value directories in Prefix.
	Ignored []HivePartition
}

// ParseHivePath returns the partitions of the file. A key=value directory is a partition if Finder
// found it below the directory that an entry names, or if it is one of the consecutive key=value
// directories that end that entry's directory. The working directory and its ancestors are not
// partitions, so a relative path and its absolute form give the same result. A File that has only a
// Name is treated as an entry that names the file.
func (f File) ParseHivePath() HivePath {
	name := filepath.ToSlash(f.Name)
	if !strings.Contains(name, "=") {
		return HivePath{}
	}
	directories := strings.Split(name, "/")
	directories = directories[:len(directories)-1]
	firstSearched := len(directories) - f.searchDepth
	first := len(directories)
	for i, directory := range slices.Backward(directories) {
		_, isPartition := parseHivePartition(directory)
		if i < firstSearched && (!isPartition || containsWorkingDirectory(directories[:i+1])) {
			break
		}
		if isPartition {
			first = i
		}
	}
	var path HivePath
	for i, directory := range directories {
		partition, isPartition := parseHivePartition(directory)
		if i < first {
			path.Prefix += directory + "/"
		}
		switch {
		case isPartition && i < first:
			path.Ignored = append(path.Ignored, partition)
		case isPartition:
			path.Partitions = append(path.Partitions, partition)
		}
	}
	return path
}

// containsWorkingDirectory reports whether the path parts name the working directory or one of its ancestors.
func containsWorkingDirectory(parts []string) bool {
	workingDirectory, err := os.Getwd()
	return err == nil && strings.HasPrefix(filepath.ToSlash(workingDirectory)+"/", strings.Join(parts, "/")+"/")
}

func parseHivePartition(directory string) (partition HivePartition, ok bool) {
	key, value, hasSeparator := strings.Cut(directory, "=")
	if value == hiveDefaultPartition {
		return HivePartition{Key: decodePercentEscapes(key), IsNull: true}, key != ""
	}
	return HivePartition{Key: decodePercentEscapes(key), Value: decodePercentEscapes(value)}, hasSeparator && key != ""
}

// decodePercentEscapes returns text unchanged if it is not validly escaped UTF-8, as in discount=10%.
func decodePercentEscapes(text string) string {
	decoded, err := url.PathUnescape(text)
	if err != nil || !utf8.ValidString(decoded) {
		return text
	}
	return decoded
}
