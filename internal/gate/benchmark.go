package gate

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
	"github.com/loopbench/loopbench/internal/verdict"
)

// A benchmark is one that both sides can run, with its measurements so far.
type benchmark struct {
	verdict.ID
	pkg                    *pkg
	timeout                time.Duration // of one process
	baseCorpus, headCorpus string
	dryRun                 verdict.Pair

	basePlan, headPlan plan
	// series has the CPU series first, if there is one. It is nil once the benchmark
	// has failed.
	series []*verdict.Series
}

func (b *benchmark) undecided() bool {
	return slices.ContainsFunc(b.series, (*verdict.Series).Undecided)
}

// A sideError is the failure of a benchmark on one side.
type sideError struct {
	*testbin.Failure
	onHead bool
	pinned bool // it ran on one core
}

// onSide turns err into a [*sideError] if it is the benchmark's own failure.
func onSide(err error, onHead bool, cores []int) error {
	if f, ok := errors.AsType[*testbin.Failure](err); ok {
		return &sideError{f, onHead, cores != nil}
	}
	return err
}

func (b *benchmark) calibrate(ctx context.Context, cores []int) error {
	request := testbin.Request{Name: b.Benchmark, Cores: cores, Timeout: b.timeout}
	base, err := calibrate(ctx, b.pkg.layouts[0].base, request, b.dryRun.Base)
	if err != nil {
		return onSide(err, false, cores)
	}
	head, err := calibrate(ctx, b.pkg.layouts[0].head, request, b.dryRun.Head)
	if err != nil {
		return onSide(err, true, cores)
	}
	b.basePlan, b.headPlan = matchPlans(base, head)
	return nil
}

// request asks for a sample that is scale times as long as p plans.
func (b *benchmark) request(p plan, scale float64, cores []int) testbin.Request {
	r := testbin.Request{Name: b.Benchmark, N: iterations(p.n * scale), Runs: 1, Cores: cores, Timeout: b.timeout}
	if p.warmUp {
		r.Runs = 2
	}
	return r
}

// round takes one sample of each side, in random order. Given a core, both sides run
// on it at once, so that the same noise affects both. Otherwise they take turns on
// the whole machine.
func (b *benchmark) round(ctx context.Context, l layout, cores []int) (verdict.Pair, error) {
	// The length varies by a quarter either way. At a fixed length, a garbage
	// collection could fall inside every sample of one side and just after every
	// sample of the other, which would look like a steady difference.
	scale := 0.75 + rand.Float64()/2
	var pair verdict.Pair
	sample := func(binary *testbin.Binary, p plan, into *verdict.Sample) func() error {
		return func() error {
			runs, _, err := binary.Run(ctx, b.request(p, scale, cores))
			if err == nil {
				*into = runs[len(runs)-1]
			}
			return onSide(err, binary == l.head, cores)
		}
	}
	first, second := sample(l.base, b.basePlan, &pair.Base), sample(l.head, b.headPlan, &pair.Head)
	if rand.N(2) == 0 {
		first, second = second, first
	}
	run := inTurn
	if cores != nil {
		run = together
	}
	err := run(first, second)
	return pair, err
}

// together runs both functions at once. If both fail, it returns the first one's error.
func together(first, second func() error) error {
	var other sync.WaitGroup
	var otherErr error
	other.Go(func() { otherErr = second() })
	err := first()
	other.Wait()
	return cmp.Or(err, otherErr)
}

// inTurn runs first and, if that succeeds, second.
func inTurn(first, second func() error) error {
	if err := first(); err != nil {
		return err
	}
	return second()
}
