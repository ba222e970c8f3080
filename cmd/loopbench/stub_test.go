package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/stubserver"
	"github.com/loopbench/loopbench/span"
)

// startStub runs the command until ctx ends, as if by Ctrl-C. It returns the URL, and
// a wait that gives the exit code and what went to stderr.
func startStub(ctx context.Context, t *testing.T, args ...string) (url string, wait func() (int, string)) {
	t.Helper()
	stdout, toStdout := io.Pipe()
	var stderr bytes.Buffer
	code := make(chan int, 1)
	go func() {
		code <- execute(ctx, append([]string{"stub", "--delay", "0"}, args...), nil, toStdout, &stderr)
		assert.NoError(t, toStdout.Close())
	}()
	wait = sync.OnceValues(func() (int, string) {
		exit := <-code
		return exit, stderr.String()
	})
	t.Cleanup(func() { wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(wait())
	}
	return strings.TrimSpace(line), wait
}

func postToStub(t *testing.T, client *http.Client, url, messages string) int {
	t.Helper()
	response, err := client.Post(url+"/v1/chat/completions", "application/json", strings.NewReader(`{"model":"m","messages":[`+messages+`]}`))
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(t, err)
	return response.StatusCode
}

func readSpanFile(t *testing.T, path string) (rounds []span.Round) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range bytes.Lines(text) {
		var round span.Round
		require.NoError(t, json.Unmarshal(line, &round))
		rounds = append(rounds, round)
	}
	return rounds
}

func TestStubRecords(t *testing.T) {
	const question = `{"role":"user","content":"a private question"}`
	file := filepath.Join(t.TempDir(), "spans.jsonl")
	for recordings := 1; recordings <= 2; recordings++ {
		ctx, interrupt := context.WithCancel(t.Context())
		url, wait := startStub(ctx, t, "--record", file, "--faults", "429,ok:2")
		assert.Regexp(t, `^http://127\.0\.0\.1:\d+$`, url)
		assert.Equal(t, http.StatusTooManyRequests, postToStub(t, http.DefaultClient, url, question))
		assert.Equal(t, http.StatusOK, postToStub(t, http.DefaultClient, url, question))
		assert.Equal(t, http.StatusOK, postToStub(t, http.DefaultClient, url, question+`,{"role":"assistant","content":"a"},`+question))
		interrupt()
		code, stderr := wait()
		assert.Equal(t, exitOK, code, stderr)

		rounds := readSpanFile(t, file)
		require.Len(t, rounds, 2*recordings, "a second recording keeps the first")
		assert.Equal(t, 1, rounds[0].Retries)
		assert.Positive(t, rounds[1].ResentBytes)
		assert.Greater(t, rounds[1].PromptTokens, rounds[0].PromptTokens)
	}
}

func TestStubStopsWhenItCannotRecord(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	url, wait := startStub(t.Context(), t, "--record", "/dev/full")
	postToStub(t, http.DefaultClient, url, `{"role":"user","content":"u"}`)
	code, stderr := wait()
	assert.Equal(t, exitNoVerdict, code)
	assert.Contains(t, stderr, "no space left")
}

func TestStubServesTLS(t *testing.T) {
	out := t.TempDir()
	url, _ := startStub(t.Context(), t, "--tls", "--out", out, "--drain-only")
	authority, err := os.ReadFile(filepath.Join(out, stubserver.AuthorityFile))
	require.NoError(t, err)
	trusted := x509.NewCertPool()
	require.True(t, trusted.AppendCertsFromPEM(authority))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	assert.Regexp(t, `^https://`, url)
	assert.Equal(t, http.StatusOK, postToStub(t, client, url, "unread"))
}

func TestStubWrongUsage(t *testing.T) {
	for args, want := range map[string]string{
		"--addr 80":                     "want HOST:PORT",
		"--delay -1s":                   "cannot be negative",
		"--jitter 20":                   "from 0 to 1",
		"--faults 503":                  `"503" is not ok, 429, 500 or cut`,
		"--faults ok:x":                 "a count must be",
		"--reply-tokens 0":              "more than zero",
		"--transcript -":                "stdin:1:2: not JSON",
		"--record no/such/folder/spans": "--record",
	} {
		code, stdout, stderr := runCLI(t, "[x]", append([]string{"stub"}, strings.Fields(args)...)...)
		assert.Equal(t, exitNoVerdict, code, args)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, want)
	}
}
