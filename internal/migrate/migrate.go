// Package migrate creates tables and runs the steps that evolve plans. It plans again before each step,
// so concurrent changes are kept and the next run finishes an interrupted one.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Client is the part of bq.Client that migrations use.
type Client interface {
	ReadTable(ctx context.Context, id table.ID) (*bq.LiveTable, error)
	InsertTable(ctx context.Context, id table.ID, definition table.Definition, settings []table.Setting) (*bq.LiveTable, bool, error)
	PatchTable(ctx context.Context, id table.ID, live *bq.LiveTable, patch bq.TablePatch) (*bq.LiveTable, error)
	RunStatement(ctx context.Context, query bq.Query) (bq.QueryStatistics, error)
	QueryIntegers(ctx context.Context, query bq.Query, columnCount int) ([]int64, bq.QueryStatistics, error)
	DeleteTable(ctx context.Context, id table.ID) error

	// Only a rewrite uses these.
	MaximumBytesBilled() int64
	ValidateQuery(ctx context.Context, query bq.Query) error
	ReadDatasetDefaults(ctx context.Context, project, dataset string) (bq.DatasetDefaults, error)
	HasRowAccessPolicies(ctx context.Context, id table.ID) (bool, error)
	ListMaterializedViews(ctx context.Context, project, dataset string) (map[string]string, error)
	CreateSnapshot(ctx context.Context, request bq.TableCopy, expiration time.Time) error
	OverwriteTable(ctx context.Context, request bq.TableCopy, jobID string) error
	WaitForJobID(ctx context.Context, project, location, jobID string) (start, end int64, err error)
	CopyIAMPolicy(ctx context.Context, source, destination table.ID) error
}

// Options configure rewrites.
type Options struct {
	// SnapshotDataset is in the table's project. Empty stands for the table's dataset.
	SnapshotDataset   string
	SnapshotRetention time.Duration
	// IsRewritePending is set if an earlier run may have left a rewrite unfinished.
	IsRewritePending bool
}

// UnsafeChangeError has the reasons why a live table cannot become the desired one.
type UnsafeChangeError struct {
	Findings []evolve.Finding
}

func (e *UnsafeChangeError) Error() string {
	details := make([]string, len(e.Findings))
	for i, finding := range e.Findings {
		details[i] = finding.Detail
	}
	return strings.Join(details, "\n")
}

// Progress is the part of an update that has taken effect. It is valid after an error too.
type Progress struct {
	ColumnsRenamed, SettingsApplied bool
	// Rewrite is set if a rewrite was finished.
	Rewrite *RewriteOutcome
}

// RewriteOutcome describes a finished rewrite.
type RewriteOutcome struct {
	Snapshot table.ID
	// Errors report a concurrent write that the rewritten table lacks.
	Errors []evolve.Finding
}

// Update changes a table to the desired one. It first finishes or undoes an interrupted rewrite.
func Update(ctx context.Context, client Client, desired evolve.Desired, options Options) (Progress, error) {
	m := migration{client: client, desired: desired, options: options}
	if options.IsRewritePending {
		if err := m.recoverRewrite(ctx); err != nil {
			return m.Progress, err
		}
	}
	err := m.runSteps(ctx)
	return m.Progress, err
}

type migration struct {
	Progress
	client  Client
	desired evolve.Desired
	options Options
	// live is the input of plan. It is nil once a write has made it stale.
	live *bq.LiveTable
	plan evolve.Plan
}

func (m *migration) runSteps(ctx context.Context) error {
	if err := m.refreshPlan(ctx); err != nil {
		return err
	}
	if _, isRewrite := m.plan.FindRewrite(); isRewrite {
		return m.runRewrite(ctx)
	}
	m.desired.AllowRewrite = false // a concurrent change must not turn the remaining steps into a rewrite
	for _, step := range m.plan.Steps {
		err := bq.RetryOnPrecondition(ctx, func() error { return m.executeNext(ctx, step.Action()) })
		if _, isAPIError := errors.AsType[*bq.Error](err); isAPIError && evolve.IsBlockedByStreaming(step) {
			// Streaming writers need the new columns, and block such a step for hours.
			err = errors.Join(err, m.addColumns(ctx))
		}
		if err != nil {
			return fmt.Errorf("could not %s: %w", step.Action(), err)
		}
		switch step.(type) {
		case evolve.AlterType:
			m.desired.RetainedColumns = m.plan.Target.Columns
		case evolve.Rename:
			m.ColumnsRenamed = true
		case evolve.Patch:
			m.SettingsApplied = true
		}
	}
	return nil
}

func (m *migration) runRewrite(ctx context.Context) error {
	// The journal of an interrupted rewrite can exist without any sign on the table.
	if err := m.recoverRewrite(ctx); err != nil {
		return err
	}
	if err := m.refreshPlan(ctx); err != nil {
		return err
	}
	step, isRewrite := m.plan.FindRewrite()
	if !isRewrite {
		return m.runSteps(ctx)
	}
	r := newRewrite(m.client, m.desired.ID, m.live, m.plan.Target, step, m.options)
	if err := r.prepareSnapshot(ctx); err != nil {
		return fmt.Errorf("could not %s, which is unchanged: %w", step.Action(), err)
	}
	swapErr := r.swapTables(ctx)
	if ctx.Err() != nil {
		// A request may still be in flight, so only a later run can determine whether the swap happened.
		return cmp.Or(swapErr, context.Cause(ctx))
	}
	outcome, err := recoverRewrite(ctx, m.client, m.desired.ID)
	if outcome == nil {
		if swapErr == nil && err == nil {
			swapErr = errors.New("another process undid it")
		}
		return fmt.Errorf("could not %s: %w", step.Action(), errors.Join(swapErr, err))
	}
	m.addOutcome(outcome)
	m.ColumnsRenamed, m.SettingsApplied = true, true
	return err
}

func (m *migration) recoverRewrite(ctx context.Context) error {
	outcome, err := recoverRewrite(ctx, m.client, m.desired.ID)
	m.live = nil
	if outcome != nil {
		m.addOutcome(outcome)
		m.desired.HasUnrecordedRewrite = true
	}
	return err
}

func (m *migration) addOutcome(outcome *RewriteOutcome) {
	if m.Rewrite != nil {
		outcome.Errors = append(m.Rewrite.Errors, outcome.Errors...)
	}
	m.Rewrite = outcome
}

// refreshPlan reads the table and plans from it, unless the current plan is still valid.
func (m *migration) refreshPlan(ctx context.Context) error {
	if m.live != nil {
		return nil
	}
	live, err := m.client.ReadTable(ctx, m.desired.ID)
	if err != nil {
		return err
	}
	if err := table.CheckType(m.desired.ID, live.Type); err != nil {
		return err
	}
	m.live, m.plan = live, evolve.PlanUpdate(live.Definition, m.desired)
	if len(m.plan.Errors) > 0 {
		return &UnsafeChangeError{m.plan.Errors}
	}
	return nil
}

// executeNext runs the next step with the given action, if one is still needed.
func (m *migration) executeNext(ctx context.Context, action string) error {
	if err := m.refreshPlan(ctx); err != nil {
		return err
	}
	index := slices.IndexFunc(m.plan.Steps, func(step evolve.Step) bool { return step.Action() == action })
	if index < 0 {
		return nil
	}
	id, live := m.desired.ID, m.live
	m.live = nil
	switch step := m.plan.Steps[index].(type) {
	case evolve.AlterType:
		if err := m.checkGuard(ctx, live, step); err != nil {
			return err
		}
		return runDDL(ctx, m.client, id, live.Location, step.SQL(id))
	case evolve.Rename:
		return runDDL(ctx, m.client, id, live.Location, step.SQL(id))
	case evolve.Patch:
		_, err := m.client.PatchTable(ctx, id, live,
			bq.TablePatch{Columns: step.Columns, Changed: step.Settings, Settings: m.plan.Target.Settings})
		return err
	case evolve.Drop:
		return runDDL(ctx, m.client, id, live.Location, step.SQL(id))
	default:
		return fmt.Errorf("unsupported step %T", step)
	}
}

func (m *migration) addColumns(ctx context.Context) error {
	if err := m.refreshPlan(ctx); err != nil || m.plan.AdditiveColumns == nil {
		return err
	}
	_, err := m.client.PatchTable(ctx, m.desired.ID, m.live, bq.TablePatch{Columns: m.plan.AdditiveColumns})
	return err
}

func (m *migration) checkGuard(ctx context.Context, live *bq.LiveTable, step evolve.AlterType) error {
	if len(step.Guard) == 0 {
		return nil
	}
	id := m.desired.ID
	query := bq.NewSelectQuery(id.Project, live, step.Guard.SQL(id, live.Settings))
	counts, statistics, err := m.client.QueryIntegers(ctx, query, len(step.Guard))
	if err != nil {
		return fmt.Errorf("checking that FLOAT can represent the stored values: %w", err)
	}
	if findings := step.Guard.CheckCounts(counts); len(findings) > 0 {
		return &UnsafeChangeError{findings}
	}
	if statistics.IsFiltered {
		return &UnsafeChangeError{[]evolve.Finding{step.NewInconclusiveError(id, live.Settings)}}
	}
	return nil
}
