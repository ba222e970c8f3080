package render

import (
	"fmt"
	"slices"

	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/view"
)

// Headline returns the verdict, its main reason and how much it covers, as one plain
// sentence. It holds names from the input, so it must be escaped like them.
func Headline(r *verdict.Result) string {
	return title(r) + ": " + explain(r, func(s string) string { return s }, namer(r))
}

func title(r *verdict.Result) string {
	switch r.Verdict {
	case verdict.Regression:
		return "Regression"
	case verdict.Inconclusive:
		return "INCONCLUSIVE"
	}
	return "Pass"
}

// explain returns the headline without its title. All text from r goes through words
// or name, which may escape it.
func explain(r *verdict.Result, words func(string) string, name func(verdict.ID) string) string {
	text := mainReason(r, words, name)
	if selected := r.Selected(); selected > 0 {
		text += fmt.Sprintf("; compared %s of %s%s",
			view.Number(int64(len(r.Benchmarks))), view.Count(selected, "benchmark"), wallOnly(r))
	}
	if len(r.Unchanged) > 0 {
		text += "; skipped " + view.Count(len(r.Unchanged), "package") + " that the change cannot reach"
	}
	return text + "."
}

func mainReason(r *verdict.Result, words func(string) string, name func(verdict.ID) string) string {
	switch {
	case len(r.Findings) > 0:
		// This is the finding that is listed first.
		f := verdict.GroupFindings(r.Findings)[0][0]
		reason := name(f.ReportedID())
		switch f.Kind {
		case verdict.KindFailed:
			reason += " fails on head"
		case verdict.KindGrowth, verdict.KindMissing, verdict.KindBudget:
			reason += " " + words(f.Summary)
		default:
			reason = "in " + reason + ", " + words(f.Summary)
		}
		if others := countBenchmarks(r.Findings) - 1; others > 0 {
			reason += ", and " + view.Count(others, "other benchmark") + " failed the gate too"
		}
		return reason
	case len(r.Inconclusive) > 0:
		doubtful := view.Count(countBenchmarks(r.Inconclusive), "benchmark")
		if !slices.ContainsFunc(r.Inconclusive, func(f verdict.Finding) bool { return f.Kind != verdict.KindChanged }) {
			return doubtful + " changed, not comparable"
		}
		return "a regression in " + doubtful + " can be neither shown nor ruled out"
	case len(r.Allowed) > 0:
		return view.Count(countBenchmarks(r.Allowed), "benchmark") + " got worse, which was allowed as deliberate"
	case len(r.Benchmarks) > 0 && len(r.Improvements) > 0:
		return "no regression, and " + view.Count(countBenchmarks(r.Improvements), "benchmark") + " improved"
	case len(r.Benchmarks) > 0:
		return "no regression"
	case r.Shard != nil:
		return "this shard had no benchmark to compare"
	case len(r.New) > 0:
		return "the base has nothing to compare with " + view.Count(len(r.New), "new benchmark")
	case len(r.Unchanged) > 0 && len(r.NotCompared) == 0:
		return "nothing needed measuring"
	}
	return "there was no benchmark to compare"
}

// wallOnly says which of the compared benchmarks lack the gate's more sensitive clock.
func wallOnly(r *verdict.Result) string {
	n := 0
	for _, b := range r.Benchmarks {
		if b.Unit(verdict.UnitCPU) == nil && (r.Method == verdict.MethodWall || b.Unit(verdict.UnitWall) != nil) {
			n++
		}
	}
	switch {
	case n == 0 || r.Method == verdict.MethodUnpaired:
		return ""
	case n == len(r.Benchmarks):
		return ", by wall time only and not CPU time"
	}
	return fmt.Sprintf(", %d of them by wall time only and not CPU time", n)
}

// advice says what the reader can do about the verdict, if anything.
func advice(r *verdict.Result) string {
	switch {
	case r.Verdict == verdict.Regression && len(acceptances(r)) > 0:
		return "If the change is deliberate, accept it in " + policyFile + ", or for one run with --allow."
	case r.Verdict == verdict.Regression:
		return "If the change is deliberate, accept it with --allow."
	case r.Verdict != verdict.Inconclusive:
		return ""
	}
	text := "This is not a pass. "
	noisy := slices.ContainsFunc(r.Inconclusive, func(f verdict.Finding) bool {
		return f.Change != nil || f.Growth != nil
	})
	if noisy && r.Method == verdict.MethodUnpaired {
		text += "Save more samples (go test -count 10), on a quiet machine. "
	} else if noisy {
		text += "Run it again on a quieter machine. "
	}
	if r.Strict {
		return text + "It fails the build because of --strict."
	}
	return text + "It fails the build only with --strict."
}
