package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCompareCommand(t *testing.T) {
	dir := t.TempDir()
	old, out := filepath.Join(dir, "old.txt"), filepath.Join(dir, "out")
	require.NoError(t, os.WriteFile(old, []byte("cpu: a\n"+strings.Repeat("BenchmarkA 1 100 ns/op\n", 6)), 0o666))
	slower := strings.Repeat("BenchmarkA 1 120 ns/op\n", 6)
	for _, c := range []struct {
		head, flags string
		code        int
		says        string
	}{
		{slower, "--json", exitFailed, `"kind": "time"`},
		{slower, "--threshold 25", exitOK, "unpaired"},
		{slower, "--threshold 19.5%", exitFailed, "up 20.0%"},
		{slower, "--allow A$", exitOK, "up 20.0%"},
		{slower, "--allow=", exitFailed, "up 20.0%"},
		{"BenchmarkA 1 120 ns/op\n", "", exitOK, "too few"},
		{"BenchmarkA 1 120 ns/op\n", "--strict", exitFailed, "too few"},
		{"cpu: b\n" + slower, "", exitNoVerdict, "--ignore cpu"},
		{"cpu: b\n" + slower, "--ignore cpu", exitFailed, "may be the cause"},
		{"", "", exitNoVerdict, "stdin holds no benchmark"},
		{slower, "--threshold 0.1", exitNoVerdict, "write 10% or 0.1%"},
		{slower, "--growth-threshold NaN", exitNoVerdict, "above zero"},
		{slower, "--ignore goos", exitNoVerdict, "want corpus or cpu"},
		{slower, "--allow (", exitNoVerdict, "--allow: error parsing"},
	} {
		code, stdout, stderr := runCLI(t, c.head, append([]string{"compare", old, "-", "--out", out}, strings.Fields(c.flags)...)...)
		assert.Equal(t, c.code, code, c)
		assert.Contains(t, stdout+stderr, c.says, c)
	}
	assert.FileExists(t, filepath.Join(out, "head.txt"))
}

func TestGateRefusesBadFlagsBeforeItBuilds(t *testing.T) {
	for flags, says := range map[string]string{"--shard 3/2": "want i/n", "--bench (": "--bench: error parsing", "--timeout -1s": "negative"} {
		code, _, stderr := runCLI(t, "", append([]string{"gate", "--out", t.TempDir()}, strings.Fields(flags)...)...)
		assert.Equal(t, exitNoVerdict, code, flags)
		assert.Contains(t, stderr, says, flags)
	}
}
