package bq

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	bigquery "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/googleapi"
)

const routinesPerPage = 1000

// Routine is a function or procedure as BigQuery stores it.
type Routine struct {
	RoutineDefinition
	ETag string `json:"etag"`
}

// RoutineDefinition is the part of a routine that its CREATE statement sets. A hash of its JSON is stored
// in state, so after a change to the fields, their order or their tags every routine appears to be edited.
type RoutineDefinition struct {
	Type            string                           `json:"routineType"`
	Language        string                           `json:"language,omitempty"`
	Arguments       []RoutineArgument                `json:"arguments,omitempty"`
	ReturnType      *bigquery.StandardSqlDataType    `json:"returnType,omitzero"`
	ReturnTableType *bigquery.StandardSqlTableType   `json:"returnTableType,omitzero"`
	Body            string                           `json:"definitionBody,omitempty"`
	Description     string                           `json:"description,omitempty"`
	Determinism     string                           `json:"determinismLevel,omitempty"`
	Libraries       []string                         `json:"importedLibraries,omitempty"`
	DataGovernance  string                           `json:"dataGovernanceType,omitempty"`
	SecurityMode    string                           `json:"securityMode,omitempty"`
	StrictMode      *bool                            `json:"strictMode,omitzero"`
	Remote          *bigquery.RemoteFunctionOptions  `json:"remoteFunctionOptions,omitzero"`
	Spark           *bigquery.SparkOptions           `json:"sparkOptions,omitzero"`
	Python          *bigquery.PythonOptions          `json:"pythonOptions,omitzero"`
	Runtime         *bigquery.ExternalRuntimeOptions `json:"externalRuntimeOptions,omitzero"`
}

// RoutineArgument is an argument in a RoutineDefinition.
type RoutineArgument struct {
	Name        string                         `json:"name,omitempty"`
	Kind        string                         `json:"argumentKind,omitempty"`
	Mode        string                         `json:"mode,omitempty"`
	DataType    *bigquery.StandardSqlDataType  `json:"dataType,omitzero"`
	TableType   *bigquery.StandardSqlTableType `json:"tableType,omitzero"`
	IsAggregate *bool                          `json:"isAggregate,omitzero"`
}

// ListRoutines returns the routines of a dataset by name, with only Type and ETag set.
func (c *Client) ListRoutines(ctx context.Context, project, dataset string) (map[string]Routine, error) {
	return retryRequest(ctx, func() (map[string]Routine, error) {
		routines := map[string]Routine{}
		call := c.service.Routines.List(project, dataset).MaxResults(routinesPerPage)
		return routines, call.Pages(ctx, func(page *bigquery.ListRoutinesResponse) error {
			for _, listed := range page.Routines {
				routines[listed.RoutineReference.RoutineId] = Routine{RoutineDefinition{Type: listed.RoutineType}, listed.Etag}
			}
			return nil
		})
	})
}

// GetRoutine returns a routine, or nil if it does not exist. It builds its own request, because the
// generated Routine cannot distinguish false from unset in strictMode and isAggregate, where unset means true.
func (c *Client) GetRoutine(ctx context.Context, project, dataset, name string) (*Routine, error) {
	routine, err := retryRequest(ctx, func() (*Routine, error) {
		url := googleapi.ResolveRelative(c.service.BasePath, "projects/{project}/datasets/{dataset}/routines/{name}")
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return nil, err
		}
		googleapi.Expand(request.URL, map[string]string{"project": project, "dataset": dataset, "name": name})
		routine := &Routine{}
		if err := c.sendRequest(request, func(body io.Reader) error { return json.UnmarshalRead(body, routine) }); err != nil {
			return nil, err
		}
		return routine, nil
	})
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return routine, err
}

// DeleteRoutine deletes a routine if it exists.
func (c *Client) DeleteRoutine(ctx context.Context, project, dataset, name string) error {
	_, err := retryRequest(ctx, func() (struct{}, error) {
		return struct{}{}, c.service.Routines.Delete(project, dataset, name).Context(ctx).Do()
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// JobStatusUnknownError means that a job may have been submitted, and its result was not received.
type JobStatusUnknownError struct {
	Job string // "location.id"
	Err error
}

func (e *JobStatusUnknownError) Error() string { return e.Err.Error() }

func (e *JobStatusUnknownError) Unwrap() error { return e.Err }

// RunScript runs SQL in the project and location of a dataset. Unlike RunQuery it never cancels
// the job: if ctx ends first, the job runs to completion and the error is a *JobStatusUnknownError.
func (c *Client) RunScript(ctx context.Context, project, dataset, sql string) error {
	location, err := c.getDatasetLocation(ctx, project, dataset)
	if err != nil {
		return err
	}
	ref := &bigquery.JobReference{ProjectId: project, Location: location}
	_, err = retryIf(ctx, isRetryableJobError, func() (*bigquery.Job, error) {
		ref.JobId = newJobID()
		return c.runQueryJob(ctx, ref, Query{SQL: sql})
	})
	if _, isAPIError := errors.AsType[*Error](err); err == nil || isAPIError && !isRetryable(err) {
		return err
	}
	return &JobStatusUnknownError{Job: location + "." + ref.JobId, Err: err}
}

// WaitForScript waits for the job of a *JobStatusUnknownError, and reports whether it exists and succeeded.
func (c *Client) WaitForScript(ctx context.Context, project, name string) (bool, error) {
	location, id, _ := strings.Cut(name, ".")
	job, err := c.getJob(ctx, &bigquery.JobReference{ProjectId: project, Location: location, JobId: id})
	if err == nil {
		_, err = c.waitForJob(ctx, job)
	}
	if apiErr, ok := errors.AsType[*Error](err); ok && (apiErr.Job != nil || apiErr.Is(ErrNotFound)) {
		return false, nil
	}
	return err == nil, err
}

// getDatasetLocation returns the location in which jobs on a dataset must run. If the caller may not read the
// dataset, it returns the configured location; an empty one lets BigQuery derive the location from the statement.
func (c *Client) getDatasetLocation(ctx context.Context, project, dataset string) (string, error) {
	key := [2]string{project, dataset}
	cached, _ := c.datasetLocations.Load(key)
	if location, ok := cached.(string); ok {
		return location, nil
	}
	found, err := retryRequest(ctx, func() (*bigquery.Dataset, error) {
		return c.service.Datasets.Get(project, dataset).Context(ctx).Do()
	})
	if errors.Is(err, ErrNotFound) {
		return c.location, nil // a test that needs no dataset can still run
	}
	if errors.Is(err, ErrDenied) {
		found = &bigquery.Dataset{Location: c.location}
	} else if err != nil {
		return "", err
	}
	c.datasetLocations.Store(key, found.Location)
	return found.Location, nil
}
