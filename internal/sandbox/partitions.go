package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
)

const (
	maxPartitions       = 10000
	maxPartitionsPerJob = 4000
)

type timePartitioning struct {
	Type          string   `json:"type"`
	Field         string   `json:"field,omitzero"`
	Expiration    data.Int `json:"expirationMs,omitzero"`
	RequireFilter bool     `json:"requirePartitionFilter,omitzero"`
}

type rangePartitioning struct {
	Field string `json:"field"`
	Range struct {
		Start    data.Int `json:"start"`
		End      data.Int `json:"end"`
		Interval data.Int `json:"interval"`
	} `json:"range"`
}

// layout is the time layout of a partition id, or "" if the type is unknown.
func (p *timePartitioning) layout() string {
	switch p.Type {
	case "YEAR":
		return "2006"
	case "MONTH":
		return "200601"
	case "DAY":
		return "20060102"
	case "HOUR":
		return "2006010215"
	default:
		return ""
	}
}

// findBounds returns the start and the end of the partition that contains at.
func (p *timePartitioning) findBounds(at time.Time) (start, end time.Time) {
	start, _ = time.Parse(p.layout(), at.UTC().Format(p.layout()))
	switch p.Type {
	case "YEAR":
		return start, start.AddDate(1, 0, 0)
	case "MONTH":
		return start, start.AddDate(0, 1, 0)
	case "DAY":
		return start, start.AddDate(0, 0, 1)
	default:
		return start, start.Add(time.Hour)
	}
}

func (t *table) isPartitioned() bool { return t.TimePartitioning != nil || t.RangePartitioning != nil }

func (t *table) isIngestionTimePartitioned() bool {
	return t.TimePartitioning != nil && t.TimePartitioning.Field == ""
}

// partitionColumn is "" unless t is partitioned by a column.
func (t *table) partitionColumn() string {
	switch {
	case t.TimePartitioning != nil:
		return t.TimePartitioning.Field
	case t.RangePartitioning != nil:
		return t.RangePartitioning.Field
	default:
		return ""
	}
}

func (t *table) checkPartitioning() error {
	byTime, byRange := t.TimePartitioning, t.RangePartitioning
	switch {
	case !t.isPartitioned() && t.RequireFilter:
		return newInvalidError("Cannot require a partition filter on a table that is not partitioned")
	case !t.isPartitioned():
		return nil
	case byTime != nil && byRange != nil:
		return newInvalidError("Cannot specify both time partitioning and range partitioning")
	case byTime != nil && byTime.layout() == "":
		return newInvalidError("Invalid value for type: time partitioning must be HOUR, DAY, MONTH or YEAR, not \"%s\"", byTime.Type)
	case byTime != nil && byTime.Expiration < 0:
		return newInvalidError("The partition expiration must be positive")
	case t.isIngestionTimePartitioned():
		return nil
	}
	i := t.findColumn(t.partitionColumn())
	if i < 0 {
		return newInvalidError("The field specified for partitioning cannot be found in the schema: %s. It must "+
			"be a top-level field", t.partitionColumn())
	}
	kind := t.fields()[i].SQLType().Kind
	if byTime != nil {
		if kind != data.Timestamp && kind != data.Datetime && (kind != data.Date || byTime.Type == "HOUR") {
			return newInvalidError("The field specified for %s partitioning can only be of type TIMESTAMP, DATETIME or, unless hourly, "+
				"DATE. The type found is: %s.", byTime.Type, kind)
		}
		return nil
	}
	switch r := byRange.Range; {
	case kind != data.Int64:
		return newInvalidError("The field specified for range partitioning can only be of type INTEGER. The type found is: %s.", kind)
	case r.Interval <= 0 || r.End <= r.Start:
		return newInvalidError("Range partitioning requires a start less than its end and a positive interval")
	case uint64(r.End-r.Start-1)/uint64(r.Interval) >= maxPartitions:
		return newInvalidError("Too many partitions: range partitioning allows %d", maxPartitions)
	}
	return nil
}

func (t *table) checkPartitioningUnchanged(old *table) error {
	if !old.isPartitioned() && t.isPartitioned() {
		return newInvalidError("Cannot convert non-partitioned table to partitioned table.")
	}
	a, b := old.TimePartitioning, t.TimePartitioning
	x, y := old.RangePartitioning, t.RangePartitioning
	if (a == nil) != (b == nil) || (x == nil) != (y == nil) || a != nil && a.Type != b.Type || x != nil && x.Range != y.Range ||
		data.Fold(old.partitionColumn()) != data.Fold(t.partitionColumn()) {
		return newInvalidError("Cannot change partitioning/clustering spec for a table with a different partitioning spec.")
	}
	return nil
}

// describeLayout formats the partitioning, its column's type and the clustering, which a copy cannot change.
func (t *table) describeLayout() string {
	layout := "none"
	if p := t.TimePartitioning; p != nil {
		layout = "interval(type:" + p.Type + ")"
	} else if p := t.RangePartitioning; p != nil {
		layout = fmt.Sprintf("range%v", p.Range)
	}
	if i := t.findColumn(t.partitionColumn()); i >= 0 {
		layout += " by " + t.fields()[i].Name + " " + t.fields()[i].Type
	}
	return fmt.Sprintf("%s clustering%v", layout, t.Clustering.Fields)
}

// countRowsByPartition counts the rows from firstIndex on. It returns nil if t is not partitioned.
func (t *table) countRowsByPartition(firstIndex int) map[string]int {
	if !t.isPartitioned() {
		return nil
	}
	partitionID, counts := t.newPartitioner(), map[string]int{}
	for i := firstIndex; i < len(t.rows); i++ {
		counts[partitionID(t.rows[i], t.ingestions[i].time)]++
	}
	return counts
}

// checkPartitionCounts applies the partition limits to a job that has appended the rows from firstIndex on.
func (t *table) checkPartitionCounts(firstIndex int, settings Settings) error {
	limit := cmp.Or(settings.MaxPartitionsPerJob, maxPartitionsPerJob)
	if written := len(t.countRowsByPartition(firstIndex)); written > limit {
		return newAPIError(http.StatusBadRequest, "resourcesExceeded",
			"Too many partitions produced by query, allowed %d, query produces at least %d partitions", limit, written)
	}
	if len(t.countRowsByPartition(0)) > maxPartitions {
		return newAPIError(http.StatusBadRequest, "resourcesExceeded",
			"Table %s will have more than %d partitions", t.Reference, maxPartitions)
	}
	return nil
}

// writeJobRows appends the rows of a load or query job, through a partition decorator that may be empty.
func (t *table) writeJobRows(partition string, rows []data.Row, settings Settings) error {
	ingestionTime, err := t.resolveIngestionTime(partition, rows)
	if err != nil {
		return err
	}
	t.appendRows(rows, ingestionTime)
	return t.checkPartitionCounts(len(t.rows)-len(rows), settings)
}

// newPartitioner returns a function that computes the partition id of a row.
func (t *table) newPartitioner() func(row data.Row, ingestionTime time.Time) string {
	column := t.findColumn(t.partitionColumn())
	return func(row data.Row, at time.Time) string {
		if column >= 0 {
			value := row.At(column)
			if !value.Valid {
				return "__NULL__"
			}
			if t.RangePartitioning != nil {
				r := t.RangePartitioning.Range
				n, _ := strconv.ParseInt(value.Text, 10, 64)
				if n < int64(r.Start) || n >= int64(r.End) {
					return "__UNPARTITIONED__"
				}
				return strconv.FormatInt(n-(n-int64(r.Start))%int64(r.Interval), 10)
			}
			at, _ = value.Time(t.fields()[column].Kind())
		}
		at = at.UTC()
		if at.Year() < 1960 || at.Year() > 2159 {
			return "__UNPARTITIONED__"
		}
		return at.Format(t.TimePartitioning.layout())
	}
}

// getTableOrPartition returns a table, or one partition if the name has a partition decorator.
func (s *store) getTableOrPartition(decorated tableRef) (*table, error) {
	ref, partition := decorated.splitDecorator()
	base, err := s.findTable(ref)
	if err != nil || partition == "" {
		return base, err
	}
	if !base.isPartitioned() {
		return nil, newInvalidError("Cannot read partition information from a table that is not partitioned: %s", decorated)
	}
	part, partitionID := base.newVersion(), base.newPartitioner()
	part.retainRows(func(i int) bool { return partitionID(base.rows[i], base.ingestions[i].time) == partition })
	return part, nil
}

// resolveIngestionTime checks a write through a partition decorator, which may be empty, and
// returns the ingestion time of its rows.
func (t *table) resolveIngestionTime(partition string, rows []data.Row) (time.Time, error) {
	at := time.Now()
	if partition == "" {
		return at, nil
	}
	if !t.isPartitioned() {
		return at, newInvalidError("Cannot use a partition decorator on table %s, which is not partitioned", t.Reference)
	}
	if t.TimePartitioning != nil {
		var err error
		if at, err = time.Parse(t.TimePartitioning.layout(), partition); err != nil {
			return at, newInvalidError("Invalid partition decorator %s for table %s", partition, t.Reference)
		}
	}
	partitionID := t.newPartitioner()
	if slices.ContainsFunc(rows, func(row data.Row) bool { return partitionID(row, at) != partition }) {
		return at, newInvalidError("Some rows belong to different partitions rather than destination partition %s", partition)
	}
	return at, nil
}

// expirePartitions runs at each write, so a shorter expiration takes effect immediately.
func (t *table) expirePartitions() {
	p := t.TimePartitioning
	if p == nil || p.Expiration == 0 {
		return
	}
	partitionID, now := t.newPartitioner(), time.Now().UnixMilli()
	isUnexpired := func(i int) bool {
		start, err := time.Parse(p.layout(), partitionID(t.rows[i], t.ingestions[i].time))
		_, end := p.findBounds(start)
		return err != nil || now-end.UnixMilli() < int64(p.Expiration)
	}
	for i := range t.rows {
		if !isUnexpired(i) {
			t.retainRows(isUnexpired)
			return
		}
	}
}
