package loop

import (
	"github.com/loopbench/loopbench/internal/stats"
	"github.com/loopbench/loopbench/span"
)

// resultVersion is the version of the JSON form of a [Result].
const resultVersion = 1

// A Result is the outcome of [Loop.Replay], and what "replay --json" prints.
type Result struct {
	Version int      `json:"version"`
	Impl    Impl     `json:"impl"`
	Source  string   `json:"source"`
	Corpus  string   `json:"corpus"`
	Notes   []string `json:"notes,omitempty"`
	// Target describes the stub, or is the address of a live endpoint.
	Target string `json:"target"`
	Live   bool   `json:"live"`
	Model  string `json:"model"`

	Runs []RunCost `json:"runs"`
	// Rounds are means over WarmRuns runs, or the cold run's rounds if that is 0.
	Rounds    []RoundCost      `json:"rounds"`
	WarmRuns  int              `json:"warm_runs"`
	Crossover *stats.Crossover `json:"crossover"`

	// Spans is every finished round as a span file. Whoever saves it sets SpanFile.
	Spans    []byte `json:"-"`
	SpanFile string `json:"span_file,omitempty"`
	// Error says why the replay stopped early, if it did.
	Error string `json:"error,omitempty"`
}

// A RunCost is the total of one run.
type RunCost struct {
	Run    int  `json:"run"`
	Cold   bool `json:"cold"`
	Rounds int  `json:"rounds"`
	Cost
}

// A RoundCost is the cost of one round.
type RoundCost struct {
	Round int `json:"round"`
	Cost
}

// A Cost is what a round or a run took. Times are in seconds.
type Cost struct {
	Build  float64 `json:"build_s"`
	Count  float64 `json:"count_s"`
	Encode float64 `json:"encode_s"`
	// Rebuild is the sum of the three above.
	Rebuild float64 `json:"rebuild_s"`
	// Client is all the time not spent waiting for the endpoint, Rebuild included.
	Client float64 `json:"client_s"`
	Model  float64 `json:"model_s"`
	// Wall also includes connecting, failed attempts and the waits after them.
	Wall float64 `json:"wall_s"`

	PromptBytes     int64 `json:"prompt_bytes"`
	PromptTokens    int64 `json:"prompt_tokens"`
	GeneratedTokens int64 `json:"completion_tokens"`
}

// RebuildShare returns Rebuild as a share of Wall. It is unknown if no time passed.
func (c Cost) RebuildShare() (share float64, known bool) { return c.Rebuild / c.Wall, c.Wall > 0 }

// SpanFileName returns the name to save Spans under. Live and unfinished replays
// have names of their own, so that a replay against the stub, or one that failed,
// never replaces spans that were paid for.
func (r *Result) SpanFileName() string {
	name := "replay-" + string(r.Impl)
	if r.Live {
		name += "-live"
	}
	if r.Error != "" {
		name += "-partial"
	}
	return name + ".jsonl"
}

// summarize fills in r's costs and crossover from one or more runs. The first run
// is cold, and the last may be unfinished.
func (r *Result) summarize(runs [][]span.Round) {
	for i, run := range runs {
		r.Runs = append(r.Runs, RunCost{Run: i + 1, Cold: i == 0, Rounds: len(run), Cost: costPerRun(run, 1)})
	}
	averaged := runs[1:]
	if n := len(averaged); n > 0 && len(averaged[n-1]) < len(runs[0]) {
		averaged = averaged[:n-1]
	}
	if r.WarmRuns = len(averaged); r.WarmRuns == 0 {
		averaged = runs[:1]
	}
	var costs []stats.RoundCost
	for i := range averaged[0] {
		var sameRound []span.Round
		for _, run := range averaged {
			sameRound = append(sameRound, run[i])
		}
		mean := costPerRun(sameRound, int64(len(averaged)))
		r.Rounds = append(r.Rounds, RoundCost{i + 1, mean})
		costs = append(costs, stats.RoundCost{Round: i + 1, Client: mean.Client, Model: mean.Model})
	}
	r.Crossover = stats.FindCrossover(costs)
}

// costPerRun adds up rounds, and divides by the number of runs that they came from.
func costPerRun(rounds []span.Round, runs int64) Cost {
	var c Cost
	for _, r := range rounds {
		seconds := func(phase string) float64 { return r.Phases[phase].Seconds() / float64(runs) }
		wall := r.Wall.Seconds() / float64(runs)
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
	c.PromptBytes /= runs
	c.PromptTokens /= runs
	c.GeneratedTokens /= runs
	return c
}
