package render

import "github.com/loopbench/loopbench/internal/phases"

// ReplayVersion is the version of a [Replay] as JSON.
const ReplayVersion = 1

// A Replay is the result of driving the reference loop.
type Replay struct {
	Version int      `json:"version"`
	Impl    string   `json:"impl"`
	Source  string   `json:"source"`
	Corpus  string   `json:"corpus"`
	Notes   []string `json:"notes,omitempty"`
	// Target describes the stub, or is the address of a live endpoint.
	Target string `json:"target"`
	Live   bool   `json:"live"`
	Model  string `json:"model"`

	Runs []ReplayRun `json:"runs"`
	// Rounds are means over WarmRuns runs, or the cold run's if that is 0.
	Rounds    []ReplayRound     `json:"rounds"`
	WarmRuns  int               `json:"warm_runs"`
	Crossover *phases.Crossover `json:"crossover"`

	SpanFile string `json:"span_file,omitempty"`
	// Error says why the replay stopped early, if it did.
	Error string `json:"error,omitempty"`
}

// A ReplayRun is the total of one run.
type ReplayRun struct {
	Run    int  `json:"run"`
	Cold   bool `json:"cold"`
	Rounds int  `json:"rounds"`
	ReplayCost
}

// A ReplayRound is one row of the chart.
type ReplayRound struct {
	Round int `json:"round"`
	ReplayCost
}

// A ReplayCost is what a round or a run took.
type ReplayCost struct {
	Build   float64 `json:"build_s"`
	Count   float64 `json:"count_s"`
	Encode  float64 `json:"encode_s"`
	Rebuild float64 `json:"rebuild_s"` // the three above
	Client  float64 `json:"client_s"`  // all but waiting for the endpoint
	Model   float64 `json:"model_s"`
	Wall    float64 `json:"wall_s"`

	PromptBytes     int64 `json:"prompt_bytes"`
	PromptTokens    int64 `json:"prompt_tokens"`
	GeneratedTokens int64 `json:"completion_tokens"`
}
