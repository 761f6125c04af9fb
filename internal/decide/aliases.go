package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/hcltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// buildAliasRules returns a rule for each alias of r. It applies to the alias in the same
// parent object, and gives that key the name, and thereby the overrides, of r's column.
func (r *rule) buildAliasRules(aliases []string, namingStyle string) (rules []*rule, err error) {
	parent, target := r.parts[:len(r.parts)-1], r.parts[len(r.parts)-1]
	if len(aliases) > 0 && hasWildcard(target) {
		return nil, errors.New("aliases require a path whose last part has no wildcard")
	}
	for _, alias := range aliases {
		if alias == "" || hasWildcard(alias) {
			return nil, fmt.Errorf("alias %q must be a key of the column's parent, without wildcards", alias)
		}
		rules = append(rules, &rule{
			settings: settings{name: deriveColumnName(target, namingStyle)},
			path:     r.path, parts: append(slices.Clip(parent), alias), aliasTarget: target,
			// Every override takes precedence.
			literalCount: -1,
		})
	}
	return rules, nil
}

func (r *rule) isAlias() bool { return r.literalCount < 0 }

// hasAliases reports whether an override with aliases applies to the group.
func (g *keyGroup) hasAliases() bool { return slices.ContainsFunc(g.rules, (*rule).declaresAliases) }

func (r *rule) declaresAliases() bool { return r.aliasCount > 0 }

// checkAliases rejects a record that has more than one of the column's keys, and overrides that do not define one column.
func (d *decider) checkAliases(c *format.Column, group *keyGroup) {
	colliding := slices.DeleteFunc(slices.Clone(group.keys), func(key *profile.Node) bool { return !key.FirstCollision.IsSet() })
	slices.SortStableFunc(colliding, func(a, b *profile.Node) int { return a.FirstCollision.Compare(b.FirstCollision) })
	if len(colliding) > 1 {
		d.addError(c, c.NewAliasConflict(colliding[0].Name, colliding[1].Name, d.files.Locate(colliding[0].FirstCollision)))
	}
	var target *rule
	for _, r := range group.rules {
		if !r.isAlias() {
			continue
		}
		target = cmp.Or(target, r)
		if schema.Fold(r.name) != schema.Fold(target.name) {
			d.addError(c, d.newError(c.Node.First, "its keys are aliases in both of the overrides %q and %q", target.path, r.path).
				WithAdvice("List all keys of a column in one override"))
			return
		}
	}
	for _, key := range group.keys {
		isSplitAtDot := func(r *rule) bool {
			return r.declaresAliases() && strings.HasSuffix(foldPath("."+r.path), foldPath("."+key.Name))
		}
		if strings.Contains(key.Name, ".") && slices.ContainsFunc(group.rules, isSplitAtDot) {
			d.addError(c, d.newError(key.First, "the key %q contains a dot, so an override with aliases must use the column's name", key.Name).
				WithRemedy("In place of that override", c.Override(`aliases = ["..."]`)))
		}
	}
}

func formatAliasOverride(c *format.Column, alias string) diag.Setting {
	return c.Override("aliases = [" + hcltext.Quote(alias) + "]")
}
