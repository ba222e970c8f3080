package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/view"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/phases"
)

const (
	phasesBarWidth = 50
	// phasesRoundBars is the most rows that the chart by round has.
	phasesRoundBars = 12
)

// phasesMarks gives each well-known phase the same mark in every chart. Other
// phases get digits, and share the last when there are too many.
var phasesMarks = map[string]byte{
	"build": 'B', "encode": 'E', "count": 'C', "client": 'L', "connect": 'N', "model": '=', "decode": 'D',
	"tool": 'T', "embedding": 'V', "glue": 'G', "retry": 'R', "retry_wait": 'W', "unaccounted": '.',
}

const phasesSpareMarks = "123456789?"

type phasesBar struct {
	label string
	wall  float64
	times map[string]float64
}

// apportion splits total into whole parts that follow the weights, by largest remainder.
func apportion(weights []float64, total int) []int {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	parts, order, left := make([]int, len(weights)), make([]int, len(weights)), total
	if sum == 0 {
		return parts
	}
	exact := func(i int) float64 { return weights[i] / sum * float64(total) }
	for i := range weights {
		parts[i], order[i] = int(exact(i)), i
		left -= parts[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(exact(b)-float64(parts[b]), exact(a)-float64(parts[a])) })
	for _, i := range order[:min(left, len(order))] {
		parts[i]++
	}
	return parts
}

// phasesStep returns the time of one mark: the least round figure at which the
// longest bar fits. A slightly longer run then leaves the other rows unchanged.
func phasesStep(longest float64) float64 {
	least := max(longest, 1e-9) / phasesBarWidth
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 1.5, 2, 3, 4, 5, 7.5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// phasesChart draws stacked bars on one scale, with a legend.
func phasesChart(bars []phasesBar) string {
	var names []string
	longest := 0.0
	for _, bar := range bars {
		longest = max(longest, bar.wall)
		for name := range bar.times {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, phases.ComparePhases)
	names = slices.Compact(names)
	marks, spare := make([]byte, len(names)), 0
	var legend []string
	for i, name := range names {
		if marks[i] = phasesMarks[name]; marks[i] == 0 {
			marks[i] = phasesSpareMarks[min(spare, len(phasesSpareMarks)-1)]
			if spare++; spare > len(phasesSpareMarks) {
				continue
			} else if spare == len(phasesSpareMarks) {
				name = "others"
			}
		}
		legend = append(legend, string(marks[i])+" "+escape.Line(name))
	}
	step := phasesStep(longest)
	var rows [][]string
	for _, bar := range bars {
		weights := make([]float64, len(names))
		for i, name := range names {
			weights[i] = bar.times[name]
		}
		drawn := "|"
		for i, n := range apportion(weights, int(math.Round(bar.wall/step))) {
			drawn += strings.Repeat(string(marks[i]), n)
		}
		rows = append(rows, []string{escape.Line(bar.label), view.Duration(bar.wall), drawn})
	}
	return phasesAlign(rows, 1) + fmt.Sprintf("one mark is %s:  %s\n", view.Duration(step), strings.Join(legend, "  "))
}

func phasesByRun(s *phases.Summary) phasesSection {
	var bars []phasesBar
	for _, run := range s.ByRun {
		if run.Cold {
			run.Name += " (cold)"
		}
		bars = append(bars, phasesBar{run.Name, run.Wall, run.Times})
	}
	section := phasesSection{title: "Runs, by tool time", chart: phasesChart(bars)}
	if s.RunsLeftOut > 0 {
		section.lines = []string{fmt.Sprintf("Not drawn, but in every figure: %s with no more tool time than these.", view.Count(s.RunsLeftOut, "run"))}
	}
	return section
}

func phasesByRound(s *phases.Summary) phasesSection {
	if len(s.ByRound) == 0 {
		return phasesSection{}
	}
	var bars []phasesBar
	for group := range slices.Chunk(s.ByRound, (len(s.ByRound)+phasesRoundBars-1)/phasesRoundBars) {
		bar, count := phasesBar{label: strconv.Itoa(group[0].First), times: map[string]float64{}}, 0
		if last := group[len(group)-1].Last; last > group[0].First {
			bar.label += "-" + strconv.Itoa(last)
		}
		for _, row := range group {
			count += row.Count
		}
		for _, row := range group {
			weight := float64(row.Count) / float64(count)
			bar.wall += weight * row.Wall
			for name, seconds := range row.Times {
				bar.times[name] += weight * seconds
			}
		}
		bars = append(bars, bar)
	}
	section := phasesSection{title: "Mean round, by round number", chart: phasesChart(bars)}
	if s.NonInference.Share != nil {
		section.lines = []string{s.Crossover.String() + "."}
	}
	return section
}
