package span_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/span"
)

// ServeHTTP plays the script from the server's side.
func (s *script) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	resp, err := s.RoundTrip(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	defer resp.Body.Close()
	w.WriteHeader(resp.StatusCode)
	if _, err := io.Copy(w, resp.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func serve(h http.Handler, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, chatURL, strings.NewReader(body)))
	return w
}

func TestHandler(t *testing.T) {
	onFakeClock(t, "a run for each conversation", func(t *testing.T, rec *span.Recorder, out *file) {
		h := rec.Handler(&script{[]answer{{pieces: streamReply}}})
		require.Equal(t, strings.Join(streamReply, ""), serve(h, firstAsk).Body.String())
		serve(h, strings.ReplaceAll(firstAsk, "one", "other"))
		time.Sleep(3 * ms)
		serve(h, secondAsk)

		rounds := out.rounds(t)
		require.Len(t, rounds, 3)
		require.Equal(t, []string{"r/1", "r/2", "r/1"}, []string{rounds[0].Run, rounds[1].Run, rounds[2].Run})
		require.Equal(t, []time.Duration{40 * ms}, rounds[0].FirstToken)
		require.Equal(t, phases{span.Model: 20 * ms}, rounds[1].Phases)
		require.Equal(t, phases{span.Client: 23 * ms, span.Model: 20 * ms}, rounds[2].Phases)
		require.Equal(t, 2, rounds[2].Round)
		require.Equal(t, span.Usage{PromptBytes: int64(len(secondAsk)), PromptTokens: 9, CachedTokens: 4, GeneratedTokens: 2}, rounds[2].Usage)
	})
	onFakeClock(t, "retries", func(t *testing.T, rec *span.Recorder, out *file) {
		h := rec.Handler(&script{[]answer{{status: 429}, {pieces: streamReply[:3], end: io.ErrClosedPipe}}})
		require.Equal(t, http.StatusTooManyRequests, serve(h, firstAsk).Code)
		time.Sleep(time.Second)
		require.PanicsWithValue(t, http.ErrAbortHandler, func() { serve(h, firstAsk) })
		time.Sleep(time.Second)
		serve(h, firstAsk)
		r := out.only(t)
		require.Equal(t, phases{span.Retry: 50 * ms, span.RetryWait: 2 * time.Second, span.Model: 20 * ms}, r.Phases)
		require.Equal(t, []int{1, 2, 2, 1, 0}, []int{r.ModelCalls, r.Failures, r.Retries, r.Compared, r.Identical})
	})
	onFakeClock(t, "a body that breaks off", func(t *testing.T, rec *span.Recorder, out *file) {
		w := httptest.NewRecorder()
		body := io.MultiReader(strings.NewReader(`{"mess`), iotest.ErrReader(io.ErrUnexpectedEOF))
		rec.Handler(&script{}).ServeHTTP(w, httptest.NewRequest(http.MethodPost, chatURL, body))
		require.Contains(t, w.Body.String(), io.ErrUnexpectedEOF.Error())
		time.Sleep(time.Hour)
		require.NoError(t, rec.Close())
		r := out.only(t)
		require.Equal(t, 1, r.Failures)
		require.Zero(t, r.Wall)
	})
	onFakeClock(t, "failures that nobody repeats are written in the end", func(t *testing.T, rec *span.Recorder, out *file) {
		h := rec.Handler(http.NotFoundHandler())
		for i := range 1030 {
			serve(h, strings.Repeat("x", i))
		}
		require.Len(t, out.rounds(t), 6)
	})
}
