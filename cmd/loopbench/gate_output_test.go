package main

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnnotationsStayOutOfJSON(t *testing.T) {
	const annotation = `(?m)^::error file=p/f\.go,line=3,`
	const stored = `{"version": 1, "verdict": "regression", "findings": [{"benchmark": "BenchmarkA", "file": "p/f.go", "line": 3}]}`
	out := t.TempDir()
	t.Setenv("GITHUB_ACTIONS", "true")
	_, stdout, stderr := runCLI(t, stored, "gate", "merge", "--json", "--out", out, "-")
	assert.True(t, json.Valid([]byte(stdout)))
	assert.Regexp(t, annotation, stderr)
	assert.FileExists(t, filepath.Join(out, "junit.xml"))

	_, stdout, _ = runCLI(t, stored, "gate", "merge", "--out", out, "-")
	assert.Regexp(t, annotation, stdout)

	t.Setenv("GITHUB_ACTIONS", "")
	_, stdout, stderr = runCLI(t, stored, "gate", "merge", "--out", out, "-")
	assert.NotContains(t, stdout+stderr, "::error")
}
