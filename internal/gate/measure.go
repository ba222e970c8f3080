package gate

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/loopbench/loopbench/internal/progress"
)

// layoutReach is a slowdown, as a fraction, that link order does not explain.
// Confirming a larger one needs no new layouts.
const layoutReach = 1.0

// measure screens each subject, and then confirms the suspects.
func (r *run) measure(ctx context.Context, subjects []*subject) error {
	if err := r.screenAll(ctx, subjects); err != nil {
		return err
	}
	// A subject that loses its CPU lane on the way gets a new wall lane.
	for {
		owners := map[*lane]*subject{}
		var lanes []*lane
		for _, s := range subjects {
			for _, l := range s.lanes() {
				if len(l.suspects()) > 0 {
					owners[l], lanes = s, append(lanes, l)
				}
			}
		}
		if len(lanes) == 0 {
			return nil
		}
		err := confirm(lanes, func(open []*lane, rounds int) error { return r.resample(ctx, open, owners, rounds) })
		if err != nil {
			return err
		}
	}
}

func (r *run) screenAll(ctx context.Context, subjects []*subject) error {
	// A link takes about as long as a benchmark's screen.
	packages := slices.CompactFunc(slices.Clone(subjects), func(a, b *subject) bool { return a.pkg == b.pkg })
	meter := progress.Start(r.Progress, "measuring", len(subjects)+len(packages)*(screenLayouts-1))
	defer meter.Finish()
	suspects := false
	for i, s := range subjects {
		for len(s.pkg.layouts) < screenLayouts {
			meter.Step("linking " + s.pkg.path)
			if err := r.addLayout(ctx, s.pkg); err != nil {
				return err
			}
		}
		meter.Step(s.Benchmark)
		if err := r.excuse(ctx, s, r.screen(ctx, s, r.cores != nil)); err != nil {
			return err
		}
		suspects = suspects || slices.ContainsFunc(s.lanes(), func(l *lane) bool { return len(l.suspects()) > 0 })
		if i+1 == len(subjects) || subjects[i+1].pkg != s.pkg {
			if !suspects {
				s.pkg.trimLayouts()
			}
			suspects = false
		}
	}
	return nil
}

// screen gives s new lanes, and screens them.
func (r *run) screen(ctx context.Context, s *subject, withCPU bool) error {
	s.cpu, s.wall = nil, newLane(r.Thresholds, UnitWall, UnitBytes, UnitAllocs)
	if withCPU {
		// On one core, pools and caches allocate the same each time.
		s.cpu, s.wall = newLane(r.Thresholds, UnitCPU, UnitBytes, UnitAllocs), newLane(r.Thresholds, UnitWall)
		s.wall.surer = s.cpu.checks[0]
	}
	if err := s.calibrate(ctx, r.coreFor(s.lanes()[0])); err != nil {
		return err
	}
	for _, l := range s.lanes() {
		err := l.screen(func() (pair, error) {
			return s.draw(ctx, s.pkg.layouts[len(l.pairs)%len(s.pkg.layouts)], r.coreFor(l))
		})
		if err != nil {
			return inLane(err, l)
		}
	}
	return nil
}

// coreFor picks the core for one round of l, or nil if l runs unpinned.
func (r *run) coreFor(l *lane) []int {
	if l.clock != UnitCPU {
		return nil
	}
	return []int{r.cores[rand.N(len(r.cores))]}
}

// errOnItsOwn marks a failure under the conditions of plain go test.
var errOnItsOwn = errors.New("with the machine to itself")

func inLane(err error, l *lane) error {
	if err != nil && l.clock == UnitWall {
		return errors.Join(err, errOnItsOwn)
	}
	return err
}

// excuse deals with an error from sampling s, and returns it if it is not the
// benchmark's own.
//
// The CPU lane asks more than go test does: a benchmark may need two cores, or a
// port that its other side holds. So a failure there is only believed if it
// comes again in the wall lane.
func (r *run) excuse(ctx context.Context, s *subject, err error) error {
	failure, failed := errors.AsType[*sideError](err)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !failed {
		return err
	}
	if s.cpu != nil && !errors.Is(err, errOnItsOwn) {
		for _, l := range s.lanes() {
			l.checks = nil
		}
		if err := r.excuse(ctx, s, r.screen(ctx, s, false)); err != nil || s.wall == nil {
			return err
		}
		r.warn("Only wall time was compared for %s, since it %s when it shares one core with its other side.", s.Benchmark, failure.Reason)
		return nil
	}
	for _, l := range s.lanes() {
		l.checks = nil
	}
	s.cpu, s.wall = nil, nil
	if failure.onHead {
		r.headFails(s.ID, failure.Failure, false)
		return nil
	}
	r.result.add(Unclear, Finding{ID: s.ID, Kind: KindTime, Output: failure.Output,
		Summary: "cannot be measured: run on its own, it " + failure.Reason + " on the base"})
	return nil
}

// resample adds rounds to lanes, a package at a time. Within one, the lanes take
// turns, which spreads each one's rounds over more time.
func (r *run) resample(ctx context.Context, lanes []*lane, owners map[*lane]*subject, rounds int) error {
	meter := progress.Start(r.Progress, "confirming", len(lanes)*rounds)
	defer meter.Finish()
	for len(lanes) > 0 {
		p, end := owners[lanes[0]].pkg, 1
		for end < len(lanes) && owners[lanes[end]].pkg == p {
			end++
		}
		group := lanes[:end]
		lanes = lanes[end:]
		fresh := slices.ContainsFunc(group, func(l *lane) bool { return l == owners[l].lanes()[0] && l.mayBeLayout() })
		for round := range rounds {
			layout := p.layouts[round%len(p.layouts)]
			if fresh {
				var err error
				if layout, err = r.link(ctx, p); err != nil {
					return err
				}
			}
			for _, l := range group {
				meter.Step(owners[l].Benchmark)
				if err := r.addRound(ctx, owners[l], l, layout); err != nil {
					return err
				}
			}
			if fresh {
				layout.remove()
			}
		}
	}
	return nil
}

func (r *run) addRound(ctx context.Context, s *subject, l *lane, layout layout) error {
	if len(l.checks) == 0 {
		return nil
	}
	p, err := s.draw(ctx, layout, r.coreFor(l))
	if err != nil {
		return r.excuse(ctx, s, inLane(err, l))
	}
	l.pairs = append(l.pairs, p)
	return nil
}

// mayBeLayout reports whether l's time is a suspect that link order could explain.
// The screen's layouts would only repeat their bias, so each further round needs
// one of its own.
func (l *lane) mayBeLayout() bool {
	return slices.ContainsFunc(l.suspects(), func(c *check) bool { return c.kind == KindTime && c.evidence.Low < layoutReach })
}
