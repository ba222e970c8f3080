package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const reportTimers = `{"build":2,"encode":0.005,"model":3.995,"tool":4,"prompt_tokens":900,"gen_tokens":30}` + "\n"

func TestReportJSONKeys(t *testing.T) {
	code, stdout, _ := runCLI(t, reportTimers, "report", "--json", "--out", t.TempDir(), "-")
	require.Equal(t, exitOK, code)
	var got map[string]any
	require.NoError(t, json.Unmarshal([]byte(stdout), &got))
	assert.Subset(t, got, map[string]any{
		"version": 1.0, "wall_s": 10.0, "model_calls": 1.0, "model_s": 3.995, "tool_s": 4.0, "prompt_tokens": 900.0, "completion_tokens": 30.0,
	})
	assert.Contains(t, got["phases"], map[string]any{"name": "build", "count": 1.0, "total_s": 2.0, "mean_s": 2.0, "p50_s": 2.0, "p95_s": 2.0, "share": 0.2})
}

func TestReportExitCodes(t *testing.T) {
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"--max-share", "build=20%", "--max-p95", "serialize=5ms"}, exitOK, "kept: --max-p95 serialize=5ms (5.00 ms)"},
		{[]string{"--max-share", "build=19.9%"}, exitFailed, "BROKEN: --max-share build=19.9% (20.0%)"},
		{[]string{"--max-share", "rebuild-proper=0.2", "--json"}, exitFailed, "BROKEN: --max-share rebuild-proper=0.2"},
		{[]string{"--max-share", "non-inference=70%,tool=50%"}, exitOK, "kept: --max-share tool=50%"},
		{[]string{"--max-p95", "encode=4ms", "--max-p95", "glue=1s"}, exitFailed, "NOT MEASURED: --max-p95 glue=1s"},
		{[]string{"--max-share", "biuld=20%"}, exitNoVerdict, `no phase "biuld"; it has build, encode, model, tool`},
		{[]string{"--max-share", "unaccounted=5%"}, exitNoVerdict, "no phase"},
		{[]string{"--max-prefix-breaks", "0"}, exitNoVerdict, "requests were not compared"},
		{[]string{"--max-share", "build=20"}, exitNoVerdict, "such as build=20%"},
		{[]string{"--max-share", ""}, exitNoVerdict, "such as build=20%"},
		{[]string{"--max-p95", "encode=5"}, exitNoVerdict, "with its unit"},
		{[]string{"--unit", "days"}, exitNoVerdict, "not a unit"},
		{[]string{"--format", "pdf"}, exitNoVerdict, "want one of text"},
		{[]string{"--format", "csv", "--json"}, exitNoVerdict, "give one of them"},
		{[]string{"--base", "-"}, exitNoVerdict, "only one side"},
		{[]string{"../../span/testdata/v1.jsonl", "--max-prefix-breaks", "1"}, exitNoVerdict, "the requests of 3 rounds were not compared"},
		{[]string{"missing.jsonl"}, exitNoVerdict, "missing.jsonl: "},
		{[]string{"../../span/testdata/v1.jsonl", "--max-prefix-breaks", "0"}, exitFailed, "(1 prefix break)"},
	} {
		code, stdout, stderr := runCLI(t, reportTimers, append([]string{"report", "--out", t.TempDir(), "-"}, c.args...)...)
		assert.Equal(t, c.code, code, c.args)
		assert.Contains(t, stdout+stderr, c.says)
	}
}

func TestReportPageAndFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	code, stdout, _ := runCLI(t, reportTimers, "report", "--format", "html", "-")
	require.Equal(t, exitOK, code)
	page, err := os.ReadFile(filepath.Join(".loopbench", reportPage))
	require.NoError(t, err)
	assert.Equal(t, string(page), stdout)

	// A file in the folder's place stops even root from writing there.
	require.NoError(t, os.RemoveAll(".loopbench"))
	require.NoError(t, os.WriteFile(".loopbench", nil, 0o666))
	code, stdout, stderr := runCLI(t, reportTimers, "report", "-")
	assert.Equal(t, exitOK, code)
	assert.Contains(t, stdout, "What to fix first")
	assert.Contains(t, stderr, "warning: the page was not saved")

	code, _, stderr = runCLI(t, reportTimers, "report", "--out", ".loopbench", "-")
	assert.Equal(t, exitNoVerdict, code)
	assert.Contains(t, stderr, "cannot save results")
}
