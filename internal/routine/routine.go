// Package routine deploys and tests SQL routines from their source files. Compile parses the files and
// resolves the names in them. A Deployer runs the tests, then makes BigQuery match the compiled Set,
// and modifies only the routines that a State owns.
package routine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// Kind is a kind of routine, as written in DDL.
type Kind string

// The kinds of routine.
const (
	Function          Kind = "FUNCTION"
	TableFunction     Kind = "TABLE FUNCTION"
	AggregateFunction Kind = "AGGREGATE FUNCTION"
	Procedure         Kind = "PROCEDURE"
)

// Dataset identifies a dataset. In the prefix of a name written in SQL, either part may be empty.
type Dataset struct{ Project, ID string }

func (d Dataset) String() string { return d.Project + "." + d.ID }

// ParseDataset parses "projects/PROJECT/datasets/DATASET", "PROJECT/DATASET" or "DATASET".
func ParseDataset(text string) (_ Dataset, ok bool) {
	parts := regexp.MustCompile(`^(?:projects/([^/]+)/datasets/|([^/]+)/)?(\w+)$`).FindStringSubmatch(text)
	if parts == nil {
		return Dataset{}, false
	}
	return Dataset{Project: parts[1] + parts[2], ID: parts[3]}, true
}

// ID is the name of a routine or table, with its prefix.
type ID struct {
	Dataset Dataset
	Name    string
}

// newID splits a path from the right, because a domain-scoped project id contains dots.
func newID(parts []string) ID {
	last := len(parts) - 1
	id := ID{Name: parts[last]}
	if last > 0 {
		id.Dataset = Dataset{Project: strings.Join(parts[:last-1], "."), ID: parts[last-1]}
	}
	return id
}

// String omits the empty parts of the prefix.
func (id ID) String() string { return strings.TrimLeft(id.Dataset.String()+"."+id.Name, ".") }

func (id ID) quote() string { return sqltext.QuoteName(id.String()) }

func sortIDs[V any](byID map[ID]V) []ID {
	return slices.SortedFunc(maps.Keys(byID), func(a, b ID) int { return strings.Compare(a.String(), b.String()) })
}

// SourceError is an error at a line of a source file.
type SourceError struct {
	Label string
	Line  int
	Err   error
}

func (e *SourceError) Error() string { return fmt.Sprintf("%s, line %d: %v", e.Label, e.Line, e.Err) }

func (e *SourceError) Unwrap() error { return e.Err }

// computeDigest returns a short hash. Digests are stored in state.
func computeDigest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}
