package routine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

// Deployer makes BigQuery match a Set. Its methods return the current State
// together with any error, and a later call resumes from that State.
type Deployer struct {
	Service   Service
	Ownership *OwnershipRegistry
	// Adopt allows taking ownership of routines that already exist.
	Adopt    bool
	RunTests bool
}

// Deploy runs the affected tests, writes the changed routines with callees first,
// and then drops the owned routines that desired does not define.
func (d Deployer) Deploy(ctx context.Context, prior State, desired Set) (State, error) {
	current := prior.decode()
	err := d.deploySet(ctx, current, desired)
	return current.encode(), err
}

func (d Deployer) deploySet(ctx context.Context, current *deployment, desired Set) error {
	if err := d.resolveUnknownJobs(ctx, current); err != nil {
		return err
	}
	pending := map[ID]*Routine{}
	for id, r := range desired.routines {
		if _, isUnchanged := current.findUnchangedRevision(r); !isUnchanged {
			pending[id] = r
		}
	}
	listed, err := d.checkNameConflicts(ctx, current, pending)
	if err != nil {
		return err
	}
	var passedTests []string
	if d.RunTests {
		passedTests, err = d.runAffectedTests(ctx, desired, pending, current.passedTests)
		if err != nil {
			return err
		}
	}
	current.passedTests = passedTests
	current.switchSources(desired)
	// Nothing is dropped after a failed write, because the old version of a caller may still need it.
	if err := d.writeRoutines(ctx, current, desired, pending, listed); err != nil {
		return err
	}
	return current.updateEntries(func(id ID, e entry) (*entry, error) {
		if desired.routines[id] != nil {
			return &e, nil
		}
		if !e.isOwned() {
			return nil, nil
		}
		return nil, d.Ownership.dropUnlessAdopted(id, func() error { return deleteRoutine(ctx, d.Service, id) })
	})
}

// checkNameConflicts lists the datasets of the pending routines, and fails if one of them exists and is not owned.
func (d Deployer) checkNameConflicts(ctx context.Context, current *deployment, pending map[ID]*Routine) (map[ID]bq.Routine, error) {
	ids := sortIDs(pending)
	var added []ID
	for _, id := range ids {
		if _, isTracked := current.entries[id]; isTracked {
			continue
		}
		if d.Adopt {
			d.Ownership.markAdopted(id)
		} else {
			added = append(added, id)
		}
	}
	listed, err := listRoutines(ctx, d.Service, ids, false)
	if err != nil {
		return nil, err
	}
	return listed, joinErrors(mapConcurrently(added, func(id ID) error {
		if _, exists := listed[id]; !exists {
			return nil
		}
		// The listing may still contain a routine that was just dropped.
		live, err := getRoutine(ctx, d.Service, id)
		if live == nil {
			return err
		}
		return pending[id].newNotOwnedError()
	}))
}

// writeResult is the outcome of writing one routine.
type writeResult struct {
	// revision is zero unless the routine was, or may have been, written.
	revision   revision
	wasDropped bool
	err        error
}

// writeRoutines writes each pending routine as soon as its dependencies are
// deployed, and records the results in current. A failure blocks only the callers.
func (d Deployer) writeRoutines(ctx context.Context, current *deployment, desired Set, pending map[ID]*Routine,
	listed map[ID]bq.Routine,
) error {
	type task struct {
		done       chan struct{}
		isDeployed bool
		writeResult
	}
	tasks := map[*Routine]*task{}
	for _, r := range desired.routines {
		tasks[r] = &task{done: make(chan struct{})}
	}
	semaphore := make(chan struct{}, maxConcurrency)
	var group sync.WaitGroup
	for r, task := range tasks {
		group.Go(func() {
			defer close(task.done)
			for _, call := range r.dependencies {
				<-tasks[call.callee].done
				if !tasks[call.callee].isDeployed {
					return
				}
			}
			if pending[r.id] != nil {
				semaphore <- struct{}{}
				defer func() { <-semaphore }()
				if ctx.Err() != nil {
					return
				}
				_, isTracked := current.entries[r.id]
				var liveKind Kind
				if live, exists := listed[r.id]; exists {
					liveKind = parseRoutineType(live.Type)
				}
				task.writeResult = d.writeRoutine(ctx, r, isTracked, liveKind)
			}
			task.isDeployed = task.err == nil
		})
	}
	group.Wait()

	var errs []error
	isComplete := true
	for _, id := range sortIDs(pending) {
		task := tasks[pending[id]]
		if task.revision.status != "" {
			current.entries[id] = pending[id].newEntry(task.revision)
		} else if task.wasDropped {
			delete(current.entries, id)
		}
		errs, isComplete = append(errs, task.err), isComplete && task.isDeployed
	}
	// An interrupt fails every write in progress, and is reported once.
	if err := joinErrors(errs); isComplete || err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return newInterruptError(ctx)
}

func newInterruptError(ctx context.Context) error {
	return fmt.Errorf("stopped before all routines were deployed (%w); the next apply resumes the deployment", context.Cause(ctx))
}

func (d Deployer) writeRoutine(ctx context.Context, r *Routine, isTracked bool, liveKind Kind) (result writeResult) {
	replace := isTracked
	if !isTracked && d.Adopt {
		live, err := getRoutine(ctx, d.Service, r.id)
		if err != nil {
			return writeResult{err: r.wrapDeployError(err)}
		}
		if live != nil {
			if r.isEquivalent(formatLiveDDL(live.RoutineDefinition, r.id.Name)) {
				return writeResult{revision: r.newRevision(live)}
			}
			replace, liveKind = true, parseRoutineType(live.Type)
		}
	}
	// BigQuery replaces a routine only with one of the same kind.
	if replace && liveKind != "" && liveKind != r.kind {
		if err := deleteRoutine(ctx, d.Service, r.id); err != nil {
			return writeResult{err: r.wrapDeployError(err)}
		}
		result.wasDropped, replace = true, false
	}

	// Without OR REPLACE, BigQuery protects a routine that another client created in the meantime.
	err := d.Service.RunScript(ctx, r.id.Dataset.Project, r.id.Dataset.ID, r.formatDDL(replace))
	if unknown, ok := errors.AsType[*bq.JobStatusUnknownError](err); ok && !replace {
		result.revision = revision{status: statusJobUnknown, job: unknown.Job}
	}
	if err != nil {
		result.err = r.wrapDeployError(err)
		return result
	}
	result.revision = revision{status: statusUnread}
	live, err := getRoutine(ctx, d.Service, r.id)
	if err != nil {
		result.err = r.errorAt(0, "%s was deployed, but reading it back failed: %w", r.key, err)
	} else if live != nil {
		result.revision = r.newRevision(live)
	}
	return result
}

func (r *Routine) newRevision(live *liveRoutine) revision {
	return revision{status: statusDeployed, checksum: r.computeChecksum(), fingerprint: live.fingerprint, etag: live.ETag}
}

func (r *Routine) newNotOwnedError() error {
	return r.errorAt(0, "%s already exists in %s, and this resource does not own it; "+
		"to take ownership, set adopt_existing = true or import the dataset", r.id.Name, r.id.Dataset)
}

// wrapDeployError converts a position in the DDL to a line of the source file.
func (r *Routine) wrapDeployError(err error) error {
	if errors.Is(err, bq.ErrConflict) {
		return r.newNotOwnedError()
	}
	message, line := cutPosition(err.Error())
	wrapped := r.errorAt(0, "deploying %s failed: %s", r.key, message)
	wrapped.Line = min(wrapped.Line+max(line-1, 0), r.tokens[len(r.tokens)-1].Line)
	return wrapped
}

var positionPattern = compileLazily(`(?s)\A(.*) \[(\d+):\d+\](.*)`)

// cutPosition removes the last [line:column] from a message of BigQuery. The line is 0 if there is none.
func cutPosition(message string) (string, int) {
	match := positionPattern().FindStringSubmatch(message)
	if match == nil {
		return message, 0
	}
	line, _ := strconv.Atoi(match[2])
	return strings.TrimSuffix(match[1], " at") + match[3], line
}
