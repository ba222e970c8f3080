package encode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
)

type arraysKey struct{}

// A member is an array and the key that it goes under.
type member struct {
	key   string
	array Array
}

// WithArray returns a context whose requests get array under key, at the top
// level of their JSON body, when they pass through [Transport]. Calls stack, so
// that one request can carry both "messages" and "tools"; for one key, the last
// call wins.
//
// Give the context to that one call of the SDK. Without Transport it does
// nothing, and the request goes out with no history.
func WithArray(ctx context.Context, key string, array Array) context.Context {
	members := slices.DeleteFunc(slices.Clone(membersOf(ctx)), func(m member) bool { return m.key == key })
	return context.WithValue(ctx, arraysKey{}, append(members, member{key, array}))
}

func membersOf(ctx context.Context) []member {
	members, _ := ctx.Value(arraysKey{}).([]member)
	return members
}

// Transport returns a RoundTripper that splices the arrays in a request's
// context into its body, without copying them, and sends it with base. A nil
// base means [http.DefaultTransport]; spliced requests over plain HTTP then go
// through a copy of it, made on first use, that sends them in larger writes.
//
// The body must be a JSON object in which each key holds [] or null, or is
// absent. Everything else in it is kept byte for byte, and an absent key is
// added at the end. An array encoded from a nil slice changes nothing. Any other
// body is an error, and nothing is sent. Requests with no array pass untouched,
// as do GET and HEAD requests with no body, which a redirect can lead to.
//
// Whatever signs or compresses the body must come after the splice, in base. An
// SDK's own signing, as for Amazon Bedrock, comes before it and cannot work.
func Transport(base http.RoundTripper) http.RoundTripper { return &transport{base} }

type transport struct{ base http.RoundTripper }

func (t *transport) next() http.RoundTripper {
	if t.base == nil {
		return http.DefaultTransport
	}
	return t.base
}

// CloseIdleConnections serves the method of that name on [http.Client].
func (t *transport) CloseIdleConnections() {
	(&http.Client{Transport: t.base}).CloseIdleConnections()
	if t.base == nil {
		(&http.Client{Transport: bulk.transport()}).CloseIdleConnections()
	}
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	members := membersOf(req.Context())
	if len(members) == 0 || isFetch(req) {
		return t.next().RoundTrip(req)
	}
	pieces, err := spliceRequest(req, members)
	if err != nil {
		return nil, fmt.Errorf("encode: cannot splice into the request body: %w", err)
	}

	// With the arrays gone from its context, a second Transport lets it pass.
	out := req.Clone(context.WithValue(req.Context(), arraysKey{}, nil))
	out.Header.Del("Content-Length")
	out.ContentLength, out.TransferEncoding = sizeOf(pieces), nil
	out.Body = newBody(pieces)
	out.GetBody = func() (io.ReadCloser, error) { return newBody(pieces), nil }
	if t.base == nil && req.URL.Scheme == "http" {
		return bulk.transport().RoundTrip(out)
	}
	return t.next().RoundTrip(out)
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func isFetch(req *http.Request) bool {
	return !hasBody(req) && (req.Method == "" || req.Method == http.MethodGet || req.Method == http.MethodHead)
}

// spliceRequest reads and closes the body of req.
func spliceRequest(req *http.Request, members []member) ([][]byte, error) {
	if !hasBody(req) {
		return nil, errors.New("there is none")
	}
	defer req.Body.Close()
	if coding := req.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, fmt.Errorf("its Content-Encoding is %q; compress it after the splice, in the base transport", coding)
	}
	if strings.HasPrefix(req.Header.Get("Authorization"), "AWS4-") {
		return nil, errors.New("it is already signed (AWS Signature Version 4); sign it after the splice, in the base transport")
	}
	small, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	if req.ContentLength > 0 && req.ContentLength != int64(len(small)) {
		return nil, fmt.Errorf("it has %d bytes, but ContentLength is %d", len(small), req.ContentLength)
	}
	return splice(small, members)
}

// A body reads pieces of memory in turn. Each Read fills all of its buffer,
// since net/http makes a system call or a frame of every one.
type body struct{ rest net.Buffers }

func newBody(pieces [][]byte) *body { return &body{slices.Clone(pieces)} }

func (b *body) Read(p []byte) (int, error) { return b.rest.Read(p) }

// Close has nothing to release. net/http may call it during a Read.
func (b *body) Close() error { return nil }
