package routine

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

// TestResult is the outcome of one test.
type TestResult struct {
	Label    string
	Line     int
	Duration time.Duration
	// Failure is set if the test ran and failed, and Err if it could not be run.
	Failure, Err *SourceError
}

// RunTests runs all tests of a set concurrently, and returns their results in source order.
// It neither reads nor modifies the deployed routines.
func RunTests(ctx context.Context, service Service, set Set) []TestResult {
	return runTests(ctx, service, set.tests)
}

func runTests(ctx context.Context, service Service, tests []*testCase) []TestResult {
	return mapConcurrently(tests, func(test *testCase) TestResult { return test.runTest(ctx, service) })
}

func (test *testCase) runTest(ctx context.Context, service Service) TestResult {
	const runIDLength = 12
	first, start := test.statements[0], time.Now()
	result := TestResult{Label: first.file.label, Line: first.getLine()}
	script := newTestScript(test, rand.Text()[:runIDLength])
	err := service.RunScript(ctx, test.dataset.Project, test.dataset.ID, script.sql.String())
	if apiErr, ok := errors.AsType[*bq.Error](err); ok && (apiErr.Job != nil || apiErr.Reason == "invalidQuery") {
		result.Failure = script.newFailure(test, apiErr.Message)
		// The script's handler does not run in a cancelled job, and cannot run DDL in an open transaction.
		err = errors.Join(mapConcurrently(script.persistentIDs, func(id ID) error { return deleteRoutine(ctx, service, id) })...)
	}
	if err != nil {
		result.Err = first.errorAt(0, "cannot run the test: %w", err)
	}
	result.Duration = time.Since(start)
	return result
}

// runAffectedTests runs the tests that depend on a pending routine or have not passed
// in their current form. It returns the checksums of all tests of the set.
func (d Deployer) runAffectedTests(ctx context.Context, desired Set, pending map[ID]*Routine, passed []string) ([]string, error) {
	var checksums []string
	var affected []*testCase
	for _, test := range desired.tests {
		checksum := test.computeChecksum()
		checksums = append(checksums, checksum)
		if _, hasPassed := slices.BinarySearch(passed, checksum); !hasPassed || test.dependsOn(pending) {
			affected = append(affected, test)
		}
	}
	var errs []error
	for _, result := range runTests(ctx, d.Service, affected) {
		for _, err := range []*SourceError{result.Failure, result.Err} {
			if err != nil {
				errs = append(errs, err)
			}
		}
	}
	if len(errs) > 0 && ctx.Err() != nil {
		return nil, newInterruptError(ctx)
	}
	slices.Sort(checksums)
	return checksums, joinErrors(errs)
}
