package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/chunk"
	"github.com/bqschema/terraform-provider-bqschema/internal/profile"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// maxSpinDuration is longer than reading one chunk from the page cache takes.
const maxSpinDuration = 50 * time.Microsecond

// scheduler assigns files to workers. Each worker opens a file of its own while there are any, and
// then joins one that is still open. With a sequencer, only one file is open for reading at a time.
type scheduler struct {
	Driver
	newWorker func() *Worker
	// sequencer is nil if chunks may complete in any order.
	sequencer *sequencer
	bytesRead atomic.Int64
	// commitErr is an error of the output, which has no position. The sequencer guards it.
	commitErr error

	mu        sync.Mutex
	nextIndex int
	openFiles []*openFile
	workers   []*Worker
	// firstError is the earliest in reading order. Files before it are still read
	// to their end, so that it is the same for any number of workers.
	firstError *chunk.Error
}

// openFile is a file that workers are reading.
type openFile struct {
	// index is the file's index in Driver.Files.
	index int
	// workerCount is guarded by scheduler.mu.
	workerCount int

	// mu is held while the next chunk is read.
	mu     sync.Mutex
	stream *source.Stream
	reader Reader
	err    error
	// endTicket orders Reader.Finish after the file's last chunk.
	endTicket ticket
}

func (s *scheduler) runWorker(ctx context.Context, c *chunk.Chunk) {
	var w *Worker
	for lastIndex := 0; ctx.Err() == nil; {
		file := s.joinFile()
		if file == nil {
			return
		}
		// A profile must get its values in reading order, so an earlier file needs a new one.
		if w == nil || file.index < lastIndex {
			w = s.addWorker(c)
		}
		lastIndex = file.index
		s.recordError(file, s.processChunks(ctx, w, file))
		s.leaveFile(file)
	}
}

func (s *scheduler) addWorker(c *chunk.Chunk) *Worker {
	w := s.newWorker()
	w.Chunk = c
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers = append(s.workers, w)
	return w
}

// joinFile returns the next file to work on, or nil.
func (s *scheduler) joinFile() *openFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nextIndex < len(s.Files) && s.firstError == nil && (s.sequencer == nil || len(s.openFiles) == 0) {
		file := &openFile{index: s.nextIndex, workerCount: 1}
		s.nextIndex, s.openFiles = s.nextIndex+1, append(s.openFiles, file)
		return file
	}
	if len(s.openFiles) == 0 {
		return nil
	}
	file := slices.MinFunc(s.openFiles, func(a, b *openFile) int { return cmp.Compare(a.workerCount, b.workerCount) })
	file.workerCount++
	return file
}

// processChunks returns io.EOF at the end of the file, and context.Canceled if its remaining chunks are not needed.
func (s *scheduler) processChunks(ctx context.Context, w *Worker, file *openFile) error {
	for ctx.Err() == nil && !s.hasEarlierError(file) {
		process, t, err := s.readChunk(ctx, w, file)
		if err != nil {
			return err
		}
		if s.sequencer == nil {
			err = process()
		} else {
			w.Sink.BeginChunk(&s.Files[file.index])
			processErr := process()
			err = s.sequencer.runInOrder(t, func() error {
				if processErr == nil {
					s.commitErr = w.Sink.CommitChunk()
				}
				return cmp.Or(processErr, s.commitErr)
			})
		}
		if err != nil {
			return err
		}
	}
	return context.Canceled
}

func (s *scheduler) readChunk(ctx context.Context, w *Worker, file *openFile) (process func() error, t ticket, err error) {
	if s.sequencer == nil {
		file.spinLock()
	} else {
		// All workers share one file here, and wait for its opening too.
		file.mu.Lock()
	}
	defer file.mu.Unlock()
	if file.stream == nil && file.err == nil {
		file.stream, file.err = s.Files[file.index].Stream(ctx, &s.bytesRead)
		if file.err == nil {
			file.reader, file.err = s.OpenFile(ctx, file.stream, &s.Files[file.index])
		}
	}
	if file.err != nil {
		return nil, t, file.err
	}
	process, file.err = file.reader.ReadChunk(w)
	switch {
	case s.sequencer == nil:
	case file.err == nil:
		t = s.sequencer.issueTicket()
	case isEndOfFile(file.err):
		file.endTicket = s.sequencer.issueTicket()
	}
	return process, t, file.err
}

// spinLock spins briefly before it blocks: a cached chunk is read in less time than a thread takes to wake.
func (f *openFile) spinLock() {
	for start := time.Now(); !f.mu.TryLock(); {
		if time.Since(start) > maxSpinDuration {
			f.mu.Lock()
			return
		}
	}
}

// leaveFile ends a worker's part in a file. The last worker finishes and closes it.
func (s *scheduler) leaveFile(file *openFile) {
	s.mu.Lock()
	s.openFiles = slices.DeleteFunc(s.openFiles, func(other *openFile) bool { return other == file })
	file.workerCount--
	isLast := file.workerCount == 0
	s.mu.Unlock()
	if !isLast || file.stream == nil {
		return
	}
	switch {
	case file.endTicket != ticket{}:
		s.recordError(file, s.sequencer.runInOrder(file.endTicket, file.reader.Finish))
	case file.reader != nil && isEndOfFile(file.err) && !s.hasEarlierError(file):
		s.recordError(file, file.reader.Finish())
	}
	_ = file.stream.Close() // The file was only read.
}

func isEndOfFile(err error) bool {
	return err == io.EOF //nolint:errorlint // A wrapped EOF means a truncated file.
}

func (s *scheduler) hasEarlierError(file *openFile) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.firstError != nil && s.firstError.Position.File <= file.index
}

func (s *scheduler) recordError(file *openFile, err error) {
	if err == nil || isEndOfFile(err) || errors.Is(err, context.Canceled) {
		return
	}
	located := chunk.Error{Position: profile.Position{Line: -1, Offset: -1}, Cause: err}
	if chunkErr, ok := errors.AsType[*chunk.Error](err); ok {
		located = *chunkErr
	}
	located.Position.File = file.index
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.firstError == nil || located.Position.Compare(s.firstError.Position) < 0 {
		s.firstError = &located
	}
}

// locateError returns firstError with its file and line, or nil.
func (s *scheduler) locateError() error {
	if s.firstError == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.Files.Locate(s.firstError.Position), s.firstError.Cause)
}
