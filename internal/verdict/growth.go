package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/stats"
)

// A Growth compares how cost per op rises with size on each side, over
// benchmarks that differ only in that size.
type Growth struct {
	// Family is the benchmarks' name with N in place of the size.
	Family  string `json:"family"`
	Package string `json:"package"`
	Unit    string `json:"unit"`
	// Base and Head are the exponents: 1 is linear and 2 quadratic.
	Base   float64 `json:"base"`
	Head   float64 `json:"head"`
	Points []Point `json:"points"`
	Status Status  `json:"status"`
}

// A Point is the median cost per op of each side at one size.
type Point struct {
	Size float64 `json:"size"`
	Base float64 `json:"base"`
	Head float64 `json:"head"`
}

// minSpan is the least ratio of a family's largest size to its smallest. Over a
// narrower range of sizes, a little noise changes the fitted exponent a lot.
const minSpan = 2

// judgeGrowth compares the exponents of each family in r.Benchmarks. Head is
// compared with the base and not with a theoretical exponent, because cache
// effects make even linear code fit an exponent other than 1.
func (r *Result) judgeGrowth(policy Policy) {
	for _, inPackage := range groupBy(r.Benchmarks, func(b Benchmark) string { return b.Package }) {
		var names []string
		byName := map[string]Benchmark{}
		for _, b := range inPackage {
			names, byName[b.Benchmark] = append(names, b.Benchmark), b
		}
		for _, series := range benchfile.Group(names) {
			f := family{name: series.Name}
			for _, p := range series.Points {
				f.sizes, f.members = append(f.sizes, p.Size), append(f.members, byName[p.Name])
			}
			if slices.Max(f.sizes) >= minSpan*slices.Min(f.sizes) {
				r.judgeFamily(f, policy.For(f.members[len(f.members)-1].ID).Thresholds.Growth)
			}
		}
	}
}

// A family is benchmarks that differ only in a size, the smallest first.
type family struct {
	name    string
	sizes   []float64
	members []Benchmark
}

// judgeFamily makes at most one finding for f. It tries CPU time first, since
// that is less noisy than wall time.
func (r *Result) judgeFamily(f family, threshold float64) {
	var worst *Growth
	timed := false
	for _, unit := range []string{UnitCPU, UnitWall, "sec/op", UnitBytes} {
		g, ok := f.growth(unit, threshold)
		if !ok {
			continue
		}
		// A second unit of time is kept only for a regression that the first did not
		// show, such as added sleeps.
		secondClock := unit != UnitBytes && timed
		timed = true
		if secondClock && (g.Status != Worse || worst != nil && worst.Status == Worse) {
			continue
		}
		r.Growth = append(r.Growth, g)
		if g.Status != Same && (worst == nil || g.Status == Worse && worst.Status != Worse) {
			worst = &g
		}
	}
	if worst == nil {
		return
	}
	summary := fmt.Sprintf("was about N^%.1f, now about N^%.1f", roundExponent(worst.Base), roundExponent(worst.Head))
	if worst.Unit == UnitBytes {
		summary += ", in bytes allocated"
	}
	if worst.Status == Unclear {
		summary += ", but the samples do not settle it"
	}
	largest := f.members[len(f.members)-1]
	r.Add(worst.Status, Finding{ID: largest.ID, Kind: KindGrowth, Summary: summary, Growth: worst})
}

// roundExponent rounds to one decimal. Adding zero turns -0 into 0, so that a flat
// curve does not read "N^-0.0".
func roundExponent(exponent float64) float64 { return math.Round(exponent*10)/10 + 0 }

// growth fits and judges the exponents in one unit. It reports false unless every
// member has a positive cost in that unit on both sides.
func (f family) growth(unit string, threshold float64) (Growth, bool) {
	g := Growth{Family: f.name, Package: f.members[0].Package, Unit: unit, Status: Same}
	meanLogSize := 0.0
	for _, size := range f.sizes {
		meanLogSize += math.Log(size) / float64(len(f.sizes))
	}
	// least and most hold a ratio of head to base for each size, taken from the ends
	// of its interval so that the exponent rises as little, or as much, as it can.
	var base, head, least, most []float64
	var largest Comparison
	for i, member := range f.members {
		c := member.Unit(unit)
		if c == nil || c.Base.Median <= 0 || c.Head.Median <= 0 {
			return Growth{}, false
		}
		largest = *c
		g.Points = append(g.Points, Point{f.sizes[i], c.Base.Median, c.Head.Median})
		low, high := 1+c.Low, 1+c.High
		if math.Log(f.sizes[i]) < meanLogSize {
			low, high = high, low
		}
		base, head = append(base, c.Base.Median), append(head, c.Head.Median)
		least, most = append(least, low), append(most, high)
	}
	exponent := func(costs []float64) float64 {
		k, _ := stats.FitPowerLaw(f.sizes, costs)
		return k
	}
	g.Base, g.Head = exponent(base), exponent(head)
	// Removing a fixed cost raises the exponent too. So if head is no slower at the largest
	// size, it must be steeper than linear, and on its way to being slower at a larger one.
	harmful := largest.Status == Worse || largest.Status == Unclear ||
		g.Head > 1+threshold && f.headWillOvertake(unit, threshold)
	switch rise := g.Head - g.Base; {
	case rise > threshold && harmful && largest.Status != Unclear && exponent(least) > threshold/2:
		g.Status = Worse
	case rise > threshold && harmful:
		g.Status = Unclear
	case rise < -threshold && largest.Status == Better && exponent(most) < -threshold/2:
		g.Status = Better
	}
	return g, true
}

// speedMargin is the factor by which a machine's speed may differ between the samples of
// one size and those of another, beyond what their intervals show.
const speedMargin = 1.1

// headWillOvertake reports whether head's cost rises faster than the base's, apart from
// any fixed cost. Subtracting the cost at the smallest size removes that from both. What
// is left must be larger on head, or have a higher exponent over the two largest sizes.
func (f family) headWillOvertake(unit string, threshold float64) bool {
	n := len(f.members)
	first, middle, last := f.members[0].Unit(unit), f.members[n-2].Unit(unit), f.members[n-1].Unit(unit)
	headLast, headMiddle := last.Head.Median-first.Head.Median, middle.Head.Median-first.Head.Median
	// The base is read as steep as noise allows, which is in head's favour.
	baseLast := last.Base.High*speedMargin - first.Base.Low/speedMargin
	baseMiddle := middle.Base.Low/speedMargin - first.Base.High*speedMargin
	if headLast > baseLast {
		return true
	}
	steeperBy := math.Pow(f.sizes[n-1]/f.sizes[n-2], threshold)
	return headMiddle > 0 && baseMiddle > 0 && headLast/headMiddle > steeperBy*baseLast/baseMiddle
}
