// Package table is the plain data that identifies and defines a BigQuery table.
package table

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

const maxIDLength = 1024

// ID names a table.
type ID struct {
	Project, Dataset, Table string
}

// String returns the dotted form that the console shows.
func (id ID) String() string { return id.Project + "." + id.Dataset + "." + id.Table }

// Path returns the form of the REST API and of import blocks.
func (id ID) Path() string {
	return "projects/" + id.Project + "/datasets/" + id.Dataset + "/tables/" + id.Table
}

// SQL returns the quoted name for a statement.
func (id ID) SQL() string {
	return sqltext.QuoteName(id.Project) + "." + sqltext.QuoteName(id.Dataset) + "." + sqltext.QuoteName(id.Table)
}

// ParseID parses a Path, "project/dataset/table", "dataset/table", or the
// dotted forms of the console and bq. Project is empty if the text names none.
func ParseID(text string) (ID, error) {
	var id ID
	switch parts := strings.Split(text, "/"); {
	case len(parts) == 6 && parts[0] == "projects" && parts[2] == "datasets" && parts[4] == "tables":
		id = ID{parts[1], parts[3], parts[5]}
	case len(parts) == 3:
		id = ID{parts[0], parts[1], parts[2]}
	case len(parts) == 2:
		id = ID{"", parts[0], parts[1]}
	case len(parts) == 1 && strings.Contains(text, "."):
		// From the right, because a domain-scoped project contains both separators.
		dot := strings.LastIndex(text, ".")
		separator := strings.LastIndexAny(text[:dot], ".:")
		id = ID{text[:max(separator, 0)], text[separator+1 : dot], text[dot+1:]}
	default:
		return id, fmt.Errorf("%q is not a valid table id: "+
			"use projects/PROJECT/datasets/DATASET/tables/TABLE, PROJECT/DATASET/TABLE or DATASET/TABLE", text)
	}
	return id, errors.Join(CheckDatasetID(id.Dataset), CheckTableID(id.Table))
}

// CheckDatasetID returns an error if name is not a valid dataset name.
func CheckDatasetID(name string) error {
	return checkID(name, "dataset", "ASCII letters, digits and underscores", func(r rune) bool {
		return r == '_' || r <= unicode.MaxASCII && unicode.In(r, unicode.L, unicode.N)
	})
}

// CheckTableID returns an error if name is not a valid table name.
func CheckTableID(name string) error {
	return checkID(name, "table", "letters, digits, underscores, dashes and spaces", func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc, unicode.Pd, unicode.Zs)
	})
}

func checkID(name, kind, alphabet string, isAllowed func(rune) bool) error {
	if name == "" || len(name) > maxIDLength {
		return fmt.Errorf("a %s's name is 1 to %d bytes long", kind, maxIDLength)
	}
	for _, r := range name {
		if !isAllowed(r) {
			return fmt.Errorf("the %s name %q contains %q: give the unqualified %s name, which consists of %s", kind, name, r, kind, alphabet)
		}
	}
	return nil
}
