package load

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/convert"
	"github.com/bqschema/terraform-provider-bqschema/internal/decide"
	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/schema"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Allowance is the set of changes to the table that a check accepts.
type Allowance string

// The allowances. Each includes the one before.
const (
	AllowNone     Allowance = "none"
	AllowAdditive Allowance = "additive"
	AllowInPlace  Allowance = "in-place"
)

func (a Allowance) accepts(change schema.Change) bool {
	return change.Impact != schema.Breaking && (a == AllowInPlace || a == AllowAdditive && change.Kind == schema.Added)
}

// Report is the result of Check. The files load, after the Changes, if there are no Problems.
type Report struct {
	Problems []Problem
	// Changes are the allowed changes to the table that the files need.
	Changes []Change
}

// Change is a change to a column, with the first position that needs it.
type Change struct {
	schema.Change
	Position diag.Position
}

// Check reports whether files load into a table. It builds the plans that a load would, and writes nothing.
func Check(ctx context.Context, files []source.File, options infer.Options, live table.Definition, allowance Allowance) (Report, error) {
	// Overrides are written for all files of a table, and these are some of them.
	options.AllowUnmatchedOverrides = true
	plan, problems, err := planValidColumns(ctx, files, options, live.Columns)
	if err != nil || plan == nil {
		return Report{Problems: problems}, err
	}
	// An ambiguous row, such as a total, also causes type mismatches.
	ambiguities := slices.DeleteFunc(slices.Clone(plan.Problems), func(problem Problem) bool { return problem.Kind != AmbiguousRecords })
	if len(ambiguities) > 0 {
		return Report{Problems: ambiguities}, nil
	}
	valueProblems, err := plan.checkValues(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Problems: slices.Clone(problems)}
	changes := map[string][]schema.Change{}
	for _, change := range schema.Diff(live.Columns, plan.inferred.Schema) {
		if change.Kind != schema.PropertyChanged {
			changes[change.Path] = append(changes[change.Path], change)
		}
	}
	for _, problem := range slices.Concat(plan.Problems, valueProblems) {
		needed := changes[problem.Path]
		switch {
		case slices.ContainsFunc(problems, func(other Problem) bool { return other.Path == problem.Path }):
			// The column was excluded, so it only seems to be missing.
		case len(needed) == 0 || slices.ContainsFunc(needed, func(change schema.Change) bool { return !allowance.accepts(change) }):
			report.Problems = append(report.Problems, problem)
		default:
			for _, change := range needed {
				report.addChange(Change{change, problem.Position})
			}
		}
	}
	if len(report.Problems) == 0 && len(report.Changes) > 0 {
		desired := evolve.Desired{Definition: table.Definition{Columns: plan.inferred.Schema}}
		for _, finding := range evolve.PlanUpdate(live, desired).Errors {
			report.Problems = append(report.Problems, Problem{RejectedChange, diag.New("", diag.Position{}, "%s", finding.Detail)})
		}
	}
	return report, nil
}

// addChange keeps one entry for a column whose type and mode both change.
func (r *Report) addChange(change Change) {
	if !slices.ContainsFunc(r.Changes, func(other Change) bool { return other.Path == change.Path }) {
		r.Changes = append(r.Changes, change)
	}
}

// planValidColumns is NewPlan, but returns the columns that make inference fail as problems, and plans the others without them.
// The plan is nil if excluding those columns does not help.
func planValidColumns(
	ctx context.Context, files []source.File, options infer.Options, tableColumns schema.Schema,
) (*Plan, []Problem, error) {
	plan, err := NewPlan(ctx, files, options, tableColumns)
	if findingErr, ok := errors.AsType[*diag.Error](err); ok && findingErr.Finding.BlocksLoading {
		return nil, []Problem{{AmbiguousRecords, findingErr.Finding}}, nil
	}
	problems := listColumnErrors(err)
	if len(problems) == 0 {
		return plan, nil, err
	}
	overrides := decide.Overrides{}
	maps.Copy(overrides, options.Overrides)
	for _, problem := range problems {
		overrides[problem.Path] = decide.Override{Exclude: true}
	}
	options.Overrides = overrides
	plan, _ = NewPlan(ctx, files, options, tableColumns) // The files do not load, whatever else is wrong.
	return plan, problems, ctx.Err()
}

// listColumnErrors returns the errors that err joins, if each is about the values of a column.
func listColumnErrors(err error) (problems []Problem) {
	errs := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		errs = joined.Unwrap()
	}
	for _, err := range errs {
		columnErr, ok := errors.AsType[*diag.Error](err)
		if !ok || columnErr.Finding.Path == "" || columnErr.Finding.File == "" {
			return nil
		}
		problems = append(problems, Problem{TypeMismatch, columnErr.Finding})
	}
	return problems
}

// checkValues converts the files, without output, if inference has not checked everything that conversion would.
func (p *Plan) checkValues(ctx context.Context) (problems []Problem, err error) {
	plans, err := p.splitByDefaults(ctx)
	if err != nil {
		return nil, err
	}
	for _, plan := range plans {
		// The problems of these columns are reported already.
		for column := range format.AllColumns(plan.columns) {
			if slices.ContainsFunc(plan.Problems, func(problem Problem) bool { return problem.Path == column.Path }) {
				relaxMode(column)
			}
		}
		for _, file := range plan.listFilesWithRecords() {
			hasUnreadValues := plan.NeedsConversion && file.Format.DeclaresSchema
			if hasUnreadValues || len(plan.deferredColumns) > 0 || plan.inferred.HivePartitioning.HasKeyInRecords {
				problems = append(problems, plan.checkFileValues(ctx, file)...)
			}
		}
	}
	return problems, ctx.Err()
}

func relaxMode(column *format.Column) {
	if column.Mode == schema.Required {
		column.Mode = schema.Nullable
	}
}

// checkFileValues reports each column once: it removes the constraint that fails, and converts the file again.
func (p *Plan) checkFileValues(ctx context.Context, file format.File) (problems []Problem) {
	for {
		err := p.convertFiles(ctx, io.Discard, format.Files{file})
		if err == nil {
			return problems
		}
		problem := Problem{InvalidValue, diag.New("", diag.Position{File: file.Name}, "%s", strings.TrimPrefix(err.Error(), file.Name+": "))}
		valueErr, ok := errors.AsType[*convert.ValueError](err)
		if !ok {
			return append(problems, problem)
		}
		problem.Kind, problem.Path = TypeMismatch, valueErr.Path
		if valueErr.IsMissing {
			problem.Kind = MissingValue
		}
		problems = append(problems, problem)
		column, isDeferred := p.deferredColumns[valueErr.Path]
		if !isDeferred {
			return problems
		}
		delete(p.deferredColumns, valueErr.Path)
		column.constrained.Type, column.constrained.Parameters = column.inferred.Type, column.inferred.Parameters
		relaxMode(column.constrained)
	}
}
