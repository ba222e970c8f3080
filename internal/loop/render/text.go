// Package render writes a [loop.Result] as a chart and a table for a terminal,
// and a [loop.Estimate] as the notice that precedes a live replay.
package render

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/loop"
	"github.com/loopbench/loopbench/internal/view"
)

// barWidth keeps a row with both bars within 80 columns.
const barWidth = 20

// Text writes a replay as a chart with a row for each round, then each run's totals.
func Text(w io.Writer, r *loop.Result) {
	fmt.Fprintf(w, "The %s loop on %s (corpus %s)\n", r.Impl, escape.Line(r.Source), r.Corpus)
	target := r.Target
	if r.Live {
		target = r.Model + " at " + target
	}
	fmt.Fprintf(w, "against %s\n", escape.Line(target))
	for _, note := range r.Notes {
		fmt.Fprintf(w, "Note: %s.\n", escape.Line(note))
	}
	writeChart(w, r)
	writeRuns(w, r.Runs)
	fmt.Fprintf(w, "\n%s.\n", r.Crossover)
	if r.Error != "" {
		fmt.Fprintln(w, "The replay stopped early: these are the rounds that finished.")
	}
	if r.SpanFile != "" {
		fmt.Fprintf(w, "Spans, for \"loopbench report\": %s\n", escape.Line(r.SpanFile))
	}
}

func writeChart(w io.Writer, r *loop.Result) {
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
	fmt.Fprintf(w, "Both bars are on one scale: a full bar is %s.\n\n", view.Duration(longest))
	rows := [][]string{{"round", "prompt", "rebuild", "", "model", ""}}
	for _, round := range r.Rounds {
		if c := r.Crossover; c != nil && !c.Extrapolated && c.Round == round.Round {
			rows = append(rows, []string{"       -- client time passes model time --"})
		}
		rows = append(rows, []string{
			strconv.Itoa(round.Round), view.Bytes(float64(round.PromptBytes)),
			view.Duration(round.Rebuild), bar(round.Rebuild, longest),
			view.Duration(round.Model), bar(round.Model, longest),
		})
	}
	fmt.Fprint(w, view.Table(rows, 0, 1, 2, 4))
}

func writeRuns(w io.Writer, runs []loop.RunCost) {
	rows := [][]string{{"run", "rounds", "build", "count", "encode", "model", "wall", "rebuild"}}
	for _, run := range runs {
		name, rebuild := strconv.Itoa(run.Run), "-"
		if run.Cold {
			name += " (cold)"
		}
		if share, known := run.RebuildShare(); known {
			rebuild = view.Percent(share)
		}
		rows = append(rows, []string{
			name, strconv.Itoa(run.Rounds), view.Duration(run.Build), view.Duration(run.Count),
			view.Duration(run.Encode), view.Duration(run.Model), view.Duration(run.Wall), rebuild,
		})
	}
	fmt.Fprint(w, "\n", view.Table(rows, 1, 2, 3, 4, 5, 6, 7))
}

// bar draws a value to the nearest eighth of a cell.
func bar(value, full float64) string {
	if full <= 0 {
		return ""
	}
	eighths := int(math.Round(value / full * barWidth * 8))
	return strings.Repeat("█", eighths/8) + [8]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// Estimate tells the user what a replay is about to send to a live endpoint.
func Estimate(w io.Writer, e loop.Estimate) {
	fmt.Fprintf(w, "This sends %d requests to %s, for the model %s:\n",
		e.Requests, escape.Line(e.Address), escape.Line(e.Model))
	fmt.Fprintf(w, "about %d prompt tokens, and at most %d generated tokens, not counting retries.\n",
		e.PromptTokens, e.MaxGeneratedTokens)
	if !e.HasKey {
		fmt.Fprintln(w, "LLM_API_KEY is not set, so the requests carry no key.")
	} else if !e.Encrypted {
		fmt.Fprintln(w, "The URL is not https, so the key travels unencrypted.")
	}
}
