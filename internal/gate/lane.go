package gate

import (
	"slices"
	"time"

	"github.com/loopbench/loopbench/internal/gate/testbin"
	"github.com/loopbench/loopbench/internal/stats"
)

// Confirmation takes fresh rounds, and looks at them after each lookRounds. All
// the looks together keep the chance of a false alarm in a run under 1%.
// Clearing a suspect cannot add to that chance, so it is also tried halfway.
const (
	lookRounds = 16
	maxLooks   = 3
	lookAlpha  = 0.002
)

// A head that is far slower in a few costly rounds needs no more: neither noise
// nor layout does that, and the full number of rounds could take hours.
const (
	glaringRounds = 3
	glaringRatio  = 3
	glaringSample = 250 * time.Millisecond
)

// A pair is one round's samples.
type pair struct{ base, head testbin.Sample }

// A lane is one way to sample one benchmark, with the samples so far.
type lane struct {
	clock                string // the unit of time that it measures
	minRounds, maxRounds int    // of the screen
	checks               []*check
	// surer is another lane's check of the same time. Once that has found a
	// regression, more rounds here would only find it again.
	surer *check

	pairs    []pair
	screened int // the pairs after these are confirmation
}

// A check is one unit that a lane judges.
type check struct {
	unit string
	rule
	evidence evidence
	status   Status // "" while it is a suspect
}

// newLane returns the lane that judges units, of which the first is its clock.
func newLane(t Thresholds, units ...string) *lane {
	// Six rounds are the fewest that give a 95% interval.
	l := &lane{clock: units[0], minRounds: 6, maxRounds: 12}
	if l.clock == UnitCPU {
		l.minRounds, l.maxRounds = screenLayouts, 20
	}
	for _, unit := range units {
		r, _ := t.rule(unit)
		l.checks = append(l.checks, &check{unit: unit, rule: r})
	}
	return l
}

// values returns both sides' values in unit, from the pairs that have both.
func values(pairs []pair, unit string) (base, head []float64) {
	for _, p := range pairs {
		b, inBase := p.base.Get(unit)
		h, inHead := p.head.Get(unit)
		if inBase && inHead {
			base, head = append(base, b), append(head, h)
		}
	}
	return base, head
}

// weigh renews the evidence of the open checks. A benchmark can withhold ns/op,
// and then there is nothing to judge.
func (l *lane) weigh(pairs []pair) {
	for _, c := range l.suspects() {
		if base, head := values(pairs, c.unit); len(base) > 0 {
			c.evidence = c.weigh(base, head, paired)
		} else {
			c.status = Unjudged
		}
	}
}

func (l *lane) suspects() []*check {
	return slices.DeleteFunc(slices.Clone(l.checks), func(c *check) bool { return c.status != "" })
}

// screen draws pairs until each check is cleared or is a suspect. On a quiet
// machine that takes the least number of rounds.
func (l *lane) screen(draw func() (pair, error)) error {
	for len(l.pairs) < l.maxRounds {
		p, err := draw()
		if err != nil {
			return err
		}
		l.pairs = append(l.pairs, p)
		l.screened = len(l.pairs)
		l.weigh(l.pairs)
		if l.glaring() {
			for _, c := range l.suspects() {
				if c.status = Same; c.evidence.Low >= c.evidence.bar {
					c.status = Worse
				}
			}
			return nil
		}
		if len(l.pairs) >= l.minRounds && !slices.ContainsFunc(l.suspects(), (*check).wantsScreening) {
			break
		}
	}
	for _, c := range l.suspects() {
		if !c.evidence.suspicious() {
			c.status = c.evidence.status(false)
		}
	}
	return nil
}

func (c *check) wantsScreening() bool {
	e := c.evidence
	if e.Estimate <= -e.bar {
		return !e.improved()
	}
	return !e.surelyFine() && e.Low <= e.bar/2
}

func (l *lane) glaring() bool {
	return len(l.pairs) == glaringRounds && !slices.ContainsFunc(l.pairs, func(p pair) bool {
		base, _ := p.base.Get(l.clock)
		head, _ := p.head.Get(l.clock)
		return head <= glaringRatio*base || head*float64(p.head.N) < float64(glaringSample)
	})
}

// confirm settles the suspects of lanes on fresh samples alone, since the screen
// picked them for their bad luck. sample adds rounds to the lanes that it is
// given, and empties the checks of one that can no longer be sampled.
func confirm(lanes []*lane, sample func(open []*lane, rounds int) error) error {
	for rounds := lookRounds / 2; ; rounds += lookRounds / 2 {
		lanes = slices.DeleteFunc(slices.Clone(lanes), func(l *lane) bool { return len(l.suspects()) == 0 })
		if len(lanes) == 0 {
			return nil
		}
		if err := sample(lanes, lookRounds/2); err != nil {
			return err
		}
		var suspects, surer []*check
		var ps []float64
		for _, l := range lanes {
			l.weigh(l.pairs[l.screened:])
			for _, c := range l.suspects() {
				suspects, surer, ps = append(suspects, c), append(surer, l.surer), append(ps, c.evidence.P)
			}
		}
		for i, significant := range stats.Holm(ps, lookAlpha) {
			e := suspects[i].evidence
			guilty := significant && e.Low >= e.bar
			cleared := e.surelyFine() || e.Estimate < e.bar/2 && e.High < 2*e.bar
			known := surer[i] != nil && surer[i].status == Worse
			if cleared || rounds%lookRounds == 0 && (guilty || known || rounds == maxLooks*lookRounds) {
				suspects[i].status = e.status(significant)
			}
		}
	}
}

// comparison describes the lane's samples in one unit, if it has any.
func (l *lane) comparison(unit string) (Comparison, bool) {
	base, head := values(l.pairs, unit)
	if len(base) == 0 {
		return Comparison{}, false
	}
	for _, c := range l.checks {
		if c.unit == unit {
			return newComparison(unit, base, head, c.evidence, c.status), true
		}
	}
	return newComparison(unit, base, head, rule{}.weigh(base, head, paired), Unjudged), true
}
