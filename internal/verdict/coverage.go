package verdict

import (
	"fmt"
	"slices"
)

// Coverage is what a verdict does not rest on.
type Coverage struct {
	// NotCompared are the selected benchmarks of head that are not among the result's
	// Benchmarks. The two lists together are the "62" of "compared 40 of 62".
	NotCompared []Omission `json:"not_compared,omitempty"`
	// Unchanged are the packages with benchmarks that were not run, because the change
	// cannot reach them.
	Unchanged []string `json:"unchanged_packages,omitempty"`
	// Seen are the benchmarks that a shard found it could run, whichever shard was to
	// measure them. [Merge] checks that each was. A result that is no shard has none.
	Seen []ID `json:"seen,omitempty"`
}

// An Omission is a benchmark that was not compared.
type Omission struct {
	ID
	// Reason completes a sentence that starts with the benchmark's name: "fails on the base".
	Reason string `json:"reason"`
}

// The reasons that [Merge] tells from the others.
const (
	SkipsItself       = "skips itself on head"
	SkippedOnRequest  = "is skipped by --skip or the policy file"
	FailsWhenMeasured = "fails when it is measured"
)

// Omit records that a benchmark was not compared.
func (c *Coverage) Omit(id ID, reason string) {
	c.NotCompared = append(c.NotCompared, Omission{id, reason})
}

// Selected counts head's benchmarks, whether or not they were compared. A saved file or a
// result of an earlier release may know of one only through its finding.
func (r *Result) Selected() int {
	ids := slices.Clone(r.New)
	for _, b := range r.Benchmarks {
		ids = append(ids, b.ID)
	}
	for _, o := range r.NotCompared {
		ids = append(ids, o.ID)
	}
	for _, f := range slices.Concat(r.Findings, r.Allowed, r.Inconclusive) {
		if f.Kind == KindTime || f.Kind == KindFailed && f.Benchmark != wholePackage {
			ids = append(ids, f.ID)
		}
	}
	return len(unique(ids))
}

// checkCoverage checks that all, which is merged from shards, accounts exactly once for each
// benchmark that any of them saw. Shards of earlier releases do not say what they saw.
func checkCoverage(all *Result, shards []*Result) error {
	measured, explained := map[ID]int{}, map[ID]bool{}
	for _, b := range all.Benchmarks {
		measured[b.ID]++
	}
	for _, f := range slices.Concat(all.Findings, all.Allowed) {
		explained[f.ID] = true
	}
	for _, o := range all.NotCompared {
		// A failure on head would be a finding, so this one was on the base.
		if o.Reason == FailsWhenMeasured && len(measured)+len(all.Findings)+len(all.Allowed) == 0 {
			return fmt.Errorf("no verdict, since no shard compared anything: on the base, %s %s", o.Benchmark, o.Reason)
		}
		// That one runner skips a benchmark does not excuse it if another could run it.
		explained[o.ID] = explained[o.ID] || o.Reason != SkipsItself && o.Reason != SkippedOnRequest
	}
	for _, s := range shards {
		for _, id := range s.Seen {
			switch {
			case measured[id] > 1:
				return fmt.Errorf("no verdict, since more than one shard measured %s in %s: "+
					"run all shards again, with the same flags", id.Benchmark, id.Package)
			case measured[id] == 0 && !explained[id]:
				return fmt.Errorf("no verdict, since no shard measured %s in %s, which shard %v found: "+
					"give all shards the same flags and what the benchmark needs to run, or leave it out with --skip",
					id.Benchmark, id.Package, s.Shard)
			}
		}
	}
	return nil
}
