package bq

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// maxPageRowCount limits a page, and thereby the memory of one download. BigQuery may send fewer rows.
const maxPageRowCount = 10_000

// Result describes the rows of a finished SELECT, which ReadRows downloads.
type Result struct {
	Schema   schema.Schema
	RowCount int64
	// Table is the temporary table that stores the rows.
	Table table.ID
	// BytesBilled is nil if BigQuery hides it, as it does under row access policies.
	BytesBilled *int64

	job            *bigquery.JobReference
	hasPicoseconds bool
}

// Select runs a query and describes its result. Its errors never contain a row value.
func (c *Client) Select(ctx context.Context, query Query) (*Result, error) {
	job, err := c.RunQuery(ctx, query)
	if err != nil {
		return nil, c.redactQueryError(ctx, query, err)
	}
	result := &Result{job: job.JobReference}
	if statistics := job.Statistics; statistics != nil && statistics.Query != nil {
		if rowSecurity := statistics.RowLevelSecurityStatistics; rowSecurity == nil || !rowSecurity.RowLevelSecurityApplied {
			result.BytesBilled = &statistics.Query.TotalBytesBilled
		}
	}
	if configuration := job.Configuration; configuration != nil && configuration.Query != nil && configuration.Query.DestinationTable != nil {
		ref := configuration.Query.DestinationTable
		result.Table = table.ID{Project: ref.ProjectId, Dataset: ref.DatasetId, Table: ref.TableId}
	}
	response, err := c.getQueryResults(ctx, result, new(bytes.Buffer), url.Values{"maxResults": {"0"}})
	if err != nil {
		return nil, err
	}
	result.Schema, result.RowCount = response.Schema, response.TotalRows
	result.hasPicoseconds = HasPicoseconds(result.Schema)
	return result, nil
}

// HasPicoseconds reports whether a TIMESTAMP column has more precision than microseconds.
func HasPicoseconds(columns schema.Schema) bool {
	for _, field := range columns.All() {
		if strings.Trim(string(field.Other["timestampPrecision"]), `"`) == "12" {
			return true
		}
	}
	return false
}

// GetCurrentTime returns BigQuery's time, at no charge. Time travel uses that clock, and the local one may differ.
// The job has the settings of query, whose SQL is ignored.
func (c *Client) GetCurrentTime(ctx context.Context, query Query) (time.Time, error) {
	query.SQL = "SELECT UNIX_MICROS(CURRENT_TIMESTAMP())"
	micros, _, err := c.queryIntegers(ctx, query)
	if err != nil {
		return time.Time{}, err
	}
	if len(micros) != 1 {
		return time.Time{}, fmt.Errorf("query for CURRENT_TIMESTAMP returned %d values", len(micros))
	}
	return time.UnixMicro(micros[0]).UTC(), nil
}

// ListReferencedTables returns the tables that a query reads, also through views, at no charge.
func (c *Client) ListReferencedTables(ctx context.Context, query Query) (ids []table.ID, err error) {
	statistics, err := c.dryRunQuery(ctx, query)
	for _, ref := range statistics.ReferencedTables {
		ids = append(ids, table.ID{Project: ref.ProjectID, Dataset: ref.DatasetID, Table: ref.TableID})
	}
	return ids, err
}

// ReadRows downloads rowCount rows of result, starting at startIndex. It passes each page to decodePage as a JSON array
// in the REST format, valid during the call; decodePage returns the number of rows. Ranges may be read concurrently.
func (c *Client) ReadRows(ctx context.Context, result *Result, startIndex, rowCount int64, decodePage func([]byte) (int, error)) error {
	var body bytes.Buffer
	parameters := url.Values{"startIndex": {strconv.FormatInt(startIndex, 10)}}
	for remaining := rowCount; remaining > 0; {
		parameters.Set("maxResults", strconv.FormatInt(min(remaining, maxPageRowCount), 10))
		response, err := c.getQueryResults(ctx, result, &body, parameters)
		if err != nil {
			return err
		}
		if page := body.Bytes()[response.Rows.start:response.Rows.end]; len(page) > 0 {
			decodedCount, err := decodePage(page)
			if err != nil {
				return err
			}
			remaining -= int64(decodedCount)
		}
		if remaining < 0 || remaining > 0 && response.PageToken == "" {
			return fmt.Errorf("BigQuery sent %d rows of job %s, expected %d", rowCount-remaining, result.job.JobId, rowCount)
		}
		parameters = url.Values{"pageToken": {response.PageToken}}
	}
	return nil
}

// queryResultsResponse is the response of jobs.getQueryResults. The generated package
// would allocate a map for every cell, so the rows stay undecoded in the response body.
type queryResultsResponse struct {
	JobComplete bool          `json:"jobComplete"`
	Schema      schema.Schema `json:"schema"`
	TotalRows   int64         `json:"totalRows,string"`
	PageToken   string        `json:"pageToken"`
	Rows        byteRange     `json:"rows"`
}

// byteRange records the offsets of a JSON value in its document.
type byteRange struct{ start, end int64 }

func (r *byteRange) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if value.Kind() != 'n' {
		r.start, r.end = decoder.InputOffset()-int64(len(value)), decoder.InputOffset()
	}
	return err
}

// getQueryResults reads one complete response into body, so that a retry repeats no row.
func (c *Client) getQueryResults(
	ctx context.Context, result *Result, body *bytes.Buffer, parameters url.Values,
) (queryResultsResponse, error) {
	if result.hasPicoseconds {
		parameters.Set("formatOptions.timestampOutputFormat", "ISO8601_STRING")
	} else {
		parameters.Set("formatOptions.useInt64Timestamp", "true")
	}
	parameters.Set("prettyPrint", "false")
	job := result.job
	if job.Location != "" {
		parameters.Set("location", job.Location)
	}
	address := c.service.BasePath + "projects/" + url.PathEscape(job.ProjectId) +
		"/queries/" + url.PathEscape(job.JobId) + "?" + parameters.Encode()
	isComplete := func(response queryResultsResponse) bool { return response.JobComplete }
	return pollUntil(ctx, isComplete, func() (response queryResultsResponse, err error) {
		if _, err := retryRequest(ctx, func() (struct{}, error) { return struct{}{}, c.downloadBody(ctx, address, body) }); err != nil {
			return response, fmt.Errorf("reading the rows of job %s: %w", job.JobId, err)
		}
		if json.Unmarshal(body.Bytes(), &response, jsontext.AllowDuplicateNames(true)) != nil {
			return response, fmt.Errorf("the response with the rows of job %s is not in BigQuery's format", job.JobId)
		}
		return response, nil
	})
}

func (c *Client) downloadBody(ctx context.Context, address string, body *bytes.Buffer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	return c.sendRequest(request, func(content io.Reader) error {
		body.Reset()
		_, err := body.ReadFrom(content)
		return err
	})
}

// redactQueryError removes row values from the error of a query. BigQuery quotes the value on which an expression
// failed, under the same reason as a syntax error. A dry run reads no rows, so its error is safe to show.
func (c *Client) redactQueryError(ctx context.Context, query Query, err error) error {
	jobErr, ok := errors.AsType[*Error](err)
	if !ok || jobErr.Job == nil {
		return err
	}
	switch jobErr.Reason {
	case "accessDenied", "notFound", "bytesBilledLimitExceeded", "quotaExceeded", "responseTooLarge", "resourcesExceeded", "stopped":
		return err
	}
	ref := jobErr.Job.JobReference
	query.Project, query.Location = ref.ProjectId, ref.Location
	_, dryRunErr := c.dryRunQuery(ctx, query)
	if apiErr, ok := errors.AsType[*Error](dryRunErr); ok && apiErr.Status == http.StatusBadRequest {
		return apiErr
	}
	return &Error{Reason: jobErr.Reason, Message: fmt.Sprintf(
		"the query failed on the data in a row; SAFE_CAST and the SAFE. prefix return NULL instead of failing. "+
			"BigQuery's message may quote that data and is omitted: `bq show -j %s:%s.%s` prints it",
		ref.ProjectId, ref.Location, ref.JobId)}
}
