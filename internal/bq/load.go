package bq

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"

	"github.com/bqschema/terraform-provider-bqschema/internal/loadconfig"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// uploadChunkSize is the number of bytes of an upload that are buffered, and resent after a transient error.
const uploadChunkSize = 16 << 20

// Disposition is what a load job does with the existing rows of its table.
type Disposition string

// The dispositions. None of them changes the table's columns.
const (
	WriteEmpty        Disposition = "WRITE_EMPTY"
	WriteAppend       Disposition = "WRITE_APPEND"
	WriteTruncateData Disposition = "WRITE_TRUNCATE_DATA"
)

// Load describes a load job into a table that exists.
type Load struct {
	Disposition Disposition
	Options     loadconfig.Options
	// Columns is the schema of the files. If it is empty, the table's schema applies.
	Columns schema.Schema
	Labels  map[string]string

	// URIs name objects in Cloud Storage. Without them, Upload writes the job's one
	// file, once for each attempt. If it fails, no job starts.
	URIs   []string
	Upload UploadFunc
}

// UploadFunc writes the file of a load job to out.
type UploadFunc func(ctx context.Context, out io.Writer) error

func (l *Load) buildConfiguration(id table.ID) (*bigquery.JobConfiguration, error) {
	load := &bigquery.JobConfigurationLoad{
		DestinationTable:  &bigquery.TableReference{ProjectId: id.Project, DatasetId: id.Dataset, TableId: id.Table},
		CreateDisposition: "CREATE_NEVER", WriteDisposition: string(l.Disposition), SourceUris: l.URIs,
	}
	if len(l.Columns) > 0 {
		load.Schema = &bigquery.TableSchema{Fields: buildLoadFields(l.Columns)}
	}
	// The options have the API's names in snake case, which this matching equates.
	options, err := json.Marshal(l.Options)
	if err == nil {
		err = json.Unmarshal(options, load, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true))
	}
	return &bigquery.JobConfiguration{Load: load, Labels: l.Labels}, err
}

// buildLoadFields omits the properties that a load does not need. Sending policy tags would require a further permission.
func buildLoadFields(columns schema.Schema) []*bigquery.TableFieldSchema {
	var fields []*bigquery.TableFieldSchema
	for _, column := range columns {
		field := &bigquery.TableFieldSchema{
			Name: column.Name, Type: string(column.Type), Mode: string(column.Mode), Fields: buildLoadFields(column.Fields),
			MaxLength: column.MaxLength, Precision: column.Precision, Scale: column.Scale,
		}
		if column.RangeElement != "" {
			field.RangeElementType = &bigquery.TableFieldSchemaRangeElementType{Type: string(column.RangeElement)}
		}
		fields = append(fields, field)
	}
	return fields
}

// RunLoadJob inserts a load job into destination under id and waits for it. The error is ErrConflict if id is in use.
// After an interrupted request, the job that it returns may be another caller's with the same id.
// When ctx ends, the job continues.
func (c *Client) RunLoadJob(ctx context.Context, id JobID, destination table.ID, load Load) (*FinishedJob, error) {
	configuration, err := load.buildConfiguration(destination)
	if err != nil {
		return nil, err
	}
	job := &bigquery.Job{JobReference: id.buildReference(), Configuration: configuration}
	var isRetry bool
	var uploadErr error
	started, err := retryRequest(ctx, func() (started *bigquery.Job, err error) {
		if isRetry {
			// The earlier request may have succeeded, and jobs.get is cheaper than a second upload.
			started, err = c.getJob(ctx, job.JobReference)
			if !IsJobInvisible(err) {
				return started, err
			}
		}
		isRetry = true
		started, uploadErr, err = c.insertLoadJob(ctx, job, load.Upload)
		return started, err
	})
	if err := cmp.Or(uploadErr, err); err != nil {
		return nil, err
	}
	return c.waitUntilFinished(ctx, started)
}

// insertLoadJob returns an error of upload as uploadErr, because it must not be retried.
func (c *Client) insertLoadJob(ctx context.Context, job *bigquery.Job, upload UploadFunc) (started *bigquery.Job, uploadErr, err error) {
	call := c.service.Jobs.Insert(job.JobReference.ProjectId, job).Context(ctx)
	if upload == nil {
		started, err = call.Do()
		return started, nil, err
	}
	reader, writer := io.Pipe()
	uploadResult := make(chan error, 1)
	go func() {
		err := upload(ctx, writer)
		writer.CloseWithError(err)
		uploadResult <- err
	}()
	started, err = call.Media(reader, googleapi.ContentType("application/octet-stream"), googleapi.ChunkSize(uploadChunkSize)).Do()
	_ = reader.Close()
	uploadErr = <-uploadResult
	if uploadErr != nil && !errors.Is(uploadErr, io.ErrClosedPipe) && ctx.Err() == nil {
		return nil, uploadErr, nil
	}
	return started, nil, err
}
