package bq

import (
	"context"
	"time"

	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// TableCopy is a copy job, which runs in the project of Destination.
type TableCopy struct {
	Source, Destination table.ID
	Location            string
	// KMSKey encrypts the destination. Without it a copy does not keep the source's key.
	KMSKey string
}

func (t TableCopy) newJob(jobID string, configuration *bigquery.JobConfigurationTableCopy) *bigquery.Job {
	configuration.SourceTable, configuration.DestinationTable = newTableReference(t.Source), newTableReference(t.Destination)
	if t.KMSKey != "" {
		configuration.DestinationEncryptionConfiguration = &bigquery.EncryptionConfiguration{KmsKeyName: t.KMSKey}
	}
	return &bigquery.Job{
		JobReference:  &bigquery.JobReference{ProjectId: t.Destination.Project, Location: t.Location, JobId: jobID},
		Configuration: &bigquery.JobConfiguration{Copy: configuration},
	}
}

// CreateSnapshot creates a table snapshot. It fails with ErrConflict if the destination exists.
func (c *Client) CreateSnapshot(ctx context.Context, request TableCopy, expiration time.Time) error {
	configuration := &bigquery.JobConfigurationTableCopy{
		OperationType: "SNAPSHOT", WriteDisposition: "WRITE_EMPTY", DestinationExpirationTime: expiration.UTC().Format(time.RFC3339),
	}
	_, err := retryIf(ctx, isRetryableJobError,
		func() (*bigquery.Job, error) { return c.runJob(ctx, request.newJob(newJobID(), configuration)) })
	return err
}

// OverwriteTable atomically replaces the columns and rows of the destination, in a job with the given id.
func (c *Client) OverwriteTable(ctx context.Context, request TableCopy, jobID string) error {
	_, err := c.runJob(ctx, request.newJob(jobID, &bigquery.JobConfigurationTableCopy{
		OperationType: "COPY", WriteDisposition: "WRITE_TRUNCATE", CreateDisposition: "CREATE_NEVER",
	}))
	return err
}

// WaitForJobID waits for a job, and returns its start and end in milliseconds since 1970.
// It fails with ErrNotFound for an unused id, and with an *Error that has a Job if the job failed.
func (c *Client) WaitForJobID(ctx context.Context, project, location, jobID string) (start, end int64, err error) {
	job, err := c.getJob(ctx, &bigquery.JobReference{ProjectId: project, Location: location, JobId: jobID})
	if err == nil {
		job, err = c.waitForJob(ctx, job)
	}
	if err != nil || job.Statistics == nil {
		return 0, 0, err
	}
	return job.Statistics.StartTime, job.Statistics.EndTime, nil
}
