package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/value"
)

// keyGroup is the keys of an object that map to one column name.
type keyGroup struct {
	name string
	keys []*profile.Node
	// aliasKeys are those of keys that an override lists as aliases.
	aliasKeys []*profile.Node
	matcher   *matcher
	rules     []*rule
}

// hasCollision reports whether the keys are distinct fields, as opposed to aliases, or case variants from different objects.
// If the group has aliases, checkAliases handles keys that occur in the same object.
func (g *keyGroup) hasCollision() bool {
	var first *profile.Node
	collidingCount := 0
	for _, key := range g.keys {
		if slices.Contains(g.aliasKeys, key) {
			continue
		}
		first = cmp.Or(first, key)
		if schema.Fold(key.Name) != schema.Fold(first.Name) {
			return true
		}
		if key.FirstCollision.IsSet() {
			collidingCount++
		}
	}
	return collidingCount > 1 && !g.hasAliases()
}

func (g *keyGroup) firstDuplicateKey() (first profile.Position) {
	for _, key := range g.keys {
		first = profile.FindEarliest(first, key.FirstDuplicateKey)
	}
	return first
}

// groupKeys groups the keys of a node by column, in order of first occurrence. Excluded keys come last.
func (d *decider) groupKeys(node *profile.Node, m *matcher) []*keyGroup {
	keys := slices.SortedFunc(slices.Values(node.Children), func(a, b *profile.Node) int { return a.First.Compare(b.First) })
	singletons := make([]*keyGroup, len(keys))
	for i, key := range keys {
		child := m.matchChild(key.Name)
		name := deriveColumnName(key.Name, d.options.ColumnNames)
		singletons[i] = &keyGroup{name: name, keys: keys[i : i+1 : i+1], matcher: child, rules: child.rules()}
		if slices.ContainsFunc(singletons[i].rules, (*rule).isAlias) {
			singletons[i].aliasKeys = singletons[i].keys
		}
	}
	groups := mergeGroupsByName(singletons)
	if m == nil || len(m.patterns) == 0 {
		return groups
	}
	// Among colliding keys, an override whose path ends in exactly one of them applies to that key alone.
	exclusiveKey := map[*rule]*profile.Node{}
	for _, group := range groups {
		for _, key := range group.keys {
			for _, r := range group.rules {
				if r.endsWithKey(key.Name) && group.hasCollision() {
					exclusiveKey[r] = key
				}
			}
		}
	}
	var included, excluded []*keyGroup
	for _, group := range singletons {
		key := group.keys[0]
		group.rules = slices.DeleteFunc(group.rules, func(r *rule) bool { return cmp.Or(exclusiveKey[r], key) != key })
		if combined := combineRules(group.rules); combined.exclude {
			excluded = append(excluded, group)
		} else {
			group.name = cmp.Or(combined.name, group.name)
			included = append(included, group)
		}
	}
	return append(mergeGroupsByName(included), excluded...)
}

func mergeGroupsByName(groups []*keyGroup) []*keyGroup {
	merged := make([]*keyGroup, 0, len(groups))
	byName := make(map[string]*keyGroup, len(groups))
	for _, group := range groups {
		if existing := byName[schema.Fold(group.name)]; existing != nil {
			existing.keys = append(existing.keys, group.keys...)
			existing.matcher = mergeMatchers(existing.matcher, group.matcher)
			existing.aliasKeys = append(slices.Clip(existing.aliasKeys), group.aliasKeys...)
			existing.rules = append(slices.Clip(existing.rules), group.rules...)
			continue
		}
		clone := *group
		byName[schema.Fold(group.name)] = &clone
		merged = append(merged, &clone)
	}
	return merged
}

// findRecordObstacle reports why the objects of a nested column cannot be a RECORD.
func (d *decider) findRecordObstacle(c *format.Column, objects *profile.Node, ctx columnContext) (reason diag.Finding, found bool) {
	first := objects.FindFirst(isKind(value.Object)).First
	switch {
	case ctx.depth >= schema.MaxDepth:
		return d.newFinding(diag.TooDeep, first, "BigQuery nests columns %d deep, so the object at that depth is JSON", schema.MaxDepth), true
	case objects.Collapsed:
		return d.newFinding(diag.KeysAreData, first, "The objects have more keys than a table may have columns, so the column is JSON"), true
	case len(objects.Children) == 0 && !ctx.matcher.declaresChild() && len(ctx.baseFields()) == 0:
		return d.newFinding(diag.EmptyObject, first, "The samples have only empty objects and a RECORD requires a field, so the column is JSON").
			WithRemedy("To declare a field", diag.Override(c.Path+".name", `type = "STRING"`)), true
	case ctx.declared.Type != schema.Record && objects.Count(isDeclared) == 0 && d.isMap(objects, ctx):
		return d.newFinding(diag.KeysAreData, first, "The keys %s, so the column is JSON", dataKeysCause).
			WithRemedy("For a column per key", c.OverrideType(schema.Record)), true
	}
	for _, group := range d.groupKeys(objects, ctx.matcher) {
		key, combined := group.keys[len(group.keys)-1], combineRules(group.rules)
		switch {
		case combined.exclude || ctx.requestsType(schema.Record):
		case group.hasCollision():
			return d.newFinding(diag.CollidingKeys, profile.FindEarliest(key.FirstCollision, key.First),
				"Two keys would get the same column name, so the column is JSON").
				WithAdvice("For a RECORD, give one of them another name in an override"), true
		case group.firstDuplicateKey().IsSet():
			return d.newFinding(diag.DuplicateKey, group.firstDuplicateKey(), "An object has a duplicate key"), true
		case combined.name == "" && d.options.ColumnNames == NamesFlexible && group.name != group.keys[0].Name:
			return d.newFinding(diag.IllegalKeys, key.First,
				"A key cannot be a column name (%v), so the column is JSON", schema.CheckName(key.Name)).
				WithRemedy("For a RECORD with such keys renamed", c.OverrideType(schema.Record)), true
		}
	}
	return diag.Finding{}, false
}

// inferFields gives c the columns of base_schema, then those of the samples, then those that only overrides declare.
func (d *decider) inferFields(c *format.Column, objects *profile.Node, ctx columnContext) {
	var groups []*keyGroup
	covered := map[*pattern]bool{}
	addGroup := func(group *keyGroup) {
		groups = append(groups, group)
		if group.matcher != nil {
			for _, p := range group.matcher.patterns {
				covered[p] = true
			}
		}
	}
	newGroupWithoutKeys := func(name string) *keyGroup {
		child := ctx.matcher.matchChild(name)
		return &keyGroup{name: name, matcher: child, rules: child.rules()}
	}

	base, sampled := ctx.baseFields(), d.groupKeys(objects, ctx.matcher)
	sampledByName := make(map[string]*keyGroup, len(base))
	for _, group := range sampled {
		if len(base) > 0 && !combineRules(group.rules).exclude {
			sampledByName[schema.Fold(group.name)] = group
		}
	}
	for _, field := range base {
		group := sampledByName[schema.Fold(field.Name)]
		if group == nil {
			// A column of base_schema keeps its name even if an override renames or excludes the key.
			group = newGroupWithoutKeys(field.Name)
		}
		addGroup(group)
	}
	baseByName := base.Index()
	for _, group := range sampled {
		if baseByName.Find(group.name) == nil || combineRules(group.rules).exclude {
			addGroup(group)
		}
	}
	for _, p := range ctx.matcher.listLiteralChildren() {
		if p.declaresColumn && !isCovered(p, covered) {
			group := newGroupWithoutKeys(p.part)
			group.name = cmp.Or(combineRules(group.rules).name, deriveColumnName(p.part, d.options.ColumnNames))
			addGroup(group)
		}
	}
	for _, group := range groups {
		d.addField(c, group, objects, columnContext{matcher: group.matcher, base: baseByName.Find(group.name), depth: ctx.depth + 1})
	}
	d.checkExcludedKeys(c)
	if len(d.files) > 1 || len(base) > 0 {
		d.suggestAliases(c, baseByName)
	}
}

// isCovered reports whether everything that p declares has matched a key, which may contain dots, such as "a.b".
func isCovered(p *pattern, covered map[*pattern]bool) bool {
	isUncovered := func(child *pattern) bool { return child.declaresColumn && !isCovered(child, covered) }
	return covered[p] || len(p.rules) == 0 && !slices.ContainsFunc(p.children, isUncovered)
}

func (d *decider) addField(parent *format.Column, group *keyGroup, objects *profile.Node, ctx columnContext) {
	ctx.settings = d.applyRules(parent, group.rules)
	c := &format.Column{Node: new(profile.Node), HasOverride: ctx.isSet, ParentCount: objects.Count(isKind(value.Object))}
	for _, key := range group.keys {
		c.Keys = append(c.Keys, key.Name)
	}
	if ctx.exclude && (len(c.Keys) > 0 || ctx.base == nil) {
		parent.ExcludedKeys = append(parent.ExcludedKeys, c.Keys...)
		return
	}
	c.Name = group.name
	if ctx.base != nil {
		c.Name, ctx.firstMissing = ctx.base.Name, objects.FirstMissingField[formatBaseRequirement(ctx.base.Name)]
	}
	c.Path = schema.Path(parent.Path, c.Name)
	if len(group.keys) > 0 {
		c.Node = profile.Union(group.keys...)
		d.checkKeys(c, group)
	}
	d.inferColumn(c, ctx)
	for _, key := range c.Keys {
		if name := deriveColumnName(key, d.options.ColumnNames); schema.Fold(name) != schema.Fold(c.Name) {
			c.Statistics.SourceNames = append(c.Statistics.SourceNames, name)
		}
	}
	if ctx.mode == schema.Required {
		d.checkRequired(c, group, objects)
	}
	parent.Columns = append(parent.Columns, c)
	parent.HasExplicitType = parent.HasExplicitType || c.HasExplicitType
}

// applyRules marks the rules as matched by a field of parent, and combines them.
func (d *decider) applyRules(parent *format.Column, rules []*rule) settings {
	for _, r := range rules {
		d.matchedRules[r] = true
		parent.HasExplicitType = parent.HasExplicitType || !r.hasWildcard() || r.restrictsAccess()
	}
	return combineRules(rules)
}

// checkKeys reports on the mapping from a column's keys to its name.
func (d *decider) checkKeys(c *format.Column, group *keyGroup) {
	if group.hasAliases() {
		d.checkAliases(c, group)
	}
	first, last := group.keys[0], group.keys[len(group.keys)-1]
	renamedIndex := slices.IndexFunc(group.keys, func(key *profile.Node) bool { return schema.Fold(key.Name) != schema.Fold(c.Name) })
	switch {
	case group.hasCollision():
		rename := diag.Override(strings.TrimSuffix(c.Path, c.Name)+last.Name, "name = "+hcltext.Quote(group.name+"_2"))
		finding := d.newError(profile.FindEarliest(last.FirstCollision, last.First),
			"the keys %q and %q would both get this name", first.Name, last.Name).WithRemedy("To separate them", rename)
		if !last.FirstCollision.IsSet() {
			finding = finding.WithRemedy("If they are one column", formatAliasOverride(c, last.Name))
		}
		d.addError(c, finding)
	case group.firstDuplicateKey().IsSet():
		d.addError(c, d.newError(group.firstDuplicateKey(), "an object has this key twice, and a column stores one value").
			WithAdvice(correctSample).WithRemedy("To omit the column", c.Override("exclude = true")))
	case renamedIndex >= 0:
		renamed := group.keys[renamedIndex]
		finding := d.newConversionFinding(diag.Renamed, renamed.First, "The key %q is renamed, and a load job matches keys by name", renamed.Name)
		if combineRules(group.rules).name == "" {
			finding = finding.WithRemedy("To choose the name", c.Override(`name = "..."`))
		}
		c.AddInfo(finding)
	case len(group.keys) > 1:
		c.AddInfo(d.newFinding(diag.CaseVariants, last.First,
			"The key has %d case variants, which BigQuery treats as one column. The first variant names it", len(group.keys)))
	}
}

func (d *decider) checkRequired(c *format.Column, group *keyGroup, objects *profile.Node) {
	if c.NonNullCount >= c.ParentCount {
		return
	}
	position := c.Node.FindFirst(isKind(value.Null)).First
	for _, r := range group.rules {
		position = profile.FindEarliest(position, objects.FirstMissingField[r.path])
	}
	d.addError(c, d.newError(position, "the override makes it REQUIRED, but a record has no value for it").
		WithAdvice("Correct the sample or remove the mode"))
}
