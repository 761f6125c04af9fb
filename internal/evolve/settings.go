package evolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// ListDriftedSettings returns the settings in which live is not equivalent to recorded.
// It ignores the labels and tags that recorded lacks.
func ListDriftedSettings(live, recorded table.Settings) []table.Setting {
	_, drifted := Managed{Settings: table.AllSettings}.mergeSettings(live, recorded)
	return drifted
}

// Managed lists the settings, labels and tags that a configuration controls. All others keep their live value.
type Managed struct {
	Settings     []table.Setting `json:"settings,omitempty"`
	Labels       []string        `json:"labels,omitempty"`
	ResourceTags []string        `json:"resource_tags,omitempty"`
}

// Union returns what m or other manages.
func (m Managed) Union(other Managed) Managed {
	return Managed{
		mergeSorted(m.Settings, other.Settings), mergeSorted(m.Labels, other.Labels), mergeSorted(m.ResourceTags, other.ResourceTags),
	}
}

func mergeSorted[T ~string](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// mergeSettings returns live with the managed settings of desired, and those that change.
// A setting that is equivalent, such as a column name in another case, keeps its live value.
func (m Managed) mergeSettings(live, desired table.Settings) (table.Settings, []table.Setting) {
	var changed []table.Setting
	shouldChange := func(setting table.Setting, isEquivalent bool) bool {
		if isEquivalent || !slices.Contains(m.Settings, setting) {
			return false
		}
		changed = append(changed, setting)
		return true
	}
	merged := live
	if shouldChange(table.Description, live.Description == desired.Description) {
		merged.Description = desired.Description
	}
	if shouldChange(table.FriendlyName, live.FriendlyName == desired.FriendlyName) {
		merged.FriendlyName = desired.FriendlyName
	}
	if shouldChange(table.PartitionByTime, equalTimePartitioning(live.TimePartitioning, desired.TimePartitioning)) {
		merged.TimePartitioning = desired.TimePartitioning
	}
	if shouldChange(table.PartitionByRange, equalRangePartitioning(live.RangePartitioning, desired.RangePartitioning)) {
		merged.RangePartitioning = desired.RangePartitioning
	}
	if shouldChange(table.RequirePartitionFilter, live.RequirePartitionFilter == desired.RequirePartitionFilter) {
		merged.RequirePartitionFilter = desired.RequirePartitionFilter
	}
	if shouldChange(table.Clustering, equalNameLists(live.Clustering, desired.Clustering)) {
		merged.Clustering = desired.Clustering
	}
	if shouldChange(table.PartitionExpiration, live.PartitionExpirationMs == desired.PartitionExpirationMs) {
		merged.PartitionExpirationMs = desired.PartitionExpirationMs
	}
	if shouldChange(table.ExpirationTime, live.ExpirationTime == desired.ExpirationTime) {
		merged.ExpirationTime = desired.ExpirationTime
	}
	if shouldChange(table.KMSKey, live.KMSKeyName() == desired.KMSKeyName()) {
		merged.KMSKey = desired.KMSKey
	}
	if shouldChange(table.TableConstraints, satisfiesConstraints(live.Constraints, desired.Constraints)) {
		merged.Constraints = desired.Constraints
	}
	if shouldChange(table.DefaultCollation, live.DefaultCollation == desired.DefaultCollation) {
		merged.DefaultCollation = desired.DefaultCollation
	}
	if shouldChange(table.DefaultRoundingMode, live.DefaultRoundingMode == desired.DefaultRoundingMode) {
		merged.DefaultRoundingMode = desired.DefaultRoundingMode
	}
	merged.Labels = mergeKeys(live.Labels, desired.Labels, m.Labels)
	if !maps.Equal(merged.Labels, live.Labels) {
		changed = append(changed, table.Labels)
	}
	merged.ResourceTags = mergeKeys(live.ResourceTags, desired.ResourceTags, m.ResourceTags)
	if !maps.Equal(merged.ResourceTags, live.ResourceTags) {
		changed = append(changed, table.ResourceTags)
	}
	return merged, changed
}

func mergeKeys(live, desired map[string]string, managed []string) map[string]string {
	merged := make(map[string]string, len(live))
	maps.Copy(merged, live)
	for _, key := range managed {
		delete(merged, key)
	}
	maps.Copy(merged, desired)
	return merged
}

func equalNameLists(a, b []string) bool { return slices.EqualFunc(a, b, table.EqualNames) }

func equalTimePartitioning(p, other table.TimePartitioning) bool {
	return p.Unit == other.Unit && table.EqualNames(p.Field, other.Field)
}

func equalRangePartitioning(p, other table.RangePartitioning) bool {
	p.Field, other.Field = schema.Fold(p.Field), schema.Fold(other.Field)
	return p == other
}

// satisfiesConstraints reports whether live has the desired constraints. BigQuery generates the name of an unnamed foreign key.
func satisfiesConstraints(live, desired table.Constraints) bool {
	if !equalNameLists(live.PrimaryKey, desired.PrimaryKey) || len(live.ForeignKeys) != len(desired.ForeignKeys) {
		return false
	}
	unmatched := slices.Clone(live.ForeignKeys)
	for _, desiredKey := range desired.ForeignKeys {
		i := slices.IndexFunc(unmatched, func(key table.ForeignKey) bool {
			return (desiredKey.Name == "" || desiredKey.Name == key.Name) && desiredKey.Table == key.Table &&
				equalNameLists(desiredKey.Columns, key.Columns) && equalNameLists(desiredKey.Referenced, key.Referenced)
		})
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return true
}

// ListChangedSettings returns the settings in which live is not equivalent to target, including those without an argument.
func ListChangedSettings(live, target table.Settings) []table.Setting {
	_, changed := Managed{
		Settings:     append([]table.Setting{table.DefaultCollation, table.DefaultRoundingMode}, table.AllSettings...),
		Labels:       slices.Collect(maps.Keys(live.Labels)),
		ResourceTags: slices.Collect(maps.Keys(live.ResourceTags)),
	}.mergeSettings(live, target)
	return changed
}

func (p *planner) changesPartitioning() bool {
	return p.ChangesSetting(table.PartitionByTime) || p.ChangesSetting(table.PartitionByRange)
}

// checkPartitioningChange requires a rewrite for another partitioning, and clears the settings that belong to the old one.
func (p *planner) checkPartitioningChange() {
	if !p.changesPartitioning() {
		return
	}
	target, argument := &p.Target.Settings, table.PartitionByTime
	if p.ChangesSetting(table.PartitionByRange) {
		argument = table.PartitionByRange
	}
	if p.ChangesSetting(table.PartitionByRange) && target.RangePartitioning.Field != "" {
		target.TimePartitioning = table.TimePartitioning{}
	} else if target.TimePartitioning.Unit != "" {
		target.RangePartitioning = table.RangePartitioning{}
	}
	if target.TimePartitioning.Unit == "" {
		target.PartitionExpirationMs = 0
	}
	if !target.IsPartitioned() && target.RequirePartitionFilter {
		// If it is still configured, checkLimits rejects it.
		target.RequirePartitionFilter = p.desired.RequirePartitionFilter
		p.ChangedSettings = append(p.ChangedSettings, table.RequirePartitionFilter)
	}
	p.ChangedSettings = mergeSorted(p.ChangedSettings, ListChangedSettings(p.live.Settings, *target))
	p.requireRewrite(argument, "Partitioning cannot change in place",
		fmt.Sprintf("The table is %s, and would have to be %s. BigQuery sets partitioning when it creates a table.",
			p.live.DescribePartitioning(), target.DescribePartitioning()), "Revert "+string(argument)+".", recreateRemedy)
}

// checkSettingChanges rejects what BigQuery cannot change, and what would delete rows.
func (p *planner) checkSettingChanges() {
	if p.ChangesSetting(table.KMSKey) && (p.live.KMSKey == "" || p.Target.KMSKey == "") {
		p.addError(table.KMSKey, "The kind of encryption cannot change",
			"BigQuery can replace a table's KMS key, but adds or removes one only by copying the table. "+
				"Either revert encryption_configuration, or make that copy with `bq cp` first.")
	}
	p.checkExpiration(table.ExpirationTime, p.live.ExpirationTime, p.Target.ExpirationTime, "the table at that time")
	expiration, deleted := p.live.PartitionExpirationMs, "all older partitions immediately"
	if p.changesPartitioning() {
		expiration, deleted = 0, deleted+", and under another partitioning even the same age affects other rows"
	}
	p.checkExpiration(table.PartitionExpiration, expiration, p.Target.PartitionExpirationMs, deleted)
}

func (p *planner) checkExpiration(setting table.Setting, from, to int64, deleted string) {
	if p.desired.DeletionProtection && to != 0 && (from == 0 || to < from) {
		p.addError(setting, "The table is protected",
			"Setting or shortening %s makes BigQuery delete %s. To proceed, first apply deletion_protection = false on its own.", setting, deleted)
	}
}
