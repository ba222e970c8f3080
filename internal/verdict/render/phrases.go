package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/view"
)

// Headline returns the verdict and its main reason as one plain sentence.
// It holds names from the input, so it must be escaped like them.
func Headline(r *verdict.Result) string {
	return title(r) + ": " + mainReason(r, func(s string) string { return s }, namer(r))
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

// mainReason returns the main reason for the verdict. All text from r goes through words
// or name, which may escape it.
func mainReason(r *verdict.Result, words func(string) string, name func(verdict.ID) string) string {
	switch {
	case len(r.Findings) > 0:
		// This is the finding that is listed first.
		f := verdict.GroupFindings(r.Findings)[0][0]
		reason := name(f.ReportedID())
		switch f.Kind {
		case verdict.KindFailed:
			reason += " fails on head"
		case verdict.KindGrowth, verdict.KindMissing:
			reason += " " + words(f.Summary)
		default:
			reason = "in " + reason + ", " + words(f.Summary)
		}
		if others := countBenchmarks(r.Findings) - 1; others > 0 {
			reason += "; " + view.Count(others, "other benchmark") + " got worse too"
		}
		return reason + "."
	case len(r.Inconclusive) > 0:
		return fmt.Sprintf("a regression in %s can be neither shown nor ruled out.",
			view.Count(countBenchmarks(r.Inconclusive), "benchmark"))
	case len(r.Allowed) > 0:
		return fmt.Sprintf("%s got worse, which was allowed as deliberate.",
			view.Count(countBenchmarks(r.Allowed), "benchmark"))
	case len(r.Benchmarks) == 0 && r.Shard != nil:
		return "this shard had no benchmark to compare."
	case len(r.Benchmarks) == 0 && len(r.New) > 0:
		return fmt.Sprintf("the base has no benchmarks yet to compare with; this change adds %d.", len(r.New))
	case len(r.Benchmarks) == 0:
		return "there was no benchmark to compare."
	case len(r.Improvements) > 0:
		return fmt.Sprintf("no regression in %s, and %d improved.",
			view.Count(len(r.Benchmarks), "benchmark"), countBenchmarks(r.Improvements))
	}
	return fmt.Sprintf("no regression in %s.", view.Count(len(r.Benchmarks), "benchmark"))
}

// advice says what the reader can do about the verdict, if anything.
func advice(r *verdict.Result) string {
	if r.Verdict == verdict.Regression {
		return "If the change is deliberate, accept it with --allow."
	}
	if r.Verdict != verdict.Inconclusive {
		return ""
	}
	text := "This is not a pass. Run it again on a quieter machine"
	if r.Method == verdict.MethodUnpaired {
		text = "This is not a pass. Save more samples (go test -count 10), on a quiet machine"
	}
	if r.Strict {
		return text + ". It fails the build because of --strict."
	}
	return text + ". It fails the build only with --strict."
}

// describeChange says what changed: "growth: was about N^1.0, now about N^2.0".
func describeChange(f verdict.Finding) string { return string(f.Kind) + ": " + f.Summary }

// describeCulprit returns "history.Render at history/render.go:42", or "" if the
// finding has no culprit.
func describeCulprit(f verdict.Finding) string {
	if f.Culprit == "" {
		return ""
	}
	symbol, _, _ := strings.Cut(f.Culprit, "[")
	dir, _ := path.Split(symbol)
	culprit := f.Culprit[len(dir):]
	if f.File != "" {
		culprit += fmt.Sprintf(" at %s:%d", f.File, f.Line)
	}
	return culprit
}

// namer returns a function that names a benchmark of r, with its package if
// r spans several.
func namer(r *verdict.Result) func(verdict.ID) string {
	packages := map[string]bool{}
	for _, b := range r.Benchmarks {
		packages[b.Package] = true
	}
	for _, f := range slices.Concat(r.Findings, r.Allowed, r.Inconclusive) {
		packages[f.Package] = true
	}
	for _, id := range r.New {
		packages[id.Package] = true
	}
	return func(id verdict.ID) string {
		if id.Benchmark == "" {
			return cmp.Or(id.Package, "the package")
		}
		if len(packages) > 1 && id.Package != "" {
			return id.Benchmark + " in " + id.Package
		}
		return id.Benchmark
	}
}

func describeMethod(r *verdict.Result) string {
	method := map[verdict.Method]string{
		verdict.MethodCPUAndWall: "CPU time in pairs that share a core, and wall time in alternating pairs",
		verdict.MethodWall:       "wall time in alternating pairs",
		verdict.MethodUnpaired:   "saved samples, unpaired",
	}[r.Method]
	if r.Shard != nil {
		method += fmt.Sprintf(" (shard %d of %d)", r.Shard.Index, r.Shard.Count)
	}
	return method
}

// facts returns a line each on the two sides, the method and the machine.
func facts(r *verdict.Result) []string {
	lines := []string{
		"base: " + describeSide(r.Base), "head: " + describeSide(r.Head), "method: " + describeMethod(r),
	}
	if machine := view.Join(r.Head.Go, strings.Trim(r.Head.OS+"/"+r.Head.Arch, "/"), r.Head.CPU); machine != "" {
		lines = append(lines, "machine: "+machine)
	}
	return lines
}

func describeSide(s verdict.Side) string {
	var commit, corpus string
	if s.Commit != "" {
		commit = fmt.Sprintf("commit %.12s", s.Commit)
		if s.Dirty {
			commit += " with uncommitted changes"
		}
	}
	if s.Corpus != "" {
		corpus = "corpus " + s.Corpus
	}
	return view.Join(s.Name, commit, corpus)
}

// A section is one of a result's lists of findings, grouped by benchmark.
type section struct {
	Heading string
	Groups  [][]verdict.Finding
}

// sections returns the lists that are not empty, the most serious first.
func sections(r *verdict.Result) []section {
	return slices.DeleteFunc([]section{
		{"Regressions", verdict.GroupFindings(r.Findings)},
		{"Could not tell", verdict.GroupFindings(r.Inconclusive)},
		{"Allowed as deliberate", verdict.GroupFindings(r.Allowed)},
		{"Improved", verdict.GroupFindings(r.Improvements)},
	}, func(s section) bool { return len(s.Groups) == 0 })
}

// culpritsAndFlames returns the culprits and the flame graphs of a group, each once.
func culpritsAndFlames(group []verdict.Finding) (culprits, flames []string) {
	for _, f := range group {
		if culprit := describeCulprit(f); culprit != "" && !slices.Contains(culprits, culprit) {
			culprits = append(culprits, culprit)
		}
		if f.Flame != "" && !slices.Contains(flames, f.Flame) {
			flames = append(flames, f.Flame)
		}
	}
	return culprits, flames
}

func countBenchmarks(findings []verdict.Finding) int {
	ids := map[verdict.ID]bool{}
	for _, f := range findings {
		ids[f.ID] = true
	}
	return len(ids)
}
