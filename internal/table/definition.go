package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

// Definition is a table's definition.
type Definition struct {
	Columns schema.Schema
	Settings
}

// Settings are a table's properties other than its columns. The zero value means not set.
type Settings struct {
	Description, FriendlyName string
	Labels, ResourceTags      map[string]string
	TimePartitioning          TimePartitioning
	RangePartitioning         RangePartitioning
	RequirePartitionFilter    bool
	Clustering                []string
	// PartitionExpirationMs is an age and ExpirationTime a Unix time, both in milliseconds.
	PartitionExpirationMs, ExpirationTime int64
	KMSKey                                string
	Constraints                           Constraints
	// DefaultCollation and DefaultRoundingMode apply to new columns. They have no argument, but a rewrite keeps them.
	DefaultCollation, DefaultRoundingMode string
}

// TimePartitioning without a Field partitions by ingestion time.
type TimePartitioning struct {
	Unit, Field string
}

// RangePartitioning partitions by an INTEGER column.
type RangePartitioning struct {
	Field                string
	Start, End, Interval int64
}

// Constraints are a table's keys.
type Constraints struct {
	PrimaryKey  []string
	ForeignKeys []ForeignKey
}

// ContainsColumn reports whether column is part of the primary key or of a foreign key.
func (c Constraints) ContainsColumn(column string) bool {
	return ContainsName(c.PrimaryKey, column) ||
		slices.ContainsFunc(c.ForeignKeys, func(key ForeignKey) bool { return ContainsName(key.Columns, column) })
}

// ForeignKey pairs Columns with the Referenced columns of another table.
type ForeignKey struct {
	Name                string
	Table               ID
	Columns, Referenced []string
}

// Setting names one of the Settings by its argument. The names are stored in state.
type Setting string

// The settings.
const (
	Description            Setting = "description"
	FriendlyName           Setting = "friendly_name"
	Labels                 Setting = "labels"
	ResourceTags           Setting = "resource_tags"
	PartitionByTime        Setting = "time_partitioning"
	PartitionByRange       Setting = "range_partitioning"
	RequirePartitionFilter Setting = "require_partition_filter"
	Clustering             Setting = "clustering"
	PartitionExpiration    Setting = "time_partitioning.expiration_ms"
	ExpirationTime         Setting = "expiration_time"
	KMSKey                 Setting = "encryption_configuration"
	TableConstraints       Setting = "table_constraints"
)

// The settings without an argument.
const (
	DefaultCollation    Setting = "default_collation"
	DefaultRoundingMode Setting = "default_rounding_mode"
)

// AllSettings lists every Setting that has an argument.
var AllSettings = []Setting{
	Description, FriendlyName, Labels, ResourceTags, PartitionByTime, PartitionByRange,
	RequirePartitionFilter, Clustering, PartitionExpiration, ExpirationTime, KMSKey, TableConstraints,
}

// KMSKeyName returns KMSKey without the key version, which BigQuery can add in a response and rejects in a job.
func (s Settings) KMSKeyName() string {
	name, _, _ := strings.Cut(s.KMSKey, "/cryptoKeyVersions/")
	return name
}

// IsPartitioned reports whether the table has time or range partitioning.
func (s Settings) IsPartitioned() bool {
	return s.TimePartitioning.Unit != "" || s.RangePartitioning.Field != ""
}

// IsPartitionedByIngestionTime reports whether the table has the pseudocolumn _PARTITIONTIME.
func (s Settings) IsPartitionedByIngestionTime() bool {
	return s.TimePartitioning.Unit != "" && s.TimePartitioning.Field == ""
}

// DescribePartitioning describes how the table is partitioned.
func (s Settings) DescribePartitioning() string {
	switch time, ranges := s.TimePartitioning, s.RangePartitioning; {
	case ranges.Field != "":
		return fmt.Sprintf("partitioned by ranges of %q from %d to %d in steps of %d",
			ranges.Field, ranges.Start, ranges.End, ranges.Interval)
	case time.Field != "":
		return fmt.Sprintf("partitioned by %s of %q", time.Unit, time.Field)
	case time.Unit != "":
		return fmt.Sprintf("partitioned by %s of ingestion time", time.Unit)
	}
	return "not partitioned"
}

// FindSettingUsing returns the setting that depends on a top-level column, or "".
func (s Settings) FindSettingUsing(column string) Setting {
	switch {
	case EqualNames(s.TimePartitioning.Field, column):
		return PartitionByTime
	case EqualNames(s.RangePartitioning.Field, column):
		return PartitionByRange
	case ContainsName(s.Clustering, column):
		return Clustering
	case s.Constraints.ContainsColumn(column):
		return TableConstraints
	}
	return ""
}

// FormatAllPartitionsFilter returns a condition that is true for every row of alias, and satisfies RequirePartitionFilter.
func (s Settings) FormatAllPartitionsFilter(alias string) string {
	if !s.RequirePartitionFilter {
		return "TRUE"
	}
	column, minimum := "_PARTITIONTIME", `"0001-01-01"`
	if field := s.TimePartitioning.Field; field != "" {
		column = alias + "." + sqltext.QuoteName(field)
	} else if field := s.RangePartitioning.Field; field != "" {
		column, minimum = alias+"."+sqltext.QuoteName(field), strconv.FormatInt(math.MinInt64, 10)
	}
	return column + " IS NULL OR " + column + " >= " + minimum
}

// EqualNames compares two column names case-insensitively, as BigQuery does.
func EqualNames(a, b string) bool { return schema.Fold(a) == schema.Fold(b) }

// ContainsName reports whether names contains the column name, case-insensitively.
func ContainsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return EqualNames(name, other) })
}

// CheckType returns an error unless tableType, as the API reports it, is that of a table that stores its own rows.
func CheckType(id ID, tableType string) error {
	kind := "a " + strings.ToLower(strings.ReplaceAll(tableType, "_", " "))
	switch tableType {
	case "TABLE", "":
		return nil
	case "EXTERNAL":
		kind = "an external table"
	}
	return fmt.Errorf("%s is %s, and bqschema_table manages only ordinary tables: keep it in google_bigquery_table", id, kind)
}
