package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/verdict"
)

// The files are as the first release wrote them, and are never regenerated.
func TestStoredSamplesOpenWhole(t *testing.T) {
	for _, c := range []struct {
		old, new string
		samples  map[string]int
	}{
		{"v1-run.txt", "v1-run.txt", map[string]int{"ns/op": 6, "ns/turn": 6, "B/op": 6, "allocs/op": 6}},
		{"v1-base.txt", "v1-head.txt", map[string]int{"cpu-ns/op": 18, "ns/op": 36, "ns/turn": 36, "B/op": 18, "allocs/op": 18}},
	} {
		code, stdout, stderr := runCLI(t, "", "compare", "--json", "--out", t.TempDir(), "testdata/compare/"+c.old, "testdata/compare/"+c.new)
		require.Equal(t, exitOK, code, stderr)
		var r verdict.Result
		require.NoError(t, json.Unmarshal([]byte(stdout), &r))
		assert.Equal(t, "0f6e01da36300cb6", r.Head.Corpus)
		require.Len(t, r.Benchmarks, 1)
		base, head := map[string]int{}, map[string]int{}
		for _, u := range r.Benchmarks[0].Units {
			base[u.Unit], head[u.Unit] = u.Base.N, u.Head.N
		}
		assert.Equal(t, c.samples, base, c.old)
		assert.Equal(t, c.samples, head, c.new)
	}
}
