package bq

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	cloudbigquery "cloud.google.com/go/bigquery"
	"github.com/go-json-experiment/json"
	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/option"
)

// Query is one GoogleSQL statement, DDL included.
type Query struct {
	SQL string
	// Project runs the job and pays for it. Empty means the default project.
	Project string
	// Location is the location of the data. Empty means the configured location.
	Location string
	// MaximumBytesBilled, if set, replaces the client's limit.
	MaximumBytesBilled int64
	// KMSKey, if set, encrypts the temporary table that stores the result of a SELECT.
	KMSKey string
	// Lines, if set, defines the table LineTableName for this query.
	Lines *LineTable

	labels   map[string]string
	isDryRun bool
}

// NewSelectQuery returns the Query for a SELECT on source that runs in project.
// The result is encrypted with the customer-managed key of source, if it has one;
// by default BigQuery would use a Google-managed key. DDL and DML have no result and accept no key.
func NewSelectQuery(project string, source *LiveTable, sql string) Query {
	return Query{SQL: sql, Project: project, Location: source.Location, KMSKey: source.KMSKeyName()}
}

func (c *Client) newJobReference(query Query, jobID string) *bigquery.JobReference {
	return &bigquery.JobReference{ProjectId: cmp.Or(query.Project, c.project), Location: cmp.Or(query.Location, c.location), JobId: jobID}
}

// RunQuery runs a statement and returns the finished job. A lost response never runs the statement
// twice; a job that failed with a transient error, such as a rate limit, is resubmitted with a new id.
func (c *Client) RunQuery(ctx context.Context, query Query) (*bigquery.Job, error) {
	job, err := retryIf(ctx, isRetryableJobError, func() (*bigquery.Job, error) {
		ref := c.newJobReference(query, newJobID())
		job, err := c.runQueryJob(ctx, ref, query)
		if err != nil && ctx.Err() != nil {
			c.cancelJob(ctx, ref)
		}
		return job, err
	})
	if errors.Is(err, ErrBytesBilled) {
		limit := cmp.Or(query.MaximumBytesBilled, c.maximumBytesBilled)
		return nil, fmt.Errorf("%w; to allow the query, raise maximum_bytes_billed above %d", err, limit)
	}
	return job, err
}

// runQueryJob is runJob for a query. It reads the job through the generated client, because
// cloud.google.com/go/bigquery omits the statistics on row access policies and masking.
func (c *Client) runQueryJob(ctx context.Context, ref *bigquery.JobReference, query Query) (*bigquery.Job, error) {
	started, err := c.insertQuery(ctx, ref, query)
	if err == nil {
		ref = &bigquery.JobReference{ProjectId: started.ProjectID(), Location: started.Location(), JobId: started.ID()}
	} else if !errors.Is(err, ErrConflict) {
		return nil, err
	}
	return c.waitForJob(ctx, &bigquery.Job{JobReference: ref})
}

// dryRunQuery validates a query at no charge, without reading rows.
func (c *Client) dryRunQuery(ctx context.Context, query Query) (cloudbigquery.QueryStatistics, error) {
	query.isDryRun = true
	job, err := c.insertQuery(ctx, c.newJobReference(query, newJobID()), query)
	if err == nil && job.LastStatus() != nil && job.LastStatus().Statistics != nil {
		if statistics, ok := job.LastStatus().Statistics.Details.(*cloudbigquery.QueryStatistics); ok {
			return *statistics, nil
		}
	}
	return cloudbigquery.QueryStatistics{}, err
}

func (c *Client) insertQuery(ctx context.Context, ref *bigquery.JobReference, query Query) (*cloudbigquery.Job, error) {
	return retryRequest(ctx, func() (*cloudbigquery.Job, error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		httpClient := &http.Client{Transport: singleAttemptTransport{c, cancel}}
		client, err := cloudbigquery.NewClient(ctx, ref.ProjectId, option.WithHTTPClient(httpClient), option.WithEndpoint(c.service.BasePath))
		if err != nil {
			return nil, err
		}
		request := client.Query(query.SQL)
		request.JobID, request.Location, request.Labels, request.DryRun = ref.JobId, ref.Location, query.labels, query.isDryRun
		request.MaxBytesBilled = cmp.Or(query.MaximumBytesBilled, c.maximumBytesBilled)
		if query.KMSKey != "" {
			request.DestinationEncryptionConfig = &cloudbigquery.EncryptionConfig{KMSKeyName: query.KMSKey}
		}
		if query.Lines != nil {
			request.TableDefinitions = query.Lines.buildDefinitions()
		}
		job, err := request.Run(ctx)
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		return job, nil
	})
}

// singleAttemptTransport leaves retries to this package. cloud.google.com/go/bigquery
// retries until its context ends, so the first error cancels that context.
type singleAttemptTransport struct {
	client *Client
	cancel context.CancelCauseFunc
}

func (t singleAttemptTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body bytes.Buffer
	err := t.client.sendRequest(request, func(content io.Reader) error {
		_, err := body.ReadFrom(content)
		return err
	})
	if err != nil {
		t.cancel(err)
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(&body)}, nil
}

// queryIntegers runs a query whose result is one row of integers.
func (c *Client) queryIntegers(ctx context.Context, query Query) ([]int64, *bigquery.Job, error) {
	job, err := c.RunQuery(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	var rows []struct {
		Cells []struct {
			Value int64 `json:"v,string"`
		} `json:"f"`
	}
	err = c.ReadRows(ctx, &Result{job: job.JobReference}, 0, 1, func(page []byte) (int, error) {
		err := json.Unmarshal(page, &rows)
		return len(rows), err
	})
	if err != nil {
		return nil, nil, err
	}
	var integers []int64
	for _, cell := range rows[0].Cells {
		integers = append(integers, cell.Value)
	}
	return integers, job, nil
}
