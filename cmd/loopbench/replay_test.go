package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/loop"
	"github.com/loopbench/loopbench/stubmodel"
)

const replayDummyKey = "dummy-key-0123456789"

// replayEnv keeps a developer's own endpoint and key out of a test.
func replayEnv(t *testing.T, baseURL, model string) {
	t.Setenv("LLM_BASE_URL", baseURL)
	t.Setenv("LLM_MODEL", model)
	t.Setenv("LLM_API_KEY", replayDummyKey)
}

// replayEndpoint stands in for a live endpoint, and calls before with the number
// of each request.
func replayEndpoint(t *testing.T, before func(n int64), faults ...stubmodel.Fault) (url string, requests *atomic.Int64) {
	t.Helper()
	stub, err := stubmodel.New(stubmodel.Config{Delay: stubmodel.NoDelay, Faults: faults, RetryAfter: 1})
	require.NoError(t, err)
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+replayDummyKey, r.Header.Get("Authorization"))
		if n := requests.Add(1); before != nil {
			before(n)
		}
		stub.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1", requests
}

func TestReplayAgainstTheStub(t *testing.T) {
	replayEnv(t, "", "")
	code, stdout, stderr := runCLI(t, "", "replay", "--payload", "4k", "--rounds", "3", "--runs", "2", "--impl", "tuned", "--delay", "3ms", "--json", "--out", t.TempDir())
	require.Equal(t, exitOK, code, stderr)
	var result loop.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	assert.Equal(t, 1, result.Version)
	assert.False(t, result.Live)
	require.Len(t, result.Runs, 2)
	assert.True(t, result.Runs[0].Cold && !result.Runs[1].Cold)
	require.Len(t, result.Rounds, 3)
	assert.Greater(t, result.Rounds[2].PromptBytes, int64(12_000))

	spans := readSpanFile(t, result.SpanFile)
	require.Len(t, spans, 6)
	assert.GreaterOrEqual(t, result.Rounds[2].Model, 0.003)
	assert.Equal(t, spans[5].Phases["model"].Seconds(), result.Rounds[2].Model, "the chart shows the warm run")
}

func TestReplayATranscriptFromStdin(t *testing.T) {
	replayEnv(t, "", "")
	const turn = `{"role":"user","content":"u"}` + "\r\n" + `{"role":"assistant","content":"a"}` + "\r\n"
	code, stdout, stderr := runCLI(t, "\ufeff"+turn+turn, "replay", "-", "--delay", "0", "--out", t.TempDir())
	require.Equal(t, exitOK, code, stderr)
	assert.Regexp(t, `(?m)^1 \(cold\) +2 `, stdout)
	assert.Contains(t, stdout, "model time")
}

func TestReplayLiveNeedsConsent(t *testing.T) {
	url, requests := replayEndpoint(t, nil)
	replayEnv(t, url, "gpt-4o")
	out := filepath.Join(t.TempDir(), "out")
	args := []string{"replay", "--rounds", "3", "--runs", "2", "--out", out}
	code, _, stderr := runCLI(t, "", args...)
	assert.Equal(t, exitNoVerdict, code)
	assert.Regexp(t, `6 requests to http://127(?s).*about \d+ prompt tokens, and at most 1536 .*--yes`, stderr)
	assert.Zero(t, requests.Load())
	assert.NoDirExists(t, out)

	code, _, stderr = runCLI(t, "", append(args, "--base-url", "", "--delay", "0")...)
	assert.Equal(t, exitOK, code, stderr)
	assert.Zero(t, requests.Load(), "an empty --base-url chooses the stub")

	code, stdout, stderr := runCLI(t, "", append(args, "--yes")...)
	require.Equal(t, exitOK, code, stderr)
	assert.EqualValues(t, 6, requests.Load())
	spans, err := os.ReadFile(filepath.Join(out, "replay-naive-live.jsonl"))
	require.NoError(t, err)
	assert.NotContains(t, stdout+stderr+string(spans), replayDummyKey)
}

func TestReplayKeepsFinishedRounds(t *testing.T) {
	url, _ := replayEndpoint(t, nil, stubmodel.NoFault, stubmodel.RateLimit, stubmodel.NoFault, stubmodel.RateLimit, stubmodel.ServerError)
	replayEnv(t, "", "")
	out := t.TempDir()
	code, stdout, stderr := runCLI(t, "", "replay", "--base-url", url, "--model", "m", "--yes", "--retries", "1", "--out", out)
	assert.Equal(t, exitNoVerdict, code)
	assert.Contains(t, stderr, "Trying again in 1.00 ms, after status 429")
	assert.Contains(t, stderr, "round 3: status 500")
	assert.Contains(t, stdout, "stopped early")
	assert.Len(t, readSpanFile(t, filepath.Join(out, "replay-naive-live-partial.jsonl")), 2)
}

func TestReplayInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	url, _ := replayEndpoint(t, func(n int64) {
		if n == 3 {
			interrupt()
		}
	})
	replayEnv(t, url, "m")
	var stdout, stderr bytes.Buffer
	assert.Equal(t, exitNoVerdict, execute(ctx, []string{"replay", "--yes", "--json", "--out", t.TempDir()}, nil, &stdout, &stderr))
	var result loop.Result
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &result))
	assert.Equal(t, "interrupted", result.Error)
	// The third reply races with the interruption.
	assert.Contains(t, []int{2, 3}, len(readSpanFile(t, result.SpanFile)))
}

func TestReplayWrongUsage(t *testing.T) {
	replayEnv(t, "", "")
	url, requests := replayEndpoint(t, nil)
	for args, want := range map[string]string{
		"--impl fast":                    "want quadratic, naive or tuned",
		"--runs 0":                       "--runs must be",
		"--rounds 0":                     "--rounds must be",
		"--payload lots":                 "such as 100k",
		"--payload 40m":                  "limit of 50 MB",
		"--payload 1k x.json":            "not both",
		"missing.json":                   "missing.json",
		"--jitter 2":                     "from 0 to 1",
		"--yes --base-url " + url:        "needs a model",
		"--delay 1s --base-url " + url:   "is for the stub",
		"--model m --base-url 127.0.0.1": "must look like",
		"--model m --yes --base-url " + strings.Replace(url, "//", "//me:hunter2@", 1): "LLM_API_KEY",
	} {
		code, stdout, stderr := runCLI(t, "", append([]string{"replay", "--out", t.TempDir()}, strings.Fields(args)...)...)
		assert.Equal(t, exitNoVerdict, code, args)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, want)
		assert.NotContains(t, stderr, "hunter2")
	}
	assert.Zero(t, requests.Load())
}
