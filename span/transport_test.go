package span_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/span"
)

const (
	chatURL    = "http://127.0.0.1/v1/chat/completions"
	plainReply = `{"id":"a","choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}`
	firstAsk   = `{"messages":[{"role":"user","content":"one"}]}`
	secondAsk  = `{"messages":[{"role":"user","content":"one"},{"role":"assistant","content":"a"},{"role":"user","content":"two"}]}`
)

var streamReply = []string{
	"data: {\"id\":\"a\",\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":\"\"}}]}\n\n",
	": ping\n\n",
	"data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\n",
	"data: {\"choices\":[],\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2}}\n\ndata: [DONE]\n\n",
}

// An answer takes dial to connect, 10 ms to its headers, and 10 ms a piece.
type answer struct {
	offset int // of the next byte in pieces[0], if p was too short for all of it

	dial   time.Duration
	err    error
	status int
	header http.Header
	pieces []string
	end    error // in place of io.EOF
}

func (a *answer) Read(p []byte) (int, error) {
	if len(a.pieces) == 0 {
		if a.end != nil {
			return 0, a.end
		}
		return 0, io.EOF
	}
	if a.offset == 0 {
		time.Sleep(10 * ms)
	}
	n := copy(p, a.pieces[0][a.offset:])
	if a.offset += n; a.offset == len(a.pieces[0]) {
		a.pieces, a.offset = a.pieces[1:], 0
	}
	return n, nil
}

// A script is a transport with no network. When it runs out, it gives plainReply.
type script struct{ answers []answer }

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	a := answer{pieces: []string{plainReply}}
	if len(s.answers) > 0 {
		a, s.answers = s.answers[0], s.answers[1:]
	}
	if trace := httptrace.ContextClientTrace(req.Context()); trace != nil && a.dial > 0 {
		time.Sleep(a.dial)
		trace.GotConn(httptrace.GotConnInfo{})
	}
	if _, err := io.Copy(io.Discard, req.Body); err != nil {
		return nil, err
	}
	time.Sleep(10 * ms)
	if a.err != nil {
		return nil, a.err
	}
	return &http.Response{StatusCode: max(a.status, 200), Header: a.header, Body: io.NopCloser(&a), ContentLength: -1, Request: req}, nil
}

func scripted(rec *span.Recorder, answers ...answer) *http.Client {
	return &http.Client{Transport: rec.Transport(&script{answers})}
}

func newRequest(ctx context.Context, url string, body io.Reader) *http.Request {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
	if err != nil {
		panic(err)
	}
	return req
}

func fetch(client *http.Client, req *http.Request) (string, error) {
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return string(reply), err
}

func ask(client *http.Client, body string) (string, error) {
	return fetch(client, newRequest(context.Background(), chatURL, strings.NewReader(body)))
}

func mustAsk(t *testing.T, client *http.Client, body string) string {
	reply, err := ask(client, body)
	require.NoError(t, err)
	return reply
}

// open returns a reply's body unread.
func open(ctx context.Context, t *testing.T, client *http.Client) io.ReadCloser {
	resp, err := client.Do(newRequest(ctx, chatURL, strings.NewReader(firstAsk)))
	require.NoError(t, err)
	return resp.Body
}

func TestTransportTimesCalls(t *testing.T) {
	onFakeClock(t, "one line and no Close", func(t *testing.T, rec *span.Recorder, out *file) {
		client := scripted(rec, answer{dial: 3 * ms, pieces: []string{plainReply}})
		time.Sleep(time.Hour)
		require.Equal(t, plainReply, mustAsk(t, client, firstAsk))
		time.Sleep(7 * ms)
		mustAsk(t, client, secondAsk)
		mustAsk(t, client, secondAsk)

		rounds := out.rounds(t)
		require.Len(t, rounds, 3)
		require.Equal(t, phases{span.Connect: 3 * ms, span.Model: 20 * ms}, rounds[0].Phases)
		require.Equal(t, phases{span.Client: 7 * ms, span.Model: 20 * ms}, rounds[1].Phases)
		require.Equal(t, span.Usage{PromptBytes: int64(len(secondAsk)), PromptTokens: 9, CachedTokens: 4, GeneratedTokens: 2}, rounds[1].Usage)
		require.EqualValues(t, len(`{"role":"user","content":"one"}`), rounds[1].ResentBytes)
		require.Empty(t, rounds[1].FirstToken)
		require.Equal(t, []int{0, 0, 1}, []int{rounds[0].Identical, rounds[1].Identical, rounds[2].Identical})
	})
	onFakeClock(t, "a stream is passed on as it comes", func(t *testing.T, rec *span.Recorder, out *file) {
		body := open(t.Context(), t, scripted(rec, answer{dial: ms, pieces: streamReply}))
		buf := make([]byte, 1024)
		for _, want := range streamReply {
			before := time.Now()
			n, err := body.Read(buf)
			require.NoError(t, err)
			require.Equal(t, want, string(buf[:n]))
			require.Equal(t, 10*ms, time.Since(before))
			time.Sleep(ms)
			spend(rec, span.Decode, 2*ms)
		}
		r := out.only(t) // written at [DONE], with no EOF and no Close
		require.Equal(t, phases{span.Connect: ms, span.Model: 53 * ms, span.Decode: 6 * ms}, r.Phases)
		require.Equal(t, []time.Duration{46 * ms}, r.FirstToken)
		require.EqualValues(t, 9, r.PromptTokens)
	})
	onFakeClock(t, "beside spans nothing counts twice", func(t *testing.T, rec *span.Recorder, out *file) {
		client := scripted(rec)
		rec.StartRound()
		spend(rec, span.Build, 5*ms)
		rec.Add(span.Usage{PromptTokens: 1000})
		s := rec.Start(span.Model)
		mustAsk(t, client, firstAsk)
		s.End()
		s = rec.Start(span.Tool) // a sub-agent
		time.Sleep(4 * ms)
		mustAsk(t, client, secondAsk)
		s.End()
		time.Sleep(ms)
		require.NoError(t, rec.EndRound())
		r := out.only(t)
		require.Equal(t, phases{span.Build: 5 * ms, span.Model: 40 * ms, span.Tool: 4 * ms}, r.Phases)
		require.Equal(t, 2, r.ModelCalls)
		require.EqualValues(t, 18, r.PromptTokens)
	})
	onFakeClock(t, "overlapping calls share the clock", func(t *testing.T, rec *span.Recorder, out *file) {
		rec.StartRound()
		go func() { _, _ = ask(scripted(rec), firstAsk) }()
		time.Sleep(5 * ms)
		mustAsk(t, scripted(rec), secondAsk)
		require.NoError(t, rec.EndRound())
		r := out.only(t)
		require.Equal(t, phases{span.Model: 25 * ms}, r.Phases)
		require.Equal(t, 2, r.ModelCalls)
	})
	onFakeClock(t, "other requests are the client's time", func(t *testing.T, rec *span.Recorder, out *file) {
		client := scripted(rec)
		mustAsk(t, client, firstAsk)
		for _, path := range []string{"/v1/embeddings", "/v1/messages/count_tokens", "/channels/7/messages"} {
			_, err := fetch(client, newRequest(t.Context(), "http://127.0.0.1"+path, strings.NewReader(firstAsk)))
			require.NoError(t, err)
		}
		mustAsk(t, client, secondAsk)
		rounds := out.rounds(t)
		require.Len(t, rounds, 2)
		require.Equal(t, 60*ms, rounds[1].Phases[span.Client])
	})
	onFakeClock(t, "copying the request is charged to no phase", func(t *testing.T, rec *span.Recorder, out *file) {
		req := newRequest(t.Context(), chatURL, strings.NewReader(firstAsk))
		getBody := req.GetBody
		req.GetBody = func() (io.ReadCloser, error) { time.Sleep(time.Second); return getBody() }
		s := rec.Start(span.Glue)
		_, err := fetch(scripted(rec), req)
		s.End()
		require.NoError(t, err)
		r := out.only(t)
		require.Equal(t, phases{span.Glue: 0, span.Model: 20 * ms}, r.Phases)
		require.Equal(t, time.Second, r.Overhead)
	})
}

func TestTransportKeepsRetriesApart(t *testing.T) {
	failures := map[string]answer{
		"429":           {status: 429},
		"network":       {err: errors.New("refused")},
		"broken stream": {pieces: streamReply[:3], end: io.ErrUnexpectedEOF},
		"short stream":  {pieces: streamReply[:3]},
		"error event":   {pieces: []string{"event: error\ndata: {\"type\":\"error\"}\n\n"}},
	}
	for name, failure := range failures {
		onFakeClock(t, name, func(t *testing.T, rec *span.Recorder, out *file) {
			client := scripted(rec, answer{pieces: []string{plainReply}}, failure, answer{status: 500})
			mustAsk(t, client, firstAsk)
			time.Sleep(2 * ms)
			for range 2 {
				_, _ = ask(client, secondAsk)
				time.Sleep(100 * ms)
			}
			mustAsk(t, client, secondAsk)

			rounds := out.rounds(t)
			require.Len(t, rounds, 2)
			r, failing := rounds[1], time.Duration(2+len(failure.pieces))*10*ms
			require.Equal(t, phases{span.Client: 2 * ms, span.Retry: failing, span.RetryWait: 200 * ms, span.Model: 20 * ms}, r.Phases)
			require.Equal(t, []int{1, 2, 2, 1, 0}, []int{r.ModelCalls, r.Failures, r.Retries, r.Compared, r.Identical})
			require.EqualValues(t, len(secondAsk), r.PromptBytes)
			require.EqualValues(t, len(`{"role":"user","content":"one"}`), r.ResentBytes)
		})
	}
	onFakeClock(t, "inside a model span", func(t *testing.T, rec *span.Recorder, out *file) {
		client := scripted(rec, answer{status: 429})
		rec.StartRound()
		s := rec.Start(span.Model)
		mustAsk(t, client, firstAsk)
		time.Sleep(time.Second)
		mustAsk(t, client, firstAsk)
		s.End()
		require.NoError(t, rec.EndRound())
		require.Equal(t, phases{span.Retry: 10 * ms, span.RetryWait: time.Second, span.Model: 20 * ms}, out.only(t).Phases)
	})
	onFakeClock(t, "another request is no retry", func(t *testing.T, rec *span.Recorder, out *file) {
		client := scripted(rec, answer{status: 400}, answer{status: 400})
		mustAsk(t, client, secondAsk)
		time.Sleep(5 * ms)
		mustAsk(t, client, firstAsk)
		require.NoError(t, rec.Close())
		r := out.only(t)
		require.Equal(t, phases{span.Retry: 20 * ms, span.Client: 5 * ms}, r.Phases)
		require.Equal(t, []int{0, 2, 0}, []int{r.ModelCalls, r.Failures, r.Retries})
	})
	onFakeClock(t, "nor is a redirect", func(t *testing.T, rec *span.Recorder, out *file) {
		mustAsk(t, scripted(rec, answer{status: 307, header: http.Header{"Location": {"/v2/chat/completions"}}}), firstAsk)
		r := out.only(t)
		require.Equal(t, phases{span.Connect: 10 * ms, span.Model: 20 * ms}, r.Phases)
		require.Equal(t, []int{1, 0, 0}, []int{r.ModelCalls, r.Failures, r.Identical})
	})
}

func TestTransportWithUnfinishedBodies(t *testing.T) {
	onFakeClock(t, "decoded and left open", func(t *testing.T, rec *span.Recorder, out *file) {
		require.NoError(t, json.NewDecoder(open(t.Context(), t, scripted(rec))).Decode(&struct{}{}))
		require.EqualValues(t, 2, out.only(t).GeneratedTokens)
	})
	onFakeClock(t, "closed after its round", func(t *testing.T, rec *span.Recorder, out *file) {
		rec.StartRound()
		body := open(t.Context(), t, scripted(rec, answer{pieces: []string{`{"usage":{"prompt_tokens":9},`}}))
		_, err := body.Read(make([]byte, 1024))
		require.NoError(t, errors.Join(err, rec.EndRound()))
		rec.StartRound()
		require.NoError(t, errors.Join(body.Close(), rec.Close()))
		require.EqualValues(t, 9, out.only(t).PromptTokens)
	})
	for name, leave := range map[string]func(io.Closer, context.CancelFunc, *span.Recorder){
		"closed early":     func(body io.Closer, _ context.CancelFunc, _ *span.Recorder) { body.Close() },
		"cancelled":        func(_ io.Closer, cancel context.CancelFunc, _ *span.Recorder) { cancel() },
		"open at Close":    func(_ io.Closer, _ context.CancelFunc, rec *span.Recorder) { _ = rec.Close() },
		"open at EndRound": func(_ io.Closer, _ context.CancelFunc, rec *span.Recorder) { _ = rec.EndRound() },
	} {
		onFakeClock(t, name, func(t *testing.T, rec *span.Recorder, out *file) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			body := open(ctx, t, scripted(rec, answer{pieces: streamReply}))
			_, err := body.Read(make([]byte, 1024))
			require.NoError(t, err)
			time.Sleep(time.Second)
			leave(body, cancel, rec)
			synctest.Wait()
			r := out.only(t)
			require.Equal(t, phases{span.Model: 20 * ms, span.Client: time.Second}, r.Phases)
			require.Equal(t, 1, r.ModelCalls)
			require.NoError(t, rec.Close())
			require.Len(t, out.rounds(t), 1, "the call is counted once")
		})
	}
}

// The fake clock also fails a test that leaves the decompressor's goroutine behind.
func TestTransportReadsGzip(t *testing.T) {
	var buf bytes.Buffer
	zw := gzip.NewWriter(&buf)
	zipped := answer{header: http.Header{"Content-Encoding": {"gzip"}}}
	for _, event := range streamReply {
		_, err := io.WriteString(zw, event)
		require.NoError(t, errors.Join(err, zw.Flush()))
		zipped.pieces = append(zipped.pieces, string(buf.Next(buf.Len())))
	}
	onFakeClock(t, "whole", func(t *testing.T, rec *span.Recorder, out *file) {
		require.Equal(t, strings.Join(zipped.pieces, ""), mustAsk(t, scripted(rec, zipped), firstAsk))
		r := out.only(t)
		require.Equal(t, []time.Duration{40 * ms}, r.FirstToken)
		require.EqualValues(t, 9, r.PromptTokens)
	})
	onFakeClock(t, "closed unread, and corrupt", func(t *testing.T, rec *span.Recorder, out *file) {
		client := scripted(rec, zipped, answer{header: zipped.header, pieces: streamReply})
		require.NoError(t, open(t.Context(), t, client).Close())
		require.Equal(t, strings.Join(streamReply, ""), mustAsk(t, client, secondAsk))
		require.Len(t, out.rounds(t), 2)
	})
}

// A reply that is not streamed is compressed in one go, and may be cut anywhere on its way.
func TestTransportReadsGzipThatWasNeverFlushed(t *testing.T) {
	zip := func(text string) string {
		var buf bytes.Buffer
		zw := gzip.NewWriter(&buf)
		_, err := io.WriteString(zw, text)
		require.NoError(t, errors.Join(err, zw.Close()))
		return buf.String()
	}
	whole := zip(plainReply)
	var singleBytes []string
	for i := range len(whole) {
		singleBytes = append(singleBytes, whole[i:i+1])
	}
	for name, pieces := range map[string][]string{
		"one piece":    {whole},
		"single bytes": singleBytes,
		"two members":  {zip(plainReply[:20]), zip(plainReply[20:])},
	} {
		onFakeClock(t, name, func(t *testing.T, rec *span.Recorder, out *file) {
			zipped := answer{header: http.Header{"Content-Encoding": {"gzip"}}, pieces: pieces}
			require.Equal(t, strings.Join(pieces, ""), mustAsk(t, scripted(rec, zipped), firstAsk))
			require.EqualValues(t, 9, out.only(t).PromptTokens)
		})
	}
}

func TestTransportWithBodyThatReadsOnce(t *testing.T) {
	for _, off := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var out file
			client := scripted(span.NewRecorder(&out, span.Config{NoCompare: off}))
			for range 2 {
				_, err := fetch(client, newRequest(t.Context(), chatURL, iotest.HalfReader(strings.NewReader(secondAsk))))
				require.NoError(t, err)
			}
			r := out.rounds(t)[1]
			require.EqualValues(t, len(secondAsk), r.PromptBytes)
			require.Equal(t, off, r.Compared == 0)
			require.Equal(t, off, r.Identical == 0)
		})
	}
}

func TestNothingPrivateIsWritten(t *testing.T) {
	onFakeClock(t, "transport", func(t *testing.T, rec *span.Recorder, out *file) {
		client := scripted(rec, answer{err: errors.New("SECRET")})
		for _, body := range []string{
			`{"model":"m","prompt_cache_key":"SECRET","messages":[{"role":"user","content":"SECRET"},{"role":"assistant","SECRET":{"text":0}}]}`,
			`{"model":"m","prompt_cache_key":"SECRET","messages":[{"role":"user","content":"SECRET"},{"role":"assistant","SECRET":{"text":1}}]}`,
			`{"model":"m","prompt_cache_key":"SECRET","messages":[{"role":"user","content":"SECRET"},{"role":"assistant","SECRET":{"text":2}}]}`,
		} {
			req := newRequest(t.Context(), "http://u:SECRET@127.0.0.1/SECRET/chat/completions?key=SECRET", strings.NewReader(body))
			req.Header.Set("Authorization", "Bearer SECRET")
			_, _ = fetch(client, req)
		}
		require.Equal(t, []string{"messages[1]"}, out.rounds(t)[1].PrefixBreaks)
		require.NotContains(t, out.String(), "SECRET")
	})
}
