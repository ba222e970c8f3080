package gate

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
)

// A subject is a benchmark that both sides have.
type subject struct {
	ID
	pkg                    *pkg
	limit                  time.Duration
	baseCorpus, headCorpus string
	surveyed               pair

	basePace, headPace pace
	// cpu is nil if the benchmark cannot share a core with its other side. Both
	// lanes are nil once it has failed.
	cpu, wall *lane
}

func (s *subject) lanes() []*lane {
	switch {
	case s.wall == nil:
		return nil
	case s.cpu == nil:
		return []*lane{s.wall}
	}
	return []*lane{s.cpu, s.wall}
}

// A sideError is the failure of a benchmark on one side.
type sideError struct {
	*testbin.Failure
	onHead bool
}

// onSide marks err with its side, if it is the benchmark's fault.
func onSide(err error, onHead bool) error {
	if f, ok := errors.AsType[*testbin.Failure](err); ok {
		return &sideError{f, onHead}
	}
	return err
}

func (s *subject) calibrate(ctx context.Context, cores []int) (err error) {
	request := testbin.Request{Name: s.Benchmark, Runs: 2, Cores: cores, Limit: s.limit}
	if s.basePace, err = calibrate(ctx, s.pkg.layouts[0].base, request, s.surveyed.base); err != nil {
		return onSide(err, false)
	}
	if s.headPace, err = calibrate(ctx, s.pkg.layouts[0].head, request, s.surveyed.head); err != nil {
		return onSide(err, true)
	}
	s.basePace, s.headPace = matchPaces(s.basePace, s.headPace)
	return nil
}

// request asks for length times a usual sample of one side.
func (s *subject) request(p pace, length float64, cores []int) testbin.Request {
	r := testbin.Request{Name: s.Benchmark, N: iterations(p.n * length), Runs: 1, Cores: cores, Limit: s.limit}
	if p.cold {
		r.Runs = 2
	}
	return r
}

// draw takes one round. With cores, both sides run at once on that core, where
// they meet the same noise. Without, they take turns on the whole machine.
func (s *subject) draw(ctx context.Context, l layout, cores []int) (pair, error) {
	// At one fixed length, a collection could fall inside one side's every sample
	// and outside the other's.
	length := 0.75 + rand.Float64()/2
	var p pair
	sample := func(b *testbin.Binary, pace pace, into *testbin.Sample) func() error {
		return func() error {
			runs, err := b.Run(ctx, s.request(pace, length, cores))
			if err == nil {
				*into = runs[len(runs)-1]
			}
			return onSide(err, b == l.head)
		}
	}
	first, second := sample(l.base, s.basePace, &p.base), sample(l.head, s.headPace, &p.head)
	if rand.N(2) == 0 {
		first, second = second, first
	}
	var err error
	if cores != nil {
		err = together(first, second)
	} else if err = first(); err == nil {
		err = second()
	}
	return p, err
}

// together runs both at once, and returns the first one's error before the other's.
func together(first, second func() error) error {
	var other sync.WaitGroup
	var otherErr error
	other.Go(func() { otherErr = second() })
	err := first()
	other.Wait()
	return cmp.Or(err, otherErr)
}
