package span

import (
	"bytes"
	"hash/maphash"
	"io"
	"net/http"
	"sync"

	"github.com/loopbench/loopbench/internal/provider"

	"github.com/loopbench/loopbench/span/internal/prefix"
)

// maxBody is the largest request that is compared. Larger ones are only timed.
const maxBody = 64 << 20

func isModelCall(req *http.Request) bool {
	return req.Method == http.MethodPost && req.URL != nil &&
		provider.IsModelPath(req.URL.Path, req.Header.Get("Anthropic-Version") != "")
}

var keySeed = maphash.MakeSeed()

// requestKey is equal for a request and its retry. Without the body, the same
// length at the same path has to do.
func requestKey(req *http.Request, body []byte) uint64 {
	type identity struct {
		path   string
		length int64
		body   uint64
	}
	return maphash.Comparable(keySeed, identity{req.URL.Path, req.ContentLength, maphash.Bytes(keySeed, body)})
}

// readBody reads up to one byte past maxBody. It trusts the stated length only
// once a good part has arrived.
func readBody(body io.Reader, length int64) ([]byte, error) {
	const maxReserved = 8 << 20
	buf := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), maxReserved)+bytes.MinRead))
	if length > maxReserved {
		if n, err := buf.ReadFrom(io.LimitReader(body, maxReserved)); err != nil || n < maxReserved {
			return buf.Bytes(), err
		}
		buf = bytes.NewBuffer(append(make([]byte, 0, min(length, maxBody)+bytes.MinRead), buf.Bytes()...))
	}
	_, err := buf.ReadFrom(io.LimitReader(body, int64(maxBody+1-buf.Len())))
	return buf.Bytes(), err
}

// copyBody returns a client request's body without using it up, or nil.
func copyBody(req *http.Request) []byte {
	if req.GetBody == nil || req.ContentLength > maxBody {
		return nil
	}
	body, err := req.GetBody()
	if err != nil {
		return nil
	}
	defer body.Close()
	data, err := readBody(body, req.ContentLength)
	if err != nil {
		return nil
	}
	return data
}

func parseBody(body []byte) *prefix.Prompt {
	if len(body) > maxBody {
		return nil
	}
	return prefix.Parse(body)
}

// A teeBody measures, and may keep, a body that can be read only once. It has a
// lock because a transport may still be sending when the reply arrives.
type teeBody struct {
	io.ReadCloser
	keep bool

	mu   sync.Mutex
	size int64
	kept []byte
}

func (b *teeBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size += int64(n)
	if b.keep && b.size <= maxBody {
		b.kept = append(b.kept, p[:n]...)
	} else {
		b.kept = nil
	}
	return n, err
}

// soFar returns how much has been read, and those bytes if they were kept.
func (b *teeBody) soFar() (int64, []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size, b.kept
}
