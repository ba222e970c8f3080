package phases

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

const (
	// leastChange is the smallest that is called a change, however many samples
	// show it: two recordings differ by more than the rounds within one do.
	leastChange = 0.05
	// A p95's interval is open or very wide below this many samples.
	minForInterval = 200
	// minForRankTest is the fewest samples a side with which the test can reach rankAlpha.
	minForRankTest = 5
	rankAlpha      = 0.01
)

// Compare sets s.Base from a summary of earlier runs. It refuses runs of
// another corpus.
func (s *Summary) Compare(base *Summary) error {
	switch {
	case s.Corpus == base.Corpus:
	case s.Corpus == "" || base.Corpus == "":
		s.Warnings = append(s.Warnings, "only one side of the comparison has a corpus hash, so they may not have run the same input")
	default:
		return fmt.Errorf("the corpus hashes differ (%s before, %s after), so the runs cannot be compared: record both on the same corpus", base.Corpus, s.Corpus)
	}
	for _, warning := range base.Warnings {
		s.Warnings = append(s.Warnings, "base: "+warning)
	}
	for _, note := range base.Notes {
		if !slices.Contains(s.Notes, note) {
			s.Notes = append(s.Notes, "Base: "+note)
		}
	}
	var names []string
	for _, p := range slices.Concat(base.Phases, s.Phases) {
		names = append(names, p.Name)
	}
	slices.SortFunc(names, ComparePhases)
	s.Base = &Comparison{Inputs: base.Inputs}
	for _, name := range slices.Compact(names) {
		s.Base.Phases = append(s.Base.Phases, change(name, base.phase(name), s.phase(name)))
	}
	return nil
}

func change(name string, before, after *Phase) Change {
	c := Change{Name: name}
	if before != nil {
		c.Before, c.BeforeCount = &before.P95, before.Count
	}
	if after != nil {
		c.After, c.AfterCount = &after.P95, after.Count
	}
	switch {
	case before == nil:
		c.Verdict, c.Basis = "new", "not in the base"
		return c
	case after == nil:
		c.Verdict, c.Basis = "gone", "only in the base"
		return c
	}
	if delta := after.P95/before.P95 - 1; !math.IsInf(delta, 0) && !math.IsNaN(delta) {
		c.Delta = &delta
	}
	if min(before.Count, after.Count) < minForRankTest {
		c.Verdict, c.Basis = "too few samples", fmt.Sprintf("needs %d on each side", minForRankTest)
		return c
	}
	low, high := before, after
	if c.Verdict = "slower"; after.P95 < before.P95 {
		c.Verdict, low, high = "faster", after, before
	}
	if c.BeyondNoise, c.Basis = exceeds(high, low); !c.BeyondNoise {
		c.Verdict = "within noise"
	}
	return c
}

// exceeds reports whether the p95 of high is above that of low by more than noise.
func exceeds(high, low *Phase) (beyond bool, basis string) {
	switch {
	case high.P95 <= low.P95*(1+leastChange):
		return false, "under 5%"
	case high.spread.low > low.spread.high:
		return true, "95% intervals of the p95 are apart"
	case min(high.Count, low.Count) >= minForInterval:
		return false, "95% intervals of the p95 overlap"
	}
	// Too few rounds pin down a p95, but they can show that all rounds moved with it.
	sample := func(p *Phase) *benchmath.Sample {
		return benchmath.NewSample(slices.Clone(p.spread.sample), &benchmath.DefaultThresholds)
	}
	p := benchmath.AssumeNothing.Compare(sample(high), sample(low)).P
	switch {
	case p >= rankAlpha:
		return false, fmt.Sprintf("rank test over all rounds, p=%.2f", p)
	case high.P50 <= low.P50*(1+leastChange):
		return false, "the median did not move with it"
	}
	return true, "rank test over all rounds, p<0.01"
}
