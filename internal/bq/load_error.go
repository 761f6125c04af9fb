package bq

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	bigquery "google.golang.org/api/bigquery/v2"

	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
)

// reasonsWithoutValues are the reasons for which a job fails before it reads a value.
var reasonsWithoutValues = []string{
	"accessDenied", "billingNotEnabled", "duplicate", "jobRateLimitExceeded", "notFound",
	"quotaExceeded", "rateLimitExceeded", "resourcesExceeded", "stopped",
}

const typeMismatchCause = "a value is not valid for its column's type"

// rejectionCauses maps parts of BigQuery's messages to texts that contain no value. The first match applies.
var rejectionCauses = []struct{ substring, cause string }{
	{"Only optional fields can be set to NULL", "a REQUIRED column or an array has a null"},
	{"Missing required field", "a REQUIRED column has no value"},
	{"No such field", "a key matches no column"},
	{"Multiple definition of field", "a record has a duplicate key"},
	{"JSON object specified for non-record field", "an object is given for a column that is not a RECORD"},
	{"Array specified for non-repeated field", "an array is given for a column that is not REPEATED"},
	{"Repeated field must be imported as a JSON array", "the value of a REPEATED column is not an array"},
	{"Provided Schema does not match Table", "the file's columns do not match the table's"},
	{"Too many partitions", "the rows belong to more partitions than one job may write"},
	{"Row size is larger than", "a row is larger than 100 MB"},
	{"larger than the maximum allowed size", "a file exceeds the size limit for compressed files or for quoted newlines"},
	{"close quote character", "a quoted value is not closed properly"},
	{"Bad character (ASCII", "a value contains a control character"},
	{"Too many values in", "a row has too many values"},
	{"Parser terminated before end of string", "a line is not valid JSON"},
	{"Could not convert value", typeMismatchCause}, {"Could not parse", typeMismatchCause}, {"Unable to parse", typeMismatchCause},
	{"Invalid ", typeMismatchCause}, {"out of valid", typeMismatchCause},
}

var (
	linePattern = regexp.MustCompile(`line_number: (\d+)`)
	// The message has the colon for CSV, and not for JSON.
	offsetPattern = regexp.MustCompile(`row starting at position:? (\d+)`)
)

// RejectedError is a load job that failed on its data. BigQuery's messages quote values, so it exposes none of their text.
type RejectedError struct {
	// Job is the full name of the job, as the bq command accepts it.
	Job    string
	reason string
	errors []*bigquery.ErrorProto
}

// RejectionDetails are the parts of a RejectedError that may be shown.
type RejectionDetails struct {
	Cause string
	// URI and Column are empty, and Line and Offset are -1, unless BigQuery reported them.
	URI, Column  string
	Line, Offset int64
}

func (e *RejectedError) Error() string {
	return fmt.Sprintf("BigQuery rejected load job %s (%s)", e.Job, e.reason)
}

// redactLoadError replaces the error of a failed job, unless it cannot quote a value.
func redactLoadError(err error) error {
	jobErr, ok := errors.AsType[*Error](err)
	if !ok || jobErr.Job == nil || slices.Contains(reasonsWithoutValues, jobErr.Reason) {
		return err
	}
	if isRetryableJobError(err) {
		return &Error{Reason: jobErr.Reason, Message: "the load job failed with a transient error", Job: jobErr.Job}
	}
	ref, status := jobErr.Job.JobReference, jobErr.Job.Status
	return &RejectedError{
		Job: ref.ProjectId + ":" + ref.Location + "." + ref.JobId, reason: jobErr.Reason,
		errors: append(slices.Clip(status.Errors), status.ErrorResult),
	}
}

// ParseDetails describes the first error of a known kind. It names only one of columns and of uris, so that it cannot return a value.
func (e *RejectedError) ParseDetails(columns schema.Schema, uris []string) RejectionDetails {
	for _, jobErr := range e.errors {
		for _, known := range rejectionCauses {
			if !strings.Contains(jobErr.Message, known.substring) {
				continue
			}
			details := RejectionDetails{
				Cause: known.cause, Column: findNamedColumn(jobErr.Message, columns),
				Line: findNumber(linePattern, jobErr.Message), Offset: findNumber(offsetPattern, jobErr.Message),
			}
			if slices.Contains(uris, jobErr.Location) {
				details.URI = jobErr.Location
			}
			return details
		}
	}
	return RejectionDetails{Cause: "the reason is " + strconv.Quote(e.reason), Line: -1, Offset: -1}
}

func findNumber(pattern *regexp.Regexp, message string) int64 {
	match := pattern.FindStringSubmatch(message)
	if match == nil {
		return -1
	}
	number, _ := strconv.ParseInt(match[1], 10, 64) // Only an overflow fails.
	return number
}

// findNamedColumn returns the longest path that message names as a field or column.
func findNamedColumn(message string, columns schema.Schema) (longest string) {
	for path := range columns.All() {
		for _, mention := range []string{"ield: " + path, "Field " + path + " ", "column_name: " + strconv.Quote(path)} {
			if len(path) > len(longest) && strings.Contains(message, mention) {
				longest = path
			}
		}
	}
	return longest
}
