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
// goroutine writes to w only while feed waits for it.
type gunzip struct {
	input        chan []byte
	quit, exited chan struct{}

	w       io.Writer
	pending []byte
}

func startGunzip(w io.Writer) *gunzip {
	g := &gunzip{w: w, input: make(chan []byte), quit: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		defer close(g.exited)
		if zr, err := gzip.NewReader(g); err == nil {
			_, _ = io.Copy(g, zr) // A broken body is for its real reader to report.
		}
	}()
	return g
}

// feed returns when all that p decompresses to has been written. The decompressor
// receives the empty slice only when it has used p up and asks for more.
func (g *gunzip) feed(p []byte) {
	for _, next := range [...][]byte{p, nil} {
		select {
		case g.input <- next:
		case <-g.exited:
		}
	}
}

func (g *gunzip) Write(p []byte) (int, error) { return g.w.Write(p) }

func (g *gunzip) Read(p []byte) (int, error) {
	for len(g.pending) == 0 {
		select {
		case g.pending = <-g.input:
		case <-g.quit:
			g.w = io.Discard // The decompressor may still flush, and no feed need be waiting.
			return 0, io.EOF
		}
	}
	n := copy(p, g.pending)
	g.pending = g.pending[n:]
	return n, nil
}
