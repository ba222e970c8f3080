package gate

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/profiles"
	"github.com/loopbench/loopbench/internal/progress"
	"github.com/loopbench/loopbench/internal/verdict"
)

// A regression is one benchmark's rise in one unit, which is profiled once. Several
// findings can share it, as a growth finding does with the time of its largest size.
type regression struct {
	*benchmark
	change   *verdict.Comparison
	findings []*verdict.Finding
}

func (g *regression) setCulprit(function, file string, line int) {
	for _, f := range g.findings {
		f.Culprit, f.File, f.Line = function, file, line
	}
}

// findCulprits profiles the regressions, and gives their findings a culprit and a
// flame graph. If profiling fails, the finding stands without them.
func (r *run) findCulprits(ctx context.Context) error {
	regressions := r.regressions()
	meter := progress.Start(r.Progress, "profiling", len(regressions))
	defer meter.Finish()
	r.result.Flames = map[string][]byte{}
	for _, g := range regressions {
		meter.Step(g.Benchmark)
		if err := r.findCulprit(ctx, g); err != nil && ctx.Err() == nil {
			r.result.Notef("%s could not be profiled: %v.", g.Benchmark, err)
		}
	}
	// Time in the garbage collector belongs to none of the user's functions. So a
	// regression without a culprit takes that of another in the same benchmark, such
	// as the function that allocates more.
	for _, g := range regressions {
		for _, other := range regressions {
			if known := other.findings[0]; other.benchmark == g.benchmark && g.findings[0].Culprit == "" {
				g.setCulprit(known.Culprit, known.File, known.Line)
			}
		}
	}
	return ctx.Err()
}

// regressions groups the findings that a profile can explain, allowed ones included.
func (r *run) regressions() []*regression {
	var all []*regression
	benchmarks, compared := r.benchmarks(), r.result.Benchmarks
	for _, list := range [][]verdict.Finding{r.result.Findings, r.result.Allowed} {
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
			n := slices.IndexFunc(compared, func(b verdict.Benchmark) bool { return b.ID == f.ID })
			change := compared[n].Unit(unit)
			at := slices.IndexFunc(all, func(g *regression) bool { return g.change == change })
			if at < 0 {
				b := benchmarks[slices.IndexFunc(benchmarks, func(b *benchmark) bool { return b.ID == f.ID })]
				at, all = len(all), append(all, &regression{benchmark: b, change: change})
			}
			all[at].findings = append(all[at].findings, f)
		}
	}
	return all
}

func (r *run) findCulprit(ctx context.Context, g *regression) error {
	modules, err := g.pkg.sides[head].Modules(ctx, r.repo.Root)
	if err != nil {
		return err
	}
	p, sampleType, err := r.profile(ctx, g)
	if err != nil {
		return err
	}
	var culprit *profiles.Culprit
	if sampleType == profiles.Delay {
		culprit, err = profiles.BlameWait(p[base], p[head], modules...)
	} else {
		culprit, err = profiles.Blame(p[base], p[head], sampleType, modules...)
	}
	if err != nil {
		return err
	}
	if culprit != nil {
		g.setCulprit(culprit.Function, culprit.File, culprit.Line)
	}
	view := profiles.View{Title: g.Benchmark + ": head against base", SampleType: sampleType}
	page, err := profiles.DiffFlame(p[base], p[head], view)
	if err != nil {
		return err
	}
	name := flameName(len(r.result.Flames)+1, g.Benchmark, sampleType)
	r.result.Flames[name] = page
	for _, f := range g.findings {
		f.Flame = name
	}
	return nil
}

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9]+`)

func flameName(number int, benchmark, sampleType string) string {
	slug := unsafeInFileName.ReplaceAllString(strings.TrimPrefix(benchmark, "Benchmark"), "-")
	return fmt.Sprintf("flame/gate-%d-%.60s-%s.html", number, strings.Trim(slug, "-"), sampleType)
}
