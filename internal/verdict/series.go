package verdict

import (
	"maps"
	"slices"
	"time"

	"github.com/loopbench/loopbench/internal/benchfile"
)

// A Sample is the result of one run of a benchmark.
type Sample struct {
	N      int // iterations
	Values []benchfile.Value
}

// Get returns the sample's value in unit.
func (s Sample) Get(unit string) (float64, bool) {
	if i := slices.IndexFunc(s.Values, func(v benchfile.Value) bool { return v.Unit == unit }); i >= 0 {
		return s.Values[i].Amount, true
	}
	return 0, false
}

// A Pair is what one round measures: a sample of each side, taken together.
type Pair struct{ Base, Head Sample }

// A Series is the pairs of one benchmark that are timed by one clock, and the
// sequential test that decides how many to take.
//
// The test has two steps. [Series.Screen] takes a few rounds, and clears the units
// that have plainly not changed. A unit that may have got worse is a suspect. [Confirm]
// decides those, and the units that look improved, on fresh rounds.
type Series struct {
	Clock string // UnitCPU or UnitWall
	Pairs []Pair
	// Stretch is how many times the usual length the next samples should have.
	Stretch float64

	checks   []*check
	screened int // how many of Pairs the screen took
}

// A check is the test of one unit of a benchmark.
type check struct {
	unit string
	rule
	evidence evidence
	status   Status // "" until it is decided
	// screening is the evidence with which the screen ended.
	screening evidence
	// cpuTime is, in a check of wall time, the same benchmark's check of CPU time. Once
	// that has found a regression, more rounds here would only find it again.
	cpuTime *check
}

// NewSeries returns the series that measure one benchmark: a CPU series and a wall
// series, or without withCPU a wall series alone. The first also judges bytes and
// allocations. Those are steadier in a CPU series, which runs on one core, because
// pools and per-core caches then allocate the same each time. Custom metrics belong to
// the wall series, since sharing a core doubles any that are times.
func NewSeries(s Settings, withCPU bool) []*Series {
	t := s.Thresholds
	all := []*Series{newSeries(t, UnitWall, UnitBytes, UnitAllocs)}
	if withCPU {
		cpu, wall := newSeries(t, UnitCPU, UnitBytes, UnitAllocs), newSeries(t, UnitWall)
		wall.checks[0].cpuTime = cpu.checks[0]
		all = []*Series{cpu, wall}
	}
	wall := all[len(all)-1]
	for _, unit := range slices.Sorted(maps.Keys(s.Metrics)) {
		if !slices.Contains(standardUnits, unit) {
			wall.checks = append(wall.checks, &check{unit: unit, rule: t.rule(unit, s.Metrics)})
		}
	}
	return all
}

// newSeries returns a series that judges units, of which the first is its clock.
func newSeries(t Thresholds, units ...string) *Series {
	s := &Series{Clock: units[0], Stretch: 1}
	for _, unit := range units {
		s.checks = append(s.checks, &check{unit: unit, rule: t.rule(unit, nil)})
	}
	return s
}

// Undecided reports whether the series needs more rounds.
func (s *Series) Undecided() bool { return len(s.undecided()) > 0 }

func (s *Series) undecided() []*check {
	return slices.DeleteFunc(slices.Clone(s.checks), func(c *check) bool { return c.status != "" })
}

// Abandon ends the test of a series that can no longer be sampled.
func (s *Series) Abandon() { s.checks = nil }

// MayBeLayout reports whether the series has an undecided change in time that lucky
// or unlucky layouts could explain. A series that is merely noisy shows no change in the
// layouts that it has, so those cannot lead to a false one.
func (s *Series) MayBeLayout() bool {
	return slices.ContainsFunc(s.undecided(), func(c *check) bool {
		leans := c.evidence.Estimate >= c.evidence.threshold/2 || c.screening.improved()
		large := c.screening.Low >= plainlyLarge || c.screening.High <= -plainlyLarge/(1+plainlyLarge)
		return c.unit == s.Clock && leans && !large
	})
}

// update computes the evidence of the undecided checks from pairs.
func (s *Series) update(pairs []Pair) {
	for _, c := range s.undecided() {
		if base, head := values(pairs, c.unit); len(base) > 0 {
			c.evidence = c.compare(base, head, paired)
		} else {
			c.status = Unjudged // A benchmark need not report a metric, and can suppress ns/op.
		}
	}
}

// values returns both sides' values in unit, from the pairs that have both.
func values(pairs []Pair, unit string) (base, head []float64) {
	for _, p := range pairs {
		b, inBase := p.Base.Get(unit)
		h, inHead := p.Head.Get(unit)
		if inBase && inHead {
			base, head = append(base, b), append(head, h)
		}
	}
	return base, head
}

// standardUnits are the units that series judge, in the order of a report.
var standardUnits = []string{UnitCPU, UnitWall, UnitBytes, UnitAllocs}

// Units returns the units that are reported from the series, the judged ones first.
func (s *Series) Units() []string {
	var units []string
	for _, c := range s.checks {
		units = append(units, c.unit)
	}
	if s.Clock == UnitWall {
		for _, v := range s.Pairs[0].Head.Values {
			if !slices.Contains(standardUnits, v.Unit) && !slices.Contains(units, v.Unit) {
				units = append(units, v.Unit)
			}
		}
	}
	return units
}

// AddMeasured records a benchmark and its findings, from its decided series.
func (r *Result) AddMeasured(id ID, series []*Series, took time.Duration) {
	b := Benchmark{ID: id, Seconds: took.Seconds()}
	for _, s := range series {
		for i, unit := range s.Units() {
			base, head := values(s.Pairs, unit)
			if len(base) == 0 {
				if _, onBase := s.Pairs[0].Base.Get(unit); onBase && !slices.Contains(standardUnits, unit) {
					r.addLostMetric(id, unit)
				}
				continue
			}
			c := &check{unit: unit, rule: rule{higherIsBetter: unit == unitThroughput}, status: Unjudged}
			if i < len(s.checks) {
				c = s.checks[i]
			}
			if c.status == Unjudged {
				c.evidence = c.compare(base, head, paired)
			}
			b.Units = append(b.Units, c.comparison(base, head))
		}
	}
	order := slices.Concat(standardUnits, series[len(series)-1].Units())
	slices.SortStableFunc(b.Units, func(x, y Comparison) int {
		return slices.Index(order, x.Unit) - slices.Index(order, y.Unit)
	})
	r.addBenchmark(b)
}
