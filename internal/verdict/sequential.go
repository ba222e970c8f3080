package verdict

import (
	"slices"
	"time"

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
// most (maxStages + 1) × stageAlpha, which is under 1%.
const (
	maxStages  = 3
	stageAlpha = 0.002
	// With n pairs the smallest p-value is 2/2ⁿ. For 16 that is 0.00003, which still
	// passes stageAlpha after Holm's correction for 65 suspects.
	stageRounds = 16
	// A close call in CPU time gets one further stage, which doubles its rounds.
	closeCallRounds = 2 * maxStages * stageRounds
	// Clearing a suspect cannot raise a false alarm, so that is tried twice in a stage.
	batchRounds = stageRounds / 2
)

// maxStretch limits how much longer a noisy benchmark's samples get.
const maxStretch = 8

// A change in time is plainly large if the whole interval of its screen is beyond this
// fraction. One layout can be that much slower than another. But the screen has seen
// eight of each side, and nearly all would have to be unlucky in the same direction.
const plainlyLarge = 0.15

// A change is obvious, and needs no confirmation, if in each of the first
// obviousRounds rounds one side is over obviousRatio times as slow and its sample lasts
// at least obviousDuration. The ratio is well beyond what noise or a layout does to
// a sample that long. The duration keeps the shortcut for benchmarks that need it:
// confirming a very slow one could take hours, and a quick one costs little.
const (
	obviousRounds   = 3
	obviousRatio    = 3
	obviousDuration = 250 * time.Millisecond
)

// Screen calls round until every unit is either decided or left for [Confirm].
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
		if s.obvious() {
			for _, c := range s.undecided() {
				c.status = c.evidence.status(c.evidence.Low >= c.evidence.threshold || c.evidence.improved())
			}
			return nil
		}
		if s.Clock == UnitCPU && len(s.Pairs) == minRounds {
			s.Stretch = s.checks[0].evidence.stretch()
		}
		if len(s.Pairs) >= minRounds && !slices.ContainsFunc(s.undecided(), (*check).needsScreening) {
			break
		}
	}
	for _, c := range s.undecided() {
		if c.screening = c.evidence; c.evidence.cleared() && !c.evidence.improved() {
			c.status = c.evidence.status(false)
		}
	}
	return nil
}

// stretch returns how many times longer samples must be for the noise of one round to
// match the threshold, or the margin by which a change clears it. Noise falls with the
// square root of the length, as with that of the number of rounds. But a longer sample
// needs no further process and no further link.
func (e evidence) stretch() float64 {
	// Over the first rounds of a screen, the interval is about 1.7 standard deviations wide.
	noise := (e.High - e.Low) / 1.7 / max(e.threshold, e.Low-e.threshold, -e.High-e.threshold)
	return min(max(noise*noise, 1), maxStretch)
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

// cleared reports whether a regression is ruled out. Either the whole interval is under
// the threshold, or the estimate is under half of it and the interval leaves out one and
// a half times the threshold, which is the smallest change that the gate sets out to find.
func (e evidence) cleared() bool {
	return e.belowThreshold() || e.Estimate < e.threshold/2 && e.High < 1.5*e.threshold
}

func (s *Series) obvious() bool {
	slower := func(slow, fast Sample) bool {
		a, _ := slow.Get(s.Clock)
		b, _ := fast.Get(s.Clock)
		return a > obviousRatio*b && a*float64(slow.N) >= float64(obviousDuration)
	}
	headSlower, baseSlower := true, true
	for _, p := range s.Pairs {
		headSlower, baseSlower = headSlower && slower(p.Head, p.Base), baseSlower && slower(p.Base, p.Head)
	}
	return len(s.Pairs) == obviousRounds && (headSlower || baseSlower)
}

// Confirm decides the suspects and the improvements of a suite's screened series. It
// uses fresh rounds only: the screen picked them for looking changed, so its samples
// overstate the change.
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
		lastStage := rounds == maxStages*stageRounds
		endOfStage := rounds%stageRounds == 0 && rounds <= maxStages*stageRounds
		var suspects []*check
		var ps []float64
		for _, s := range suite {
			s.update(s.Pairs[s.screened:])
			for _, c := range s.undecided() {
				switch e := c.evidence; {
				case !c.screening.improved() || !e.belowThreshold():
					suspects, ps = append(suspects, c), append(ps, e.P)
				case rounds%stageRounds == 0:
					// An improvement fails no build, so it gets one stage and no correction.
					c.status = e.status(e.P <= stageAlpha)
				}
			}
		}
		for i, significant := range stats.Holm(ps, stageAlpha) {
			c, e := suspects[i], suspects[i].evidence
			confirmed := significant && e.Low >= e.threshold
			foundInCPUTime := c.cpuTime != nil && c.cpuTime.status == Worse
			last := lastStage && !c.closeCall(significant) || rounds == closeCallRounds
			if e.cleared() || endOfStage && (confirmed || foundInCPUTime) || last {
				c.status = e.status(significant)
			}
		}
	}
}

// closeCall reports whether twice the rounds could well make a finding of c. Its interval
// must be too wide to say on which side of the threshold it lies, but not hopelessly wide.
func (c *check) closeCall(significant bool) bool {
	e := c.evidence
	return c.unit == UnitCPU && e.status(significant) != Worse &&
		e.High-e.Low > 2*e.threshold/3 && e.High < 3*e.threshold
}
