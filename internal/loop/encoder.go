package loop

import (
	"bytes"
	"context"
	"io"

	"github.com/loopbench/loopbench/encode"
	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// An envelope is the JSON of a request before and after its messages.
type envelope struct{ before, after []byte }

// A request is a request body in pieces, which must not be changed.
type request struct {
	ctx    context.Context // may hold an array for encode.Transport to splice in
	pieces [][]byte
	size   int64 // of the body that is sent, with that array in it
}

func (e envelope) around(ctx context.Context, messages ...[]byte) request {
	r := request{ctx: ctx, pieces: append(append([][]byte{e.before}, messages...), e.after)}
	r.size = r.length()
	return r
}

func (r request) length() (n int64) {
	for _, piece := range r.pieces {
		n += int64(len(piece))
	}
	return n
}

func (r request) open() (io.ReadCloser, error) {
	readers := make([]io.Reader, len(r.pieces))
	for i, piece := range r.pieces {
		readers[i] = bytes.NewReader(piece)
	}
	return io.NopCloser(io.MultiReader(readers...)), nil
}

// An encoder returns the request for the first n messages of a history.
type encoder func(ctx context.Context, n int) (request, error)

func newEncoder[M any](impl Impl, e envelope, history []M) encoder {
	if impl != Tuned {
		return func(ctx context.Context, n int) (request, error) {
			messages, err := encode.Full(history[:n])
			return e.around(ctx, messages), err
		}
	}
	incremental, empty := new(encode.Incremental[M]), []byte("[]")
	return func(ctx context.Context, n int) (request, error) {
		messages, err := incremental.Encode(history[:n])
		if err != nil {
			return request{}, err
		}
		r := e.around(encode.WithArray(ctx, provider.ChatHistoryKey, messages), empty)
		r.size += int64(messages.Len() - len(empty))
		return r, nil
	}
}

// Wire returns a run that only posts the bytes which every implementation sends,
// and reads the replies. All encoding is done before Wire returns, so the run's
// cost is a lower bound on theirs.
func (l *Loop) Wire() (run func(context.Context) error, err error) {
	var all []byte
	if l.verbatim != nil {
		all, err = encode.Full(l.verbatim)
	} else {
		all, err = encode.Full(l.script.History)
	}
	if err != nil {
		return nil, err
	}
	ends := []int{len("[")} // ends[n] is the offset just past the first n messages
	if _, err := rawjson.Elements(all, 0, func(m rawjson.Extent) { ends = append(ends, m.End) }); err != nil {
		return nil, err
	}
	client, closeArray := l.endpoint.newClient(nil), []byte("]")
	return func(ctx context.Context) error {
		for _, n := range l.script.Ends {
			if _, err := client.post(l.envelope.around(ctx, all[:ends[n]], closeArray)); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
