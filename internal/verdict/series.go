package verdict

import (
	"slices"
	"time"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/stats"
)

// The number of rounds in a screen. The lower bounds are what an unchanged benchmark
// costs on a quiet machine. The upper bounds limit what a noisy one costs, and decide
// nothing: a benchmark that is still in doubt goes on to confirmation.
const (
	// ScreenLayouts is how many layouts, which are link orders of the same code, the
	// screen rotates through. A CPU series takes at least one round in each, so that
	// no single lucky or unlucky layout decides it.
	ScreenLayouts = 8
	maxCPURounds  = 20
	// A wall series looks for a larger change, so it gets fewer rounds. It starts
	// with the fewest that give a 95% interval.
	minWallRounds = stats.MinMedianSamples
	maxWallRounds = 12
)

// Confirmation runs in stages, and can only find a regression at the end of one.
// Each stage is another chance of a false alarm, so the chance for a whole run is at
// most maxStages × stageAlpha, which is under 1%.
const (
	maxStages  = 3
	stageAlpha = 0.002
	// With n pairs the smallest p-value is 2/2ⁿ. For 16 that is 0.00003, which still
	// passes stageAlpha after Holm's correction for 65 suspects.
	stageRounds = 16
	// Clearing a suspect cannot raise a false alarm, so that is tried twice in a stage.
	batchRounds = stageRounds / 2
)

// A regression is obvious, and needs no confirmation, if in each of the first
// obviousRounds rounds head is over obviousRatio times as slow and its sample lasts
// at least obviousDuration. The ratio is well beyond what noise or a layout does to
// a sample that long. The duration keeps the shortcut for benchmarks that need it:
// confirming a very slow one could take hours, and a quick one costs little.
const (
	obviousRounds   = 3
	obviousRatio    = 3
	obviousDuration = 250 * time.Millisecond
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
// that have plainly not got worse. Each unit that it cannot clear is a suspect, which
// [Confirm] decides on fresh rounds.
type Series struct {
	Clock string // UnitCPU or UnitWall
	Pairs []Pair

	checks   []*check
	screened int // how many of Pairs the screen took
}

// A check is the test of one unit of a benchmark.
type check struct {
	unit string
	rule
	evidence evidence
	status   Status // "" until it is decided
	// cpuTime is, in a check of wall time, the same benchmark's check of CPU time. Once
	// that has found a regression, more rounds here would only find it again.
	cpuTime *check
}

// NewSeries returns the series that measure one benchmark: a CPU series and a wall
// series, or without withCPU a wall series alone. The first also judges bytes and
// allocations. Those are steadier in a CPU series, which runs on one core, because
// pools and per-core caches then allocate the same each time.
func NewSeries(t Thresholds, withCPU bool) []*Series {
	if !withCPU {
		return []*Series{newSeries(t, UnitWall, UnitBytes, UnitAllocs)}
	}
	cpu, wall := newSeries(t, UnitCPU, UnitBytes, UnitAllocs), newSeries(t, UnitWall)
	wall.checks[0].cpuTime = cpu.checks[0]
	return []*Series{cpu, wall}
}

// newSeries returns a series that judges units, of which the first is its clock.
func newSeries(t Thresholds, units ...string) *Series {
	s := &Series{Clock: units[0]}
	for _, unit := range units {
		r, _ := t.rule(unit)
		s.checks = append(s.checks, &check{unit: unit, rule: r})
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

// MayBeLayout reports whether the series has a suspect slowdown that code layout
// could explain. Layout is taken to explain less than a doubling of the time.
func (s *Series) MayBeLayout() bool {
	const doubling = 1.0
	return slices.ContainsFunc(s.undecided(), func(c *check) bool {
		return c.kind == KindTime && c.evidence.Low < doubling
	})
}

// update computes the evidence of the undecided checks from pairs.
func (s *Series) update(pairs []Pair) {
	for _, c := range s.undecided() {
		if base, head := values(pairs, c.unit); len(base) > 0 {
			c.evidence = c.compare(base, head, paired)
		} else {
			c.status = Unjudged // A benchmark can suppress ns/op with b.ReportMetric.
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

// Screen calls round until every unit is either decided or a suspect.
func (s *Series) Screen(round func() (Pair, error)) error {
	minRounds, maxRounds := minWallRounds, maxWallRounds
	if s.Clock == UnitCPU {
		minRounds, maxRounds = ScreenLayouts, maxCPURounds
	}
	for len(s.Pairs) < maxRounds {
		p, err := round()
		if err != nil {
			return err
		}
		s.Pairs = append(s.Pairs, p)
		s.screened = len(s.Pairs)
		s.update(s.Pairs)
		if s.obviouslySlower() {
			for _, c := range s.undecided() {
				if c.status = Same; c.evidence.Low >= c.evidence.threshold {
					c.status = Worse
				}
			}
			return nil
		}
		if len(s.Pairs) >= minRounds && !slices.ContainsFunc(s.undecided(), (*check).needsScreening) {
			break
		}
	}
	for _, c := range s.undecided() {
		if !c.suspect() {
			c.status = c.evidence.status(false)
		}
	}
	return nil
}

// needsScreening reports whether more rounds could change what the screen makes of
// c. They cannot once it is a clear improvement, is under the threshold, or is so
// far up that it will be a suspect anyway.
func (c *check) needsScreening() bool {
	e := c.evidence
	if e.Estimate <= -e.threshold {
		return !e.improved()
	}
	return !e.belowThreshold() && e.Low <= e.threshold/2
}

// suspect reports whether c goes on to confirmation: it leans towards a regression,
// or is too noisy to rule out a large one. Half the threshold and a p-value of 0.4
// are lax on purpose. A needless suspect only costs time, but a regression that is
// cleared here is missed.
func (c *check) suspect() bool {
	e := c.evidence
	return !e.belowThreshold() && (e.Estimate > e.threshold/2 && e.P < 0.4 || e.High >= 2*e.threshold)
}

func (s *Series) obviouslySlower() bool {
	return len(s.Pairs) == obviousRounds && !slices.ContainsFunc(s.Pairs, func(p Pair) bool {
		base, _ := p.Base.Get(s.Clock)
		head, _ := p.Head.Get(s.Clock)
		return head <= obviousRatio*base || head*float64(p.Head.N) < float64(obviousDuration)
	})
}

// Confirm decides the suspects of a suite's screened series. It uses fresh rounds
// only: the screen picked the suspects for looking bad, so its samples are biased
// against them.
//
// sample must append that many rounds to the Pairs of each series that it is given,
// or abandon the series.
func Confirm(suite []*Series, sample func(undecided []*Series, rounds int) error) error {
	for rounds := batchRounds; ; rounds += batchRounds {
		suite = slices.DeleteFunc(slices.Clone(suite), func(s *Series) bool { return !s.Undecided() })
		if len(suite) == 0 {
			return nil
		}
		if err := sample(suite, batchRounds); err != nil {
			return err
		}
		var suspects []*check
		var ps []float64
		for _, s := range suite {
			s.update(s.Pairs[s.screened:])
			for _, c := range s.undecided() {
				suspects, ps = append(suspects, c), append(ps, c.evidence.P)
			}
		}
		endOfStage, lastStage := rounds%stageRounds == 0, rounds == maxStages*stageRounds
		for i, significant := range stats.Holm(ps, stageAlpha) {
			c, e := suspects[i], suspects[i].evidence
			confirmed := significant && e.Low >= e.threshold
			cleared := e.belowThreshold() || e.Estimate < e.threshold/2 && e.High < 2*e.threshold
			foundInCPUTime := c.cpuTime != nil && c.cpuTime.status == Worse
			if cleared || endOfStage && (confirmed || foundInCPUTime || lastStage) {
				c.status = e.status(significant)
			}
		}
	}
}

// standardUnits are the units that series judge, in the order of a report.
var standardUnits = []string{UnitCPU, UnitWall, UnitBytes, UnitAllocs}

// Units returns the units that are reported from the series. A benchmark's custom
// metrics come from its wall series, since sharing a core doubles any that are times.
func (s *Series) Units() []string {
	var units []string
	for _, c := range s.checks {
		units = append(units, c.unit)
	}
	if s.Clock == UnitWall {
		for _, v := range s.Pairs[0].Head.Values {
			if !slices.Contains(standardUnits, v.Unit) {
				units = append(units, v.Unit)
			}
		}
	}
	return units
}

// AddMeasured records a benchmark and its findings, from its decided series.
func (r *Result) AddMeasured(id ID, series []*Series) {
	b := Benchmark{ID: id}
	for _, s := range series {
		for i, unit := range s.Units() {
			base, head := values(s.Pairs, unit)
			if len(base) == 0 {
				continue
			}
			c := &check{unit: unit, rule: rule{higherIsBetter: unit == unitThroughput}, status: Unjudged}
			if i < len(s.checks) {
				c = s.checks[i]
			} else {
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
