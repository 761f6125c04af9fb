package load

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

const (
	// fetchCount is the number of consecutive jobs that are requested together.
	fetchCount = 32
	// retentionWeeks covers the six months for which BigQuery keeps a job.
	retentionWeeks      = 27
	millisecondsPerWeek = 7 * 24 * 60 * 60 * 1000
)

// errConcurrentLoad means that another caller's job has taken the next index of the log. Nothing was loaded.
var errConcurrentLoad = errors.New("another load of this table started first")

// jobLog is the jobs of one table, whose ids count up from 0. BigQuery accepts an id only once, so a caller that has read
// the log to its end and inserts the next job knows every earlier job, even one whose caller was killed.
//
// Each job expires six months after its creation, so the visible part may start at any index. A checkpoint, which is a job
// whose id contains a week number, stores an index that the log had reached in that week.
//
// It is not safe for concurrent use.
type jobLog struct {
	client BigQuery
	// prefix has the project, the location and the start of the name of every job.
	prefix       bq.JobID
	originTime   int64
	tableHasRows bool
	// jobs caches the finished jobs by index, with nil for an index that was used and is no longer visible.
	jobs map[int]*bq.FinishedJob
	// minEnd is a lower bound for the index of the next job.
	minEnd                            int
	hasSearched, hasWrittenCheckpoint bool
}

// loggedJob is a job that succeeded.
type loggedJob struct {
	*bq.FinishedJob
	index int
}

func (j loggedJob) isFirst() bool { return j.Labels[firstLabel] != "" }

func newJobLog(client BigQuery, id table.ID, location string, originTime int64) *jobLog {
	name := sha256.Sum256(fmt.Appendf(nil, "%s@%d", id.Path(), originTime))
	prefix := bq.JobID{Project: id.Project, Location: location, Name: fmt.Sprintf("bqschema_load_%x_", name[:12])}
	return &jobLog{client: client, prefix: prefix, originTime: originTime, jobs: map[int]*bq.FinishedJob{}}
}

func (l *jobLog) buildJobID(index int) bq.JobID {
	id := l.prefix
	id.Name += strconv.Itoa(index)
	return id
}

func (l *jobLog) buildCheckpointID(week int) bq.JobID {
	id := l.prefix
	id.Name += "week" + strconv.Itoa(week)
	return id
}

func getCurrentWeek() int { return int(time.Now().UnixMilli() / millisecondsPerWeek) }

// readJobs returns the successful jobs from the index start on, and the index of the next job. It waits for jobs that are running,
// and omits those whose rows a later job has replaced. The caller knows that the indexes below knownEnd are used.
func (l *jobLog) readJobs(ctx context.Context, start, knownEnd int) (jobs []loggedJob, end int, err error) {
	end, err = l.findEnd(ctx, knownEnd)
	if err != nil {
		return nil, 0, err
	}
	for index := end - 1; index >= start; index-- {
		if _, isCached := l.jobs[index]; !isCached {
			if err := l.fetchRange(ctx, max(index+1-fetchCount, start), index+1); err != nil {
				return nil, 0, err
			}
		}
		job := loggedJob{l.jobs[index], index}
		if job.FinishedJob == nil {
			break // Older jobs have expired too.
		}
		if job.Err == nil {
			jobs = append(jobs, job)
		}
		if job.Err == nil && job.isFirst() {
			break
		}
	}
	slices.Reverse(jobs)
	return jobs, end, nil
}

func (l *jobLog) findEnd(ctx context.Context, knownEnd int) (int, error) {
	l.minEnd = max(l.minEnd, knownEnd)
	// If the last known job is visible, so are all later ones.
	lastKnown := max(l.minEnd-1, 0)
	if err := l.fetchRange(ctx, lastKnown, lastKnown+1); err != nil {
		return 0, err
	}
	if l.jobs[lastKnown] == nil && !l.hasSearched {
		if err := l.skipExpiredJobs(ctx); err != nil {
			return 0, err
		}
	}
	for previous := 0; previous < l.minEnd; {
		previous = l.minEnd
		if err := l.fetchRange(ctx, l.minEnd, l.minEnd+1); err != nil {
			return 0, err
		}
	}
	return l.minEnd, nil
}

// skipExpiredJobs raises minEnd to the visible part of the log, if there is one.
func (l *jobLog) skipExpiredJobs(ctx context.Context) error {
	var ids []bq.JobID
	firstWeek := int(l.originTime / millisecondsPerWeek)
	for week := getCurrentWeek(); week >= max(firstWeek, getCurrentWeek()-retentionWeeks); week-- {
		ids = append(ids, l.buildCheckpointID(week))
	}
	checkpoints, err := l.fetchJobs(ctx, ids)
	if err != nil {
		return err
	}
	for _, checkpoint := range checkpoints {
		if checkpoint != nil {
			end, _ := strconv.Atoi(checkpoint.Labels[logEndLabel]) // Without a number the checkpoint has no effect.
			l.minEnd = max(l.minEnd, end)
		}
	}
	if l.tableHasRows {
		// The newest checkpoint expires before the later jobs of its week, and a killed run writes none.
		err = l.fetchRange(ctx, l.minEnd, l.minEnd+fetchCount)
	}
	l.hasSearched = err == nil
	return err
}

// fetchRange caches the jobs from start up to end, and raises minEnd past the visible ones.
func (l *jobLog) fetchRange(ctx context.Context, start, end int) error {
	var indexes []int
	var ids []bq.JobID
	for index := start; index < end; index++ {
		if _, isCached := l.jobs[index]; !isCached {
			indexes, ids = append(indexes, index), append(ids, l.buildJobID(index))
		}
	}
	jobs, err := l.fetchJobs(ctx, ids)
	if err != nil {
		return err
	}
	for i, index := range indexes {
		if jobs[i] != nil || index < l.minEnd {
			l.cacheJob(index, jobs[i])
		}
	}
	return nil
}

func (l *jobLog) cacheJob(index int, job *bq.FinishedJob) {
	l.jobs[index], l.minEnd = job, max(l.minEnd, index+1)
}

// fetchJobs returns nil for a job that is not visible. If another account's job is hidden at the end of the log, appendJob fails.
func (l *jobLog) fetchJobs(ctx context.Context, ids []bq.JobID) ([]*bq.FinishedJob, error) {
	jobs := make([]*bq.FinishedJob, len(ids))
	return jobs, runConcurrently(ctx, len(ids), func(ctx context.Context, i int) (err error) {
		jobs[i], err = l.client.AwaitJob(ctx, ids[i])
		if bq.IsJobInvisible(err) {
			return nil
		}
		return err
	})
}

// appendJob calls runJob with the id for the index end, and with the next one after each transient failure.
// It adds a label to labels, which runJob must send. It returns the job and the new end of the log.
func (l *jobLog) appendJob(
	ctx context.Context, end int, labels map[string]string, runJob func(bq.JobID) (*bq.FinishedJob, error),
) (*bq.FinishedJob, int, error) {
	labels[attemptLabel] = strings.ToLower(rand.Text())
	job, err := bq.RetryJob(ctx, func() (*bq.FinishedJob, error) {
		id := l.buildJobID(end)
		job, err := runJob(id)
		if errors.Is(err, bq.ErrConflict) {
			job, err = l.awaitConflictingJob(ctx, id)
		}
		if err != nil {
			return nil, err
		}
		l.cacheJob(end, job)
		if job == nil || job.Labels[attemptLabel] != labels[attemptLabel] {
			return nil, errConcurrentLoad
		}
		end++
		return job, job.Err
	})
	return job, end, err
}

// awaitConflictingJob returns nil for a job that has expired.
func (l *jobLog) awaitConflictingJob(ctx context.Context, id bq.JobID) (*bq.FinishedJob, error) {
	job, err := l.client.AwaitJob(ctx, id)
	switch {
	case errors.Is(err, bq.ErrNotFound):
		return nil, nil
	case errors.Is(err, bq.ErrDenied):
		return nil, fmt.Errorf("cannot read which files job %s loaded; if another account ran it, this account needs "+
			"bigquery.jobs.get, which roles/bigquery.resourceViewer grants: %w", id.Name, err)
	}
	return job, err
}

// writeCheckpoint stores end for the current week. A log of one job needs none, because job 0 is always requested.
func (l *jobLog) writeCheckpoint(ctx context.Context, end int) {
	if l.hasWrittenCheckpoint || end <= 1 {
		return
	}
	l.hasWrittenCheckpoint = true
	// The usual error is that the week has a checkpoint. No error is a reason to fail a run whose rows are loaded.
	_, _ = l.client.RunLabelJob(ctx, l.buildCheckpointID(getCurrentWeek()), map[string]string{logEndLabel: strconv.Itoa(end)})
}
