package profiles

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A Culprit is the function in the user's modules whose cost per op grew most. Its
// cost is that of its own code, and of the code outside those modules that it calls.
type Culprit struct {
	Function   string  // with its import path
	File       string  // on head, with forward slashes
	Line       int     // where in the function the cost grew most
	Via        string  // the outside function called there, or "" if the cost is its own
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
	before, after := attribute(base, baseIndex, modules), attribute(head, headIndex, modules)
	function, ok := grewMost(before, after, functionCosts.total)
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

// A functionCosts is one function's cost, by the outside function that it called.
// The key is "" for its own code.
type functionCosts map[string]lineCosts

// total adds in a fixed order, so that equal costs give equal totals.
func (c lineCosts) total() (sum float64) {
	for _, cost := range slices.Sorted(maps.Values(c)) {
		sum += cost
	}
	return sum
}

func (a functionCosts) total() (sum float64) {
	for _, via := range slices.Sorted(maps.Keys(a)) {
		sum += a[via].total()
	}
	return sum
}

// attribute assigns each sample to the innermost frame in the user's modules, and
// returns the costs by function. Samples without such a frame, like the garbage
// collector's background work, are left out.
func attribute(side Side, index int, modules []string) map[string]functionCosts {
	own := newOwner(side, modules)
	costs := map[string]functionCosts{}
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
			if costs[f.function] == nil {
				costs[f.function] = functionCosts{}
			}
			if costs[f.function][via] == nil {
				costs[f.function][via] = lineCosts{}
			}
			costs[f.function][via][place{file, f.line}] += cost
			break
		}
	}
	return costs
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

// grownLine returns the line whose cost grew most. An edit renumbers lines, so the
// lines of before and after are paired by cost, the closest costs first.
func grownLine(before, after lineCosts) place {
	was, now := hottest(before), hottest(after)
	growth := maps.Clone(after)
	for unpaired := slices.Clone(now); len(was) > 0 && len(unpaired) > 0; {
		bestWas, bestNow, nearest := 0, 0, math.Inf(1)
		for i, a := range was {
			for j, b := range unpaired {
				if gap := math.Abs(after[b] - before[a]); gap < nearest {
					bestWas, bestNow, nearest = i, j, gap
				}
			}
		}
		growth[unpaired[bestNow]] -= before[was[bestWas]]
		was, unpaired = slices.Delete(was, bestWas, bestWas+1), slices.Delete(unpaired, bestNow, bestNow+1)
	}
	if len(now) == 0 {
		return place{}
	}
	return slices.MaxFunc(now, func(a, b place) int { return cmp.Compare(growth[a], growth[b]) })
}

// hottest returns the costliest lines. It returns few, since pairing takes cubic time.
func hottest(costs lineCosts) []place {
	const maxLines = 32
	places := slices.SortedFunc(maps.Keys(costs), func(a, b place) int {
		return cmp.Or(cmp.Compare(costs[b], costs[a]), cmp.Compare(a.line, b.line), cmp.Compare(a.file, b.file))
	})
	return places[:min(len(places), maxLines)]
}
