package evolve

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// BigQuery's limits on a table's settings.
const (
	maxDescriptionLength = 16_384
	maxLabels            = 64
	maxLabelLength       = 63
	maxClusteringColumns = 4
	maxPrimaryKeyColumns = 16
	maxPartitions        = 10_000

	// minExpirationTime is in 2001. A smaller value is a duration or a time in seconds.
	minExpirationTime = 1_000_000_000_000
)

var clusteringTypes = []schema.Type{
	schema.BigNumeric, schema.Boolean, schema.Date, schema.DateTime, schema.Geography,
	schema.Integer, schema.Numeric, schema.Range, schema.String, schema.Timestamp,
}

var keyTypes = []schema.Type{
	schema.BigNumeric, schema.Boolean, schema.Date, schema.DateTime, schema.Integer, schema.Numeric, schema.String, schema.Timestamp,
}

// checkLimits rejects changed settings that are invalid on any table.
func (p *planner) checkLimits() {
	target, ranges := p.Target, p.Target.RangePartitioning
	check := func(setting table.Setting, isInvalid bool, format string, args ...any) {
		if isInvalid && p.ChangesSetting(setting) {
			p.addError(setting, "Invalid "+string(setting), format, args...)
		}
	}
	check(table.Description, utf8.RuneCountInString(target.Description) > maxDescriptionLength,
		"A table's description has at most %d characters.", maxDescriptionLength)
	check(table.Clustering, len(target.Clustering) > maxClusteringColumns, "A table has at most %d clustering columns.", maxClusteringColumns)
	check(table.TableConstraints, len(target.Constraints.PrimaryKey) > maxPrimaryKeyColumns, "A primary key has at most %d columns.",
		maxPrimaryKeyColumns)
	check(table.ExpirationTime, target.ExpirationTime != 0 && target.ExpirationTime < minExpirationTime,
		"%d is before the year 2001. Give the time in milliseconds since 1970, or 0 for never.", target.ExpirationTime)
	check(table.PartitionByRange, ranges.Field != "" && !isValidRange(ranges),
		"The range needs a start below its end and a positive interval that divides it into at most %d partitions.", maxPartitions)
	partitioned := p.desired.PartitioningUnknown || target.IsPartitioned()
	check(table.RequirePartitionFilter, target.RequirePartitionFilter && !partitioned,
		"Only a partitioned table can require a partition filter.")
	check(table.Labels, len(target.Labels) > maxLabels,
		"The table would have %d labels, and BigQuery allows %d.", len(target.Labels), maxLabels)
	for _, key := range slices.Sorted(maps.Keys(p.desired.Labels)) {
		first, _ := utf8.DecodeRuneInString(key)
		check(table.Labels, !unicode.In(first, unicode.L) || !isValidLabelText(key) || !isValidLabelText(p.desired.Labels[key]),
			"Label %q: keys and values have at most %d lower-case letters, digits, underscores and dashes, and keys start with a letter.",
			key, maxLabelLength)
	}
}

func isValidLabelText(text string) bool {
	return utf8.RuneCountInString(text) <= maxLabelLength && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && !unicode.In(r, unicode.Ll, unicode.Lo, unicode.Lm, unicode.N)
	})
}

func isValidRange(p table.RangePartitioning) bool {
	width := new(big.Int).Sub(big.NewInt(p.End), big.NewInt(p.Start))
	maxWidth := new(big.Int).Mul(big.NewInt(p.Interval), big.NewInt(maxPartitions))
	return width.Sign() > 0 && width.Cmp(maxWidth) <= 0
}

// checkSettingColumns rejects changed settings that name a missing column or one of an unsupported type.
func (p *planner) checkSettingColumns() {
	_, isRewrite := p.FindRewrite()
	if len(p.ChangedSettings) == 0 && !isRewrite {
		return
	}
	target, columns := p.Target, p.Target.Columns.Index()
	check := func(setting table.Setting, names []string, types ...schema.Type) {
		if !p.ChangesSetting(setting) && !isRewrite {
			return
		}
		summary := "Invalid " + string(setting)
		for i, name := range names {
			switch column := columns.Find(name); {
			case column == nil:
				p.addError(setting, summary, "The table has no top-level column %q.", name)
			case table.ContainsName(names[:i], name):
				p.addError(setting, summary, "Column %q is listed twice.", name)
			case column.IsRepeated() || !slices.Contains(types, column.Type):
				p.addError(setting, summary, "Column %q is %s, and here BigQuery accepts only %s. "+
					"If the column comes from samples, an override can give it another type.", name, column.Summary(), joinTypes(types))
			}
		}
	}
	if time := target.TimePartitioning; time.Field != "" && time.Unit == "HOUR" {
		check(table.PartitionByTime, []string{time.Field}, schema.Timestamp, schema.DateTime)
	} else if time.Field != "" {
		check(table.PartitionByTime, []string{time.Field}, schema.Timestamp, schema.DateTime, schema.Date)
	}
	if field := target.RangePartitioning.Field; field != "" {
		check(table.PartitionByRange, []string{field}, schema.Integer)
	}
	check(table.Clustering, target.Clustering, clusteringTypes...)
	check(table.TableConstraints, target.Constraints.PrimaryKey, keyTypes...)
	for _, key := range target.Constraints.ForeignKeys {
		check(table.TableConstraints, key.Columns, keyTypes...)
	}
}

func joinTypes(types []schema.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = string(t)
	}
	return strings.Join(names, ", ")
}
