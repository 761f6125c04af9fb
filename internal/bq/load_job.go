package bq

import (
	"context"
	"errors"

	bigquery "google.golang.org/api/bigquery/v2"
)

// JobID identifies a job whose name the caller chooses.
type JobID struct{ Project, Location, Name string }

func (id JobID) buildReference() *bigquery.JobReference {
	return &bigquery.JobReference{ProjectId: id.Project, Location: id.Location, JobId: id.Name}
}

// FinishedJob is a load job or a label job in the state DONE.
type FinishedJob struct {
	Name     string
	Labels   map[string]string
	RowCount int64
	// Err is the reason why the job failed, without any value from a file.
	Err error
}

// IsJobInvisible reports whether err is the response of jobs.get for an unused id, an expired job or another account's job.
// A caller without bigquery.jobs.get may get a 403 for all three.
func IsJobInvisible(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDenied) }

// AwaitJob waits until an existing job is finished.
func (c *Client) AwaitJob(ctx context.Context, id JobID) (*FinishedJob, error) {
	job, err := c.getJob(ctx, id.buildReference())
	if err != nil {
		return nil, err
	}
	return c.waitUntilFinished(ctx, job)
}

// RunLabelJob stores labels under id, in a query job that reads no table and is free. The error is ErrConflict if id is in use.
func (c *Client) RunLabelJob(ctx context.Context, id JobID, labels map[string]string) (*FinishedJob, error) {
	if _, err := c.insertQuery(ctx, id.buildReference(), Query{SQL: "SELECT 1", labels: labels}); err != nil {
		return nil, err
	}
	return c.AwaitJob(ctx, id)
}

func (c *Client) waitUntilFinished(ctx context.Context, started *bigquery.Job) (*FinishedJob, error) {
	job, err := c.waitForJob(ctx, started)
	if jobErr, ok := errors.AsType[*Error](err); ok && jobErr.Job != nil {
		job = jobErr.Job
	} else if err != nil {
		return nil, err
	}
	finished := &FinishedJob{Name: job.JobReference.JobId, Labels: job.Configuration.Labels, Err: redactLoadError(err)}
	if job.Statistics != nil && job.Statistics.Load != nil {
		finished.RowCount = job.Statistics.Load.OutputRows
	}
	return finished, nil
}

// RetryJob calls runJob again while it returns the error of a job that failed for a transient reason. Each call needs a new JobID.
func RetryJob(ctx context.Context, runJob func() (*FinishedJob, error)) (*FinishedJob, error) {
	return retryIf(ctx, isRetryableJobError, runJob)
}
