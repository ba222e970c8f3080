package policyfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/loopbench/loopbench/internal/verdict"
)

// Loosened returns a sentence for each way in which f may let more pass than base.
// It cannot tell whether two patterns match the same benchmark, and assumes that they do.
func (f File) Loosened(base File) []string {
	d := difference{base: base, head: f}
	if base.exists && !f.exists {
		d.addf("%s is deleted.", Name)
	}
	if f.Changed && !base.Changed {
		d.addf(`"changed" is turned on, so packages that a change cannot reach are not run.`)
	}
	if f.Prepare != base.Prepare {
		d.addf(`"prepare" goes from %s to %s.`, quotedOrNone(base.Prepare), quotedOrNone(f.Prepare))
	}
	skipped := setOf(base.Skip())
	for _, pattern := range f.Skip() {
		if !skipped[pattern] {
			d.addf(`Benchmarks that match "%s" are now skipped.`, pattern)
		}
	}
	for _, name := range thresholdNames() {
		d.threshold(name)
	}
	d.benchtimes()
	d.metrics()
	d.budgets()
	d.acceptances()
	return d.sentences
}

// AddsBudgets reports whether f has a budget that code within the budgets of base could break.
func (f File) AddsBudgets(base File) bool {
	reverse := difference{base: f, head: base}
	reverse.budgets()
	return reverse.sentences != nil
}

type difference struct {
	base, head File
	sentences  []string
}

func (d *difference) addf(format string, args ...any) {
	d.sentences = append(d.sentences, fmt.Sprintf(format, args...))
}

// forAll returns the thresholds of a benchmark that no item of the file matches.
func (f File) forAll() *verdict.Thresholds {
	p := verdict.Policy{Thresholds: verdict.DefaultThresholds()}.With(f.top)
	return &p.Thresholds
}

// A setting is the value that one item of "benchmarks" gives to one key.
type setting[T comparable] struct {
	selector string
	value    T
}

// settings returns the values that get finds in the file's items, in order and by selector.
func settings[T comparable](f File, get func(verdict.Override) (T, bool)) ([]setting[T], map[string]T) {
	var list []setting[T]
	bySelector := map[string]T{}
	for _, o := range f.overrides {
		if value, ok := get(o); ok {
			list, bySelector[o.String()] = append(list, setting[T]{o.String(), value}), value
		}
	}
	return list, bySelector
}

// threshold compares one threshold. An item overrides the top of the file and the items
// before it. So adding an item loosens if it is above any of those, and removing one
// loosens if it was below any.
func (d *difference) threshold(name string) {
	spell := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
	if isPercentage(name) {
		spell = verdict.FormatPercent
	}
	get := func(o verdict.Override) (float64, bool) { v, ok := o.Thresholds[name]; return v, ok }
	baseList, inBase := settings(d.base, get)
	headList, inHead := settings(d.head, get)
	highest, lowest := *d.base.forAll().ByFlag()[name], *d.head.forAll().ByFlag()[name]
	if lowest > highest {
		d.addf(`"%s" is raised from %s to %s.`, name, spell(highest), spell(lowest))
	}
	// Where no threshold of wall time is set, it follows that of CPU time.
	if _, fixed := get(d.head.top); name == verdict.WallThreshold && !fixed {
		followed := 0.0
		for _, o := range d.head.overrides {
			followed = max(followed, o.Thresholds[verdict.TimeThreshold])
		}
		if was, ok := get(d.base.top); ok && followed > was && lowest <= was {
			d.addf(`"%s" of %s is removed.`, name, spell(was))
		}
		highest = max(highest, followed)
	}
	for _, s := range baseList {
		if _, kept := inHead[s.selector]; !kept && s.value < highest {
			d.addf(`"%s" of %s for %s is removed.`, name, spell(s.value), s.selector)
		}
		highest = max(highest, s.value)
	}
	for _, s := range headList {
		if was, ok := inBase[s.selector]; ok && s.value > was {
			d.addf(`"%s" for %s is raised from %s to %s.`, name, s.selector, spell(was), spell(s.value))
		} else if !ok && s.value > lowest {
			d.addf(`"%s" for %s is set to %s.`, name, s.selector, spell(s.value))
		}
		lowest = min(lowest, s.value)
	}
	order(d, name, get)
}

// benchtimes reports any change, since a cost may show only in short samples or only in long ones.
func (d *difference) benchtimes() {
	compare := func(where string, was, now verdict.Benchtime) {
		if was != now {
			const unset = "the gate's choice"
			d.addf(`"benchtime"%s goes from %s to %s.`, where, cmp.Or(was.String(), unset), cmp.Or(now.String(), unset))
		}
	}
	compare("", d.base.top.Benchtime, d.head.top.Benchtime)
	get := func(o verdict.Override) (verdict.Benchtime, bool) {
		return o.Benchtime, o.Benchtime != verdict.Benchtime{}
	}
	_, inBase := settings(d.base, get)
	_, inHead := settings(d.head, get)
	for _, selector := range keysOf(inBase, inHead) {
		compare(" for "+selector, inBase[selector], inHead[selector])
	}
	order(d, "benchtime", get)
}

// order reports whether the items that set one key in both files have changed places.
func order[T comparable](d *difference, name string, get func(verdict.Override) (T, bool)) {
	was, inBase := settings(d.base, get)
	now, inHead := settings(d.head, get)
	was = slices.DeleteFunc(was, func(s setting[T]) bool { _, ok := inHead[s.selector]; return !ok })
	now = slices.DeleteFunc(now, func(s setting[T]) bool { _, ok := inBase[s.selector]; return !ok })
	if !slices.EqualFunc(was, now, func(a, b setting[T]) bool { return a.selector == b.selector }) {
		d.addf(`The items that set "%s" are in another order, and the last that matches a benchmark wins.`, name)
	}
}

func (d *difference) metrics() {
	direction := map[int]string{+1: "higher", -1: "lower"}
	for _, unit := range keysOf(d.base.metrics, d.head.metrics) {
		now, kept := d.head.metrics[unit]
		was, wasBetter := d.base.metrics[unit], d.base.better(unit)
		switch {
		case !kept:
			d.addf("The metric %s is removed.", unit)
		case wasBetter == -d.head.better(unit):
			d.addf("The metric %s is now better when %s, and was better when %s.",
				unit, direction[-wasBetter], direction[wasBetter])
		case now.Threshold > cmp.Or(was.Threshold, d.base.forAll().Time):
			d.addf("The threshold of the metric %s is raised to %s.", unit, verdict.FormatPercent(now.Threshold))
		case was.Threshold != 0 && now.Threshold == 0:
			d.addf("The metric %s loses its own threshold of %s.", unit, verdict.FormatPercent(was.Threshold))
		}
	}
}

// budgets need no order, since every budget that matches a benchmark holds.
func (d *difference) budgets() {
	limits := map[[2]string]verdict.Limit{}
	for _, b := range d.head.budgets {
		limits[[2]string{b.Selector.String(), b.Unit}] = b.Limit
	}
	for _, was := range d.base.budgets {
		if now, ok := limits[[2]string{was.Selector.String(), was.Unit}]; !ok {
			d.addf("The budget of %v for %v is removed.", was.Limit, was.Selector)
		} else if now.AtLeast != was.AtLeast || !was.Allows(now.Value) {
			d.addf("The budget for %v goes from %v to %v.", was.Selector, was.Limit, now)
		}
	}
}

func (d *difference) acceptances() {
	merged := d.base.acceptances()
	for _, a := range d.head.accept {
		if merged[a.Acceptance] {
			continue
		}
		text := fmt.Sprintf("A finding of kind %s is accepted for %s", a.Kind, a.Benchmark)
		if a.Kind == "" {
			text = "Any change in time, memory or a metric is accepted for " + a.Benchmark
		}
		if a.Package != "" {
			text += " in " + a.Package
		}
		if a.Kind.Sized() {
			text += ", up to " + a.Limit()
		}
		if a.reason != "" {
			text += fmt.Sprintf(", with the reason %.200q", a.reason)
		}
		d.addf("%s.", text)
	}
}

func quotedOrNone(text string) string {
	if text == "" {
		return "none"
	}
	return strconv.Quote(text)
}

func setOf(list []string) map[string]bool {
	set := map[string]bool{}
	for _, s := range list {
		set[s] = true
	}
	return set
}

// keysOf returns the keys that are in either map, in order.
func keysOf[T any](a, b map[string]T) []string {
	both := map[string]T{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return slices.Sorted(maps.Keys(both))
}
