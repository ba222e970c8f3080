package render

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/view"
)

const (
	barWidth = 50
	// maxRoundBars is the most rows that the chart by round has.
	maxRoundBars = 12
)

// phaseMarks gives each well-known phase the same mark in every chart. Other
// phases get digits, and share the last when there are too many.
var phaseMarks = map[string]byte{
	"build": 'B', "encode": 'E', "count": 'C', "client": 'L', "connect": 'N', "model": '=', "decode": 'D',
	"tool": 'T', "embedding": 'V', "glue": 'G', "retry": 'R', "retry_wait": 'W', "unaccounted": '.',
}

const spareMarks = "123456789?"

// A bar is one row of a chart, in text or HTML.
type bar struct {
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
	remainder := func(i int) float64 { return exact(i) - float64(parts[i]) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(remainder(b), remainder(a)) })
	for _, i := range order[:min(left, len(order))] {
		parts[i]++
	}
	return parts
}

// markTime returns the time of one mark: the least round figure at which the
// longest bar fits. A slightly longer run then leaves the other rows unchanged.
func markTime(longest float64) float64 {
	least := max(longest, 1e-9) / barWidth
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 1.5, 2, 3, 4, 5, 7.5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// textChart draws stacked bars on one scale, with a legend.
func textChart(bars []bar) string {
	var names []string
	longest := 0.0
	for _, b := range bars {
		longest = max(longest, b.wall)
		for name := range b.times {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, phases.CompareNames)
	names = slices.Compact(names)
	marks, spare := make([]byte, len(names)), 0
	var legend []string
	for i, name := range names {
		if marks[i] = phaseMarks[name]; marks[i] == 0 {
			marks[i] = spareMarks[min(spare, len(spareMarks)-1)]
			if spare++; spare > len(spareMarks) {
				continue
			}
			if spare == len(spareMarks) {
				name = "others"
			}
		}
		legend = append(legend, string(marks[i])+" "+escape.Line(name))
	}
	step := markTime(longest)
	var rows [][]string
	for _, b := range bars {
		weights := make([]float64, len(names))
		for i, name := range names {
			weights[i] = b.times[name]
		}
		drawn := "|"
		for i, n := range apportion(weights, int(math.Round(b.wall/step))) {
			drawn += strings.Repeat(string(marks[i]), n)
		}
		rows = append(rows, []string{escape.Line(b.label), view.Duration(b.wall), drawn})
	}
	return view.Table(rows, 1) + "one mark is " + view.Duration(step) + ":  " + strings.Join(legend, "  ") + "\n"
}

func runBars(runs []phases.RunRow) []bar {
	var bars []bar
	for _, run := range runs {
		if run.Cold {
			run.Name += " (cold)"
		}
		bars = append(bars, bar{run.Name, run.Wall, run.Times})
	}
	return bars
}

// roundBars labels a row of several rounds with their range, written with dash.
func roundBars(rows []phases.RoundRow, dash string) []bar {
	var bars []bar
	for _, row := range rows {
		label := strconv.Itoa(row.First)
		if row.Last > row.First {
			label += dash + strconv.Itoa(row.Last)
		}
		bars = append(bars, bar{label, row.Wall, row.Times})
	}
	return bars
}

func runsSection(s *phases.Summary) section {
	sec := section{title: "Runs, by tool time", chart: textChart(runBars(s.ByRun))}
	if s.RunsLeftOut > 0 {
		runs := view.Count(s.RunsLeftOut, "run")
		sec.lines = []string{"Not drawn, but in every figure: " + runs + " with no more tool time than these."}
	}
	return sec
}

func roundsSection(s *phases.Summary) section {
	if len(s.ByRound) == 0 {
		return section{}
	}
	bars := roundBars(phases.MergeRounds(s.ByRound, maxRoundBars), "-")
	sec := section{title: "Mean round, by round number", chart: textChart(bars)}
	if s.NonInference.Share != nil {
		sec.lines = []string{s.Crossover.String() + "."}
	}
	return sec
}
