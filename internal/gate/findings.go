package gate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Policy says what fails a comparison, however the samples were taken.
type Policy struct {
	Thresholds Thresholds
	// Allow accepts the regressions of the benchmarks that any of these match.
	Allow  []*regexp.Regexp
	Strict bool
	// IgnoreCorpus and IgnoreCPU let the two sides differ in those lines.
	IgnoreCorpus, IgnoreCPU bool
}

// check refuses thresholds by which everything, or nothing, would be a regression.
func (t Thresholds) check() error {
	for _, v := range []float64{t.Time, t.Wall, t.Bytes, t.Allocs, t.Growth} {
		if !(v > 0) || math.IsInf(v, 0) {
			return errors.New("a threshold must be a number above zero")
		}
	}
	if sum := t.MinBytes + t.MinAllocs; t.MinBytes < 0 || t.MinAllocs < 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return errors.New("--min-bytes and --min-allocs must be numbers of zero or more")
	}
	return nil
}

// add files f under its status.
func (r *Result) add(status Status, f Finding) {
	switch status {
	case Worse:
		r.Findings = append(r.Findings, f)
	case Unclear:
		r.Inconclusive = append(r.Inconclusive, f)
	case Better:
		r.Improvements = append(r.Improvements, f)
	}
}

// addBenchmark records b, with at most one finding of each kind: two clocks and
// a rate tell of one slowdown. kinds holds the kind of each judged unit.
func (r *Result) addBenchmark(b Benchmark, kinds func(unit string) Kind) {
	r.Benchmarks = append(r.Benchmarks, b)
	told := map[string]bool{}
	for _, status := range []Status{Worse, Unclear, Better} {
		for _, c := range b.Units {
			kind := kinds(c.Unit)
			topic := string(kind)
			if kind == KindMetric {
				topic += c.Unit
			}
			if c.Status == status && !told[topic] && (c.Unit != UnitCPU || !b.mostlyWaits()) {
				told[topic] = true
				r.add(status, Finding{ID: b.ID, Kind: kind, Summary: c.describe(), Change: &c})
			}
		}
	}
}

// mostlyWaits reports whether b's wall time rose far more than its CPU time. A
// sleep costs a little CPU too, but that is not the news, and a CPU profile
// would not place it.
func (b Benchmark) mostlyWaits() bool {
	cpu, wall := b.unit(UnitCPU), b.unit(UnitWall)
	return cpu != nil && wall != nil && wall.Status == Worse && wall.Low > cpu.High && wall.Estimate > 2*cpu.Estimate
}

// conclude judges growth, applies the policy and settles r.
func (r *Result) conclude(p Policy) {
	r.Thresholds, r.Strict = p.Thresholds, p.Strict
	r.judgeGrowth()
	order := []Kind{KindFailed, KindGrowth, KindTime, KindBytes, KindAllocs, KindMetric, KindMissing}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		if p.allows(f) {
			r.Allowed = append(r.Allowed, f)
		}
		return p.allows(f)
	})
	r.Inconclusive = slices.DeleteFunc(r.Inconclusive, p.allows)
	r.Settle()
}

// allows matches the name, a family's name, or "package.Name". A match within
// the package alone does not count, or "json" would allow far more than it says.
func (p Policy) allows(f Finding) bool {
	return slices.ContainsFunc(p.Allow, func(re *regexp.Regexp) bool {
		at := re.FindStringIndex(f.Package + "." + f.Benchmark)
		return re.MatchString(f.Benchmark) || f.Growth != nil && re.MatchString(f.Growth.Family) || at != nil && at[1] > len(f.Package)+1
	})
}

func (c Comparison) describe() string {
	what, amount := c.Unit, plain
	switch c.Unit {
	case UnitCPU:
		what, amount = "CPU time", duration
	case UnitWall:
		what, amount = "wall time", duration
	}
	medians := fmt.Sprintf("%s to %s", amount(c.Base.Median), amount(c.Head.Median))
	switch {
	case c.Status == Unclear && tooFew(c.Base.N, c.Head.N):
		return fmt.Sprintf("%s went from %s, but %d and %d samples are too few to tell", what, medians, c.Base.N, c.Head.N)
	case c.Base.Median == 0 && c.Status == Unclear:
		return fmt.Sprintf("%s went from %s, but is too noisy to tell", what, medians)
	case c.Base.Median == 0:
		return fmt.Sprintf("%s went from %s", what, medians)
	case c.Status == Unclear:
		return fmt.Sprintf("%s is too noisy to tell: the change is between %+.0f%% and %+.0f%%", what, 100*c.Low, 100*c.High)
	case c.Estimate >= 1:
		return fmt.Sprintf("%s is %s times what it was (%s)", what, plain(1+c.Estimate), medians)
	case c.Estimate < 0:
		return fmt.Sprintf("%s is down %.1f%% (%s)", what, -100*c.Estimate, medians)
	}
	return fmt.Sprintf("%s is up %.1f%% (%s)", what, 100*c.Estimate, medians)
}

// plain keeps three digits, and all those of a whole part.
func plain(v float64) string {
	if math.Abs(v) >= 100 && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func duration(ns float64) string {
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond} {
		if ns >= float64(unit) {
			return plain(ns/float64(unit)) + " " + strings.TrimPrefix(unit.String(), "1")
		}
	}
	return plain(ns) + " ns"
}

// differError is the refusal to compare results that differ in a configuration line.
func differError(key, base, head string) error {
	return fmt.Errorf("the two sides differ in their %q lines (base %q, head %q), so their results do not compare: "+
		"measure both on the same %s, or pass --ignore %s if that is deliberate", key+":", base, head, key, key)
}

func differWarning(key, base, head string) string {
	return fmt.Sprintf("The two sides differ in their %q lines (base %q, head %q), which may be the cause of any change.", key+":", base, head)
}
