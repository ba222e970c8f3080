package span

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"

	"github.com/loopbench/loopbench/internal/provider"
)

// A replyTap reads the facts of a reply from bytes on their way elsewhere.
type replyTap struct {
	reader provider.ReplyReader
	gunzip *gunzip // nil unless the reply is compressed
	opaque bool    // it is, but not with gzip
}

func newReplyTap(header http.Header) *replyTap {
	t := &replyTap{}
	switch strings.ToLower(header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip", "x-gzip":
		t.gunzip = startGunzip(&t.reader)
	default:
		t.opaque = true
	}
	return t
}

// feed takes the next bytes, and returns the facts so far.
func (t *replyTap) feed(p []byte) provider.Reply {
	if t.gunzip != nil {
		t.gunzip.feed(p)
	} else if !t.opaque {
		_, _ = t.reader.Write(p) // It never fails.
	}
	return t.reader.Reply()
}

// stop must be called once, and may run beside feed.
func (t *replyTap) stop() {
	if t.gunzip != nil {
		close(t.gunzip.quit)
	}
}

// A gunzip lets bytes be pushed through a decompressor that can only pull. Its
// goroutine runs only while feed waits for it, so the two never share the writer.
type gunzip struct {
	input   chan []byte
	drained chan struct{}
	quit    chan struct{}
	exited  chan struct{}

	w       io.Writer
	pending []byte
	fed     bool // feed is waiting
}

func startGunzip(w io.Writer) *gunzip {
	g := &gunzip{
		w:       w,
		input:   make(chan []byte),
		drained: make(chan struct{}),
		quit:    make(chan struct{}),
		exited:  make(chan struct{}),
	}
	go func() {
		defer close(g.exited)
		if zr, err := gzip.NewReader(g); err == nil {
			_, _ = io.Copy(g, zr) // A broken body is for its real reader to report.
		}
	}()
	return g
}

// feed returns when all that p decompresses to has been written.
func (g *gunzip) feed(p []byte) {
	select {
	case g.input <- p:
		select {
		case <-g.drained:
		case <-g.exited:
		}
	case <-g.exited:
	}
}

// Write drops what the decompressor flushes on being told to quit, since no
// feed is waiting then.
func (g *gunzip) Write(p []byte) (int, error) {
	if !g.fed {
		return 0, io.ErrClosedPipe
	}
	return g.w.Write(p)
}

// Read gives the decompressor what was fed.
func (g *gunzip) Read(p []byte) (int, error) {
	for len(g.pending) == 0 {
		if g.fed {
			g.fed = false
			g.drained <- struct{}{}
		}
		select {
		case g.pending = <-g.input:
			g.fed = true
		case <-g.quit:
			return 0, io.EOF
		}
	}
	n := copy(p, g.pending)
	g.pending = g.pending[n:]
	return n, nil
}
