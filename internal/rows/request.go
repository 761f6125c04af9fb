// Package rows reads rows from a BigQuery table or view, through a read session
// or a query, and formats each value without losing a digit.
package rows

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// The number of concurrent downloads.
const (
	DefaultShardCount = 8
	MaxShardCount     = 64
)

// Request selects the rows to read. Only the table is required.
type Request struct {
	// ID may end in $ and a partition id.
	table.ID

	// Columns are names or dotted paths. An empty list, or "*", selects all.
	Columns []string
	// DocumentColumn, instead of Columns, names a JSON or STRING column for Reader.Documents.
	DocumentColumn string
	// Where is a condition. It may end in, or be only, ORDER BY and LIMIT.
	Where string
	// Partitions are predicates or partition ids. A row in any of them is read, once.
	Partitions []string
	// SamplePercent, if set, reads about that percentage of the table.
	SamplePercent *float64

	// SplitBy is the column whose hash splits the read into ShardCount queries, if no read session can be opened.
	SplitBy    string
	ShardCount int

	// ColumnsOnly requests the result's columns and no rows, which is free.
	ColumnsOnly bool
	// MaxRows, if set, makes a larger result fail with ErrTooManyRows.
	MaxRows int64
	// MaximumBytesBilled, if set, replaces the client's limit. Shards share it.
	MaximumBytesBilled int64
}

// ErrTooManyRows reports a result that has more rows than Request.MaxRows.
var ErrTooManyRows = errors.New("the result has too many rows")

// The arguments that an ArgumentError can refer to, as the data source names them.
const (
	argDataset    = "dataset_id"
	argTable      = "table_id"
	argColumn     = "column"
	argColumns    = "columns"
	argWhere      = "where"
	argPartitions = "partitions"
	argSample     = "sample_percent"
	argSplitBy    = "split_by"
	argShards     = "shards"
)

// ArgumentError is an error in one argument of a Request.
type ArgumentError struct {
	Argument string
	Err      error
}

func (e *ArgumentError) Error() string { return e.Argument + ": " + e.Err.Error() }

func (e *ArgumentError) Unwrap() error { return e.Err }

// Check validates the arguments that do not depend on the table.
func (r Request) Check() error {
	if _, err := parseFilter(r.Where); err != nil {
		return &ArgumentError{argWhere, err}
	}
	if _, err := parsePartitions(r.Partitions); err != nil {
		return &ArgumentError{argPartitions, err}
	}
	if r.ShardCount < 0 || r.ShardCount > MaxShardCount {
		return &ArgumentError{argShards, fmt.Errorf("%d is not between 1 and %d", r.ShardCount, MaxShardCount)}
	}
	if percent := r.getSamplePercent(); percent <= 0 || percent > 100 || math.IsNaN(percent) {
		return &ArgumentError{argSample, fmt.Errorf("expected a percentage above 0 and at most 100, got %v", percent)}
	}
	return nil
}

func (r Request) getSamplePercent() float64 {
	if r.SamplePercent == nil {
		return 100
	}
	return *r.SamplePercent
}

// SetTable parses a table name in any common format, such as dataset.table
// or `project.dataset.table`. The text after a $ is a partition or a variable.
func (r *Request) SetTable(text string) (err error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), "`", "")
	name, _, _ := strings.Cut(text, "$")
	if r.ID, err = table.ParseID(name); err != nil {
		return fmt.Errorf("%q is not a table name: expected DATASET.TABLE or PROJECT.DATASET.TABLE", text)
	}
	r.Table += text[len(name):]
	return nil
}
