package span

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"

	"github.com/loopbench/loopbench/internal/provider"
)

// A replyParser follows a reply's body, decompressing it if need be, while the
// same bytes are passed on to their real reader.
type replyParser struct {
	reader provider.ReplyReader
	gunzip *gunzip // nil unless the reply is compressed
	opaque bool    // the reply is compressed, but not with gzip, so it is not parsed
}

func newReplyParser(header http.Header) *replyParser {
	rp := &replyParser{}
	switch strings.ToLower(header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip", "x-gzip":
		rp.gunzip = startGunzip(&rp.reader)
	default:
		rp.opaque = true
	}
	return rp
}

// feed parses the next bytes, and returns what is known of the reply so far.
func (rp *replyParser) feed(p []byte) provider.Reply {
	if rp.gunzip != nil {
		rp.gunzip.feed(p)
	} else if !rp.opaque {
		_, _ = rp.reader.Write(p) // It never fails.
	}
	return rp.reader.Reply()
}

// stop must be called once, and may run concurrently with feed.
func (rp *replyParser) stop() {
	if rp.gunzip != nil {
		close(rp.gunzip.quit)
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
