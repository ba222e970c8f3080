package main

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStubRecordsTheCacheOfAStreamWithoutUsage(t *testing.T) {
	file := filepath.Join(t.TempDir(), "spans.jsonl")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	url, wait := startStub(ctx, t, "--prompt-cache", "--record", file)
	history := `{"role":"user","content":"` + strings.Repeat(" the", 2000) + `"}`
	for range 2 {
		body := `{"model":"gpt-5.6","stream":true,"messages":[` + history + "]}"
		response, err := http.Post(url+"/v1/chat/completions", "application/json", strings.NewReader(body))
		require.NoError(t, err)
		reply, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.NotContains(t, string(reply), "usage")
		history += `,{"role":"assistant","content":"a"},{"role":"user","content":"b"}`
	}
	interrupt()
	code, stderr := wait()
	require.Equal(t, exitOK, code, stderr)

	rounds := readSpanFile(t, file)
	require.Len(t, rounds, 2)
	assert.Greater(t, rounds[0].CacheWriteTokens, int64(2000))
	assert.Equal(t, rounds[0].CacheWriteTokens, rounds[1].CachedTokens)
}
