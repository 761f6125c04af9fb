package format

import (
	"path"
	"slices"
	"strings"
)

// Confidence is the strength of the evidence that a file has a format. The highest wins, and of equals the first in the registry.
type Confidence uint8

// The levels of confidence, in ascending order.
const (
	NoMatch Confidence = iota
	// Fallback accepts a file that no other format matches.
	Fallback
	// ByContent is a heuristic match of the first bytes.
	ByContent
	ByExtension
	// BySignature is a match that overrules the file name.
	BySignature
	// Ambiguous is a file that may be either a contract or data, which only the format option decides.
	Ambiguous
	// Incomplete is a contract format's request for a longer head. If the file has no more bytes, it is NoMatch.
	Incomplete
)

var compressionExtensions = []string{".gz", ".gzip", ".zst", ".zstd"}

// HasExtension reports whether name ends in one of the lower-case extensions, apart from that of its compression.
func HasExtension(name string, extensions ...string) bool {
	name = strings.ToLower(name)
	for _, extension := range compressionExtensions {
		name = strings.TrimSuffix(name, extension)
	}
	return slices.Contains(extensions, path.Ext(name))
}
