package bq

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/status"
)

// Kinds of Error, for errors.Is.
var (
	ErrNotFound     = errors.New("not found")
	ErrConflict     = errors.New("already exists")
	ErrPrecondition = errors.New("changed since it was read")
	ErrDenied       = errors.New("access denied")
	ErrBytesBilled  = errors.New("over maximum_bytes_billed")
)

// Error is an error response from BigQuery, or the error of a failed job.
type Error struct {
	// Status is the HTTP status. It is zero for a job that ran and failed.
	Status  int
	Reason  string
	Message string
	// Job is the job that ran and failed, if any.
	Job *bigquery.Job
}

func (e *Error) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status)
	}
	return fmt.Sprintf("%s (%s)", e.Message, e.Reason)
}

// Is matches the kinds of Error.
func (e *Error) Is(kind error) bool {
	switch kind {
	case ErrNotFound:
		// A 404 without a reason comes from a wrong endpoint or a proxy, and does not prove that the resource is missing.
		return e.Reason == "notFound"
	case ErrConflict:
		return e.Status == http.StatusConflict || e.Reason == "duplicate"
	case ErrPrecondition:
		return e.Status == http.StatusPreconditionFailed
	case ErrDenied:
		return e.Reason == "accessDenied"
	case ErrBytesBilled:
		return e.Reason == "bytesBilledLimitExceeded"
	}
	return false
}

// convertAPIError converts a googleapi.Error or a gRPC status to an *Error, and unwraps a url.Error.
func convertAPIError(err error) error {
	if apiErr, ok := errors.AsType[*googleapi.Error](err); ok {
		converted := &Error{Status: apiErr.Code, Message: cmp.Or(apiErr.Message, http.StatusText(apiErr.Code))}
		if len(apiErr.Errors) > 0 {
			converted.Reason = apiErr.Errors[0].Reason
		}
		return converted
	}
	if rpcErr, ok := status.FromError(err); ok && err != nil {
		return convertRPCStatus(rpcErr)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

// getJobError returns nil unless the job has failed.
func getJobError(job *bigquery.Job) error {
	if job.Status == nil || job.Status.ErrorResult == nil {
		return nil
	}
	return &Error{Reason: job.Status.ErrorResult.Reason, Message: job.Status.ErrorResult.Message, Job: job}
}
