package cli

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	// progressDelay keeps short runs quiet.
	progressDelay   = 400 * time.Millisecond
	progressRefresh = 100 * time.Millisecond
)

// progress draws a bar on a terminal, and nothing elsewhere. It is not safe for
// concurrent use.
type progress struct {
	out     io.Writer
	label   string
	inBytes bool
	start   time.Time
	bar     *progressbar.ProgressBar
}

// newProgress counts bytes, or else items such as rows.
func newProgress(out io.Writer, label string, inBytes bool) *progress {
	if !isTerminal(out) {
		out = nil
	}
	return &progress{out: out, label: label, inBytes: inBytes, start: time.Now()}
}

// setProgress moves the bar. A total of -1 is not known.
func (p *progress) setProgress(done, total int64) {
	if p.out == nil || time.Since(p.start) < progressDelay {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(p.label),
			progressbar.OptionShowBytes(p.inBytes), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(progressRefresh), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(done) // A bar that cannot be drawn must not fail the run.
}

// close removes the bar from the terminal.
func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
