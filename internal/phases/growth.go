package phases

import (
	"math"

	"github.com/loopbench/loopbench/internal/stats"

	"github.com/loopbench/loopbench/internal/phases/round"
)

const sizeUnits = 2

// sizes are a round's prompt size in bytes or characters, and in tokens.
type sizes struct {
	n, log [sizeUnits]float64
	chars  bool
}

func (s *sizes) measure(r *round.Round) {
	s.n[0], s.n[1] = float64(r.PromptBytes), float64(r.PromptTokens)
	switch {
	case r.PromptBytes > 0:
		s.n[1] = 0 // One measure is enough, and each costs a fit for every phase.
	case r.PromptChars > 0:
		s.n[0], s.n[1], s.chars = float64(r.PromptChars), 0, true
	}
	for unit, n := range s.n {
		if n > 0 {
			s.log[unit] = math.Log(n)
		}
	}
}

// A growthFit relates a phase's time to one measure of the prompt's size.
type growthFit struct {
	linear, power stats.Line
	chars         bool
}

func (p *phaseTally) observeGrowth(s *sizes) {
	for unit, n := range s.n {
		if n == 0 {
			continue
		}
		g := &p.growth[unit]
		g.chars = s.chars
		g.linear.Add(n, p.now)
		if p.now > 0 {
			g.power.Add(s.log[unit], math.Log(p.now))
		}
	}
}

// Fewer rounds, or sizes that vary less, say nothing about growth.
const (
	minForGrowth     = 5
	minSizeDeviation = 0.05 // of the logarithm
)

func (t *tally) growth(phases []Phase) []Growth {
	all := []Growth{}
	for _, phase := range phases {
		fits := &t.byName[phase.Name].growth
		g, unit := &fits[0], "bytes"
		switch {
		case fits[1].power.Len() > g.power.Len():
			g, unit = &fits[1], "tokens"
		case g.chars:
			unit = "characters"
		}
		if g.power.Len() < minForGrowth || g.power.DeviationX() < minSizeDeviation {
			continue
		}
		all = append(all, Growth{
			Phase: phase.Name, Unit: unit, Shape: shapeOf(&g.power),
			Exponent: math.Round(g.power.Slope()*1000) / 1000, PerThousand: nanos(g.linear.Slope() * 1000),
		})
	}
	return all
}

// noGrowth is the shape of a phase whose time does not follow the prompt's size.
const noGrowth = "no clear growth"

// Grows reports whether the time clearly rises with the size.
func (g Growth) Grows() bool { return g.Shape != noGrowth }

func shapeOf(power *stats.Line) string {
	switch k := power.Slope(); {
	case !power.Rises() || k < 0.1:
		return noGrowth
	case k < 0.75:
		return "slower than linear"
	case k < 1.25:
		return "linear"
	case k < 1.75:
		return "faster than linear"
	}
	return "quadratic or worse"
}
