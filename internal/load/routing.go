package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

const (
	// maxSingleFileJobs is how many files may each have their own job. A table accepts five jobs in ten seconds, and 1,500 a day.
	maxSingleFileJobs = 20
	// maxURIs is BigQuery's limit for one job.
	maxURIs = 10_000
)

// loadMethod is how files reach BigQuery.
type loadMethod uint8

const (
	// uploadConverted uploads the files as one file of JSON Lines.
	uploadConverted loadMethod = iota
	// uploadUnchanged uploads the stored bytes of one file, or of several concatenated files of JSON Lines.
	uploadUnchanged
	loadByURI
)

// buildBatches validates all files against the table before it assigns them to jobs.
func (r *run) buildBatches(ctx context.Context, files []source.File) (batches []*batch, err error) {
	plan, err := NewPlan(ctx, files, r.Options, r.live.Columns)
	if err == nil {
		err = plan.validate()
	}
	if err != nil {
		return nil, err
	}
	r.Findings = plan.Findings
	plans, err := plan.splitByDefaults(ctx)
	if err != nil {
		return nil, err
	}
	if len(plans) > 1 && r.truncates() {
		return nil, fmt.Errorf("of the columns with a default, %s lacks %s and %s lacks %s. WRITE_TRUNCATE is one job, which applies a default "+
			"to all rows or to none: give the files the same columns, or remove the default",
			plans[0].inferred.Files[0].Name, plans[0].formatDefaultedColumns(), plans[1].inferred.Files[0].Name, plans[1].formatDefaultedColumns())
	}
	for _, plan := range plans {
		planBatches, err := r.assignToJobs(ctx, plan)
		if err := cmp.Or(plan.validate(), err); err != nil {
			return nil, err
		}
		batches = append(batches, planBatches...)
	}
	return batches, nil
}

func (r *run) assignToJobs(ctx context.Context, plan *Plan) ([]*batch, error) {
	files := plan.listFilesWithRecords()
	method, canShareJob := plan.selectMethod(files)
	switch {
	case r.truncates() && len(files) == 0:
		return nil, errors.New("the files contain no record, so loading them would only delete the table's rows. " +
			"If that is intended, run TRUNCATE TABLE")
	case r.truncates():
		// With a single job, the old rows stay unless all new ones load.
		if !canShareJob || method == loadByURI && len(files) > maxURIs {
			method = uploadConverted
		}
		return splitBatches(plan, method, files, len(files)), nil
	case method != uploadConverted && canShareJob:
		return splitBatches(plan, method, files, maxFilesPerJob), nil
	case len(files) > maxSingleFileJobs || len(files) == 1:
		return splitBatches(plan, uploadConverted, files, maxFilesPerJob), nil
	case method == uploadUnchanged:
		return splitBatches(plan, uploadUnchanged, files, 1), nil
	}
	return groupByLoadMethod(ctx, plan, files)
}

// groupByLoadMethod gives a job to each file that needs no conversion on its own, and converts the others together.
func groupByLoadMethod(ctx context.Context, plan *Plan, files format.Files) (batches []*batch, err error) {
	var converted format.Files
	for _, file := range files {
		if file.Obstacle.Reason == "" {
			filePlan, err := plan.planSubset(ctx, file.File)
			if err == nil && len(filePlan.Problems) == 0 && !filePlan.NeedsConversion {
				method, _ := filePlan.selectMethod(filePlan.inferred.Files)
				batches = append(batches, splitBatches(filePlan, method, filePlan.inferred.Files, 1)...)
				continue
			}
		}
		converted = append(converted, file)
	}
	// Conversion can still find an invalid value, so it runs before any row is loaded.
	return append(splitBatches(plan, uploadConverted, converted, maxFilesPerJob), batches...), ctx.Err()
}

func (p *Plan) selectMethod(files format.Files) (method loadMethod, canShareJob bool) {
	needsUpload := func(file format.File) bool {
		// In a URI, BigQuery reads * as a wildcard and replaces consecutive slashes with one.
		return !file.IsRemote() || strings.Contains(file.Name, "*") || strings.Contains(strings.TrimPrefix(file.Name, source.BucketScheme), "//")
	}
	needsOwnUpload := func(file format.File) bool {
		return !file.Format.IsConcatenable || file.Compression != source.Uncompressed || file.Encoding.String() != source.UTF8
	}
	switch {
	case p.NeedsConversion:
		return uploadConverted, true
	case !slices.ContainsFunc(files, needsUpload):
		return loadByURI, true
	}
	return uploadUnchanged, len(files) == 1 || !slices.ContainsFunc(files, needsOwnUpload)
}

func splitBatches(plan *Plan, method loadMethod, files format.Files, filesPerJob int) (batches []*batch) {
	for chunk := range slices.Chunk(files, filesPerJob) {
		batches = append(batches, &batch{plan: plan, method: method, files: chunk})
	}
	return batches
}
