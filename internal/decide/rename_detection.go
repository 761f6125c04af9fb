package decide

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// maxRenameComparisons limits the pairs of names that are compared in one record, whose number is quadratic.
const maxRenameComparisons = 10_000

// suggestAliases warns of each field of record that first occurs in a later file, or is new to
// base_schema, if it has a name similar to that of an earlier field which it seems to replace.
func (d *decider) suggestAliases(record *format.Column, base schema.Index) {
	var partial []*format.Column
	for _, c := range record.Columns {
		if countOccurrences(c) < c.ParentCount {
			partial = append(partial, c)
		}
	}
	comparisonCount := 0
	for _, added := range record.Columns {
		if len(partial) == 0 || len(added.Keys) == 0 || base.Find(added.Name) != nil {
			continue
		}
		for _, earlier := range partial {
			if comparisonCount == maxRenameComparisons {
				return
			}
			isEarlier := base.Find(earlier.Name) != nil || earlier.Node.First.IsSet() && earlier.Node.First.File < added.Node.First.File
			if !isEarlier {
				continue
			}
			comparisonCount++
			if isPossibleRename(earlier, added) {
				added.AddWarning(d.newFinding(diag.PossibleAlias, added.Node.First,
					"It first occurs in this file and may be a new name of the column %q, which some records lack", earlier.Path).
					WithRemedy("To make them one column", formatAliasOverride(earlier, added.Keys[0])).
					WithRemedy("To keep both", added.Override("")))
				break
			}
		}
	}
}

// countOccurrences returns the number of parent objects that have a key of c.
func countOccurrences(c *format.Column) int64 {
	if c.Node.Count(isDeclared) > 0 {
		// A nullable column of a file's schema is profiled as both a value and a null.
		return c.NonNullCount
	}
	return c.Node.Count(isAnyClass)
}

// isPossibleRename requires that the keys can be mutually exclusive. If some objects have
// neither, that is weak evidence, so the names must then differ only in case and punctuation.
func isPossibleRename(earlier, added *format.Column) bool {
	occurrences := countOccurrences(earlier) + countOccurrences(added)
	if occurrences > added.ParentCount {
		return false
	}
	a, b := splitIntoWords(earlier.Name), splitIntoWords(added.Name)
	return len(a) > 0 && len(b) > 0 &&
		(strings.Join(a, "") == strings.Join(b, "") || occurrences == added.ParentCount && areSimilarNames(a, b))
}

func splitIntoWords(name string) []string {
	return strings.FieldsFunc(convertToSnakeCase(removeAccents(name)), func(r rune) bool { return r == '_' })
}

// areSimilarNames reports whether two names have the same digits and differ by an added word, by abbreviations or by a typo.
func areSimilarNames(a, b []string) bool {
	const minSimilarity = 0.8
	joinedA, joinedB := strings.Join(a, ""), strings.Join(b, "")
	if keepDigits(joinedA) != keepDigits(joinedB) {
		return false
	}
	if len(a) > len(b) {
		a, b = b, a
	}
	hasAddedWord := len(b) == len(a)+1 && (slices.Equal(a, b[1:]) || slices.Equal(a, b[:len(a)]))
	return hasAddedWord || slices.EqualFunc(a, b, isAbbreviation) || levenshtein.Similarity(joinedA, joinedB, nil) >= minSimilarity
}

func keepDigits(text string) string {
	return string(slices.DeleteFunc([]byte(text), func(c byte) bool { return c < '0' || c > '9' }))
}

// isAbbreviation reports whether one word is the other, or its first letter and a subsequence of the rest, as "qty" is of "quantity".
func isAbbreviation(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == "no" && b != a {
		return b == "nr" || b == "num" || b == "number"
	}
	rest := a
	for i := 0; i < len(b) && rest != ""; i++ {
		if b[i] == rest[0] {
			rest = rest[1:]
		}
	}
	return a == b || rest == "" && a[0] == b[0] && len(a) > 1
}
