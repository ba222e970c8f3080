package stubmodel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/loopbench/loopbench/internal/provider"
)

const (
	maxBody = 64 << 20
	// trustedLength is the most that is set aside on the word of a header alone.
	trustedLength = 4 << 20
	// linger is how long a refused client may go on sending.
	linger = 2 * time.Second
)

// readBody reads the request's body, or refuses the request.
func (x *exchange) readBody(discard bool) (body []byte, ok bool) {
	size := x.r.ContentLength
	if held, is := x.r.Body.(provider.HeldBody); is {
		body, ok = held.TakeBody()
	}
	if ok {
		size = int64(len(body))
	} else if size <= maxBody {
		var err error
		limited := io.LimitReader(x.r.Body, maxBody+1)
		if discard {
			size, err = drain(limited)
		} else {
			body, size, err = keep(limited, size)
		}
		if err != nil {
			x.fail(http.StatusBadRequest, "cannot read the body: "+err.Error())
			return nil, false
		}
	}
	if size > maxBody {
		x.refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than the limit of %d MB", maxBody>>20))
		return nil, false
	}
	x.received = time.Now()
	return body, true
}

// keep reads a body of the expected size, which is negative if unknown. It
// gathers blocks, so that a body past the limit is never copied or doubled.
func keep(r io.Reader, expected int64) (body []byte, size int64, err error) {
	var blocks [][]byte
	for room := max(expected+1, bytes.MinRead); err == nil; room = size {
		block := make([]byte, min(room, trustedLength))
		n := 0
		for n < len(block) && err == nil {
			var more int
			more, err = r.Read(block[n:])
			n += more
		}
		blocks, size = append(blocks, block[:n]), size+int64(n)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, size, err
	case len(blocks) == 1 || size > maxBody:
		return blocks[0], size, nil
	}
	return bytes.Join(blocks, nil), size, nil
}

// refuse fails a request whose body is still on its way. The answer goes out at
// once. The body is then discarded for a while, because many clients read only
// after they have written, and would see a broken pipe instead of the answer.
func (x *exchange) refuse(status int, message string) {
	control := http.NewResponseController(x.w)
	lingers := x.r.ContentLength != 0 && control.EnableFullDuplex() == nil
	if lingers && x.r.ProtoMajor == 1 {
		x.w.Header().Set("Connection", "close")
	}
	x.fail(status, message)
	if lingers && control.Flush() == nil && control.SetReadDeadline(time.Now().Add(linger)) == nil {
		_, _ = drain(x.r.Body) // However it ends, the request has its answer.
	}
}

// drainBuffers are larger than io.Discard's, which would take a system call for
// every 8 KB and show in a benchmark of the client.
var drainBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func drain(r io.Reader) (size int64, err error) {
	buffer := drainBuffers.Get().(*[256 << 10]byte)
	defer drainBuffers.Put(buffer)
	// The wrapper hides Discard's ReadFrom, which would ignore the buffer.
	return io.CopyBuffer(struct{ io.Writer }{io.Discard}, r, buffer[:])
}
