package loop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"runtime"

	"github.com/loopbench/loopbench/span"
)

// A Recording is the finished rounds of some runs of a loop.
type Recording struct {
	// Runs holds each run's rounds. The first run is cold, and the last may be unfinished.
	Runs [][]span.Round
	// Spans is all of them as a span file.
	Spans []byte
}

// Replay plays the script runs times, and calls finished after each round. After
// an error, the recording still holds every round that finished.
func (l *Loop) Replay(ctx context.Context, impl Impl, runs int, finished func()) (*Recording, error) {
	r := new(Recording)
	for run := range runs {
		runtime.GC() // No run pays for the garbage of the one before.
		sink := &roundSink{finished: finished}
		// The recorder is not closed, as that would write a round that failed.
		recorder := span.NewRecorder(sink, span.Config{Run: fmt.Sprintf("%s-%d", impl, run+1), Cold: run == 0, Corpus: l.script.Hash})
		err := l.Run(ctx, impl, recorder)
		if len(sink.rounds) > 0 {
			r.Runs, r.Spans = append(r.Runs, sink.rounds), append(r.Spans, sink.lines.Bytes()...)
		}
		if err != nil {
			return r, fmt.Errorf("run %d, %w", run+1, err)
		}
	}
	return r, nil
}

// A roundSink keeps what a recorder writes, which is one round to a Write.
type roundSink struct {
	lines    bytes.Buffer
	rounds   []span.Round
	finished func()
}

func (s *roundSink) Write(line []byte) (int, error) {
	var round span.Round
	if err := json.Unmarshal(line, &round); err != nil {
		return 0, err
	}
	s.rounds = append(s.rounds, round)
	s.finished()
	return s.lines.Write(line)
}

// PromptTokens estimates the prompt tokens of all the requests of one run.
func (l *Loop) PromptTokens() (total int64) {
	const framing = 4 // a message's role and marks
	prompt, counted := l.encoding.Count(string(l.script.Tools)), 0
	for _, end := range l.script.Ends {
		for _, m := range l.script.History[counted:end] {
			prompt += framing + l.encoding.Count(m.Text())
		}
		counted = end
		total += int64(prompt)
	}
	return total
}

// A Cost is what a round or a run took. Times are in seconds.
type Cost struct {
	Build, Count, Encode float64
	// Rebuild is the sum of the three above.
	Rebuild float64
	// Client is all the time not spent waiting for the endpoint, Rebuild included.
	Client float64
	Model  float64
	// Wall also holds connecting, failed attempts and the waits after them.
	Wall float64

	PromptBytes, PromptTokens, GeneratedTokens int64
}

// Sum returns the cost of some rounds together.
func Sum(rounds []span.Round) Cost { return sumOver(rounds, 1) }

func sumOver(rounds []span.Round, divisor int64) Cost {
	var c Cost
	for _, r := range rounds {
		seconds := func(phase string) float64 { return r.Phases[phase].Seconds() / float64(divisor) }
		wall := r.Wall.Seconds() / float64(divisor)
		c.Build += seconds(span.Build)
		c.Count += seconds(span.Count)
		c.Encode += seconds(span.Encode)
		c.Model += seconds(span.Model)
		c.Client += wall - seconds(span.Model) - seconds(span.Connect) - seconds(span.Retry) - seconds(span.RetryWait)
		c.Wall += wall
		c.PromptBytes += r.PromptBytes
		c.PromptTokens += r.PromptTokens
		c.GeneratedTokens += r.GeneratedTokens
	}
	c.Rebuild = c.Build + c.Count + c.Encode
	c.PromptBytes, c.PromptTokens, c.GeneratedTokens = c.PromptBytes/divisor, c.PromptTokens/divisor, c.GeneratedTokens/divisor
	return c
}

// Typical returns the mean cost of each round over the warm runs that finished,
// and how many those are. With none, it returns the rounds of the cold run.
func (r *Recording) Typical() (rounds []Cost, warmRuns int) {
	if len(r.Runs) == 0 {
		return nil, 0
	}
	runs := r.Runs[1:]
	if n := len(runs); n > 0 && len(runs[n-1]) < len(r.Runs[0]) {
		runs = runs[:n-1]
	}
	if warmRuns = len(runs); warmRuns == 0 {
		runs = r.Runs[:1]
	}
	for i := range runs[0] {
		var same []span.Round
		for _, run := range runs {
			same = append(same, run[i])
		}
		rounds = append(rounds, sumOver(same, int64(len(same))))
	}
	return rounds, warmRuns
}
