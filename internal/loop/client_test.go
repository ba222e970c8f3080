package loop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/span"
	"github.com/loopbench/loopbench/stubmodel"
)

const dummyKey = "dummy-0123456789-abcdefghij"

func TestRetriesAreKeptApart(t *testing.T) {
	const asked = 5 * time.Millisecond
	stub := newStub(t, stubmodel.Config{RetryAfter: asked, Faults: []stubmodel.Fault{stubmodel.RateLimit, stubmodel.CutReply, stubmodel.NoFault}})
	var waits []time.Duration
	l := newLoop(t, scriptOf(t, "", 1), Target{Retries: 2, OnRetry: func(_ error, wait time.Duration) { waits = append(waits, wait) }}, stub)
	recording, err := l.record(t.Context(), Tuned, 1, func() {})
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{asked, firstBackoff}, waits)
	round := recording.runs[0][0]
	assert.Equal(t, 1, round.ModelCalls)
	assert.Equal(t, 2, round.Retries)
	assert.GreaterOrEqual(t, round.Phases[span.RetryWait], asked+firstBackoff)
}

func TestFinishedRoundsOutliveAFailure(t *testing.T) {
	ok, limited := stubmodel.NoFault, stubmodel.RateLimit
	stub := newStub(t, stubmodel.Config{RetryAfter: time.Millisecond, Faults: []stubmodel.Fault{ok, ok, ok, ok, limited, limited}})
	recording, err := newLoop(t, scriptOf(t, "", 3), Target{Retries: 1}, stub).record(t.Context(), Naive, 3, func() {})
	assert.ErrorContains(t, err, "run 2, round 2: status 429")
	assert.ErrorContains(t, err, "after 2 attempts")
	require.Len(t, recording.runs, 2)
	assert.Len(t, recording.runs[1], 1)
}

func TestLongWaits(t *testing.T) {
	limit := func(wait time.Duration) http.Handler {
		return newStub(t, stubmodel.Config{RetryAfter: wait, Faults: []stubmodel.Fault{stubmodel.RateLimit}})
	}
	err := newLoop(t, scriptOf(t, "", 1), Target{Retries: 1}, limit(time.Hour)).Run(t.Context(), Naive, nil)
	assert.ErrorContains(t, err, "asks for a wait of 1h")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	target := Target{Retries: 1, OnRetry: func(error, time.Duration) { cancel() }}
	assert.ErrorIs(t, newLoop(t, scriptOf(t, "", 1), target, limit(maxRetryAfter)).Run(ctx, Naive, nil), context.Canceled)

	slow, err := stubmodel.New(stubmodel.Config{Delay: time.Hour})
	require.NoError(t, err)
	err = newLoop(t, scriptOf(t, "", 1), Target{Timeout: 20 * time.Millisecond, Retries: 3}, slow).Run(t.Context(), Naive, nil)
	assert.EqualError(t, err, "round 1: no reply within the time-out of 20ms")
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0": 0, "0.5": time.Second / 2, "1e99": 1 << 62,
		"Thu, 01 Jan 2026 00:01:00 GMT": time.Minute, "Wed, 31 Dec 2025 00:00:00 GMT": 0,
		"": -1, "-3": -1, "soon": -1, "NaN": -1,
	} {
		wait, asked := retryAfter(http.Header{"Retry-After": {text}}, now)
		assert.Equal(t, want >= 0, asked, text)
		assert.Equal(t, max(want, 0), wait, text)
	}
}

func TestErrorsNeverQuoteASecret(t *testing.T) {
	const inQuery = "query-secret-value"
	for status, want := range map[int]string{
		200: "no choices: bad [hidden]",
		307: "status 307",
		400: "status 400 Bad Request: bad [hidden] or [hidden] at [hidden]",
		401: "check LLM_API_KEY",
	} {
		echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "/v1/chat/completions", r.URL.Path, "a redirect is not followed")
			assert.Equal(t, "Bearer "+dummyKey, r.Header.Get("Authorization"))
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":{"message":"bad '%s' or %s*** at %s"}}`, dummyKey, dummyKey[:10], r.URL)
		})
		l := newLoop(t, scriptOf(t, "", 1), Target{BaseURL: "?token=" + inQuery, Key: dummyKey + "\r\n"}, echo)
		err := l.Run(t.Context(), Naive, nil)
		require.ErrorContains(t, err, want)
		assert.NotRegexp(t, "dummy|"+inQuery, err.Error()+l.Address())
	}
}

func TestALongErrorShowsNoPartOfASecret(t *testing.T) {
	e, err := newEndpoint(Target{BaseURL: "http://127.0.0.1:1", Key: dummyKey})
	require.NoError(t, err)
	for _, cut := range []int{250, 4000} {
		for before := cut - len(dummyKey); before <= cut; before++ {
			text := strings.Repeat("x", before) + " " + dummyKey + " " + strings.Repeat("x", 1000)
			shown := e.redact(errors.New(text)).Error()
			assert.NotContains(t, shown, "du")
			assert.Less(t, len(shown), 510)
		}
	}
}

func TestBaseURLs(t *testing.T) {
	script := scriptOf(t, "", 1)
	for base, want := range map[string]string{
		"http://127.0.0.1:1":                      "http://127.0.0.1:1/chat/completions",
		"http://127.0.0.1:1/v1/":                  "http://127.0.0.1:1/v1/chat/completions",
		"http://127.0.0.1:1/v1/chat/completions":  "http://127.0.0.1:1/v1/chat/completions",
		"http://127.0.0.1:1/v1/chat/completions/": "http://127.0.0.1:1/v1/chat/completions",
		"http://127.0.0.1:1/" + dummyKey:          "http://127.0.0.1:1/[hidden]/chat/completions",
	} {
		l, err := New(script, Target{BaseURL: base, Key: dummyKey})
		require.NoError(t, err)
		assert.Equal(t, want, l.Address())
	}
	for _, base := range []string{"http://me:" + dummyKey + "@127.0.0.1:1", "http://" + dummyKey + "@127.0.0.1:1", "http://127.0.0.1:" + dummyKey, dummyKey} {
		_, err := New(script, Target{BaseURL: base})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), dummyKey)
	}
}
