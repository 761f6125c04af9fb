package migrate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/cast"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const (
	// maxPartitionsPerJob is below BigQuery's 4,000, which also counts the __NULL__ and __UNPARTITIONED__ partitions.
	maxPartitionsPerJob = 3990
	// maxInsertJobs covers the 10,000 partitions that a table can have.
	maxInsertJobs = 3

	// checksumAggregates selects the fields of a checksum. Unlike BIT_XOR, a sum does not cancel duplicate rows.
	checksumAggregates = "COUNT(*), IFNULL(CAST(MOD(SUM(CAST(FARM_FINGERPRINT(TO_JSON_STRING(" + cast.RowAlias + ")) AS BIGNUMERIC)), " +
		"9223372036854775783) AS INT64), 0)"
)

// conversion writes the queries that read a source table and convert its rows to the target definition.
type conversion struct {
	cast.Projection
	source, target table.Definition
	mapping        cast.Mapping
}

func newConversion(source, target table.Definition, mapping cast.Mapping) conversion {
	return conversion{cast.NewProjection(source.Columns, target.Columns, mapping), source, target, mapping}
}

// formatFrom returns the FROM and WHERE clauses for all rows of a table. systemTime is empty or a FOR SYSTEM_TIME clause.
func formatFrom(id table.ID, settings table.Settings, systemTime string) string {
	return fmt.Sprintf(" FROM %s AS %s%s WHERE (%s)", id.SQL(), cast.RowAlias, systemTime, settings.FormatAllPartitionsFilter(cast.RowAlias))
}

func (c conversion) formatSelect(source table.ID) string {
	expressions := slices.Clone(c.Columns)
	if c.keepsIngestionTime() {
		expressions = append(expressions, c.formatIngestionTime())
	}
	return "SELECT " + strings.Join(expressions, ", ") + formatFrom(source, c.source.Settings, "")
}

func (c conversion) keepsIngestionTime() bool {
	return c.source.IsPartitionedByIngestionTime() && c.target.IsPartitionedByIngestionTime()
}

func (c conversion) formatIngestionTime() string {
	return "TIMESTAMP_TRUNC(_PARTITIONTIME, " + c.target.TimePartitioning.Unit + ")"
}

// formatCheck returns the query for the checksum, followed by the count of each check.
func (c conversion) formatCheck(source table.ID) string {
	aggregates := []string{checksumAggregates}
	for _, check := range c.Checks {
		aggregates = append(aggregates, check.SQL)
	}
	return "SELECT " + strings.Join(aggregates, ", ") + formatFrom(source, c.source.Settings, "")
}

func (c conversion) formatInsert(source, staging table.ID) string {
	var names []string
	for _, column := range c.target.Columns {
		names = append(names, sqltext.QuoteName(column.Name))
	}
	if c.keepsIngestionTime() {
		names = append(names, "_PARTITIONTIME")
	}
	return "INSERT INTO " + staging.SQL() + " (" + strings.Join(names, ", ") + ") " + c.formatSelect(source)
}

// formatPartitionKey returns an INT64 expression that is never NULL and has one value per target
// partition, or "" if all rows go to one partition.
func (c conversion) formatPartitionKey() string {
	formatColumn := func(name string) string {
		return c.Columns[slices.IndexFunc(c.target.Columns, func(column schema.Field) bool { return table.EqualNames(column.Name, name) })]
	}
	var timestamp string
	switch ranges := c.target.RangePartitioning; {
	case ranges.Field != "":
		return fmt.Sprintf("IFNULL(CAST(DIV(CAST(LEAST(GREATEST(%s, %d), %d) AS NUMERIC) - (%[2]d), %[4]d) AS INT64), -1)",
			formatColumn(ranges.Field), ranges.Start, ranges.End, ranges.Interval)
	case c.target.TimePartitioning.Field != "":
		timestamp = "CAST(" + formatColumn(c.target.TimePartitioning.Field) + " AS TIMESTAMP)"
	case c.keepsIngestionTime():
		timestamp = "_PARTITIONTIME"
	default:
		return ""
	}
	// BigQuery has one partition for all times outside these years.
	return fmt.Sprintf(`IFNULL(UNIX_SECONDS(TIMESTAMP_TRUNC(LEAST(GREATEST(%s, TIMESTAMP "1959-12-31"), TIMESTAMP "2160-01-01"), %s)), %d)`,
		timestamp, c.target.TimePartitioning.Unit, int64(math.MinInt64/2))
}

// formatBatchBounds returns the query for the last partition key of each insert job but the final one, or math.MaxInt64 for an unused job.
func (c conversion) formatBatchBounds(source table.ID) string {
	bounds := make([]string, maxInsertJobs-1)
	for i := range bounds {
		bounds[i] = fmt.Sprintf("IFNULL(MAX(IF(position = %d, partition_key, NULL)), %d)", (i+1)*maxPartitionsPerJob, int64(math.MaxInt64))
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT partition_key, ROW_NUMBER() OVER (ORDER BY partition_key) AS position "+
		"FROM (SELECT DISTINCT %s AS partition_key%s))", strings.Join(bounds, ", "), c.formatPartitionKey(), formatFrom(source,
		c.source.Settings, ""))
}

// formatBatchFilters returns the condition to append to each insert statement.
func (c conversion) formatBatchFilters(bounds []int64) (filters []string) {
	first := int64(math.MinInt64 + 1)
	for _, last := range append(bounds, math.MaxInt64) {
		filters = append(filters, fmt.Sprintf(" AND %s BETWEEN %d AND %d", c.formatPartitionKey(), first, last))
		if last == math.MaxInt64 {
			break
		}
		first = last + 1
	}
	return filters
}
