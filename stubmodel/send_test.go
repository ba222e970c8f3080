package stubmodel

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests run on synctest's clock, so their times are exact on any machine.

func TestDelays(t *testing.T) {
	const ms, promptTokens = time.Millisecond, 8
	for _, c := range []struct {
		config Config
		want   time.Duration
	}{
		{Config{}, 40 * ms},
		{Config{Delay: NoDelay}, 0},
		{Config{DrainOnly: true}, 0},
		{Config{DrainOnly: true, Delay: 7 * ms}, 7 * ms},
		{Config{Delay: 100 * ms, PromptTokenDelay: ms}, (100 + promptTokens) * ms},
		{Config{Delay: NoDelay, OutputTokenDelay: 2 * ms, ReplyTokens: 10}, 20 * ms},
	} {
		stub := newStub(t, c.config)
		for _, stream := range []string{`"stream":true`, `"stream":false`} {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				post(stub, chatPath, request(chatPath, hello, stream))
				assert.Equal(t, c.want, time.Since(start), "%+v", c.config)
			})
		}
	}
}

func TestJitterIsSeeded(t *testing.T) {
	delays := func(seed uint64) (delays []time.Duration) {
		stub := newStub(t, Config{Delay: time.Second, Jitter: 0.25, Seed: seed})
		synctest.Test(t, func(*testing.T) {
			for range 100 {
				start := time.Now()
				post(stub, chatPath, request(chatPath, hello))
				delays = append(delays, time.Since(start))
			}
		})
		return delays
	}
	first := delays(1)
	assert.Equal(t, first, delays(1))
	assert.NotEqual(t, first, delays(2))
	assert.InDelta(t, 0.775, slices.Min(first).Seconds(), 0.025)
	assert.InDelta(t, 1.225, slices.Max(first).Seconds(), 0.025)
}

// A flushLog notes when each flush had something new to send.
type flushLog struct {
	*httptest.ResponseRecorder
	times []time.Time
}

func (l *flushLog) Flush() {
	if l.Body.Len() > 0 {
		l.times = append(l.times, time.Now())
	}
	l.Body.Reset()
}

func TestStreamIsPaced(t *testing.T) {
	stub := newStub(t, Config{Delay: time.Second, OutputTokenDelay: 100 * time.Millisecond, ReplyTokens: 10})
	for _, path := range paths {
		synctest.Test(t, func(t *testing.T) {
			start, reply := time.Now(), &flushLog{ResponseRecorder: httptest.NewRecorder()}
			stub.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, strings.NewReader(request(path, hello, `"stream":true`))))
			require.Len(t, slices.Compact(reply.times), 11, "the opening, and each token at a time of its own")
			assert.Equal(t, time.Second, reply.times[0].Sub(start))
			assert.Equal(t, 2*time.Second, reply.times[10].Sub(start))
		})
	}
}

func TestLeavingFreesTheHandler(t *testing.T) {
	for _, config := range []Config{{Delay: time.Hour}, {OutputTokenDelay: time.Hour}, {PromptTokenDelay: 1 << 62}} {
		stub := newStub(t, config)
		for _, stream := range []string{`"stream":true`, `"stream":false`} {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				body := strings.NewReader(request(chatPath, hello, stream))
				stub.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, chatPath, body))
				assert.Equal(t, time.Minute, time.Since(start))
			})
		}
	}
}

func TestOnlyAStreamWithoutUsageStatesItInHeaders(t *testing.T) {
	stub := newStub(t, Config{Delay: NoDelay})
	for _, path := range paths {
		header := post(stub, path, request(path, hello, `"stream":true`)).Header()
		assert.Equal(t, path == chatPath, header.Get("Loopbench-Prompt-Tokens") != "", path)
	}
}
