package decide

import (
	"strings"

	"github.com/agext/levenshtein"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

func (d *decider) checkOverridesMatched(columns []*format.Column) {
	for _, r := range d.rules {
		if !d.matchedRules[r] && !r.isOptional && len(d.errs) <= maxListed {
			d.errs = append(d.errs, r.explainUnmatched(columns).Err())
		}
	}
}

func (r *rule) explainUnmatched(columns []*format.Column) diag.Finding {
	newError := func(detail string, args ...any) diag.Finding {
		return diag.New("", diag.Position{}, "override %q matches no column"+detail, append([]any{r.path}, args...)...)
	}
	path, bestSimilarity := foldPath(r.path), -1.0
	var nearest *format.Column
	for c := range format.AllColumns(columns) {
		if c.Type != schema.Record && strings.HasPrefix(path, foldPath(c.Path)+".") {
			return newError(": %q is %s, which has no fields", c.Path, c.Summary()).WithReasons(c.Findings...)
		}
		if similarity := levenshtein.Match(path, foldPath(c.Path), nil); similarity > bestSimilarity {
			nearest, bestSimilarity = c, similarity
		}
	}
	advice := "Correct the path, remove the override, or give it optional = true"
	if r.canDeclareColumn() {
		advice = "Correct the path or, to declare a new column, give it a type"
	}
	if nearest == nil {
		return newError("").WithAdvice(advice)
	}
	return newError("; the nearest is %q (%s)", nearest.Path, nearest.Summary()).WithAdvice(advice)
}
