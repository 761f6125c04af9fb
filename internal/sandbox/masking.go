package sandbox

import (
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

type maskingStatistics struct {
	Applied bool `json:"dataMaskingApplied"`
}

func hasColumnPolicy(f data.Field) bool {
	return f.PolicyTags != nil || len(f.DataPolicies) > 0
}

// isProtected reports whether f or a field nested in it has a policy tag or a data policy.
func isProtected(f data.Field) bool {
	return hasColumnPolicy(f) || slices.ContainsFunc(f.Fields, isProtected)
}

// maskRow returns a copy of row in which the protected values are NULL.
func maskRow(fields []data.Field, row data.Row) data.Row {
	masked := slices.Clone(row)
	for i := range min(len(fields), len(row)) {
		switch f := fields[i]; {
		case hasColumnPolicy(f):
			masked[i] = data.Value{}
		case f.Mode != data.Repeated:
			masked[i].Items = maskRow(f.Fields, row[i].Items)
		default:
			masked[i].Items = slices.Clone(row[i].Items)
			for j, element := range row[i].Items {
				masked[i].Items[j].Items = maskRow(f.Fields, element.Items)
			}
		}
	}
	return masked
}
