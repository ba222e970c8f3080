package gate

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
	"github.com/loopbench/loopbench/internal/profiles"
	"github.com/loopbench/loopbench/internal/verdict"
)

// A profileType says how to take one kind of profile.
type profileType struct {
	kind       testbin.ProfileKind
	sampleType string
	length     time.Duration // of one run
}

var (
	// A CPU profile samples at up to 1 kHz, so one run has a few hundred samples.
	cpuProfile = profileType{testbin.CPUProfile, profiles.CPU, 450 * time.Millisecond}
	// The others record every event, so a short run is enough.
	bytesProfile  = profileType{testbin.MemoryProfile, profiles.Bytes, sampleTime}
	allocsProfile = profileType{testbin.MemoryProfile, profiles.Allocs, sampleTime}
	waitProfile   = profileType{testbin.Trace, profiles.Delay, 4 * sampleTime}
)

// A profilePair is both sides' profiles, in cost per op.
type profilePair struct {
	base, head profiles.Side
	sampleType string
}

// profile takes the kind of profile that can show the regression.
func (r *run) profile(ctx context.Context, g *regression) (profilePair, error) {
	switch g.change.Unit {
	case verdict.UnitBytes:
		return r.profileRound(ctx, g, bytesProfile, 0)
	case verdict.UnitAllocs:
		return r.profileRound(ctx, g, allocsProfile, 0)
	case verdict.UnitWall:
		// Added waiting is the cause if it explains a quarter of the added time. If not,
		// the time went on work that no CPU series saw: there was none, or the work only
		// happens on several cores.
		p, err := r.profileRound(ctx, g, waitProfile, 0)
		waited := costPerOp(p.head, p.sampleType) - costPerOp(p.base, p.sampleType)
		if err == nil && waited > g.change.Base.Median*g.change.Estimate/4 {
			return p, nil
		}
	}
	return r.profileCPU(ctx, g)
}

// profileCPU joins the CPU profiles of several rounds. The layout, and other load on a
// core, can each shift a function's share as much as a small regression does. So every
// round uses the next layout, and the sides swap cores.
func (r *run) profileCPU(ctx context.Context, g *regression) (profilePair, error) {
	// The error of a share falls with the square root of the number of samples, so a
	// change twice as large needs a quarter of the rounds. A change up to smallChange
	// gets a round in every layout, and any change gets two, so that the cores swap.
	const smallChange, minRounds = 0.125, 2
	ratio := smallChange / max(g.change.Estimate, smallChange)
	var base, head []profiles.Side
	for round := range max(minRounds, int(math.Ceil(ratio*ratio*verdict.ScreenLayouts))) {
		p, err := r.profileRound(ctx, g, cpuProfile, round)
		if err != nil {
			return p, err
		}
		base, head = append(base, p.base), append(head, p.head)
	}
	p := profilePair{sampleType: profiles.CPU}
	var baseErr, headErr error
	p.base, baseErr = profiles.Join(base)
	p.head, headErr = profiles.Join(head)
	return p, errors.Join(baseErr, headErr)
}

// profileRound profiles each side once. A regression that a CPU series found is
// profiled as it was measured, with each side on one core.
func (r *run) profileRound(ctx context.Context, g *regression, t profileType, round int) (profilePair, error) {
	pinned := g.series[0].Clock == verdict.UnitCPU && g.change.Unit != verdict.UnitWall
	take := func(side *profiles.Side, b *testbin.Binary, p plan, core int, cost float64) func() error {
		return func() error {
			var cores []int
			if pinned {
				cores = []int{r.cores[core%len(r.cores)]}
			}
			request := g.request(p, float64(t.length)/float64(sampleTime), cores)
			request.Timeout += timeoutFactor * t.length
			if t == cpuProfile {
				request.N, request.Runs = iterations(float64(t.length)/p.cpuPerOp), 1
			}
			result, err := b.Profile(ctx, request, t.kind)
			if err != nil {
				return err
			}
			side.Ops = float64(request.N * request.Runs)
			if t == waitProfile {
				side.Profile, err = profiles.Waits(bytes.NewReader(result.Data))
			} else {
				side.Profile, err = profiles.Parse(result.Data)
			}
			if err == nil && t == cpuProfile {
				rescale(side, result, g.change.Unit, cost)
			}
			return err
		}
	}
	p := profilePair{profiles.Side{Dir: r.copy.Root}, profiles.Side{Dir: r.repo.Root}, t.sampleType}
	l := g.pkg.layouts[round%len(g.pkg.layouts)]
	run := inTurn
	if pinned {
		run = together
	}
	err := run(
		take(&p.base, l.base, g.basePlan, round, g.change.Base.Median),
		take(&p.head, l.head, g.headPlan, round+1, g.change.Base.Median*(1+g.change.Estimate)))
	return p, err
}

// rescale makes a CPU profile agree with the cost per op that many pairs have shown.
// A profile gives each function's share well. But its total is one noisy sample, and
// is too low where the kernel's timer ticks more slowly than the profiler asks.
func rescale(side *profiles.Side, run testbin.Profile, unit string, cost float64) {
	seen := costPerOp(*side, profiles.CPU) * side.Ops
	if measured, _ := run.Sample.Get(unit); seen > 0 && measured > 0 && cost > 0 && run.ProcessCPU > 0 {
		side.Ops *= seen / float64(run.ProcessCPU)
		if unit == verdict.UnitCPU {
			side.Ops *= measured / cost
		}
	}
}

// costPerOp sums a side's profile over all functions.
func costPerOp(side profiles.Side, sampleType string) (sum float64) {
	if side.Profile == nil {
		return 0
	}
	if i := slices.Index(profiles.SampleTypes(side.Profile), sampleType); i >= 0 {
		for _, s := range side.Profile.Sample {
			sum += float64(s.Value[i]) / side.Ops
		}
	}
	return sum
}
