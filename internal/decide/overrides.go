package decide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/temporal"
)

// Override is the user's settings for the columns at one path. Loads hash its JSON form into state.
type Override struct {
	Type         string   `json:"type"`
	Name         string   `json:"name"`
	Mode         string   `json:"mode"`
	Description  string   `json:"description"`
	PolicyTags   []string `json:"policy_tags"`
	Format       string   `json:"format"`
	NestedArrays string   `json:"nested_arrays"`
	Tuple        []string `json:"tuple"`
	Exclude      bool     `json:"exclude"`
	// Unset, these are omitted from the JSON form, which keeps the hashes in existing state valid.
	Aliases  []string `json:"aliases,omitempty"`
	Optional bool     `json:"optional,omitzero"`
}

// settings are one or more overrides, parsed. Unset fields are zero.
type settings struct {
	// declared has the specified Type and Parameters.
	declared     schema.Field
	name         string
	mode         schema.Mode
	description  string
	policyTags   []string
	dateFormat   *temporal.Format
	nestedArrays string
	tuple        []string
	exclude      bool
	// isSet distinguishes an empty override, which turns warnings into notes, from no override.
	isSet bool
}

// rule is one override with its path.
type rule struct {
	settings
	path  string
	parts []string
	// literalCount is the number of parts without a wildcard, and globCount of those with a wildcard among other text.
	literalCount, globCount int
	// isOptional permits the rule to match no column.
	isOptional bool
	aliasCount int
	// aliasTarget is set on the rule of an alias. It is the last part of the path that lists the alias.
	aliasTarget string
}

func (r *rule) hasWildcard() bool { return r.literalCount < len(r.parts) }

// canDeclareColumn is false for a path in jq or JSONPath syntax, such as "$.items[].id", which is a mistake and not a new column.
func (r *rule) canDeclareColumn() bool {
	isQuerySyntax := func(part string) bool { return part == "" || part == "$" || strings.HasSuffix(part, "]") }
	return !r.hasWildcard() && !r.exclude && !r.isOptional && !slices.ContainsFunc(r.parts, isQuerySyntax)
}

// endsWithKey reports whether the path ends in key, in the same letter case.
func (r *rule) endsWithKey(key string) bool {
	return r.path == key || strings.HasSuffix(r.path, "."+key)
}

func (p *Policy) compileOverrides() error {
	var errs []error
	root := &pattern{byPart: map[string]*pattern{}}
	for _, path := range slices.Sorted(maps.Keys(p.options.Overrides)) {
		if err := p.compileOverride(root, path, p.options.Overrides[path]); err != nil {
			errs = append(errs, fmt.Errorf("override %q: %w", path, err))
		}
	}
	if len(p.rules) > 0 {
		p.rootMatcher = &matcher{namingStyle: p.options.ColumnNames}
		p.rootMatcher.addPattern(root)
	}
	return errors.Join(errs...)
}

func (p *Policy) compileOverride(root *pattern, path string, override Override) error {
	parsed, err := override.parseSettings()
	if err != nil {
		return err
	}
	r := &rule{settings: parsed, path: path, parts: strings.Split(path, "."), isOptional: override.Optional, aliasCount: len(override.Aliases)}
	for _, part := range r.parts {
		if isGlob(part) {
			r.globCount++
		} else if !hasWildcard(part) {
			r.literalCount++
		}
	}
	root.addRule(r)
	p.rules = append(p.rules, r)
	aliasRules, err := r.buildAliasRules(override.Aliases, p.options.ColumnNames)
	for _, aliasRule := range aliasRules {
		root.addRule(aliasRule)
	}
	return err
}

func (o Override) parseSettings() (s settings, err error) {
	s = settings{
		name: o.Name, description: o.Description, policyTags: o.PolicyTags,
		nestedArrays: o.NestedArrays, tuple: o.Tuple, exclude: o.Exclude, isSet: true,
	}
	if o.Mode != "" {
		if s.mode, err = schema.ParseMode(o.Mode); err != nil {
			return s, err
		}
	}
	if o.Format != "" {
		if s.dateFormat, err = temporal.ParseFormat(o.Format); err != nil {
			return s, err
		}
	}
	if o.Type != "" {
		if err = s.parseType(o.Type); err != nil {
			return s, err
		}
	}
	if o.NestedArrays != "" {
		if err = NormalizeChoice("nested_arrays", &s.nestedArrays, NestedArrayModes); err != nil {
			return s, err
		}
	}
	return s, s.checkNames()
}

func (s *settings) parseType(text string) (err error) {
	if s.declared, err = schema.ParseType(text); err != nil {
		return err
	}
	if s.declared.IsRepeated() {
		s.mode = schema.Repeated
	}
	switch {
	case len(s.declared.Fields) > 0:
		return errors.New(`write type = "RECORD", and give each field an override of its own`)
	case s.declared.Type == schema.Record:
		return nil
	case len(s.tuple) > 0:
		return errors.New("tuple makes the column a RECORD: set the types of its fields in overrides of their own")
	case s.contradictsDateFormat(s.declared.Type):
		return fmt.Errorf("format %q produces a %s, which %s cannot represent", s.dateFormat, s.dateFormat.Type(), s.declared.Type)
	}
	return s.declared.CheckDefinition()
}

// contradictsDateFormat reports whether there is a date format whose values t cannot represent as dates or times.
func (s *settings) contradictsDateFormat(t schema.Type) bool {
	return s.dateFormat != nil && (!t.IsTemporal() || !s.dateFormat.Type().WidensTo(t))
}

func (s *settings) checkNames() error {
	if s.name != "" {
		if err := schema.CheckName(s.name); err != nil {
			return fmt.Errorf("name: %w", err)
		}
	}
	fields := make(schema.Schema, len(s.tuple))
	for i, name := range s.tuple {
		fields[i] = schema.Field{Name: name, Type: schema.String}
	}
	if err := fields.Validate(); err != nil {
		return fmt.Errorf("tuple: %w", err)
	}
	return nil
}

// combineRules merges the settings of the rules. For each setting, the most specific path takes precedence.
func combineRules(rules []*rule) (s settings) {
	rules = slices.SortedFunc(slices.Values(rules), func(a, b *rule) int {
		return cmp.Or(cmp.Compare(a.literalCount, b.literalCount), cmp.Compare(a.globCount, b.globCount),
			cmp.Compare(len(b.parts), len(a.parts)), cmp.Compare(a.path, b.path))
	})
	for _, r := range rules {
		if r.declared.Type != "" {
			s.declared = r.declared
			if s.contradictsDateFormat(r.declared.Type) {
				s.dateFormat = nil
			}
		}
		if r.policyTags != nil {
			s.policyTags = r.policyTags
		}
		if len(r.tuple) > 0 {
			s.tuple = r.tuple
		}
		s.name, s.mode, s.description = cmp.Or(r.name, s.name), cmp.Or(r.mode, s.mode), cmp.Or(r.description, s.description)
		s.dateFormat, s.nestedArrays = cmp.Or(r.dateFormat, s.dateFormat), cmp.Or(r.nestedArrays, s.nestedArrays)
		s.exclude, s.isSet = s.exclude || r.exclude, true
	}
	return s
}
