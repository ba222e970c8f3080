package span

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	// A writer is slow while its last slowAfter writes each took longer than
	// quickWrite, or its last one took longer than patience.
	quickWrite = 2 * time.Millisecond
	slowAfter  = 2
	patience   = 25 * time.Millisecond

	// maxBacklog is how many bytes of lines may wait for the writer.
	maxBacklog = 16 << 20
)

var errBacklog = errors.New("the writer is too slow: 16 MiB of earlier rounds are waiting for it")

// An output writes rounds, each with one Write, so that a process which is killed
// leaves whole lines. It does so in a goroutine that runs only while there are
// lines to write, so that each caller can choose how long to wait.
type output struct {
	w   io.Writer
	csv bool
	// inMemory says that w cannot block, and cannot be read while it is written. It never counts as slow.
	inMemory bool

	mu       sync.Mutex
	progress sync.Cond // signals a change of written or slowWrites
	backlog  []line    // the first is being written
	bytes    int       // in backlog
	written  int       // lines that have left the backlog

	slowWrites int   // in a row
	err        error // no round is accepted after it, since a line may be incomplete or missing
}

type line struct {
	text  []byte
	run   string
	round int
}

func (l line) failed(err error) error {
	return fmt.Errorf("span: round %d of run %q and all later rounds were not written: %w", l.round, l.run, err)
}

func newOutput(w io.Writer, csv bool) *output {
	o := &output{w: w, csv: csv}
	o.progress.L = &o.mu
	switch w.(type) {
	case *bytes.Buffer, *strings.Builder:
		o.inMemory = true
	}
	return o
}

// write adds a round to the backlog. It does not wait for the writer.
func (o *output) write(r *Round) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return
	}
	text, err := encodeLine(r, o.csv, o.written+len(o.backlog) == 0)
	if o.bytes > maxBacklog {
		err = errBacklog
	}
	l := line{text, r.Run, r.Round}
	if err != nil {
		o.err = l.failed(err)
		return
	}
	o.backlog, o.bytes = append(o.backlog, l), o.bytes+len(text)
	if len(o.backlog) == 1 {
		go o.drain(l)
	}
}

// drain writes the backlog, which starts with l, until it is empty.
func (o *output) drain(l line) {
	for more := true; more; {
		took, err := o.writeLine(l.text)

		o.mu.Lock()
		o.backlog[0] = line{}
		o.backlog, o.bytes, o.written = o.backlog[1:], o.bytes-len(l.text), o.written+1
		if o.slowWrites++; took <= quickWrite {
			o.slowWrites = 0
		}
		if err != nil {
			// This replaces an overflow of the backlog, which came at a later round.
			o.err = l.failed(err)
			o.backlog, o.bytes, o.written = nil, 0, o.written+len(o.backlog)
		}
		if more = len(o.backlog) > 0; more {
			l = o.backlog[0]
		}
		o.progress.Broadcast()
		o.mu.Unlock()
	}
}

// writeLine calls Write, and marks the writer as slow as soon as that has outlasted patience.
func (o *output) writeLine(text []byte) (took time.Duration, err error) {
	start := time.Now()
	timer := time.AfterFunc(patience, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.slowWrites = slowAfter
		o.progress.Broadcast()
	})
	defer timer.Stop()
	n, err := o.w.Write(text)
	if n < len(text) {
		err = cmp.Or(err, io.ErrShortWrite)
	}
	return time.Since(start), err
}

// queued returns how many lines the output has accepted.
func (o *output) queued() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.written + len(o.backlog)
}

// wait returns the first error, once the given number of lines are written or given up.
// If patient is not set, it also returns as soon as the writer is slow.
func (o *output) wait(lines int, patient bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.written < lines && (patient || o.inMemory || o.slowWrites < slowAfter) {
		o.progress.Wait()
	}
	return o.err
}
