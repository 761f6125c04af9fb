package routine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

const (
	// maxConcurrency keeps one resource well below BigQuery's limit of 100 requests per second.
	maxConcurrency = 16
	// maxReportedErrors bounds a report, because one cause often fails every routine.
	maxReportedErrors = 10
)

// Service is the subset of *bq.Client that this package calls.
type Service interface {
	ListRoutines(ctx context.Context, project, dataset string) (map[string]bq.Routine, error)
	GetRoutine(ctx context.Context, project, dataset, name string) (*bq.Routine, error)
	DeleteRoutine(ctx context.Context, project, dataset, name string) error
	RunScript(ctx context.Context, project, dataset, sql string) error
	WaitForScript(ctx context.Context, project, job string) (succeeded bool, err error)
}

// liveRoutine is a routine as read from BigQuery.
type liveRoutine struct {
	bq.Routine
	fingerprint string // changes if and only if the definition does
}

// listRoutines lists each dataset that contains one of ids, once.
func listRoutines(ctx context.Context, service Service, ids []ID, allowMissingDataset bool) (map[ID]bq.Routine, error) {
	var datasets []Dataset
	for _, id := range ids {
		if !slices.Contains(datasets, id.Dataset) {
			datasets = append(datasets, id.Dataset)
		}
	}
	type listing struct {
		routines map[string]bq.Routine
		err      error
	}
	listings := mapConcurrently(datasets, func(dataset Dataset) listing {
		routines, err := service.ListRoutines(ctx, dataset.Project, dataset.ID)
		return listing{routines, err}
	})
	var errs []error
	listed := map[ID]bq.Routine{}
	for i, dataset := range datasets {
		switch err := listings[i].err; {
		case errors.Is(err, bq.ErrNotFound) && !allowMissingDataset:
			errs = append(errs, fmt.Errorf("the dataset does not exist: create %s first, for example with google_bigquery_dataset", dataset))
		case err != nil && !errors.Is(err, bq.ErrNotFound):
			errs = append(errs, fmt.Errorf("listing the routines of %s: %w", dataset, err))
		}
		for name, routine := range listings[i].routines {
			listed[ID{dataset, name}] = routine
		}
	}
	return listed, joinErrors(errs)
}

// getRoutine returns nil if the routine does not exist.
func getRoutine(ctx context.Context, service Service, id ID) (*liveRoutine, error) {
	found, err := service.GetRoutine(ctx, id.Dataset.Project, id.Dataset.ID, id.Name)
	if found == nil {
		return nil, err
	}
	fingerprint, err := computeFingerprint(found.RoutineDefinition)
	return &liveRoutine{*found, fingerprint}, err
}

func deleteRoutine(ctx context.Context, service Service, id ID) error {
	return service.DeleteRoutine(ctx, id.Dataset.Project, id.Dataset.ID, id.Name)
}

// computeFingerprint hashes a definition. The result is stored in state, so the escaping options must not change.
func computeFingerprint(definition bq.RoutineDefinition) (string, error) {
	encoded, err := json.Marshal(definition, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return computeDigest(encoded), err
}

// mapConcurrently returns the result of apply for each item, with at most maxConcurrency calls at a time.
func mapConcurrently[T, R any](items []T, apply func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(maxConcurrency)
	for i, item := range items {
		group.Go(func() error {
			results[i] = apply(item)
			return nil
		})
	}
	_ = group.Wait()
	return results
}

// joinErrors is errors.Join for at most maxReportedErrors errors, and a count of the rest.
func joinErrors(errs []error) error {
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) > maxReportedErrors {
		errs = append(errs[:maxReportedErrors], fmt.Errorf("%d more errors are not shown", len(errs)-maxReportedErrors))
	}
	return errors.Join(errs...)
}
