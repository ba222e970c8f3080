package profiles

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A Culprit is the function of the user's own whose cost per op grew most. Its
// cost is that of its own code and of all the foreign code that it calls.
type Culprit struct {
	Function   string  // with its import path
	File       string  // on head, with forward slashes
	Line       int     // where in the function the cost grew most
	Via        string  // the foreign function called there, or "" for its own code
	Base, Head float64 // per op
	Unit       string  // pprof's: "nanoseconds", "bytes" or "count"
}

// Blame finds the culprit for one sample type among the functions of the given
// modules. It returns nil if none of them grew. For a slowdown in wall time
// alone, see [Waits] and [BlameWait].
func Blame(base, head Side, sampleType string, modules ...string) (*Culprit, error) {
	baseIndex, headIndex, err := sharedIndex(base.Profile, head.Profile, sampleType)
	if err != nil {
		return nil, err
	}
	before, after := charge(base, baseIndex, modules), charge(head, headIndex, modules)
	function, ok := grewMost(before, after, account.total)
	if !ok {
		return nil, nil
	}
	was, now := before[function], after[function]
	via, _ := grewMost(was, now, lineCosts.total)
	at := grownLine(was[via], now[via])
	return &Culprit{
		Function: function, File: at.file, Line: at.line, Via: via,
		Base: was.total(), Head: now.total(), Unit: head.Profile.SampleType[headIndex].Unit,
	}, nil
}

type place struct {
	file string
	line int
}

type lineCosts map[place]float64

// An account is one function's cost, by the foreign function that it went to.
type account map[string]lineCosts

// Sums run in a fixed order, so that equal costs give equal totals.
func (c lineCosts) total() (sum float64) {
	for _, cost := range slices.Sorted(maps.Values(c)) {
		sum += cost
	}
	return sum
}

func (a account) total() (sum float64) {
	for _, via := range slices.Sorted(maps.Keys(a)) {
		sum += a[via].total()
	}
	return sum
}

// charge gives each sample to the own frame nearest its leaf. Samples without
// one, such as the collector's background work, go to nobody.
func charge(side Side, index int, modules []string) map[string]account {
	own := newOwner(side, modules)
	accounts := map[string]account{}
	for sample, cost := range side.samples(index) {
		via := ""
		for f := range frames(sample) {
			file, ok := own.file(f)
			if !ok {
				via = f.function
				continue
			}
			if via == "runtime.asyncPreempt" { // an interruption, not a call
				via = ""
			}
			f.function = enclosing(f.function)
			if accounts[f.function] == nil {
				accounts[f.function] = account{}
			}
			if accounts[f.function][via] == nil {
				accounts[f.function][via] = lineCosts{}
			}
			accounts[f.function][via][place{file, f.line}] += cost
			break
		}
	}
	return accounts
}

func grewMost[V any](before, after map[string]V, total func(V) float64) (key string, ok bool) {
	most := 0.0
	for _, k := range slices.Sorted(maps.Keys(after)) {
		if growth := total(after[k]) - total(before[k]); growth > most {
			key, most = k, growth
		}
	}
	return key, most > 0
}

// grownLine returns the line of after that before explains least. An edit moves
// lines, so they are paired by cost, nearest first, and not by number.
func grownLine(before, after lineCosts) place {
	was, now := hottest(before), hottest(after)
	growth := maps.Clone(after)
	for open := slices.Clone(now); len(was) > 0 && len(open) > 0; {
		bestWas, bestNow, nearest := 0, 0, math.Inf(1)
		for i, a := range was {
			for j, b := range open {
				if gap := math.Abs(after[b] - before[a]); gap < nearest {
					bestWas, bestNow, nearest = i, j, gap
				}
			}
		}
		growth[open[bestNow]] -= before[was[bestWas]]
		was, open = slices.Delete(was, bestWas, bestWas+1), slices.Delete(open, bestNow, bestNow+1)
	}
	if len(now) == 0 {
		return place{}
	}
	return slices.MaxFunc(now, func(a, b place) int { return cmp.Compare(growth[a], growth[b]) })
}

func hottest(costs lineCosts) []place {
	const enough = 32
	places := slices.SortedFunc(maps.Keys(costs), func(a, b place) int {
		return cmp.Or(cmp.Compare(costs[b], costs[a]), cmp.Compare(a.line, b.line), cmp.Compare(a.file, b.file))
	})
	return places[:min(len(places), enough)]
}
