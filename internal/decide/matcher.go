package decide

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// The wildcards of an override's path: one part, and any number of parts.
const (
	anyPart  = "*"
	anyParts = "**"
)

func hasWildcard(part string) bool { return strings.Contains(part, anyPart) }

// isGlob reports whether a part has a wildcard among other text, as in "*email*". That wildcard matches any text in one name.
func isGlob(part string) bool { return hasWildcard(part) && part != anyPart && part != anyParts }

func compileGlob(part string) *regexp.Regexp {
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(foldPath(part), "")), `\*`, ".*") + "$")
}

// foldPath ignores letter case and Unicode composition, since Terraform normalizes an override's path to NFC.
func foldPath(path string) string { return schema.Fold(norm.NFC.String(path)) }

// pattern is a node in the trie of all override paths.
type pattern struct {
	// part has the letter case of the first path that contains it.
	part string
	// children are in the order of the sorted paths, and byPart indexes them by folded part.
	children []*pattern
	byPart   map[string]*pattern
	// globs are the children whose part is a glob, and glob is that part, compiled.
	globs []*pattern
	glob  *regexp.Regexp
	rules []*rule
	// declaresColumn is set when a path without wildcards sets a type here or below.
	declaresColumn bool
}

func (p *pattern) addRule(r *rule) {
	for _, part := range r.parts {
		child := p.byPart[foldPath(part)]
		if child == nil {
			child = &pattern{part: part, byPart: map[string]*pattern{}}
			p.byPart[foldPath(part)] = child
			p.children = append(p.children, child)
			if isGlob(part) {
				child.glob = compileGlob(part)
				p.globs = append(p.globs, child)
			}
		}
		child.declaresColumn = child.declaresColumn || r.declared.Type != "" && r.canDeclareColumn()
		p = child
	}
	p.rules = append(p.rules, r)
}

// matcher is the set of patterns that match one path. A nil matcher matches nothing.
type matcher struct {
	namingStyle string
	patterns    []*pattern
}

// addPattern adds p, which may be nil, and each ** that follows it and can match zero parts.
func (m *matcher) addPattern(p *pattern) {
	for ; p != nil && !slices.Contains(m.patterns, p); p = p.byPart[anyParts] {
		m.patterns = append(m.patterns, p)
	}
}

// matchChild returns the matcher for a key. An override may refer to it by the key itself,
// by the column name derived from it, or by the name that another override or an alias gives it.
func (m *matcher) matchChild(key string) *matcher {
	if m == nil || len(m.patterns) == 0 {
		return nil
	}
	child := &matcher{namingStyle: m.namingStyle}
	for _, p := range m.patterns {
		if p.part == anyParts {
			child.addPattern(p)
		}
		child.addPattern(p.byPart[anyPart])
	}
	child.addMatches(m, key)
	child.addMatches(m, deriveColumnName(key, m.namingStyle))
	// Each name can add patterns, whose rules can give further names.
	for visited := 0; visited != len(child.patterns); visited++ {
		for _, r := range child.patterns[visited].rules {
			if r.isAlias() {
				child.addMatches(m, r.aliasTarget)
			}
			if r.name != "" {
				child.addMatches(m, r.name)
			}
		}
	}
	if len(child.patterns) == 0 {
		return nil
	}
	return child
}

// addMatches adds the patterns that name reaches from those of parent. A name may contain dots.
func (m *matcher) addMatches(parent *matcher, name string) {
	name = foldPath(name)
	parts := strings.Split(name, ".")
	for _, p := range parent.patterns {
		for _, child := range p.globs {
			if child.glob.MatchString(name) {
				m.addPattern(child)
			}
		}
		// An alias is one part even if it contains dots.
		m.addPattern(p.byPart[name])
		for i := 0; i < len(parts) && p != nil; i++ {
			p = p.byPart[parts[i]]
		}
		m.addPattern(p)
	}
}

// mergeMatchers returns a matcher with the patterns of both.
func mergeMatchers(a, b *matcher) *matcher {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	merged := &matcher{a.namingStyle, slices.Clone(a.patterns)}
	for _, p := range b.patterns {
		merged.addPattern(p)
	}
	return merged
}

func (m *matcher) rules() (rules []*rule) {
	if m != nil {
		for _, p := range m.patterns {
			rules = append(rules, p.rules...)
		}
	}
	return rules
}

// listLiteralChildren returns the patterns one level down that are not wildcards.
func (m *matcher) listLiteralChildren() (literals []*pattern) {
	if m != nil {
		for _, p := range m.patterns {
			for _, child := range p.children {
				if !hasWildcard(child.part) {
					literals = append(literals, child)
				}
			}
		}
	}
	return literals
}

func (m *matcher) declaresChild() bool {
	return slices.ContainsFunc(m.listLiteralChildren(), func(p *pattern) bool { return p.declaresColumn })
}

// findDescendantRule returns a rule that satisfies predicate and could apply to a key at some depth below this path, or nil.
func (m *matcher) findDescendantRule(predicate func(*rule) bool) *rule {
	var queue []*pattern
	for _, p := range m.patterns {
		if p.part == anyParts {
			queue = append(queue, p)
		} else {
			queue = append(queue, p.children...)
		}
	}
	for ; len(queue) > 0; queue = append(queue[1:], queue[0].children...) {
		if index := slices.IndexFunc(queue[0].rules, predicate); index >= 0 {
			return queue[0].rules[index]
		}
	}
	return nil
}
