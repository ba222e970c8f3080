package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlagsWinOverThePolicyFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir(".git", 0o777))
	require.NoError(t, os.WriteFile("old.txt", []byte(strings.Repeat("BenchmarkA 1 100 ns/op\n", 6)), 0o666))
	const lax = "benchmarks: [{bench: A, threshold: 30%}]"
	for _, c := range []struct {
		policy, command string
		code            int
		says            string
	}{
		{lax, "compare old.txt -", exitOK, "Pass"},
		{lax, "compare old.txt - --threshold 5%", exitFailed, "up-to: 25%"},
		{"\nstrict: true", "compare old.txt -", exitNoVerdict, `.loopbench.yml:2: unknown key "strict"`},
		{"", "gate --benchtime 100", exitNoVerdict, "such as 1000x"},
		{"", "gate --benchtime 0x", exitNoVerdict, "such as 1000x"},
	} {
		require.NoError(t, os.WriteFile(".loopbench.yml", []byte(c.policy), 0o666))
		code, stdout, stderr := runCLI(t, strings.Repeat("BenchmarkA 1 120 ns/op\n", 6), strings.Fields(c.command)...)
		assert.Equal(t, c.code, code, c)
		assert.Contains(t, stdout+stderr, c.says, c)
	}
}
