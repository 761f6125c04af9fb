package bq

import (
	"context"
	"fmt"

	bigquery "google.golang.org/api/bigquery/v2"
)

// QueryStatistics is what a finished query job reports about the data that it read.
type QueryStatistics struct {
	// IsFiltered is set if a row access policy or data masking may have hidden rows or values.
	IsFiltered  bool
	BytesBilled int64
}

func newQueryStatistics(job *bigquery.Job) QueryStatistics {
	if job.Statistics == nil {
		return QueryStatistics{}
	}
	rowSecurity, masking := job.Statistics.RowLevelSecurityStatistics, job.Statistics.DataMaskingStatistics
	statistics := QueryStatistics{
		IsFiltered: rowSecurity != nil && rowSecurity.RowLevelSecurityApplied || masking != nil && masking.DataMaskingApplied,
	}
	if job.Statistics.Query != nil {
		statistics.BytesBilled = job.Statistics.Query.TotalBytesBilled
	}
	return statistics
}

// ValidateQuery returns the error of a dry run, which reads no rows.
func (c *Client) ValidateQuery(ctx context.Context, query Query) error {
	_, err := c.dryRunQuery(ctx, query)
	return err
}

// RunStatement runs DDL or DML.
func (c *Client) RunStatement(ctx context.Context, query Query) (QueryStatistics, error) {
	job, err := c.RunQuery(ctx, query)
	if err != nil {
		return QueryStatistics{}, err
	}
	return newQueryStatistics(job), nil
}

// QueryIntegers runs a query whose result is one row of columnCount integers.
func (c *Client) QueryIntegers(ctx context.Context, query Query, columnCount int) ([]int64, QueryStatistics, error) {
	integers, job, err := c.queryIntegers(ctx, query)
	if err != nil {
		return nil, QueryStatistics{}, err
	}
	if len(integers) != columnCount {
		return nil, QueryStatistics{}, fmt.Errorf("the query returned %d columns, expected %d", len(integers), columnCount)
	}
	return integers, newQueryStatistics(job), nil
}
