package main

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/gate"
)

func TestTallyCountsEachKindOfMistake(t *testing.T) {
	r := &gate.Result{Verdict: gate.Regression}
	for _, name := range []string{"A", "B", "C", "D", "E"} {
		r.Benchmarks = append(r.Benchmarks, gate.Benchmark{ID: gate.ID{Benchmark: name}})
	}
	r.Findings = []gate.Finding{
		{ID: gate.ID{Benchmark: "A"}, Kind: gate.KindTime, Culprit: modulePath + ".a"},
		{ID: gate.ID{Benchmark: "B"}, Kind: gate.KindTime, Culprit: modulePath + ".other"},
		{ID: gate.ID{Benchmark: "C"}, Kind: gate.KindBytes, Culprit: modulePath + ".c"},
		{ID: gate.ID{Benchmark: "D"}, Kind: gate.KindTime},
	}
	counts := &tally{found: map[change]count{}}
	faults := counts.add(r, []plant{{tenPercent, "A", "a"}, {tenPercent, "B", "b"}, {tenPercent, "C", "c"}})
	assert.Len(t, faults, 3)
	assert.Equal(t, []count{{2, 3}, {1, 2}, {1, 2}}, []count{counts.found[tenPercent], counts.culprits, counts.bystanders})
	counts.add(r, nil)
	assert.Equal(t, count{1, 1}, counts.falseAlarms)
}

func TestEveryPlantChangesTheSource(t *testing.T) {
	seeded := func() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) }
	for _, p := range choosePlants(seeded()) {
		assert.NotEqual(t, library(seeded(), nil), library(seeded(), []plant{p}), p.function)
	}
}
