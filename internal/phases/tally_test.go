package phases

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/rounds/round"
)

func TestInterleavedRunsAgreeWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	table := newTally().runs
	want := map[string]uint32{}
	for range 20_000 {
		rd := round.Round{File: r.IntN(3), Run: fmt.Sprint(r.IntN(2000))}
		key := fmt.Sprint(rd.File, "/", rd.Run)
		if _, ok := want[key]; !ok {
			want[key] = uint32(len(want))
		}
		if got := table.find(&rd); got != want[key] {
			t.Fatalf("run %s is number %d, want %d", key, got, want[key])
		}
	}
}

func TestManyPhaseNamesAreLumped(t *testing.T) {
	var log strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&log, `{"x%d_s":1}`+"\n", i)
	}
	s := read(t, log.String()+`{"model_s":500}`)
	assert.Len(t, s.Phases, maxPhases+2)
	assert.Equal(t, 1500.0, s.Wall)
	assert.Equal(t, 500.0, s.Model, "a well-known phase always has a place")
	assert.Contains(t, strings.Join(s.Warnings, "\n"), "more than 200 phase names")
}

func TestOnlyColdRunsAreNotSetApart(t *testing.T) {
	s := read(t, `{"cold":true,"model":1}`)
	assert.Nil(t, s.Cold)
	assert.Equal(t, 1.0, s.Wall)
}
