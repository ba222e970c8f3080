// Package httpbody reads request bodies into memory, within a limit on the size
// of each and a limit on how much a server holds at once.
package httpbody

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// Max is the size of the largest body that is read whole.
	Max = 64 << 20
	// Small is the size up to which a body never waits for a [Limiter].
	Small = 256 << 10

	// maxReserved is the most that is allocated because of a Content-Length alone.
	maxReserved = 8 << 20
	// maxHeld is the total size of the bodies that a Limiter admits at once.
	maxHeld = 2 * Max
	// assumedLength is what a Limiter reserves for a body of unknown length.
	assumedLength = 4 << 20
	// maxUpload is how long an upload may keep others waiting.
	maxUpload = 5 * time.Second
)

// Read reads a body of the stated length, which is negative if unknown. It stops
// one byte past [Max], so a longer result means that the body is too large. With
// an error, it returns the bytes that came before it.
func Read(body io.Reader, length int64) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), maxReserved)+bytes.MinRead))
	if length > maxReserved {
		if n, err := buf.ReadFrom(io.LimitReader(body, maxReserved)); err != nil || n < maxReserved {
			return buf.Bytes(), err
		}
		buf = bytes.NewBuffer(append(make([]byte, 0, min(length, Max)+bytes.MinRead), buf.Bytes()...))
	}
	_, err := buf.ReadFrom(io.LimitReader(body, int64(Max+1-buf.Len())))
	return buf.Bytes(), err
}

// A Limiter keeps a server's memory from growing with the number of clients that
// upload at once. Bodies for which it has no room wait in their connections.
type Limiter struct {
	units chan struct{} // a semaphore, with a token for each Small bytes in use
	turn  chan struct{} // held while acquiring units, so that two bodies cannot deadlock with half each
}

// NewLimiter returns a Limiter that holds nothing.
func NewLimiter() *Limiter {
	return &Limiter{units: make(chan struct{}, maxHeld/Small), turn: make(chan struct{}, 1)}
}

// Read waits until there is room for a body, and then reads it as [Read] does.
// Whatever the error, the caller must call release once it is done with the
// data. Further calls of release do nothing.
func (l *Limiter) Read(body io.Reader, length int64) (data []byte, release func(), err error) {
	release = func() {}
	if length < 0 || length > Small {
		release = l.acquire(length)
		defer time.AfterFunc(maxUpload, release).Stop()
	}
	data, err = Read(body, length)
	return data, release, err
}

func (l *Limiter) acquire(length int64) (release func()) {
	if length < 0 {
		length = assumedLength
	}
	n := (min(length, Max)-1)/Small + 1
	l.turn <- struct{}{}
	for range n {
		l.units <- struct{}{}
	}
	<-l.turn
	return sync.OnceFunc(func() {
		for range n {
			<-l.units
		}
	})
}
