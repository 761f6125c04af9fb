package rows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// pseudocolumns are not in a table's schema, and need an alias to be selected.
var pseudocolumns = []string{"_PARTITIONTIME", "_PARTITIONDATE", "_FILE_NAME"}

// catalog contains the columns of a table or view.
type catalog struct {
	columns schema.Schema
	index   schema.Index
	// mayBeStale is set for a view, whose query may since have gained columns.
	mayBeStale bool
}

// selection is a SELECT list.
type selection struct {
	items []string
	// names has the name or path of each result column, with * expanded.
	names []string
	// namesByAlias maps each alias to the name that the result should show.
	namesByAlias map[string]string
}

func newSelection(columns []string, table catalog) (selection, error) {
	s := selection{namesByAlias: map[string]string{}}
	if len(columns) == 0 {
		columns = []string{"*"}
	}
	seen := map[string]bool{}
	for _, name := range columns {
		name = table.normalizeName(name)
		names := []string{name}
		if name == "*" {
			names = nil
			for _, field := range table.columns {
				names = append(names, field.Name)
			}
		}
		for _, columnName := range names {
			if seen[schema.Fold(columnName)] {
				return s, fmt.Errorf("%q is selected twice", columnName)
			}
			seen[schema.Fold(columnName)] = true
		}
		s.names = append(s.names, names...)
		if name == "*" && !slices.ContainsFunc(names, needsAlias) {
			s.items, names = append(s.items, "*"), nil
		}
		for _, columnName := range names {
			if err := s.addColumn(columnName, table); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

func (s *selection) addColumn(name string, table catalog) error {
	item, err := table.buildColumnSQL(name)
	if needsAlias(name) {
		alias := "bqschema_column_" + strconv.Itoa(len(s.items))
		s.namesByAlias[alias], item = name, item+" AS "+alias
	}
	s.items = append(s.items, item)
	return err
}

// needsAlias reports whether BigQuery would reject or change name in a result.
func needsAlias(name string) bool {
	return strings.Contains(name, ".") || strings.HasPrefix(schema.Fold(name), "_field_") || isPseudocolumn(name)
}

func isPseudocolumn(name string) bool { return slices.Contains(pseudocolumns, strings.ToUpper(name)) }

// normalizeName removes backticks, which no name can contain, and surrounding spaces
// unless they are part of the name.
func (c catalog) normalizeName(name string) string {
	name = strings.ReplaceAll(name, "`", "")
	if c.index.Find(name) != nil {
		return name
	}
	return strings.TrimSpace(name)
}

// buildColumnSQL quotes the name or dotted path of a column, or fails if the column does not exist.
func (c catalog) buildColumnSQL(path string) (string, error) {
	if isPseudocolumn(path) {
		return strings.ToUpper(path), nil
	}
	parts, index := strings.Split(path, "."), c.index
	for i, part := range parts {
		field := index.Find(part)
		switch isLast := i == len(parts)-1; {
		case field == nil && c.mayBeStale:
		case field == nil:
			return "", newUnknownColumnError(path, c.columns)
		case !isLast && field.IsRepeated():
			return "", fmt.Errorf("%q is inside the array %q: select the entire array", path, field.Name)
		case !isLast:
			index = field.Fields.Index()
		}
		parts[i] = sqltext.QuoteName(part)
	}
	return strings.Join(parts, "."), nil
}

func newUnknownColumnError(name string, table schema.Schema) error {
	if name == "" {
		return errors.New("a name is empty")
	}
	if strings.ContainsAny(name, `(),"*/`) {
		return fmt.Errorf("the table has no column %q: list each name separately; expressions are not evaluated", name)
	}
	nearest, minDistance := "", 0
	for path := range table.All() {
		if distance := levenshtein.Distance(schema.Fold(name), schema.Fold(path), nil); nearest == "" || distance < minDistance {
			nearest, minDistance = path, distance
		}
	}
	return fmt.Errorf("the table has no column %q; the nearest is %q", name, nearest)
}

// describeColumns describes a result of this selection.
func (s selection) describeColumns(result schema.Schema) []Column {
	columns := make([]Column, len(result))
	for i, field := range result {
		if name, aliased := s.namesByAlias[field.Name]; aliased {
			field.Name = name
		}
		columns[i] = Column{field}
	}
	return columns
}
