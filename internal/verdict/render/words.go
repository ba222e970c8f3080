package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/view"

	"github.com/loopbench/loopbench/internal/gate"
)

// GateSentence returns the verdict and its main reason as one plain sentence.
// It holds names from the input, so it must be escaped like them.
func GateSentence(r *gate.Result) string {
	return gateTitle(r) + ": " + gateReason(r, func(s string) string { return s }, GateNamer(r))
}

func gateTitle(r *gate.Result) string {
	switch r.Verdict {
	case gate.Regression:
		return "Regression"
	case gate.Inconclusive:
		return "INCONCLUSIVE"
	}
	return "Pass"
}

// gateReason passes all text from the input through words or name.
func gateReason(r *gate.Result, words func(string) string, name func(gate.ID) string) string {
	switch {
	case len(r.Findings) > 0:
		// A change of exponent explains the slowdowns that come with it.
		f := r.Findings[max(0, slices.IndexFunc(r.Findings, func(f gate.Finding) bool { return f.Kind == gate.KindGrowth }))]
		reason := name(GateSubject(f))
		switch f.Kind {
		case gate.KindFailed:
			reason += " fails on head"
		case gate.KindGrowth, gate.KindMissing:
			reason += " " + words(f.Summary)
		default:
			reason = "in " + reason + ", " + words(f.Summary)
		}
		if others := gateDistinct(r.Findings) - 1; others > 0 {
			reason += "; " + view.Count(others, "other benchmark") + " got worse too"
		}
		return reason + "."
	case len(r.Inconclusive) > 0:
		return fmt.Sprintf("a regression in %s can be neither shown nor ruled out.", view.Count(gateDistinct(r.Inconclusive), "benchmark"))
	case len(r.Allowed) > 0:
		return fmt.Sprintf("%s got worse, which was allowed as deliberate.", view.Count(gateDistinct(r.Allowed), "benchmark"))
	case len(r.Benchmarks) == 0 && r.Shard != nil:
		return "this shard had no benchmark to compare."
	case len(r.Benchmarks) == 0 && len(r.New) > 0:
		return fmt.Sprintf("the base has no benchmarks yet to compare with; this change adds %d.", len(r.New))
	case len(r.Benchmarks) == 0:
		return "there was no benchmark to compare."
	case len(r.Improvements) > 0:
		return fmt.Sprintf("no regression in %s, and %d improved.", view.Count(len(r.Benchmarks), "benchmark"), gateDistinct(r.Improvements))
	}
	return fmt.Sprintf("no regression in %s.", view.Count(len(r.Benchmarks), "benchmark"))
}

// gateAdvice says what the reader can do about the verdict, if anything.
func gateAdvice(r *gate.Result) string {
	if r.Verdict == gate.Regression {
		return "If the change is deliberate, accept it with --allow."
	}
	if r.Verdict != gate.Inconclusive {
		return ""
	}
	advice := "This is not a pass. Run it again on a quieter machine"
	if r.Method == gate.MethodUnpaired {
		advice = "This is not a pass. Save more samples (go test -count 10), on a quiet machine"
	}
	if r.Strict {
		return advice + ". It fails the build because of --strict."
	}
	return advice + ". It fails the build only with --strict."
}

// GateSubject returns what a finding is about: for growth, the family of sizes.
func GateSubject(f gate.Finding) gate.ID {
	if f.Kind == gate.KindGrowth && f.Growth != nil {
		f.Benchmark = f.Growth.Family
	}
	return f.ID
}

// GateChange says what changed: "growth: was about N^1.0, now about N^2.0".
func GateChange(f gate.Finding) string { return string(f.Kind) + ": " + f.Summary }

// GateCulprit returns "history.Render at history/render.go:42", or "" if the
// finding has no culprit.
func GateCulprit(f gate.Finding) string {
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

// GateNamer returns a function that names a benchmark of r, with its package if
// r spans several.
func GateNamer(r *gate.Result) func(gate.ID) string {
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
	return func(id gate.ID) string {
		if id.Benchmark == "" {
			return cmp.Or(id.Package, "the package")
		}
		if len(packages) > 1 && id.Package != "" {
			return id.Benchmark + " in " + id.Package
		}
		return id.Benchmark
	}
}

func gateMethod(r *gate.Result) string {
	method := map[gate.Method]string{
		gate.MethodCPUAndWall: "CPU time in pairs that share a core, and wall time in alternating pairs",
		gate.MethodWall:       "wall time in alternating pairs",
		gate.MethodUnpaired:   "saved samples, unpaired",
	}[r.Method]
	if r.Shard != nil {
		method += fmt.Sprintf(" (shard %d of %d)", r.Shard.Index, r.Shard.Count)
	}
	return method
}

// GateFacts returns a line each on the two sides, the method and the machine.
func GateFacts(r *gate.Result) []string {
	facts := []string{"base: " + gateSide(r.Base), "head: " + gateSide(r.Head), "method: " + gateMethod(r)}
	if machine := view.Join(r.Head.Go, strings.Trim(r.Head.OS+"/"+r.Head.Arch, "/"), r.Head.CPU); machine != "" {
		facts = append(facts, "machine: "+machine)
	}
	return facts
}

func gateSide(s gate.Side) string {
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

// A GateSection is one of a result's lists of findings, with its heading.
type GateSection struct {
	Heading  string
	Findings []gate.Finding
}

// GateSections returns the lists that are not empty, the gravest first.
func GateSections(r *gate.Result) []GateSection {
	return slices.DeleteFunc([]GateSection{
		{"Regressions", r.Findings},
		{"Could not tell", r.Inconclusive},
		{"Allowed as deliberate", r.Allowed},
		{"Improved", r.Improvements},
	}, func(s GateSection) bool { return len(s.Findings) == 0 })
}

// gateGroups gathers the findings on each subject, with changes of exponent first.
func gateGroups(findings []gate.Finding) [][]gate.Finding {
	var groups [][]gate.Finding
	index := map[gate.ID]int{}
	for _, growth := range []bool{true, false} {
		for _, f := range findings {
			if growth != (f.Kind == gate.KindGrowth) {
				continue
			}
			i, ok := index[GateSubject(f)]
			if !ok {
				i, groups = len(groups), append(groups, nil)
				index[GateSubject(f)] = i
			}
			groups[i] = append(groups[i], f)
		}
	}
	return groups
}

// gateEvidence returns the culprits and the flame graphs of a group, each once.
func gateEvidence(group []gate.Finding) (culprits, flames []string) {
	for _, f := range group {
		if culprit := GateCulprit(f); culprit != "" && !slices.Contains(culprits, culprit) {
			culprits = append(culprits, culprit)
		}
		if f.Flame != "" && !slices.Contains(flames, f.Flame) {
			flames = append(flames, f.Flame)
		}
	}
	return culprits, flames
}

func gateDistinct(findings []gate.Finding) int {
	ids := map[gate.ID]bool{}
	for _, f := range findings {
		ids[f.ID] = true
	}
	return len(ids)
}
