package gate

import (
	"fmt"
	"math"
	"slices"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/stats"
)

// minSpan is the least ratio of a family's largest size to its smallest. Over a
// shorter span, a little noise is a large exponent.
const minSpan = 2

// judgeGrowth compares the exponents of each family in r.Benchmarks. Head is
// judged against base and not against theory, since caches bend the curve of
// linear code too.
func (r *Result) judgeGrowth() {
	var packages []string
	names := map[string][]string{}
	byID := map[ID]Benchmark{}
	for _, b := range r.Benchmarks {
		if names[b.Package] == nil {
			packages = append(packages, b.Package)
		}
		names[b.Package] = append(names[b.Package], b.Benchmark)
		byID[b.ID] = b
	}
	for _, pkg := range packages {
		for _, series := range benchfile.Group(names[pkg]) {
			f := family{name: series.Name}
			for _, p := range series.Points {
				f.sizes, f.members = append(f.sizes, p.Size), append(f.members, byID[ID{p.Name, pkg}])
			}
			if slices.Max(f.sizes) >= minSpan*slices.Min(f.sizes) {
				r.judgeFamily(f)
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

// judgeFamily makes at most one finding, from the steadiest unit that shows it.
func (r *Result) judgeFamily(f family) {
	var worst *Growth
	timed := false
	for _, unit := range []string{UnitCPU, UnitWall, "sec/op", UnitBytes} {
		g, ok := f.growth(unit, r.Thresholds.Growth)
		if !ok {
			continue
		}
		// A second clock adds only what the first cannot see, such as sleeps.
		repeats := unit != UnitBytes && timed
		timed = true
		if repeats && (g.Status != Worse || worst != nil && worst.Status == Worse) {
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
	summary := fmt.Sprintf("was about N^%.1f, now about N^%.1f", tidy(worst.Base), tidy(worst.Head))
	if worst.Unit == UnitBytes {
		summary += ", in bytes allocated"
	}
	if worst.Status == Unclear {
		summary += ", but the samples do not settle it"
	}
	r.add(worst.Status, Finding{ID: f.members[len(f.members)-1].ID, Kind: KindGrowth, Summary: summary, Growth: worst})
}

// tidy keeps a flat curve from reading "N^-0.0".
func tidy(exponent float64) float64 { return math.Round(exponent*10)/10 + 0 }

func (f family) growth(unit string, threshold float64) (Growth, bool) {
	g := Growth{Family: f.name, Package: f.members[0].Package, Unit: unit, Status: Same}
	middle := 0.0
	for _, size := range f.sizes {
		middle += math.Log(size) / float64(len(f.sizes))
	}
	// least and most are the ratios of head to base, within their intervals, that
	// make the exponent rise least and most.
	var base, head, least, most []float64
	var largest Comparison
	for i, member := range f.members {
		c := member.unit(unit)
		if c == nil || c.Base.Median <= 0 || c.Head.Median <= 0 {
			return Growth{}, false
		}
		largest = *c
		g.Points = append(g.Points, Point{f.sizes[i], c.Base.Median, c.Head.Median})
		low, high := 1+c.Low, 1+c.High
		if math.Log(f.sizes[i]) < middle {
			low, high = high, low
		}
		base, head, least, most = append(base, c.Base.Median), append(head, c.Head.Median), append(least, low), append(most, high)
	}
	exponent := func(costs []float64) float64 {
		fit, _ := stats.FitPowerLaw(f.sizes, costs)
		return fit.Exponent
	}
	g.Base, g.Head = exponent(base), exponent(head)
	// Taking a fixed cost away raises the exponent too. That is told from worse
	// growth by its being no slower at the top, and no more than linear.
	harmful := largest.Status == Worse || largest.Status == Unclear || g.Head > 1+threshold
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

func (b Benchmark) unit(unit string) *Comparison {
	if i := slices.IndexFunc(b.Units, func(c Comparison) bool { return c.Unit == unit }); i >= 0 {
		return &b.Units[i]
	}
	return nil
}
