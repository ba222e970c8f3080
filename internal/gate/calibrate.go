package gate

import (
	"context"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
)

const (
	// sampleTime is short, since many pairs tell more than long ones do.
	sampleTime = 15 * time.Millisecond
	// slowOp is an op too long to run again only to see whether it warms up.
	slowOp = 2 * time.Second
	// maxIterations is go test's own limit.
	maxIterations = 1e9
	// Sides within this factor of each other run the same number of iterations.
	sameCountWithin = 4
)

// A pace is how one side of a benchmark is to be run.
type pace struct {
	// n is the iterations that fill a sample. It is under 1 for a long op.
	n float64
	// work is about the nanoseconds of CPU time that one op takes.
	work float64
	// cold says that a process's first run costs more than later ones: it builds
	// a table, or fills a pool. Go test spreads that over a second, and a short
	// sample cannot, so it takes its second run.
	cold bool
}

// iterations returns the nearest count that a benchmark can be asked for.
func iterations(n float64) int { return int(min(max(n+0.5, 1), maxIterations)) }

// calibrate finds the pace of one side, by runs of rising length.
func calibrate(ctx context.Context, b *testbin.Binary, request testbin.Request, surveyed testbin.Sample) (pace, error) {
	if cost := opCost(surveyed); cost > float64(slowOp) {
		return pace{n: float64(sampleTime) / cost, work: cost}, nil
	}
	var overhead time.Duration
	for request.N = 1; ; {
		samples, err := b.Run(ctx, request)
		if err != nil {
			return pace{}, err
		}
		if request.N == 1 {
			overhead = samples[0].ProcessCPU
		}
		p := paceOf(samples, overhead)
		if p.n <= 4*float64(request.N) || request.N == maxIterations {
			return p, nil
		}
		request.N = int(min(p.n/2, 100*float64(request.N), maxIterations))
	}
}

// paceOf takes the runs of one process, and the CPU time of a process that ran
// one iteration.
func paceOf(runs []testbin.Sample, overhead time.Duration) pace {
	first, last := runs[0], runs[len(runs)-1]
	n := float64(last.N)
	// Work with the timer stopped counts too, or a sample could take minutes. The
	// set-up of a b.N benchmark runs twice, and is noisy besides.
	untimed := float64(last.ProcessCPU-3*overhead) / float64(len(runs)) / n
	cost := max(min(opCost(first), opCost(last)), untimed/4, 0.01)
	// Where a process is costly to start, a longer sample is nearly free.
	length := min(max(sampleTime, overhead/16), 8*sampleTime)
	p := pace{n: float64(length) / cost, work: cost}
	if cpu, ok := last.Get(UnitCPU); ok {
		p.work = max(cpu, untimed/4, cost/4)
	}

	share := n / max(p.n, 1) // of this run in a real sample
	excess := func(unit string, least, part float64) bool {
		a, _ := first.Get(unit)
		b, _ := last.Get(unit)
		return (a-b)*share > max(least, part*b)
	}
	p.cold = excess(UnitCPU, 0, 0.5) || excess(UnitBytes, 16, 0.02) || excess(UnitAllocs, 0.25, 0.02)
	if _, ok := last.Get(UnitCPU); !ok {
		p.cold = p.cold || excess(UnitWall, 0, 0.5)
	}
	return p
}

// opCost is the nanoseconds that one op adds to a sample. Wall time counts for
// less beside CPU time, since a busy machine stretches it.
func opCost(s testbin.Sample) float64 {
	wall, _ := s.Get(UnitWall)
	if cpu, ok := s.Get(UnitCPU); ok {
		return max(cpu, wall/3)
	}
	return wall
}

// matchPaces gives both sides the same count, so that what depends on it is the
// same for both. Sides that are far apart keep their own, or the slower one
// would run too long.
func matchPaces(base, head pace) (pace, pace) {
	base.cold = base.cold || head.cold
	head.cold = base.cold
	if n := min(base.n, head.n); max(base.n, head.n) <= sameCountWithin*n {
		work := max(base.work, head.work)
		base.n, base.work, head.n, head.work = n, work, n, work
	}
	return base, head
}
