package gate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/verdict"
)

func TestPlan(t *testing.T) {
	run := func(cpu, wall, bytes float64) verdict.Sample {
		return verdict.Sample{N: 1000, Values: []benchfile.Value{
			{Unit: verdict.UnitCPU, Amount: cpu}, {Unit: verdict.UnitWall, Amount: wall}, {Unit: verdict.UnitBytes, Amount: bytes},
		}}
	}
	steady, usual := run(15e3, 15e3, 0), verdict.Benchtime{}
	assert.Equal(t, plan{n: 1000, cpuPerOp: 15e3}, planFrom([]verdict.Sample{steady, steady}, 0, 0, usual))
	assert.True(t, planFrom([]verdict.Sample{run(15e3, 15e3, 4000), steady}, 0, 0, usual).warmUp, "a table built on first use")
	assert.EqualValues(t, 10, planFrom([]verdict.Sample{run(1e3, 4.5e6, 0)}, 0, 0, usual).n, "an op that sleeps")
	assert.EqualValues(t, 10, planFrom([]verdict.Sample{steady}, 6e9, 0, usual).n, "work with the timer stopped")
	assert.EqualValues(t, 1e6, planFrom([]verdict.Sample{steady}, 0, 0, verdict.Benchtime{Iterations: 1e6}).n)
	assert.EqualValues(t, 2e5, planFrom([]verdict.Sample{steady}, 0, 0, verdict.Benchtime{Duration: 3 * time.Second}).n)
	late := planFrom([]verdict.Sample{steady}, 0, 0, verdict.Benchtime{Duration: time.Millisecond})
	assert.EqualValues(t, 1000, late.n, "a run that turned out longer than was asked for")
	assert.Equal(t, 2000, plan{n: 1000, cpuPerOp: 1e3}.profiled(2*time.Millisecond))
	assert.Equal(t, 5000, plan{n: 5000, cpuPerOp: 1e3}.profiled(2*time.Millisecond))

	base, head := matchPlans(plan{n: 1000}, plan{n: 500})
	assert.Equal(t, []float64{500, 500}, []float64{base.n, head.n})
	base, head = matchPlans(plan{n: 1000}, plan{n: 1})
	assert.Equal(t, []float64{1000, 1}, []float64{base.n, head.n})
}
