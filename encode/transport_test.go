package encode_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

func arrayOf[M any](tb testing.TB, messages ...M) encode.Array {
	tb.Helper()
	array, err := new(encode.Incremental[M]).Encode(messages)
	require.NoError(tb, err)
	return array
}

// A sink stands where the network would.
type sink struct {
	request *http.Request
	closes  int
}

func (s *sink) RoundTrip(req *http.Request) (*http.Response, error) {
	s.request = req
	return &http.Response{Body: http.NoBody}, nil
}

func (s *sink) CloseIdleConnections() { s.closes++ }

// pass sends req through Transport, and returns what came out.
func pass(req *http.Request) (*http.Request, error) {
	var s sink
	resp, err := encode.Transport(&s).RoundTrip(req)
	if err == nil {
		err = resp.Body.Close()
	}
	return s.request, err
}

func post(ctx context.Context, tb testing.TB, url string, body io.Reader) *http.Request {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
	require.NoError(tb, err)
	return req
}

func readAll(tb testing.TB, r io.Reader) string {
	text, err := io.ReadAll(r)
	assert.NoError(tb, err)
	return string(text)
}

const loopback = "http://127.0.0.1/"

func withBoth(tb testing.TB) context.Context {
	ctx := encode.WithArray(tb.Context(), "messages", arrayOf(tb, "replaced"))
	ctx = encode.WithArray(ctx, "messages", arrayOf(tb, 1, 2))
	return encode.WithArray(ctx, "tools", arrayOf(tb, 3))
}

var splices = map[string]string{
	`{"messages":[],"tools":[]}`:              `{"messages":[1,2],"tools":[3]}`,
	`{"tools":null,"a":1,"messages":null}`:    `{"tools":[3],"a":1,"messages":[1,2]}`,
	" { \"messages\" : [ \n] , \"a\" : 1 }\n": " { \"messages\" : [1,2] , \"a\" : 1,\"tools\":[3] }\n",
	`{"messages":[]}`:                         `{"messages":[1,2],"tools":[3]}`,
	`{}`:                                      `{"messages":[1,2],"tools":[3]}`,
	` { } `:                                   ` {"messages":[1,2],"tools":[3] } `,
	`{"\u006dessages":[],"Tools":[]}`:         `{"\u006dessages":[1,2],"Tools":[],"tools":[3]}`,
	`{"a":{"messages":[]},"b":"\"tools\":[]","c":{}}`: `{"a":{"messages":[]},"b":"\"tools\":[]","c":{},"messages":[1,2],"tools":[3]}`,
}

func TestSplice(t *testing.T) {
	for body, want := range splices {
		out, err := pass(post(withBoth(t), t, loopback, strings.NewReader(body)))
		require.NoError(t, err)
		require.EqualValues(t, len(want), out.ContentLength)
		require.NoError(t, iotest.TestReader(out.Body, []byte(want)))
		again, err := out.GetBody()
		require.NoError(t, err)
		require.Equal(t, want, readAll(t, again))
	}
}

func TestSpliceOfNoMessages(t *testing.T) {
	ctx := encode.WithArray(t.Context(), "tools", arrayOf[int](t))
	ctx = encode.WithArray(ctx, "messages", arrayOf(t, []int{}...))
	for body, want := range map[string]string{
		`{}`:                             `{"messages":[]}`,
		`{"tools":null,"messages":null}`: `{"tools":null,"messages":[]}`,
	} {
		out, err := pass(post(ctx, t, loopback, strings.NewReader(body)))
		require.NoError(t, err)
		require.Equal(t, want, readAll(t, out.Body))
	}
}

type closeCounter struct {
	io.Reader
	closes int
}

func (c *closeCounter) Close() error {
	c.closes++
	return nil
}

var unspliceable = map[string]string{
	``:                              "not JSON",
	`a=b`:                           "not JSON",
	`{"messages":[]`:                "not JSON",
	`{"messages":[]} {}`:            "not JSON",
	`[]`:                            "not a JSON object",
	`{"messages":[0]}`:              `"messages" already holds a value`,
	`{"tools":"hello"}`:             `"tools" already holds a value`,
	`{"messages":[],"messages":[]}`: `"messages" twice`,
}

func TestWhatCannotBeSplicedIsNotSent(t *testing.T) {
	refused := func(want string, body io.Reader, edit func(*http.Request)) {
		t.Helper()
		counter := &closeCounter{Reader: body}
		req := post(withBoth(t), t, loopback, counter)
		edit(req)
		out, err := pass(req)
		require.ErrorContains(t, err, want)
		require.Nil(t, out)
		require.Equal(t, 1, counter.closes)
	}
	for body, want := range unspliceable {
		refused(want, strings.NewReader(body), func(*http.Request) {})
	}
	refused("refused", iotest.ErrReader(errRefused), func(*http.Request) {})
	refused("ContentLength is 9", strings.NewReader("{}"), func(r *http.Request) { r.ContentLength = 9 })
	refused("gzip", strings.NewReader("{}"), func(r *http.Request) { r.Header.Set("Content-Encoding", "gzip") })
	refused("signed", strings.NewReader("{}"), func(r *http.Request) { r.Header.Set("Authorization", "AWS4-HMAC-SHA256 dummy") })

	_, err := pass(post(withBoth(t), t, loopback, nil))
	require.ErrorContains(t, err, "there is none")
}

func TestCallersRequestIsLeftAlone(t *testing.T) {
	body := &closeCounter{Reader: strings.NewReader("{}")}
	req := post(withBoth(t), t, loopback, body)
	req.Header.Set("Content-Length", "2")
	before := req.Clone(req.Context())
	out, err := pass(req)
	require.NoError(t, err)
	require.Equal(t, before, req)
	require.Equal(t, 1, body.closes)
	require.Empty(t, out.Header.Get("Content-Length"))

	// The arrays are spent, so this one is like any request with none.
	again, err := pass(out)
	require.NoError(t, err)
	require.Same(t, out, again)
}

func TestSiblingContextsKeepTheirOwnArrays(t *testing.T) {
	parent := withBoth(t)
	first := encode.WithArray(parent, "messages", arrayOf(t, "first"))
	encode.WithArray(parent, "messages", arrayOf(t, "second"))
	for ctx, want := range map[context.Context]string{parent: "[1,2]", first: `["first"]`} {
		out, err := pass(post(ctx, t, loopback, strings.NewReader("{}")))
		require.NoError(t, err)
		require.Contains(t, readAll(t, out.Body), `"messages":`+want)
	}
}

func TestCloseIdleConnectionsReachesBase(t *testing.T) {
	var s sink
	(&http.Client{Transport: encode.Transport(&s)}).CloseIdleConnections()
	require.Equal(t, 1, s.closes)
}

func TestSendingDoesNotCopyTheHistory(t *testing.T) {
	array := arrayOf(t, chats(4000)...)
	req := post(encode.WithArray(t.Context(), "messages", array), t, loopback, strings.NewReader("{}"))
	before := heap().TotalAlloc
	out, err := pass(req)
	require.NoError(t, err)
	_, err = io.Copy(io.Discard, out.Body)
	require.NoError(t, err)
	require.Less(t, int(heap().TotalAlloc-before), array.Len()/20)
}

func TestOverHTTP(t *testing.T) {
	history := chats(500)
	full, err := encode.Full(history)
	require.NoError(t, err)
	want := fmt.Sprintf(`{"messages":%s}`, full)

	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint("HTTP", version), func(t *testing.T) {
			seen := make(chan struct{})
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, version, r.ProtoMajor)
				if r.Method == http.MethodPost {
					assert.EqualValues(t, len(want), r.ContentLength)
					assert.True(t, want == readAll(t, r.Body), "the body sent to %s", r.URL)
				}
				switch r.URL.Path {
				case "/moved":
					http.Redirect(w, r, "/accepted", http.StatusTemporaryRedirect)
				case "/accepted":
					http.Redirect(w, r, "/stream", http.StatusSeeOther)
				default:
					fmt.Fprintln(w, "first")
					w.(http.Flusher).Flush()
					<-seen
					fmt.Fprintln(w, "second")
				}
			}))
			server.EnableHTTP2 = version == 2
			server.StartTLS()
			defer server.Close()

			ctx := encode.WithArray(t.Context(), "messages", arrayOf(t, history...))
			client := &http.Client{Transport: encode.Transport(server.Client().Transport)}
			resp, err := client.Do(post(ctx, t, server.URL+"/moved", strings.NewReader(`{"messages":[]}`)))
			require.NoError(t, err)
			defer resp.Body.Close()
			lines := bufio.NewReader(resp.Body)
			first, err := lines.ReadString('\n')
			close(seen)
			require.NoError(t, err)
			require.Equal(t, "first\nsecond\n", first+readAll(t, lines))
		})
	}
}

func FuzzSplice(f *testing.F) {
	for _, seeds := range []map[string]string{splices, unspliceable} {
		for body := range seeds {
			f.Add([]byte(body))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		out, err := pass(post(withBoth(t), t, loopback, bytes.NewReader(body)))
		var want, got map[string]json.RawMessage
		spliceable := json.Unmarshal(body, &want) == nil && want != nil
		for _, key := range []string{"messages", "tools"} {
			var items []json.RawMessage
			if value, ok := want[key]; ok && (json.Unmarshal(value, &items) != nil || len(items) > 0) {
				spliceable = false
			}
		}
		if !spliceable || err != nil && strings.HasSuffix(err.Error(), "twice") {
			require.Error(t, err)
			require.Nil(t, out)
			return
		}
		require.NoError(t, err)
		sent := readAll(t, out.Body)
		require.EqualValues(t, len(sent), out.ContentLength)
		require.NoError(t, json.Unmarshal([]byte(sent), &got))
		want["messages"], want["tools"] = []byte("[1,2]"), []byte("[3]")
		require.Equal(t, want, got)
	})
}
