package evolve

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bqschema/terraform-provider-bqschema/internal/cast"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// policyProperties are the members of a column, other than policyTags, that restrict access to its values.
var policyProperties = []string{"categories", "dataGovernanceTagsInfo", "dataPolicies", "dataPolicyList"}

// extractPolicies returns a comparable placeholder Field with only the policy tags and data policies of field.
func extractPolicies(field schema.Field) schema.Field {
	policies := schema.Field{Type: schema.String, PolicyTags: field.PolicyTags, Other: maps.Clone(field.Other)}
	maps.DeleteFunc(policies.Other, func(name string, _ jsontext.Value) bool { return !slices.Contains(policyProperties, name) })
	return policies
}

func hasPolicies(field schema.Field) bool {
	return len(field.PolicyTags)+len(extractPolicies(field).Other) > 0
}

// listDistinctPolicies returns each combination of policies that occurs in columns, at any depth.
func listDistinctPolicies(columns ...schema.Field) (distinct []schema.Field) {
	for _, field := range schema.Schema(columns).All() {
		if !hasPolicies(*field) {
			continue
		}
		policies := extractPolicies(*field)
		isEqual := func(other schema.Field) bool {
			return len(schema.Diff(schema.Schema{other}, schema.Schema{policies})) == 0
		}
		if !slices.ContainsFunc(distinct, isEqual) {
			distinct = append(distinct, policies)
		}
	}
	return distinct
}

// inheritPolicies gives target, which receives the values of sources, their policies.
// Policies that target states itself take precedence. BigQuery accepts policies only on leaf fields.
func (p *planner) inheritPolicies(path string, target *schema.Field, sources []schema.Field) {
	if target.Type == schema.Record {
		for i := range target.Fields {
			field := &target.Fields[i]
			var fieldSources []schema.Field
			for _, source := range sources {
				if source.Type == schema.Record {
					fieldSources = append(fieldSources, findSourceColumns(*field, source.Fields, nil)...)
				} else {
					fieldSources = append(fieldSources, source)
				}
			}
			p.inheritPolicies(schema.Path(path, field.Name), field, fieldSources)
		}
		return
	}
	switch policies := listDistinctPolicies(sources...); {
	case len(policies) == 0:
	case len(policies) > 1 && target.PolicyTags == nil:
		p.addError(ColumnsArgument, "A column cannot inherit several policies",
			"Column %q would receive values that are protected by %d different policy tags or data policies, and a column can have only one. "+
				"Set its policy tag explicitly (for samples: overrides = { %[1]q = { policy_tags = [\"...\"] } }).", path, len(policies))
	case len(policies) == 1:
		if target.PolicyTags == nil {
			target.PolicyTags = policies[0].PolicyTags
		}
		if len(policies[0].Other) > 0 {
			maps.Copy(policies[0].Other, target.Other)
			target.Other = policies[0].Other
		}
	}
}

// protectNewColumns gives each column that live lacks the policies of the live columns that received its sample keys before.
// priorShape is the shape of the last apply, which records the keys of columns that an override renamed.
func (p *planner) protectNewColumns(parent string, desired, live, priorShape schema.Schema) {
	liveIndex, priorIndex := live.Index(), priorShape.Index()
	protected := slices.DeleteFunc(slices.Clone(live), func(field schema.Field) bool { return len(listDistinctPolicies(field)) == 0 })
	if len(protected) == 0 {
		return
	}
	for i := range desired {
		field := &desired[i]
		path := schema.Path(parent, field.Name)
		existing := liveIndex.Find(field.Name)
		if existing == nil {
			p.inheritPolicies(path, field, findSourceColumns(*field, protected, priorIndex))
			continue
		}
		var priorFields schema.Schema
		if prior := priorIndex.Find(field.Name); prior != nil {
			priorFields = prior.Fields
		}
		p.protectNewColumns(path, field.Fields, existing.Fields, priorFields)
	}
}

// findSourceColumns returns the live columns that share a name or a sample key with field.
func findSourceColumns(field schema.Field, live schema.Schema, priorShape schema.Index) (sources []schema.Field) {
	names := listSourceNames(field)
	for _, column := range live {
		columnNames := listSourceNames(column)
		if prior := priorShape.Find(column.Name); prior != nil {
			columnNames = listSourceNames(*prior)
		}
		if slices.ContainsFunc(columnNames, func(name string) bool { return slices.Contains(names, name) }) {
			sources = append(sources, column)
		}
	}
	return sources
}

// listSourceNames returns the case-folded names under which samples contain the values of field.
func listSourceNames(field schema.Field) []string {
	names := []string{schema.Fold(field.Name)}
	if field.Statistics != nil {
		for _, name := range field.Statistics.SourceNames {
			names = append(names, schema.Fold(name))
		}
	}
	return names
}

// listReadPolicies returns the policies of the live columns whose values an SQL expression may read by name, or as part of the whole row.
// The column's own stored value needs no entry, since a converted column keeps its policies.
func listReadPolicies(expression string, live schema.Schema) (columns []schema.Field) {
	tokens, _ := sqltext.Tokenize(expression)
	// A name followed by a field name reads only that field.
	isFullyReferenced := map[string]bool{}
	for i, token := range tokens {
		if selectsField := i+2 < len(tokens) && tokens[i+1].Is(".") && tokens[i+2].IsName(); token.IsName() && !selectsField {
			isFullyReferenced[schema.Fold(token.Name())] = true
		}
	}
	if isFullyReferenced[schema.Fold(cast.RowAlias)] {
		return listDistinctPolicies(live...)
	}
	for _, field := range live.All() {
		if isFullyReferenced[schema.Fold(field.Name)] {
			columns = append(columns, listDistinctPolicies(*field)...)
		}
	}
	return columns
}

// ListPolicyChanges returns the paths of the columns that have other policy tags or data policies in actual than in expected.
func ListPolicyChanges(expected, actual schema.Schema) (paths []string) {
	for _, change := range schema.Diff(expected, actual) {
		if isPolicyChange(change) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

func isPolicyChange(change schema.Change) bool {
	return change.Property == "policyTags" || slices.Contains(policyProperties, change.Property)
}

// HasDataPolicies reports whether a column has a policy other than a policy tag.
func HasDataPolicies(columns schema.Schema) bool {
	return slices.ContainsFunc(listDistinctPolicies(columns...), func(policies schema.Field) bool { return len(policies.Other) > 0 })
}
