package encode

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
)

// Over plain HTTP, as to a local model server, net/http sends a body 32 KB to a
// system call, through a buffer that it allocates each time. Once the encoding
// is gone, that is the largest cost of a turn. TLS does its own writing.

const bulkSize = 256 << 10

var bulkBuffers = sync.Pool{New: func() any { return new([bulkSize]byte) }}

// A bulkConn takes a request's body in large writes.
type bulkConn struct{ net.Conn }

func (c bulkConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := bulkBuffers.Get().(*[bulkSize]byte)
	defer bulkBuffers.Put(buffer)
	// The wrapper hides the connection's own ReadFrom.
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, body, buffer[:])
}

// A bulkSender makes a copy of [http.DefaultTransport] that dials bulkConns.
type bulkSender struct {
	mu            sync.Mutex
	source, clone *http.Transport
}

var bulk bulkSender

// transport returns the copy, or else what a program has put in the default's place.
func (s *bulkSender) transport() http.RoundTripper {
	source, ok := http.DefaultTransport.(*http.Transport)
	if !ok || source.DialContext == nil {
		return http.DefaultTransport
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.source != source {
		s.source, s.clone = source, source.Clone()
		s.clone.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := source.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return bulkConn{conn}, nil
		}
	}
	return s.clone
}
