package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/benchfile"
)

// A Policy says what fails a comparison, however the samples were taken.
type Policy struct {
	Thresholds Thresholds
	// Allow accepts the regressions of the benchmarks that any of these match.
	Allow []*regexp.Regexp
	// Strict makes an inconclusive verdict fail too.
	Strict bool
	// IgnoreCorpus and IgnoreCPU let the two sides differ in their "corpus:" and
	// "cpu:" configuration lines.
	IgnoreCorpus, IgnoreCPU bool
	// Benchtime, unless it is zero, is the length of every sample that the gate takes.
	Benchtime Benchtime
	// Overrides change Thresholds and Benchtime for some benchmarks. Later ones win.
	Overrides []Override
	// FixedWall says that the user chose the threshold of wall time. Otherwise it is
	// raised to match an override's larger threshold of CPU time.
	FixedWall bool
	// Metrics holds the custom units that are judged in every benchmark that reports them.
	Metrics map[string]Metric
	Budgets []Budget
	// Accept holds the acceptances that are in force.
	Accept []Acceptance
	// SkipSaved chooses the saved results that [Compare] leaves out.
	SkipSaved []Selector
}

// A Selector chooses benchmarks by name, and by package.
type Selector struct {
	Bench   string // as for go test -bench
	Package string // an import path, or "" for any
	pattern benchfile.Pattern
}

// ParseSelector returns the selector of a pattern, in any package.
func ParseSelector(bench string) (Selector, error) {
	pattern, err := benchfile.ParsePattern(bench)
	return Selector{Bench: bench, pattern: pattern}, err
}

// Matches reports whether s chooses the benchmark.
func (s Selector) Matches(id ID) bool { return id.in(s.Package) && s.pattern.Matches(id.Benchmark) }

// Reaches reports whether s could choose a benchmark function or any of its sub-benchmarks.
func (s Selector) Reaches(function ID) bool {
	return function.in(s.Package) && s.pattern.Within(function.Benchmark) != ""
}

// String describes s in a sentence.
func (s Selector) String() string {
	if s.Package == "" {
		return `"` + s.Bench + `"`
	}
	return `"` + s.Bench + `" in ` + s.Package
}

// in reports whether the benchmark may be in pkg. Either package may be unknown.
func (id ID) in(pkg string) bool { return pkg == "" || id.Package == "" || id.Package == pkg }

// An Override holds the settings that differ for some benchmarks.
type Override struct {
	Selector
	// Thresholds has the keys of [Thresholds.ByFlag].
	Thresholds map[string]float64
	Benchtime  Benchtime
}

// Settings are what a policy says of one benchmark.
type Settings struct {
	Thresholds Thresholds
	Benchtime  Benchtime
	// Metrics holds the custom units that the policy judges.
	Metrics map[string]Metric
}

// A Benchtime is the length of a sample, as a time or as a number of iterations. At
// most one is set. With neither, the gate chooses.
type Benchtime struct {
	Duration   time.Duration
	Iterations int
}

// ParseBenchtime reads a time such as "200ms" or a count such as "1000x", as go test
// -benchtime does.
func ParseBenchtime(text string) (Benchtime, error) {
	if count, ok := strings.CutSuffix(text, "x"); ok {
		if n, err := strconv.Atoi(count); err == nil && n > 0 {
			return Benchtime{Iterations: n}, nil
		}
	} else if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return Benchtime{Duration: d}, nil
	}
	return Benchtime{}, errors.New("want a time such as 200ms, or a number of iterations such as 1000x")
}

// String returns b as [ParseBenchtime] reads it, or "" if b is zero.
func (b Benchtime) String() string {
	switch {
	case b.Iterations > 0:
		return strconv.Itoa(b.Iterations) + "x"
	case b.Duration > 0:
		return b.Duration.String()
	}
	return ""
}

// A Metric says how to judge a unit that a benchmark reports with b.ReportMetric.
type Metric struct {
	HigherIsBetter bool
	// Threshold is a fraction of the base. Zero means the threshold of time.
	Threshold float64
}

// For returns the settings of one benchmark.
func (p Policy) For(id ID) Settings {
	for _, o := range p.Overrides {
		if o.Matches(id) {
			p = p.With(o)
		}
	}
	return Settings{Thresholds: p.Thresholds, Benchtime: p.Benchtime, Metrics: p.Metrics}
}

// With returns p with the settings of o for all benchmarks.
func (p Policy) With(o Override) Policy {
	fields := p.Thresholds.ByFlag()
	for name, value := range o.Thresholds {
		*fields[name] = value
	}
	_, setsWall := o.Thresholds[WallThreshold]
	if p.FixedWall = p.FixedWall || setsWall; !p.FixedWall {
		p.Thresholds.Wall = max(p.Thresholds.Wall, o.Thresholds[TimeThreshold])
	}
	p.Benchtime = cmp.Or(o.Benchtime, p.Benchtime)
	return p
}

// allows matches the patterns against the benchmark's name, its family's name and
// "package.Name". A match must reach into the name: otherwise the pattern "json"
// would accept every benchmark of a package called json.
func (p Policy) allows(f Finding) bool {
	return slices.ContainsFunc(p.Allow, func(re *regexp.Regexp) bool {
		if re.MatchString(f.Benchmark) || f.Growth != nil && re.MatchString(f.Growth.Family) {
			return true
		}
		match := re.FindStringIndex(f.Package + "." + f.Benchmark)
		return match != nil && match[1] > len(f.Package)+1
	})
}

// CheckConfig returns an error if both sides have the configuration line key, and
// its values differ. If ignore is set, it adds a warning instead.
func (r *Result) CheckConfig(key, base, head string, ignore bool) error {
	if base == head || base == "" || head == "" {
		return nil
	}
	differ := fmt.Sprintf("two sides differ in their %q lines (base %q, head %q)", key+":", base, head)
	if !ignore {
		return fmt.Errorf("the %s, so their results cannot be compared: "+
			"measure both on the same %s, or pass --ignore %[2]s if that is deliberate", differ, key)
	}
	r.Warnf("The %s, which may be the cause of any change.", differ)
	return nil
}
