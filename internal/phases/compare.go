package phases

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rounds"
)

// A Comparison sets each phase's p95, and the use of the prompt cache, against those of earlier runs.
type Comparison struct {
	Inputs []rounds.Input `json:"inputs"`
	Phases []Change       `json:"phases"`
	// Cache has the figures of the prompt cache that either side knows.
	Cache []CacheChange `json:"cache"`
}

// A Change is one phase, before and after.
type Change struct {
	Name string `json:"name"`
	// Before and After are p95s. One is nil if that side lacks the phase.
	Before      *float64 `json:"before_p95_s"`
	After       *float64 `json:"after_p95_s"`
	BeforeCount int      `json:"before_count"`
	AfterCount  int      `json:"after_count"`
	// Delta is After/Before − 1, or nil if that is undefined.
	Delta *float64 `json:"delta"`
	// Verdict is "slower", "faster", "within noise", "too few samples", "new" or "gone".
	Verdict     string `json:"verdict"`
	BeyondNoise bool   `json:"beyond_noise"`
	// Basis is the evidence for the verdict, in a few words.
	Basis string `json:"basis"`
}

// A CacheChange is one figure of a [Cache], before and after. Counts of tokens
// are exact, so it needs no verdict on noise.
type CacheChange struct {
	// Name is the figure's key in a Cache, or "lost_tokens." and a cause.
	Name  string `json:"name"`
	Label string `json:"label"`
	// Unit is "tokens", "share" or "usd".
	Unit string `json:"unit"`
	// A side is nil if its input cannot give the figure. Difference is After − Before.
	Before     *float64 `json:"before"`
	After      *float64 `json:"after"`
	Difference *float64 `json:"difference"`
}

const (
	// minChange is the smallest difference that counts, however many samples show
	// it, since two recordings differ by more than the rounds within one do.
	minChange = 0.05
	// A p95's interval is open or very wide below this many samples.
	minForInterval = 200
	// minForRankTest is the fewest samples on each side with which the rank test can reach rankAlpha.
	minForRankTest = 5
	rankAlpha      = 0.01
)

// Compare sets s.Base from a summary of earlier runs. It refuses runs of
// another corpus.
func (s *Summary) Compare(base *Summary) error {
	switch {
	case s.Corpus == base.Corpus:
	case s.Corpus == "" || base.Corpus == "":
		s.Warnings = append(s.Warnings,
			"only one side of the comparison has a corpus hash, so they may not have run the same input")
	default:
		return fmt.Errorf("the corpus hashes differ (%s before, %s after), so the runs cannot be compared: "+
			"record both on the same corpus", base.Corpus, s.Corpus)
	}
	for _, warning := range base.Warnings {
		s.Warnings = append(s.Warnings, "base: "+warning)
	}
	for _, note := range slices.Concat(base.Notes, base.Cache.Notes) {
		if !slices.Contains(s.Notes, note) && !slices.Contains(s.Cache.Notes, note) {
			s.Notes = append(s.Notes, "Base: "+note)
		}
	}
	var names []string
	for _, p := range slices.Concat(base.Phases, s.Phases) {
		names = append(names, p.Name)
	}
	slices.SortFunc(names, CompareNames)
	s.Base = &Comparison{Inputs: base.Inputs, Cache: cacheChanges(&base.Cache, &s.Cache)}
	for _, name := range slices.Compact(names) {
		s.Base.Phases = append(s.Base.Phases, change(name, base.Phase(name), s.Phase(name)))
	}
	return nil
}

func cacheChanges(before, after *Cache) []CacheChange {
	changes := []CacheChange{}
	add := func(name, label, unit string, before, after *float64) {
		c := CacheChange{Name: name, Label: label, Unit: unit, Before: before, After: after}
		if before != nil && after != nil {
			c.Difference = new(*after - *before)
		}
		if before != nil || after != nil {
			changes = append(changes, c)
		}
	}
	addTokens := func(name, label string, before, after *int64) {
		float := func(n *int64) *float64 {
			if n == nil {
				return nil
			}
			return new(float64(*n))
		}
		add(name, label, "tokens", float(before), float(after))
	}
	add("cached_share", "cached share", "share", before.CachedShare, after.CachedShare)
	add("possible_share", "most that was possible", "share", before.PossibleShare, after.PossibleShare)
	addTokens("read_tokens", "tokens read", before.Read, after.Read)
	addTokens("write_tokens", "tokens written", before.Written, after.Written)
	addTokens("lost_tokens", "tokens lost", before.Lost, after.Lost)
	var causes []promptcache.Cause
	for _, c := range slices.Concat(before.Causes, after.Causes) {
		if !slices.Contains(causes, c.Cause) && len(causes) < MaxShownCauses {
			causes = append(causes, c.Cause)
			addTokens("lost_tokens."+string(c.Cause), "lost: "+nameOf(c.Cause),
				before.lostTo(c.Cause), after.lostTo(c.Cause))
		}
	}
	add("lost_share", "lost share", "share", before.LostShare, after.LostShare)
	add("lost_bill_share", "lost share of the input bill", "share", before.LostBillShare, after.LostBillShare)
	add("cost_usd", "bill", "usd", before.Cost, after.Cost)
	add("lost_usd", "money lost", "usd", before.LostCost, after.LostCost)
	return changes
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
	case high.P95 <= low.P95*(1+minChange):
		return false, "under 5%"
	case high.p95Low > low.p95High:
		return true, "95% intervals of the p95 are apart"
	case min(high.Count, low.Count) >= minForInterval:
		return false, "95% intervals of the p95 overlap"
	}
	// There are too few rounds to estimate a p95, but they can still show that the whole distribution moved.
	sample := func(p *Phase) *benchmath.Sample {
		return benchmath.NewSample(slices.Clone(p.sample), &benchmath.DefaultThresholds)
	}
	p := benchmath.AssumeNothing.Compare(sample(high), sample(low)).P
	switch {
	case p >= rankAlpha:
		return false, fmt.Sprintf("rank test over all rounds, p=%.2f", p)
	case high.P50 <= low.P50*(1+minChange):
		return false, "the median did not move with it"
	}
	return true, "rank test over all rounds, p<0.01"
}
