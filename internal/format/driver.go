package format

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

const (
	// maxRemoteWorkers keeps network connections busy while other workers scan.
	maxRemoteWorkers = 8
	// maxOrderedWorkers is enough to saturate a disk, and limits memory on large machines.
	maxOrderedWorkers = 8
	progressInterval  = 100 * time.Millisecond
)

// chunkPool has one chunk per core. A worker that profiles local files needs one
// to run, so concurrent inferences share both the cores and the memory.
var chunkPool = sync.OnceValue(func() chan *chunk.Chunk {
	chunks := make(chan *chunk.Chunk, runtime.GOMAXPROCS(0))
	for range cap(chunks) {
		chunks <- new(chunk.Chunk)
	}
	return chunks
})

// Driver reads files in chunks on several workers. Its results and errors do not depend on WorkerCount or ChunkSize.
type Driver struct {
	Files Files
	// OpenFile is called once per file.
	OpenFile func(ctx context.Context, stream *source.Stream, file *File) (Reader, error)
	// WorkerCount is derived from the files and the cores if it is 0.
	WorkerCount int
	ChunkSize   int
	// Progress, unless nil, is called periodically with the stored bytes read and their total, which is -1 if unknown.
	Progress func(done, total int64)
}

// Profile reads the files in any order. It returns the workers' profiles, and the skipped records in reading order.
func (d Driver) Profile(ctx context.Context, hints profile.PathHints, maxBadRecords int64) ([]*profile.Node, []*chunk.Error, error) {
	s := &scheduler{Driver: d, newWorker: func() *Worker { return &Worker{Profile: profile.New(hints), maxBadRecords: maxBadRecords} }}
	workerCount, usesPool := d.countProfileWorkers()
	// A worker that is blocked on a pipe cannot be interrupted, so cancellation does not wait for it.
	s.reportProgressUntil(s.startWorkers(ctx, workerCount, usesPool), ctx.Done())
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	var profiles []*profile.Node
	var badRecords []*chunk.Error
	for _, w := range s.workers {
		profiles, badRecords = append(profiles, w.Profile), append(badRecords, w.badRecords...)
	}
	slices.SortFunc(badRecords, func(a, b *chunk.Error) int { return a.Position.Compare(b.Position) })
	if int64(len(badRecords)) > maxBadRecords {
		if excess := badRecords[maxBadRecords]; s.firstError == nil || excess.Position.Compare(s.firstError.Position) <= 0 {
			s.firstError = excess
			if maxBadRecords > 0 {
				excess.Cause = fmt.Errorf("%w; with this record, the bad records exceed max_bad_records (%d)", excess.Cause, maxBadRecords)
			}
		}
	}
	return profiles, badRecords, s.locateError()
}

// WriteRecords reads the files in order. Each worker has its own sink, and chunks are committed in reading order.
func (d Driver) WriteRecords(ctx context.Context, newSink func() RecordSink) error {
	s := &scheduler{Driver: d, newWorker: func() *Worker { return &Worker{Sink: newSink()} }, sequencer: newSequencer()}
	// One more than the cores, since one worker is usually waiting to read or to write.
	workerCount := cmp.Or(d.WorkerCount, min(runtime.GOMAXPROCS(0)+1, maxOrderedWorkers))
	s.reportProgressUntil(s.startWorkers(ctx, workerCount, false), nil)
	return cmp.Or(context.Cause(ctx), s.commitErr, s.locateError())
}

func (d Driver) countProfileWorkers() (count int, usesPool bool) {
	switch {
	case d.WorkerCount > 0:
		return d.WorkerCount, false
	case slices.ContainsFunc(d.Files, func(f File) bool { return f.IsRemote() || f.Size < 0 }):
		return max(min(len(d.Files), maxRemoteWorkers), runtime.GOMAXPROCS(0)), false
	case len(d.Files) == 1 && d.Files[0].Size < int64(d.ChunkSize/8):
		return 1, true
	}
	return cap(chunkPool()), true
}

// startWorkers returns a channel that is closed once all workers have ended.
func (s *scheduler) startWorkers(ctx context.Context, count int, usesPool bool) <-chan struct{} {
	// Once one worker has run out of work, those still waiting for the pool are not needed.
	poolContext, cancelWaiting := context.WithCancel(ctx)
	var workers sync.WaitGroup
	for range count {
		workers.Go(func() {
			defer cancelWaiting()
			if !usesPool {
				s.runWorker(ctx, new(chunk.Chunk))
				return
			}
			select {
			case c := <-chunkPool():
				s.runWorker(ctx, c)
				chunkPool() <- c.Trim()
			case <-poolContext.Done():
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		defer cancelWaiting()
		workers.Wait()
	}()
	return finished
}

func (s *scheduler) reportProgressUntil(finished, canceled <-chan struct{}) {
	totalSize := sumSizes(s.Files)
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-finished:
			return
		case <-canceled:
			return
		case <-ticker.C:
			if s.Progress != nil {
				s.Progress(s.bytesRead.Load(), totalSize)
			}
		}
	}
}

func sumSizes(files Files) (total int64) {
	for _, file := range files {
		if file.Size < 0 {
			return -1
		}
		total += file.Size
	}
	return total
}
