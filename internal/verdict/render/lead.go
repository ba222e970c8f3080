package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/view"
)

// A lead tells where to look for the cause of a finding.
type lead struct {
	Label  string // "culprit" or "dependency"
	Name   string // the function and its place, or the module
	Detail string // follows Name directly, and may be ""
}

// leads returns the culprits and the dependencies of a group of findings, each once.
func leads(group []verdict.Finding) (all []lead) {
	add := func(l lead) {
		if !slices.Contains(all, l) {
			all = append(all, l)
		}
	}
	for _, f := range group {
		if f.Culprit != "" {
			add(culprit(f))
		}
		if d := f.Dependency; d != nil {
			add(lead{"dependency", d.Module, describeMove(*d)})
		}
	}
	return all
}

func (l lead) String() string { return l.Label + ": " + l.Name + l.Detail }

func culprit(f verdict.Finding) lead {
	symbol, _, _ := strings.Cut(f.Culprit, "[")
	dir, _ := path.Split(symbol)
	l := lead{Label: "culprit", Name: f.Culprit[len(dir):]}
	if f.File != "" {
		l.Name += fmt.Sprintf(" at %s:%d", f.File, f.Line)
	}
	var about []string
	if f.CulpritUnit != "" {
		about = append(about, "for "+verdict.UnitName(f.CulpritUnit))
	}
	if f.CulpritChanged {
		about = append(about, "edited by this change")
	}
	if about != nil {
		l.Detail = " (" + view.Join(about...) + ")"
	}
	return l
}

func describeMove(d verdict.Dependency) string {
	switch {
	case d.Base == "":
		return " was added, at " + d.Head
	case d.Head == "":
		return " was removed, from " + d.Base
	}
	return " moved from " + d.Base + " to " + d.Head
}

// flames returns the flame graphs of a group of findings, each once.
func flames(group []verdict.Finding) (names []string) {
	for _, f := range group {
		if f.Flame != "" && !slices.Contains(names, f.Flame) {
			names = append(names, f.Flame)
		}
	}
	return names
}
