package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
	"github.com/loopbench/loopbench/internal/profiles"
	"github.com/loopbench/loopbench/internal/progress"
)

// A CPU profile runs the longer, the smaller the change that it has to place.
// Other profiles record every event, and need little.
const (
	cpuProfileRound = 450 * time.Millisecond
	mostCPURounds   = screenLayouts
	memoryProfile   = sampleTime
	traceLength     = 4 * sampleTime
)

// An inquiry is one benchmark's rise in one unit, and the findings that it explains.
type inquiry struct {
	subject  *subject
	change   *Comparison
	findings []*Finding
}

// nameCulprits profiles the regressions. Profiling that fails costs a finding
// its culprit, and no more.
func (r *run) nameCulprits(ctx context.Context, subjects []*subject) error {
	inquiries := r.inquiries(subjects)
	meter := progress.Start(r.Progress, "profiling", len(inquiries))
	defer meter.Finish()
	r.result.Flames = map[string][]byte{}
	for _, q := range inquiries {
		meter.Step(q.subject.Benchmark)
		if err := r.inquire(ctx, q); err != nil && ctx.Err() == nil {
			r.note("%s could not be profiled: %v.", q.subject.Benchmark, err)
		}
	}
	// The collector's time belongs to no function, but what it collects does.
	for _, q := range inquiries {
		for _, other := range inquiries {
			if known := other.findings[0]; other.subject == q.subject && q.findings[0].Culprit == "" {
				q.blame(known.Culprit, known.File, known.Line)
			}
		}
	}
	return ctx.Err()
}

func (q *inquiry) blame(function, file string, line int) {
	for _, f := range q.findings {
		f.Culprit, f.File, f.Line = function, file, line
	}
}

// inquiries gives a growth finding and the time finding of its largest size one profile.
func (r *run) inquiries(subjects []*subject) []*inquiry {
	var all []*inquiry
	for _, list := range [][]Finding{r.result.Findings, r.result.Allowed} {
		for i := range list {
			f := &list[i]
			var unit string
			switch {
			case f.Growth != nil:
				unit = f.Growth.Unit
			case f.Change != nil:
				unit = f.Change.Unit
			default:
				continue
			}
			b := r.result.Benchmarks[slices.IndexFunc(r.result.Benchmarks, func(b Benchmark) bool { return b.ID == f.ID })]
			change := b.unit(unit)
			at := slices.IndexFunc(all, func(q *inquiry) bool { return q.change == change })
			if at < 0 {
				s := subjects[slices.IndexFunc(subjects, func(s *subject) bool { return s.ID == f.ID })]
				at, all = len(all), append(all, &inquiry{subject: s, change: change})
			}
			all[at].findings = append(all[at].findings, f)
		}
	}
	return all
}

func (r *run) inquire(ctx context.Context, q *inquiry) error {
	s := q.subject
	modules, err := s.pkg.head.Modules(ctx, r.repo.Root)
	if err != nil {
		return err
	}
	d, err := r.profile(ctx, q)
	if err != nil {
		return err
	}
	var culprit *profiles.Culprit
	if d.sampleType == profiles.Delay {
		culprit, err = profiles.BlameWait(d.base, d.head, modules...)
	} else {
		culprit, err = profiles.Blame(d.base, d.head, d.sampleType, modules...)
	}
	if err != nil {
		return err
	}
	if culprit != nil {
		q.blame(culprit.Function, culprit.File, culprit.Line)
	}
	page, err := profiles.DiffFlame(d.base, d.head, profiles.View{Title: s.Benchmark + ": head against base", SampleType: d.sampleType})
	if err != nil {
		return err
	}
	name := flameName(len(r.result.Flames)+1, s.Benchmark, d.sampleType)
	r.result.Flames[name] = page
	for _, f := range q.findings {
		f.Flame = name
	}
	return nil
}

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9]+`)

func flameName(number int, benchmark, sampleType string) string {
	slug := unsafeInFileName.ReplaceAllString(strings.TrimPrefix(benchmark, "Benchmark"), "-")
	return fmt.Sprintf("flame/gate-%d-%.60s-%s.html", number, strings.Trim(slug, "-"), sampleType)
}

// A difference is both sides' profiles, in cost per op.
type difference struct {
	base, head profiles.Side
	sampleType string
}

// profile takes the kind of profile that can show q's change.
func (r *run) profile(ctx context.Context, q *inquiry) (difference, error) {
	switch q.change.Unit {
	case UnitBytes:
		return r.profileBoth(ctx, q, 0, testbin.MemoryProfile, profiles.Bytes, memoryProfile)
	case UnitAllocs:
		return r.profileBoth(ctx, q, 0, testbin.MemoryProfile, profiles.Allocs, memoryProfile)
	case UnitWall:
		// Wall time that waiting does not explain went on work: on more cores
		// than the CPU lane has, or with no CPU lane to see it.
		d, err := r.profileBoth(ctx, q, 0, testbin.Trace, profiles.Delay, traceLength)
		waited := total(d.head, d.sampleType) - total(d.base, d.sampleType)
		if err == nil && waited > q.change.Base.Median*q.change.Estimate/4 {
			return d, nil
		}
	}
	return r.profileCPU(ctx, q)
}

// profileCPU takes its profiles in rounds. Link order and a core's other load
// each shift a function's share as much as a small regression does, so every
// round has the next layout, and the sides swap cores.
func (r *run) profileCPU(ctx context.Context, q *inquiry) (difference, error) {
	// The error of a share falls with the root of the number of samples.
	const longestAt = 0.125
	ratio := longestAt / max(q.change.Estimate, longestAt)
	var base, head []profiles.Side
	for round := range max(2, int(math.Ceil(ratio*ratio*mostCPURounds))) {
		d, err := r.profileBoth(ctx, q, round, testbin.CPUProfile, profiles.CPU, cpuProfileRound)
		if err != nil {
			return d, err
		}
		base, head = append(base, d.base), append(head, d.head)
	}
	d := difference{sampleType: profiles.CPU}
	var baseErr, headErr error
	d.base, baseErr = profiles.Join(base)
	d.head, headErr = profiles.Join(head)
	return d, errors.Join(baseErr, headErr)
}

func (r *run) profileBoth(ctx context.Context, q *inquiry, round int, kind testbin.ProfileKind, sampleType string, length time.Duration) (difference, error) {
	s := q.subject
	d := difference{profiles.Side{Dir: r.copy.Root}, profiles.Side{Dir: r.repo.Root}, sampleType}
	pinned := s.cpu != nil && q.change.Unit != UnitWall
	take := func(side *profiles.Side, b *testbin.Binary, p pace, core int, cost float64) func() error {
		return func() error {
			var cores []int
			if pinned {
				cores = []int{r.cores[core%len(r.cores)]}
			}
			request := s.request(p, float64(length)/float64(sampleTime), cores)
			request.Limit += 30 * length
			if kind == testbin.CPUProfile {
				request.N, request.Runs = iterations(float64(length)/p.work), 1
			}
			sample, data, err := b.Profile(ctx, request, kind)
			if err != nil {
				return err
			}
			if side.Ops = float64(request.N * request.Runs); kind == testbin.Trace {
				side.Profile, err = profiles.Waits(bytes.NewReader(data))
			} else {
				side.Profile, err = profiles.Parse(data)
			}
			if err == nil && kind == testbin.CPUProfile {
				rescale(side, sample, q.change.Unit, cost)
			}
			return err
		}
	}
	layout := s.pkg.layouts[round%len(s.pkg.layouts)]
	base := take(&d.base, layout.base, s.basePace, round, q.change.Base.Median)
	head := take(&d.head, layout.head, s.headPace, round+1, q.change.Base.Median*(1+q.change.Estimate))
	var err error
	if pinned {
		err = together(base, head)
	} else if err = base(); err == nil {
		err = head()
	}
	return d, err
}

// rescale makes a CPU profile agree with the cost per op that many pairs have
// shown. A profile's shares are good, but its total is one noisy sample, and is
// too low where the kernel ticks more slowly than the profiler asks.
func rescale(side *profiles.Side, s testbin.Sample, unit string, cost float64) {
	seen := total(*side, profiles.CPU) * side.Ops
	if measured, _ := s.Get(unit); seen > 0 && measured > 0 && cost > 0 && s.ProcessCPU > 0 {
		side.Ops *= seen / float64(s.ProcessCPU)
		if unit == UnitCPU {
			side.Ops *= measured / cost
		}
	}
}

// total returns a side's whole cost per op.
func total(side profiles.Side, sampleType string) (sum float64) {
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
