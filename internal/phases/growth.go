package phases

import (
	"math"

	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/internal/stats"
)

// Growth says how the time of a phase in one round follows the prompt's size.
type Growth struct {
	Phase string `json:"phase"`
	// Unit is what the size is counted in: "bytes", "characters" or "tokens".
	Unit string `json:"unit"`
	// Shape is "no clear growth", "slower than linear", "linear",
	// "faster than linear" or "quadratic or worse".
	Shape string `json:"shape"`
	// Exponent is k in time ∝ size^k, for one round.
	Exponent float64 `json:"exponent"`
	// PerThousand is the time that 1,000 more units add, by a straight line.
	PerThousand float64 `json:"per_thousand_s"`
}

// A promptSize is the size of a round's prompt in the one unit that is fitted.
type promptSize struct {
	n, log float64 // n is zero if the size is unknown
	unit   string
}

// promptSizeOf prefers bytes and characters to tokens, since they are what the client handles.
func promptSizeOf(r *round.Round) promptSize {
	n, unit := r.PromptTokens, "tokens"
	switch {
	case r.PromptBytes > 0:
		n, unit = r.PromptBytes, "bytes"
	case r.PromptChars > 0:
		n, unit = r.PromptChars, "characters"
	}
	return promptSize{float64(n), math.Log(float64(n)), unit}
}

// A phaseGrowth relates a phase's time to the prompt's length, in bytes or
// characters, and to its tokens. The fit that has more rounds is reported.
type phaseGrowth struct{ byLength, byTokens growthFit }

type growthFit struct {
	linear stats.Line
	power  stats.Line // through the logarithms, so that its slope is the exponent
	unit   string
}

func (g *phaseGrowth) add(size promptSize, seconds float64) {
	if size.n == 0 {
		return
	}
	fit := &g.byLength
	if size.unit == "tokens" {
		fit = &g.byTokens
	}
	fit.unit = size.unit
	fit.linear.Add(size.n, seconds)
	if seconds > 0 {
		fit.power.Add(size.log, math.Log(seconds))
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
		g := &fits.byLength
		if fits.byTokens.power.Len() > g.power.Len() {
			g = &fits.byTokens
		}
		if g.power.Len() < minForGrowth || g.power.DeviationX() < minSizeDeviation {
			continue
		}
		all = append(all, Growth{
			Phase: phase.Name, Unit: g.unit, Shape: shapeOf(&g.power),
			Exponent: math.Round(g.power.Slope()*1000) / 1000, PerThousand: roundToNanos(g.linear.Slope() * 1000),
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
