package format

import (
	"context"
	"sync"
)

// sequencer runs functions in the order in which their tickets were taken, until one fails.
type sequencer struct {
	mu sync.Mutex
	// lastDone is closed once the function of the latest ticket has run.
	lastDone chan struct{}
	// hasFailed is guarded by the order of the tickets.
	hasFailed bool
}

// ticket is a position in the order. Each must be passed to runInOrder exactly once.
type ticket struct{ previousDone, done chan struct{} }

func newSequencer() *sequencer {
	s := &sequencer{lastDone: make(chan struct{})}
	close(s.lastDone)
	return s
}

func (s *sequencer) issueTicket() ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := ticket{previousDone: s.lastDone, done: make(chan struct{})}
	s.lastDone = t.done
	return t
}

// runInOrder waits for all earlier tickets. If one of them failed, it returns context.Canceled without calling f.
func (s *sequencer) runInOrder(t ticket, f func() error) error {
	<-t.previousDone
	defer close(t.done)
	if s.hasFailed {
		return context.Canceled
	}
	err := f()
	s.hasFailed = err != nil
	return err
}
