package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/benchfile"

	"golang.org/x/perf/benchmath"

	"github.com/loopbench/loopbench/internal/stats"
)

// unpairedAlpha is benchstat's level.
const unpairedAlpha = 0.05

const unpairedWarning = `These samples are unpaired, which is weaker than "loopbench gate": ` +
	"whatever changed on the machine between the two runs looks like a change in the code."

// Compare judges saved results. It takes the files over.
func Compare(base, head *benchfile.File, p Policy) (*Result, error) {
	if err := p.Thresholds.check(); err != nil {
		return nil, err
	}
	for _, f := range []*benchfile.File{base, head} {
		if len(f.Benchmarks) == 0 && (f == base || len(f.Failures) == 0) {
			return nil, noResults(f)
		}
	}
	r := &Result{Method: MethodUnpaired, Base: savedSide(base), Head: savedSide(head), Warnings: []string{unpairedWarning}}
	if procs := benchfile.TrimProcs(base, head); procs != nil && procs[0] != procs[1] && len(head.Benchmarks) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("GOMAXPROCS was %s for the base and %s for the head.", procs[0], procs[1]))
	}
	s := savedPair{base, head}
	if !slices.ContainsFunc(base.Benchmarks, func(b *benchfile.Benchmark) bool { return s.inHead(b) != nil || s.failure(b) != nil }) {
		return nil, fmt.Errorf("%s and %s have no benchmark in common (the first has %s): save both with the same packages and -bench",
			base.Name, head.Name, strings.TrimPrefix(base.Benchmarks[0].Package+"."+base.Benchmarks[0].Name, "."))
	}
	if err := r.checkSavedConfig(p); err != nil {
		return nil, err
	}
	r.Warnings = slices.Concat(r.Warnings, base.Warnings, head.Warnings)
	s.judge(r, p.Thresholds)
	r.conclude(p)
	return r, nil
}

func noResults(f *benchfile.File) error {
	if len(f.Failures) > 0 {
		return fmt.Errorf("%s holds failures and no benchmark result: mend them, and save the output of \"go test -bench\" again", f.Name)
	}
	return fmt.Errorf("%s holds no benchmark result: save one with \"go test -run '^$' -bench . -benchmem -count 10\"", f.Name)
}

func savedSide(f *benchfile.File) Side {
	config := func(key string) string { return strings.Join(slices.Sorted(slices.Values(f.Config(key))), "; ") }
	return Side{Name: f.Name, Corpus: config("corpus"), OS: config("goos"), Arch: config("goarch"), CPU: config("cpu"), Samples: f.Text()}
}

func (r *Result) checkSavedConfig(p Policy) error {
	for _, line := range []struct {
		key, base, head string
		ignored         bool
	}{
		{"corpus", r.Base.Corpus, r.Head.Corpus, p.IgnoreCorpus},
		{"cpu", r.Base.CPU, r.Head.CPU, p.IgnoreCPU},
		{"goos", r.Base.OS, r.Head.OS, true},
		{"goarch", r.Base.Arch, r.Head.Arch, true},
	} {
		if line.base == line.head || line.base == "" || line.head == "" {
			continue
		}
		if !line.ignored {
			return differError(line.key, line.base, line.head)
		}
		r.Warnings = append(r.Warnings, differWarning(line.key, line.base, line.head))
	}
	return nil
}

type savedPair struct{ base, head *benchfile.File }

// inHead finds b's counterpart. Where a file names no package, the name alone
// has to do.
func (s savedPair) inHead(b *benchfile.Benchmark) *benchfile.Benchmark {
	if h := s.head.Find(b.ID); h != nil {
		return h
	}
	if b.Package != "" {
		return s.head.Find(benchfile.ID{Name: b.Name})
	}
	for _, pkg := range s.head.Config("pkg") {
		if h := s.head.Find(benchfile.ID{Package: pkg, Name: b.Name}); h != nil {
			return h
		}
	}
	return nil
}

// failure returns the failure on head that explains why b has no result there.
func (s savedPair) failure(b *benchfile.Benchmark) *benchfile.Failure {
	for i, f := range s.head.Failures {
		samePackage := f.Package == b.Package || f.Package == "" || b.Package == ""
		if samePackage && (f.Name == "" || strings.HasPrefix(b.Name+"/", f.Name+"/") || strings.HasPrefix(b.Name, f.Name+"-")) {
			return &s.head.Failures[i]
		}
	}
	return nil
}

func (s savedPair) judge(r *Result, t Thresholds) {
	for _, f := range s.head.Failures {
		failed := Finding{ID: ID{f.Name, f.Package}, Kind: KindFailed, Summary: "fails on head", Output: f.Message}
		if f.Name == "" {
			failed.Benchmark, failed.Summary = "(package)", "fails on head, outside any benchmark"
		}
		r.add(Worse, failed)
	}
	matched := map[*benchfile.Benchmark]bool{}
	few := false
	for _, b := range s.base.Benchmarks {
		h := s.inHead(b)
		switch {
		case h != nil:
			matched[h] = true
			s.judgeBenchmark(r, b, h, t)
			few = few || tooFew(len(b.Iters), len(h.Iters))
		case s.failure(b) != nil:
		case slices.Contains(s.head.Skipped, b.ID):
			r.add(Worse, Finding{ID: ID{b.Name, b.Package}, Kind: KindMissing, Summary: "is skipped on head"})
		default:
			r.add(Worse, Finding{ID: ID{b.Name, b.Package}, Kind: KindMissing, Summary: "is not on head"})
		}
	}
	for _, h := range s.head.Benchmarks {
		if !matched[h] {
			r.New = append(r.New, ID{h.Name, h.Package})
		}
	}
	if few {
		r.Notes = append(r.Notes, "It takes at least 4 samples a side to decide, and 10 are better: run \"go test\" with -count 10.")
	}
}

func (s savedPair) judgeBenchmark(r *Result, b, h *benchfile.Benchmark, t Thresholds) {
	// Only the gate's own files have both clocks, and their wall time is from short samples.
	if b.Samples[UnitCPU] == nil || h.Samples[UnitCPU] == nil {
		t.Wall = t.Time
	}
	compared := Benchmark{ID: ID{h.Name, h.Package}, Units: []Comparison{}}
	for _, unit := range b.Units {
		base, head := b.Samples[unit], h.Samples[unit]
		if len(base) == 0 || len(head) == 0 {
			continue
		}
		rule := s.rule(unit, t)
		c := rule.judgeUnpaired(unit, base, head, s.head.Assumption(unit) == benchmath.AssumeExact)
		// MB/s is ns/op upside down, so any doubt about it has been judged there.
		if unit == "MB/s" && b.Samples[UnitWall] != nil && h.Samples[UnitWall] != nil && c.Status == Unclear {
			c.Status = Unjudged
		}
		compared.Units = append(compared.Units, c)
	}
	if len(compared.Units) == 0 {
		r.add(Unclear, Finding{ID: compared.ID, Kind: KindTime, Summary: "has no unit in common between the two files"})
	}
	r.addBenchmark(compared, func(unit string) Kind { return s.rule(unit, t).kind })
}

// rule returns the zero rule for a unit whose better direction nothing tells.
func (s savedPair) rule(unit string, t Thresholds) rule {
	if r, ok := t.rule(unit); ok {
		return r
	}
	better := s.head.Better(unit)
	if better == 0 {
		better = s.base.Better(unit)
	}
	top, per, _ := strings.Cut(unit, "/")
	switch {
	case better == 0:
		return rule{}
	case per == "s" || per == "sec" || slices.Contains([]string{"ns", "us", "µs", "ms", "sec"}, top[strings.LastIndexAny(top, "-_")+1:]):
		return rule{kind: KindTime, threshold: t.Wall, higher: better > 0}
	}
	return rule{kind: KindMetric, threshold: t.Time, higher: better > 0}
}

func tooFew(n, m int) bool { return !stats.Decidable(n, m, unpairedAlpha) }

// judgeUnpaired takes the file's word if it says that a unit is exact.
func (r rule) judgeUnpaired(unit string, base, head []float64, exact bool) Comparison {
	e := r.weigh(base, head, stats.Unpaired)
	if exact {
		e.P = 0
	}
	// A suite makes many comparisons, so a p-value that barely passes is not enough alone.
	significant := e.P <= unpairedAlpha/5 || e.P <= unpairedAlpha && (e.Low > e.bar/2 || e.High < -e.bar/2)
	status := e.status(significant)
	switch {
	case r.kind == "":
		status = Unjudged
	case !exact && tooFew(len(base), len(head)) && (r.kind == KindTime || !e.surelyFine()):
		status = Unclear
	case significant && e.Estimate <= -e.bar:
		status = Better
	}
	c := newComparison(unit, base, head, e, status)
	c.HigherIsBetter = r.higher
	return c
}
