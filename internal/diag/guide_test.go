package diag_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// collectMatches returns the sorted matches of the expression's group in all files that the globs match.
func collectMatches(t *testing.T, expression string, globs ...string) (matches []string) {
	t.Helper()
	pattern := regexp.MustCompile(expression)
	for _, glob := range globs {
		names, _ := filepath.Glob(glob)
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range pattern.FindAllSubmatch(text, -1) {
				matches = append(matches, string(match[1]))
			}
		}
	}
	slices.Sort(matches)
	return matches
}

func TestGuide_ListsEveryCode(t *testing.T) {
	declared := collectMatches(t, `\w +diag\.Code = "(\w+)"`, "../*/*.go", "../format/*/*.go")
	declared = append(declared, collectMatches(t, `\w +Code = "(\w+)"`, "codes.go")...)
	slices.Sort(declared)
	listed := collectMatches(t, "(?m)^\\| `(\\w+)` \\| (?:Note|Warning)", "../doctemplates/guides/inference.md.tmpl")
	if diff := cmp.Diff(declared, listed); diff != "" || len(listed) == 0 {
		t.Errorf("finding codes (-code +guide):\n%s", diff)
	}
}
