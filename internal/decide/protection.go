package decide

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// restrictsAccess reports whether the settings hide values from some or all readers.
func (s settings) restrictsAccess() bool { return s.exclude || len(s.policyTags) > 0 }

// protectColumns moves the policy tags of records to their leaves, where BigQuery requires them, and checks each leaf.
func (d *decider) protectColumns(columns []*format.Column, inheritedTags []string) {
	for _, c := range columns {
		if c.PolicyTags == nil {
			c.PolicyTags = inheritedTags
		}
		if c.Type == schema.Record {
			d.protectColumns(c.Columns, c.PolicyTags)
			c.PolicyTags = nil
		} else if c.Statistics.Origin != schema.FromOverride {
			d.checkNestedKeys(c)
		}
	}
}

// checkNestedKeys rejects a leaf column that would lose or expose the value of a key inside it.
func (d *decider) checkNestedKeys(c *format.Column) {
	if duplicate := c.Node.FirstNestedDuplicateKey; duplicate.IsSet() && c.Type == schema.JSON {
		d.addError(c, d.newError(duplicate, "an object has a duplicate key, and a JSON column keeps only the first value").
			WithAdvice(correctSample).WithRemedy("To accept the loss", c.OverrideType(schema.JSON)))
	}
	isBypassed := func(r *rule) bool {
		return r.exclude || r.restrictsAccess() && len(c.PolicyTags) == 0
	}
	if d.matchers[c] == nil || !slices.ContainsFunc(d.rules, isBypassed) {
		return
	}
	if r, position := findNestedMatch(c.Node, d.matchers[c], isBypassed); r != nil {
		d.addError(c, d.newError(position, "it is %s, so the override %q cannot protect a key that is or may be inside it", c.Type, r.path).
			WithAdvice("Exclude or tag the whole column").WithRemedy("To leave it unprotected", c.OverrideType(c.Type)))
	}
}

// findNestedMatch returns the first key below node to which a rule that satisfies predicate applies or may apply.
func findNestedMatch(node *profile.Node, m *matcher, predicate func(*rule) bool) (found *rule, first profile.Position) {
	if m == nil {
		return nil, first
	}
	keepEarliest := func(r *rule, position profile.Position) {
		if r != nil && position.Compare(first) < 0 {
			found, first = r, position
		}
	}
	hasUnknownKeys := func(class value.Class) bool {
		return class.DeclaredTypes.Has(schema.JSON) || node.Collapsed && class.Kind == value.Object
	}
	if opaque := node.FindFirst(hasUnknownKeys).First; opaque.IsSet() {
		keepEarliest(m.findDescendantRule(predicate), opaque)
	}
	for _, element := range node.Elements {
		keepEarliest(findNestedMatch(element, m, predicate))
	}
	for _, key := range node.Children {
		child := m.matchChild(key.Name)
		if index := slices.IndexFunc(child.rules(), predicate); index >= 0 {
			keepEarliest(child.rules()[index], key.First)
		} else {
			keepEarliest(findNestedMatch(key, child, predicate))
		}
	}
	return found, first
}

// checkExcludedKeys reports an excluded key that a load job would not ignore, because a column has its name.
func (d *decider) checkExcludedKeys(record *format.Column) {
	if len(record.ExcludedKeys) == 0 {
		return
	}
	isExcluded := make(map[string]bool, len(record.ExcludedKeys))
	for _, key := range record.ExcludedKeys {
		isExcluded[schema.Fold(key)] = true
	}
	for _, c := range record.Columns {
		if isExcluded[schema.Fold(c.Name)] {
			c.AddInfo(d.newConversionFinding(diag.NeedsConversion, profile.Position{}, "A load job would write an excluded key to this column"))
		}
	}
}
