package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStubSaysWhatItLeavesOutOfALog(t *testing.T) {
	log, err := os.ReadFile("../../internal/agentlog/testdata/pi.jsonl")
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "session.jsonl")
	require.NoError(t, os.WriteFile(file, append(log, `{"type":"mess`...), 0o666))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, wait := startStub(ctx, t, "--transcript", file)
	interrupt()
	code, stderr := wait()
	require.Equal(t, exitOK, code, stderr)
	assert.Contains(t, stderr, "Note: line 7: the last line is cut short")
}
