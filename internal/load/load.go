// Package load loads files into a table, each of them once.
//
// Two sources record which files a table contains. A State, which the caller stores, covers the runs that succeeded.
// The table's job log, whose jobs list their files in labels, covers the others: a run that failed or was killed,
// a run whose State is lost, and the runs of other callers.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/diag"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// BigQuery is the part of *bq.Client that loads use.
type BigQuery interface {
	ReadTable(ctx context.Context, id table.ID) (*bq.LiveTable, error)
	HasRewriteJournal(ctx context.Context, id table.ID) (bool, error)
	AwaitJob(ctx context.Context, id bq.JobID) (*bq.FinishedJob, error)
	RunLoadJob(ctx context.Context, id bq.JobID, destination table.ID, load bq.Load) (*bq.FinishedJob, error)
	RunLabelJob(ctx context.Context, id bq.JobID, labels map[string]string) (*bq.FinishedJob, error)
}

// Loader runs requests, one at a time for each table. Its zero value is ready to use.
type Loader struct {
	mutex  sync.Mutex
	tables map[table.ID]*tableLock
}

// tableLock guards the job log that the runs on one table share, so that each job is fetched once.
type tableLock struct {
	semaphore chan struct{}
	log       *jobLog
}

// Outcome is the result of a successful run.
type Outcome struct {
	State    State
	Skipped  []SkippedFile
	Findings []diag.Finding
}

// run is one attempt at a request, based on one read of the job log.
type run struct {
	Request
	Outcome
	client BigQuery
	lock   *tableLock
	live   *bq.LiveTable
	// history is nil until selectFiles has run.
	history *history
	// files are Request.Files, and pending are those to load.
	files, pending []*inputFile
	// needsLabelJobs is set when State moves to a recreated table, whose log does not list the files yet.
	needsLabelJobs bool
}

// withRun calls work while no other run uses the table.
func (l *Loader) withRun(ctx context.Context, client BigQuery, request Request, prior State, work func(*run) error) error {
	lock := l.getTableLock(request.Table)
	select {
	case lock.semaphore <- struct{}{}:
		defer func() { <-lock.semaphore }()
	case <-ctx.Done():
		return fmt.Errorf("waiting for another load of this table: %w", context.Cause(ctx))
	}
	return work(&run{Request: request, Outcome: Outcome{State: prior.clone()}, client: client, lock: lock})
}

func (l *Loader) getTableLock(id table.ID) *tableLock {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.tables == nil {
		l.tables = map[table.ID]*tableLock{}
	}
	if l.tables[id] == nil {
		l.tables[id] = &tableLock{semaphore: make(chan struct{}, 1)}
	}
	return l.tables[id]
}

// Refresh returns the part of prior that is valid for the table that now has the name. The error is bq.ErrNotFound if there is none.
func (l *Loader) Refresh(ctx context.Context, client BigQuery, id table.ID, disposition bq.Disposition, prior State) (State, error) {
	err := l.withRun(ctx, client, Request{Table: id, Disposition: disposition}, prior, func(r *run) error {
		err := r.readTableAtPlan(ctx)
		if errors.Is(err, errRewritePending) {
			return nil
		}
		if err == nil {
			err = r.reconcileWithTable(ctx)
		}
		if err == nil && r.truncates() && !r.State.IsTableRecreated {
			// A run that stored no State may have replaced the rows, and the files may have been restored since.
			var jobs []loggedJob
			jobs, _, err = r.lock.log.readJobs(ctx, r.State.LogEnd, r.State.LogEnd)
			if slices.ContainsFunc(jobs, loggedJob.isFirst) {
				r.State.OptionsHash = ""
			}
		}
		prior = r.State
		return err
	})
	return prior, err
}

// Run loads the files that the table lacks. If it fails, prior stays valid, and the next run finds what this one has loaded.
func (l *Loader) Run(ctx context.Context, client BigQuery, request Request, prior State) (outcome Outcome, err error) {
	for {
		err = l.withRun(ctx, client, request, prior, func(r *run) error {
			err := r.loadPendingFiles(ctx)
			outcome = r.Outcome
			return err
		})
		if !errors.Is(err, errConcurrentLoad) {
			return outcome, err
		}
	}
}

func (r *run) loadPendingFiles(ctx context.Context) error {
	if err := r.readTable(ctx); errors.Is(err, bq.ErrNotFound) {
		return fmt.Errorf("%w. Create the table first; if this configuration creates it, set table_id from its resource", err)
	} else if err != nil {
		return err
	}
	if err := CheckDestination(r.live); err != nil {
		return err
	}
	if err := r.selectFiles(ctx); err != nil {
		return err
	}
	logEnd := r.State.LogEnd
	if err := r.runLabelJobs(ctx); err != nil {
		return err
	}
	if err := r.runLoadJobs(ctx); err != nil {
		return err
	}
	if r.State.LogEnd > logEnd {
		r.lock.log.writeCheckpoint(ctx, r.State.LogEnd)
	}
	r.recordFiles()
	return nil
}

// CheckDestination returns an error if no file can be loaded into live.
func CheckDestination(live *bq.LiveTable) error {
	switch {
	case live.Type != "TABLE":
		return fmt.Errorf("it is of type %s, and rows can be loaded only into a TABLE", live.Type)
	case len(live.Columns) == 0:
		return errors.New("it has no columns: add them first, for example with bqschema_table")
	}
	return nil
}

var errRewritePending = errors.New("a rewrite of the table is unfinished")

// readTableAtPlan fails with errRewritePending if the table only seems deleted or recreated. bqschema_table repairs that during apply.
func (r *run) readTableAtPlan(ctx context.Context) error {
	err := r.readTable(ctx)
	if r.State.Table == r.Table.Path() && (errors.Is(err, bq.ErrNotFound) || err == nil && r.live.OriginTime != r.State.OriginTime) {
		isPending, journalErr := r.client.HasRewriteJournal(ctx, r.Table)
		if isPending {
			return errRewritePending
		}
		if journalErr != nil && !errors.Is(journalErr, bq.ErrDenied) {
			return journalErr
		}
	}
	return err
}

func (r *run) readTable(ctx context.Context) (err error) {
	r.live, err = r.client.ReadTable(ctx, r.Table)
	if err != nil {
		return err
	}
	if r.lock.log == nil || r.lock.log.originTime != r.live.OriginTime {
		r.lock.log = newJobLog(r.client, r.Table, r.live.Location, r.live.OriginTime)
	}
	r.lock.log.tableHasRows = r.live.HasRows
	return nil
}

func (r *run) runLoadJobs(ctx context.Context) error {
	if len(r.pending) == 0 {
		return nil
	}
	batches, err := r.buildBatches(ctx, listSources(r.pending))
	if err != nil {
		return err
	}
	digests := make(map[string]fileDigest, len(r.pending))
	for _, file := range r.pending {
		digests[file.Name] = file.digest
	}
	for i, b := range batches {
		var batchDigests []fileDigest
		for _, name := range b.listNames() {
			batchDigests = append(batchDigests, digests[name])
		}
		load := b.buildLoad()
		load.Disposition, load.Labels = bq.WriteAppend, r.buildLabels(batchDigests)
		if i == 0 && (!r.live.HasRows || r.truncates()) {
			load.Disposition, load.Labels[firstLabel] = r.Disposition, "true"
		}
		if err := r.runLoadJob(ctx, b, load); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) runLoadJob(ctx context.Context, b *batch, load bq.Load) error {
	if err := checkObjects(ctx, b.listObjects(), errChangedDuringLoad); err != nil {
		return err
	}
	job, end, err := r.lock.log.appendJob(ctx, r.State.LogEnd, load.Labels, func(id bq.JobID) (*bq.FinishedJob, error) {
		return r.client.RunLoadJob(ctx, id, r.Table, load)
	})
	if rejection, ok := errors.AsType[*bq.RejectedError](err); ok {
		return b.describeRejection(rejection, r.live.Columns)
	}
	if errors.Is(err, bq.ErrConflict) && load.Disposition == bq.WriteEmpty {
		return r.newNotEmptyError()
	}
	if err != nil {
		return err
	}
	r.State.LogEnd = end
	r.State.RowCount += job.RowCount
	return checkObjects(ctx, b.listObjects(), errOverwrittenDuringJob)
}
