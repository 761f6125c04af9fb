package bq

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	bigquery "google.golang.org/api/bigquery/v2"
)

const cancelTimeout = 2 * time.Second

func newJobID() string { return "bqschema_" + rand.Text() }

// runJob submits a job under the id in its JobReference, and waits for it. If a job
// with that id exists already, it waits for that one.
func (c *Client) runJob(ctx context.Context, job *bigquery.Job) (*bigquery.Job, error) {
	started, err := c.insertJob(ctx, job)
	if errors.Is(err, ErrConflict) {
		started, err = c.getJob(ctx, job.JobReference)
	}
	if err != nil {
		return nil, err
	}
	return c.waitForJob(ctx, started)
}

func (c *Client) insertJob(ctx context.Context, job *bigquery.Job) (*bigquery.Job, error) {
	return retryRequest(ctx, func() (*bigquery.Job, error) {
		return c.service.Jobs.Insert(job.JobReference.ProjectId, job).Context(ctx).Do()
	})
}

func (c *Client) getJob(ctx context.Context, ref *bigquery.JobReference) (*bigquery.Job, error) {
	return retryRequest(ctx, func() (*bigquery.Job, error) {
		call := c.service.Jobs.Get(ref.ProjectId, ref.JobId).Context(ctx)
		if ref.Location != "" {
			call.Location(ref.Location)
		}
		return call.Do()
	})
}

// waitForJob polls until the job is done. If the job failed, it returns an *Error that contains the job.
func (c *Client) waitForJob(ctx context.Context, job *bigquery.Job) (*bigquery.Job, error) {
	isDone := func(job *bigquery.Job) bool { return job.Status != nil && job.Status.State == "DONE" }
	if !isDone(job) {
		ref := job.JobReference
		var err error
		job, err = pollUntil(ctx, isDone, func() (*bigquery.Job, error) { return c.getJob(ctx, ref) })
		if err != nil {
			return nil, fmt.Errorf("waiting for job %s: %w", ref.JobId, err)
		}
	}
	if err := getJobError(job); err != nil {
		return nil, err
	}
	return job, nil
}

// cancelJob requests the cancellation of a job whose context has ended.
func (c *Client) cancelJob(ctx context.Context, ref *bigquery.JobReference) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	call := c.service.Jobs.Cancel(ref.ProjectId, ref.JobId).Context(ctx)
	if ref.Location != "" {
		call.Location(ref.Location)
	}
	_, _ = call.Do()
}
