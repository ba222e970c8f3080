// Package render writes the result of a replay for people and programs to read.
package render

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
)

// replayBarWidth keeps a row with both bars within 80 columns.
const replayBarWidth = 20

// ReplayText writes a replay as a chart with a row a round, then its totals.
func ReplayText(w io.Writer, r *Replay) {
	fmt.Fprintf(w, "The %s loop on %s (corpus %s)\n", r.Impl, escape.Line(r.Source), r.Corpus)
	target := r.Target
	if r.Live {
		target = r.Model + " at " + target
	}
	fmt.Fprintf(w, "against %s\n", escape.Line(target))
	for _, note := range r.Notes {
		fmt.Fprintf(w, "Note: %s.\n", escape.Line(note))
	}
	replayChart(w, r)
	replayRuns(w, r.Runs)
	fmt.Fprintf(w, "\n%s.\n", r.Crossover)
	if r.Error != "" {
		fmt.Fprintln(w, "The replay stopped early: these are the rounds that finished.")
	}
	if r.SpanFile != "" {
		fmt.Fprintf(w, "Spans, for \"loopbench report\": %s\n", escape.Line(r.SpanFile))
	}
}

func replayChart(w io.Writer, r *Replay) {
	longest := 0.0
	for _, round := range r.Rounds {
		longest = max(longest, round.Rebuild, round.Model)
	}
	from := fmt.Sprintf("Means of %d warm runs", r.WarmRuns)
	switch r.WarmRuns {
	case 0:
		from = "The cold run"
	case 1:
		from = "The warm run"
	}
	fmt.Fprintf(w, "\n%s. Rebuild is build, count and encode.\n", from)
	fmt.Fprintf(w, "Both bars are on one scale: a full bar is %s ms.\n\n", replayMillis(longest))
	fmt.Fprintf(w, "%5s %9s %11s %*s %9s\n", "round", "prompt kB", "rebuild ms", replayBarWidth, "", "model ms")
	for _, round := range r.Rounds {
		row := fmt.Sprintf("%5d %9.1f %11s %-*s %9s %s", round.Round, float64(round.PromptBytes)/1e3,
			replayMillis(round.Rebuild), replayBarWidth, replayBar(round.Rebuild, longest),
			replayMillis(round.Model), replayBar(round.Model, longest))
		if c := r.Crossover; c != nil && !c.Extrapolated && c.Round == round.Round {
			fmt.Fprintln(w, "      -- client time passes model time --")
		}
		fmt.Fprintln(w, strings.TrimRight(row, " "))
	}
}

func replayRuns(w io.Writer, runs []ReplayRun) {
	const row = "%-10s %6v %10s %10s %10s %10s %10s %7s\n"
	fmt.Fprintf(w, "\n"+row, "run", "rounds", "build ms", "count ms", "encode ms", "model ms", "wall ms", "rebuild")
	for _, run := range runs {
		name, share := fmt.Sprint(run.Run), "-"
		if run.Cold {
			name += " (cold)"
		}
		if run.Wall > 0 {
			share = fmt.Sprintf("%.1f%%", 100*run.Rebuild/run.Wall)
		}
		fmt.Fprintf(w, row, name, run.Rounds, replayMillis(run.Build), replayMillis(run.Count), replayMillis(run.Encode),
			replayMillis(run.Model), replayMillis(run.Wall), share)
	}
}

func replayMillis(seconds float64) string { return fmt.Sprintf("%.2f", seconds*1e3) }

// replayBar draws a value to the nearest eighth of a cell.
func replayBar(value, full float64) string {
	if full <= 0 {
		return ""
	}
	eighths := int(math.Round(value / full * replayBarWidth * 8))
	return strings.Repeat("█", eighths/8) + [8]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
