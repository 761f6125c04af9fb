package tabular

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// NameChange is how a column name differs from its header cell.
type NameChange uint8

// The changes.
const (
	Verbatim NameChange = iota
	// Normalized is without spaces, line breaks or a comment marker, or is joined with the rows above.
	Normalized
	// Numbered repeats an earlier name, and has a numeric suffix.
	Numbered
	// Unnamed is named by its index.
	Unnamed
)

// buildNames returns unique names for width columns.
func buildNames(header []Row, width int) ([]string, []NameChange) {
	names, changes, isUsed := joinHeaderRows(header, width), make([]NameChange, width), make(map[string]bool, width)
	for i, name := range names {
		switch {
		case name == "":
			changes[i] = Unnamed
		case isUsed[schema.Fold(name)]:
			changes[i] = Numbered
		case name != string(header[0].getText(i)) || header[0].Cells[i].IsTrimmed:
			changes[i] = Normalized
		}
		isUsed[schema.Fold(name)] = true
	}
	lastSuffix := map[string]int{}
	for i, stem := range names {
		if changes[i] == Unnamed {
			stem = "column_" + strconv.Itoa(i+1)
		} else if changes[i] != Numbered {
			continue
		}
		for names[i] = stem; isUsed[schema.Fold(names[i])]; {
			lastSuffix[stem] = max(lastSuffix[stem], 1) + 1
			names[i] = stem + "_" + strconv.Itoa(lastSuffix[stem])
		}
		isUsed[schema.Fold(names[i])] = true
	}
	return names, changes
}

// joinHeaderRows joins the rows from the top until they give each column its own name.
// The later rows then contain units or descriptions.
func joinHeaderRows(header []Row, width int) []string {
	extent := 0
	for i := range header {
		extent = max(extent, header[i].extent())
	}
	names := make([]string, width)
	for i := 0; i < len(header) && !areUniqueNames(names[:extent]); i++ {
		group := ""
		for column := range names {
			name := string(header[i].getText(column))
			// A merged cell extends over the empty cells after it.
			if names[column] != "" || name == "" {
				group = names[column]
			}
			if group != name {
				name = strings.TrimSpace(group + " " + name)
			}
			if strings.ContainsAny(name, "\r\n\t") {
				name = strings.Join(strings.Fields(name), " ")
			}
			names[column] = name
		}
	}
	// NumPy and gnuplot write the header as a comment. "# of items" is a name.
	if name, isComment := strings.CutPrefix(names[0], "# "); isComment && width > 1 && !strings.HasPrefix(name, "of ") {
		names[0] = strings.TrimSpace(name)
	}
	return names
}

func areUniqueNames(names []string) bool {
	sorted := slices.Sorted(slices.Values(names))
	return len(names) > 0 && sorted[0] != "" && len(slices.Compact(sorted)) == len(names)
}
