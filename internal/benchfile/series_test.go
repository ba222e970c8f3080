package benchfile

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSize(t *testing.T) {
	for name, want := range map[string]float64{
		"/msgs=64": 64, "/msgs=64-8": 64, "/n=1k": 1000, "/1024": 1024, "/1024-16": 1024, "/size=4KB": 4096, "/32kB": 32768,
		"/1.5MiB": 1.5 * (1 << 20), "/64B": 64, "/1e6": 1e6, "/2^10": 1024, "/1<<4": 16, "/10_000": 1e4, "/N100": 100, "/100items": 100,
		"/Video_4KB-4": 4096, "/size-100": 100, "/size-100-8": 100, "/100_NoOverlap": 100, "/workers=4/n=9": 9, "/8-byte": 8,
		"10": 0, "-8": 0, "/fast-8": 0, "/sha256": 0, "/SHA-256-8": 0, "/workers=4": 0, "/n=0": 0, "/10ms": 0, "/#01": 0, "/1e999": 0,
	} {
		found := sizes("BenchmarkA" + name)
		got, ok := 0.0, len(found) > 0
		if ok {
			got = found[0].value
		}
		assert.Equal(t, want, got, name)
		assert.Equal(t, want != 0, ok, name)
	}
}

func TestGroup(t *testing.T) {
	got := Group(strings.Fields(`A/n=1k/align=1-8 A/n=16/align=1-8 A/n=16/align=2-8 A/n=1000/align=1-8 B/n=16-8
		C/rows=1/cols=2 C/rows=4/cols=2 C/rows=4/cols=8 D/par-2 D/par-4`))
	assert.Equal(t, []Series{
		{"A/n=N/align=1-8", []Point{{"A/n=16/align=1-8", 16}, {"A/n=1k/align=1-8", 1000}}},
		{"C/rows=N/cols=2", []Point{{"C/rows=1/cols=2", 1}, {"C/rows=4/cols=2", 4}}},
		{"C/rows=4/cols=N", []Point{{"C/rows=4/cols=2", 2}, {"C/rows=4/cols=8", 8}}},
	}, got)
}

func FuzzSize(f *testing.F) {
	f.Add("BenchmarkA/n=1_000/size=4KiB/2^10-8")
	f.Fuzz(func(t *testing.T, name string) {
		for _, s := range sizes(name) {
			require.True(t, s.value > 0 && !math.IsInf(s.value, 0))
			require.True(t, 0 < s.start && s.start < s.end && s.end <= len(name))
		}
	})
}
