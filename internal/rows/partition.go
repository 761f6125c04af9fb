package rows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/sqltext"
)

const (
	nullPartitionID = "__NULL__"
	unpartitionedID = "__UNPARTITIONED__"

	// Dates outside these years are in the partition unpartitionedID.
	minPartitionYear, maxPartitionYear = 1960, 2159
)

// partition is a predicate, or else an id.
type partition struct {
	filter
	id string
}

// partitionIDPattern also matches an id in quotes, and a date with dashes.
var partitionIDPattern = lazyRegexp(`^['"]?(?i:(-?\d+|\d{4}(?:-\d\d){1,2}|__NULL__|__UNPARTITIONED__))['"]?$`)

// parsePartitions also accepts several ids in one entry, separated by commas.
func parsePartitions(entries []string) ([]partition, error) {
	var partitions []partition
	for _, entry := range entries {
		texts := strings.Split(entry, ",")
		if slices.ContainsFunc(texts, func(text string) bool { return !partitionIDPattern().MatchString(strings.TrimSpace(text)) }) {
			texts = []string{entry}
		}
		for _, text := range texts {
			p, err := parsePartition(text)
			if err != nil {
				return nil, err
			}
			partitions = append(partitions, p)
		}
	}
	return partitions, nil
}

func parsePartition(text string) (partition, error) {
	f, err := parseFilter(text)
	switch {
	case err != nil:
		return partition{}, fmt.Errorf("%q: %w", text, err)
	case f.limit != noLimit || f.orderBy != "":
		return partition{}, fmt.Errorf("%q: ORDER BY and LIMIT belong in where", text)
	case f.condition == "":
		return partition{}, errors.New("an entry is empty: expected a partition id such as 20231107, or a predicate")
	}
	if match := partitionIDPattern().FindStringSubmatch(f.condition); match != nil {
		return partition{id: strings.ToUpper(match[1])}, nil
	}
	return partition{filter: f}, nil
}

// buildPredicate selects the partition's rows. For an id it compares the bare column
// with constants, which is what BigQuery needs to skip the other partitions.
func (p partition) buildPredicate(source *bq.LiveTable) (string, error) {
	switch {
	case p.id == "":
		return p.condition, nil
	case source.TimePartitioning.Unit != "":
		return buildTimePredicate(p.id, source)
	case source.RangePartitioning.Field != "":
		return buildRangePredicate(p.id, source)
	}
	return "", fmt.Errorf("%s is a partition id, but the table is not partitioned: use a predicate instead", p.id)
}

// partitionUnit is one unit of time partitioning.
type partitionUnit struct {
	name, layout        string
	years, months, days int
	duration            time.Duration
}

var partitionUnits = []partitionUnit{
	{name: "YEAR", layout: "2006", years: 1},
	{name: "MONTH", layout: "200601", months: 1},
	{name: "DAY", layout: "20060102", days: 1},
	{name: "HOUR", layout: "2006010215", duration: time.Hour},
}

// buildTimePredicate also accepts the id of a longer unit, which selects all partitions in that period.
func buildTimePredicate(id string, source *bq.LiveTable) (string, error) {
	column, columnType := "_PARTITIONTIME", schema.Timestamp
	field := source.Columns.Index().Find(source.TimePartitioning.Field)
	if field != nil {
		column, columnType = sqltext.QuoteName(field.Name), field.Type
	}
	formatTime := func(t time.Time) string {
		if columnType == schema.Date {
			return t.Format("DATE '2006-01-02'")
		}
		return string(columnType) + t.Format(" '2006-01-02 15:04:05'")
	}
	first := time.Date(minPartitionYear, 1, 1, 0, 0, 0, 0, time.UTC)
	end := time.Date(maxPartitionYear+1, 1, 1, 0, 0, 0, 0, time.UTC)
	switch {
	case id == nullPartitionID, id == unpartitionedID && field == nil: // rows in the streaming buffer have no _PARTITIONTIME
		return column + " IS NULL", nil
	case id == unpartitionedID:
		return formatOutOfRange(column, formatTime(first), formatTime(end)), nil
	}

	unitIndex := slices.IndexFunc(partitionUnits, func(p partitionUnit) bool { return p.name == source.TimePartitioning.Unit })
	if unitIndex < 0 {
		return "", fmt.Errorf("the ids of %q partitions are not supported: use a predicate instead", source.TimePartitioning.Unit)
	}
	digits := id[:1] + strings.ReplaceAll(id[1:], "-", "")
	for _, p := range partitionUnits[:unitIndex+1] {
		start, err := time.Parse(p.layout, digits)
		if err == nil && len(digits) == len(p.layout) && !start.Before(first) && start.Before(end) {
			return formatInRange(column, formatTime(start), formatTime(start.AddDate(p.years, p.months, p.days).Add(p.duration))), nil
		}
	}
	return "", fmt.Errorf("%s is not a partition of this table, which is partitioned by %s: ids are dates from %d to %d, formatted as %s",
		id, partitionUnits[unitIndex].name, minPartitionYear, maxPartitionYear, "YYYYMMDDHH"[:len(partitionUnits[unitIndex].layout)])
}

func buildRangePredicate(id string, source *bq.LiveTable) (string, error) {
	column, bounds := sqltext.QuoteName(source.RangePartitioning.Field), source.RangePartitioning
	switch id {
	case nullPartitionID:
		return column + " IS NULL", nil
	case unpartitionedID:
		return formatOutOfRange(column, bounds.Start, bounds.End), nil
	}
	// Differences are unsigned because a range may span more than half of INT64.
	start, err := strconv.ParseInt(id, 10, 64)
	if err != nil || start < bounds.Start || start >= bounds.End || uint64(start-bounds.Start)%uint64(max(bounds.Interval, 1)) != 0 {
		return "", fmt.Errorf("%s is not a partition of this table: an id is the start of a range, from %d in steps of %d, below %d",
			id, bounds.Start, bounds.Interval, bounds.End)
	}
	return formatInRange(column, start, start+int64(min(uint64(bounds.Interval), uint64(bounds.End-start)))), nil
}

func formatInRange[Bound string | int64](column string, start, end Bound) string {
	return fmt.Sprintf("%s >= %v AND %s < %v", column, start, column, end)
}

func formatOutOfRange[Bound string | int64](column string, start, end Bound) string {
	return fmt.Sprintf("%s < %v OR %s >= %v", column, start, column, end)
}
