package phases

import (
	"context"
	"errors"
	"io"
)

// A cancellable reader stops between reads once its context has ended.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.r.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the gzip data is cut short")
	}
	return n, err
}

// An interruptible reader also stops during a read, since stdin may never answer.
type interruptible struct {
	ctx    context.Context
	r      io.Reader
	buffer [64 << 10]byte // An abandoned read must not write to the caller's.
}

func (r *interruptible) Read(p []byte) (int, error) {
	var n int
	var err error
	done := make(chan struct{})
	if r.ctx.Err() == nil {
		go func() {
			n, err = r.r.Read(r.buffer[:min(len(p), len(r.buffer))])
			close(done)
		}()
	}
	select {
	case <-done:
		return copy(p, r.buffer[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
