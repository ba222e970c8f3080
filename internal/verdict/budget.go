package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/view"
)

// A Budget is a limit on what head measures in some benchmarks, whatever the base does.
type Budget struct {
	Selector
	Limit
}

// A Limit is the worst value that a unit may have.
type Limit struct {
	Unit  string  `json:"unit"`
	Value float64 `json:"limit"`
	// AtLeast says that higher is better, so that Value is a minimum.
	AtLeast bool `json:"at_least,omitempty"`
}

// An Overrun sets head's samples against the limit that they break.
type Overrun struct {
	Limit
	Head Summary `json:"head"`
}

// Allows reports whether v is within the limit.
func (l Limit) Allows(v float64) bool { return v == l.Value || (v > l.Value) == l.AtLeast }

// String describes the limit: "at most 0 allocs/op".
func (l Limit) String() string {
	if l.AtLeast {
		return "at least " + l.amount(l.Value)
	}
	return "at most " + l.amount(l.Value)
}

func (l Limit) amount(v float64) string {
	switch l.Unit {
	case UnitCPU:
		return view.Nanoseconds(v) + " of CPU time"
	case UnitWall:
		return view.Nanoseconds(v) + " of wall time"
	}
	return formatAmount(v) + " " + l.Unit
}

// Limits returns the strictest limit that p's budgets set on each unit of a benchmark.
func (p Policy) Limits(id ID) (limits []Limit) {
	for _, b := range p.Budgets {
		if !b.Matches(id) {
			continue
		}
		if i := slices.IndexFunc(limits, func(l Limit) bool { return l.Unit == b.Unit }); i < 0 {
			limits = append(limits, b.Limit)
		} else if limits[i].Allows(b.Value) {
			limits[i] = b.Limit
		}
	}
	return limits
}

// JudgeBudgets holds head's values of one benchmark, by unit, to limits. A limit is
// broken if the whole interval of the median is beyond it. It is inconclusive if only
// the median is, if the benchmark has no value in its unit, or if it is a limit on the
// better side of one of the metrics.
func (r *Result) JudgeBudgets(id ID, limits []Limit, head map[string][]float64, metrics map[string]Metric) {
	for _, l := range limits {
		f := Finding{ID: id, Kind: KindBudget}
		if len(head[l.Unit]) == 0 {
			f.Summary = fmt.Sprintf("has no result in %s, so its budget of %v was not checked", l.Unit, l)
			r.Add(Unclear, f)
			continue
		}
		// The policy file alone gives a limit its direction, so that a relaxed one can be told.
		if m, known := metrics[l.Unit]; known && m.HigherIsBetter != l.AtLeast {
			f.Summary = fmt.Sprintf("has a Unit line that contradicts its budget of %v: "+
				`give the unit's direction under "metrics" in the policy file`, l)
			r.Add(Unclear, f)
			continue
		}
		s := summarize(head[l.Unit])
		f.Budget = &Overrun{l, s}
		f.Summary = fmt.Sprintf("is at %s, and its budget is %v", l.amount(s.Median), l)
		switch {
		case l.Allows(s.Median):
		case l.Allows(s.best(l.AtLeast)):
			f.Summary += ", but the samples do not settle it"
			r.Add(Unclear, f)
		default:
			r.Add(Worse, f)
		}
	}
}

// CheckBudgetsRan reports the budgets that match none of the benchmarks that ran on head.
// Such a budget is inconclusive, unless leftOut says that its benchmarks may be among
// those that this run was told not to run.
func (r *Result) CheckBudgetsRan(budgets []Budget, ran []ID, leftOut func(Selector) bool) {
	var unchecked []string
	for _, b := range budgets {
		switch {
		case slices.ContainsFunc(ran, b.Matches):
		case leftOut(b.Selector):
			unchecked = append(unchecked, b.Selector.String())
		default:
			summary := fmt.Sprintf("matches no benchmark that ran, so its budget of %v was not checked", b.Limit)
			r.Add(Unclear, Finding{ID: ID{b.Bench, b.Package}, Kind: KindBudget, Summary: summary})
		}
	}
	if unchecked != nil {
		r.Notef("The budgets for %s were not checked, since this run has no benchmark that they match.",
			strings.Join(unique(unchecked), ", "))
	}
}
