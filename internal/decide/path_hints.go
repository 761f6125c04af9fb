package decide

import (
	"cmp"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// pathHints implements profile.PathHints for one path, from the overrides and base_schema.
type pathHints struct {
	namingStyle string
	matcher     *matcher
	// base is the column in base_schema, or nil.
	base       *schema.Field
	baseByName schema.Index
}

// PathHints returns the hints that a profile must be built with for Decide.
func (p *Policy) PathHints() profile.PathHints {
	return newPathHints(p.options.ColumnNames, p.rootMatcher, &schema.Field{Fields: p.options.BaseSchema})
}

// newPathHints returns nil if no override matches and no field at or below base is REQUIRED.
func newPathHints(namingStyle string, m *matcher, base *schema.Field) profile.PathHints {
	if base != nil && hasRequiredField(*base) {
		return &pathHints{namingStyle, m, base, base.Fields.Index()}
	}
	if m != nil {
		return &pathHints{namingStyle: namingStyle, matcher: m}
	}
	return nil
}

func hasRequiredField(field schema.Field) bool {
	return field.Mode == schema.Required || slices.ContainsFunc(field.Fields, hasRequiredField)
}

// formatBaseRequirement returns the name under which a profile records objects that lack a REQUIRED column of base_schema.
// The prefix keeps it apart from the paths of overrides.
func formatBaseRequirement(name string) string { return "\x00" + name }

func (h *pathHints) Child(key string) profile.PathHints {
	child := h.matcher.matchChild(key)
	name := cmp.Or(combineRules(child.rules()).name, deriveColumnName(key, h.namingStyle))
	return newPathHints(h.namingStyle, child, h.baseByName.Find(name))
}

func (h *pathHints) AliasGroup(key string) string {
	rules := h.matcher.rules()
	if !slices.ContainsFunc(rules, (*rule).declaresAliases) {
		return ""
	}
	return schema.Fold(cmp.Or(combineRules(rules).name, deriveColumnName(key, h.namingStyle)))
}

func (h *pathHints) Format() *temporal.Format { return combineRules(h.matcher.rules()).dateFormat }

func (h *pathHints) TupleLength() int { return len(combineRules(h.matcher.rules()).tuple) }

func (h *pathHints) RequiredNames() (names []string) {
	for _, p := range h.matcher.listLiteralChildren() {
		for _, r := range p.rules {
			if r.mode == schema.Required {
				names = append(names, r.path)
			}
		}
	}
	if h.base != nil {
		for _, field := range h.base.Fields {
			if field.Mode == schema.Required {
				names = append(names, formatBaseRequirement(field.Name))
			}
		}
	}
	return names
}

func (h *pathHints) Satisfies(name string) bool {
	return h.base != nil && name == formatBaseRequirement(h.base.Name) ||
		slices.ContainsFunc(h.matcher.rules(), func(r *rule) bool { return r.path == name })
}
