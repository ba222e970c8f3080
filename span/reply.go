package span

import (
	"bufio"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/loopbench/loopbench/internal/provider"
)

// A replyParser follows a reply's body, decompressing it if need be, while the
// same bytes are passed on to their real reader.
type replyParser struct {
	gunzip  *io.PipeWriter // leads to decompress; nil unless the reply is gzipped
	opaque  bool           // the reply is compressed, but not with gzip, so it is not parsed
	noCache bool           // the reply is from a stub that has no prompt cache to miss

	mu     sync.Mutex // After stop, the decompressor may flush while feed is reading.
	reader provider.ReplyReader
}

func newReplyParser(header http.Header) *replyParser {
	rp := &replyParser{noCache: header.Get(provider.PromptCacheHeader) == "off"}
	switch strings.ToLower(header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip", "x-gzip":
		var pipe *io.PipeReader
		pipe, rp.gunzip = io.Pipe()
		go rp.decompress(pipe)
	default:
		rp.opaque = true
	}
	return rp
}

// decompress parses one gzip member at a time, since a gzip.Reader would otherwise
// hold back the end of each until it knew whether another follows.
func (rp *replyParser) decompress(pipe *io.PipeReader) {
	defer func() { _ = pipe.Close() }() // It never fails.
	var plain gzip.Reader
	for compressed := bufio.NewReader(pipe); plain.Reset(compressed) == nil; {
		plain.Multistream(false)
		if _, err := io.Copy(rp, &plain); err != nil {
			return // A broken body is for its real reader to report.
		}
	}
}

// Write parses bytes that are not compressed. It never fails.
func (rp *replyParser) Write(p []byte) (int, error) {
	rp.mu.Lock()
	defer rp.mu.Unlock()
	return rp.reader.Write(p)
}

// feed parses the next bytes of the body, and returns what is known of the reply so far.
func (rp *replyParser) feed(p []byte) provider.Reply {
	switch {
	case rp.opaque || len(p) == 0:
	case rp.gunzip == nil:
		_, _ = rp.Write(p)
	default:
		// The empty write returns only when the decompressor has used p up and asks
		// for more, or has stopped. Either way, its output has been parsed.
		_, _ = rp.gunzip.Write(p)
		_, _ = rp.gunzip.Write(nil)
	}
	rp.mu.Lock()
	defer rp.mu.Unlock()
	reply := rp.reader.Reply()
	reply.CacheReported = reply.CacheReported && !rp.noCache
	return reply
}

// stop ends the decompression. It may run concurrently with feed.
func (rp *replyParser) stop() {
	if rp.gunzip != nil {
		_ = rp.gunzip.Close() // It never fails.
	}
}
