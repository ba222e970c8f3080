// Package phases reads the logs and traces of agent runs, and works out where
// the time went and what to fix first.
//
// Every input becomes rounds, each with a time for some phases, and every
// output is drawn from one [Summary]. Times are in seconds, and shares run from
// 0 to 1. A figure that the input cannot give is nil, never zero, and a doubt
// about the input travels with the result as a warning.
package phases

// Version is that of the JSON form of a [Summary] and a [Calculation].
const Version = 1

// A Summary is all that is known about a set of runs. Its strings may hold text
// from the input, so a view must escape them.
type Summary struct {
	Version int `json:"version"`
	// Finding is the result in one sentence.
	Finding string `json:"finding"`

	// Totals leave out cold runs, unless every run is cold.
	Totals
	// Cold holds the runs that the input marks as cold, if there are others too.
	Cold *Totals `json:"cold,omitempty"`

	// NonInference is (total − inference) / total, so it includes tools.
	NonInference Figure `json:"non_inference"`
	// Rebuild is the share of build, encode and count, so it leaves tools out.
	Rebuild Figure `json:"rebuild"`

	Prompts Prompts `json:"prompts"`
	// Growth is empty unless the input gives prompt sizes that vary.
	Growth []Growth `json:"growth"`

	// Advice has the largest saving first. It is empty if nothing is worth fixing.
	Advice []Advice `json:"advice"`
	// Remarks are sentences that judge the figures against rules of thumb.
	Remarks []string `json:"remarks"`

	// ByRun is sorted by tool time, longest first, with cold runs after the
	// rest. Of each kind it holds at most [MaxRunRows]; RunsLeftOut counts the others.
	ByRun       []RunRow `json:"by_run"`
	RunsLeftOut int      `json:"runs_left_out"`
	// ByRound has at most [MaxRoundRows] rows, in order. It is empty if no run
	// has a second round.
	ByRound []RoundRow `json:"by_round"`
	// Crossover is nil if client time does not pass model time, and no trend says it will.
	Crossover *Crossover `json:"crossover"`

	// Base is set by [Summary.Compare], and Budgets by [Summary.Check].
	Base    *Comparison    `json:"base,omitempty"`
	Budgets []BudgetResult `json:"budgets,omitempty"`

	Inputs []Input `json:"inputs"`
	Corpus string  `json:"corpus,omitempty"`
	// Notes say how the input was understood, such as the unit of bare numbers.
	Notes []string `json:"notes"`
	// Warnings say what was skipped or looks wrong.
	Warnings []string `json:"warnings"`

	// hasWall says that the input gives totals, so that no unaccounted time is a finding.
	hasWall bool
	// onlyTraces says that no round came from a span file or from timers.
	onlyTraces bool
}

// Bounds on the rows of a [Summary].
const (
	MaxRunRows   = 50
	MaxRoundRows = 60
)

// Totals sum up some runs.
type Totals struct {
	Runs             int     `json:"runs"`
	Rounds           int     `json:"rounds"`
	Wall             float64 `json:"wall_s"`
	ModelCalls       int64   `json:"model_calls"`
	Model            float64 `json:"model_s"`
	Tool             float64 `json:"tool_s"`
	PromptTokens     int64   `json:"prompt_tokens"`
	CompletionTokens int64   `json:"completion_tokens"`
	// Phases are in the order of a loop, then by name, and end with
	// "unaccounted" if there is any such time. Their shares sum to 1.
	Phases []Phase `json:"phases"`
}

// A Phase describes the time that one phase took, over the rounds that had it.
// Percentiles are by nearest rank.
type Phase struct {
	Name  string  `json:"name"`
	Count int     `json:"count"`
	Total float64 `json:"total_s"`
	Mean  float64 `json:"mean_s"`
	P50   float64 `json:"p50_s"`
	P95   float64 `json:"p95_s"`
	Share float64 `json:"share"`

	spread spread
}

// spread is what a comparison needs to know of a phase's noise.
type spread struct {
	low, high float64   // a 95% interval for the p95; high is +Inf if there are too few samples
	sample    []float64 // every time, or a random few of very many
}

// MinForP95 is the fewest samples whose p95 is not simply their largest.
const MinForP95 = 20

// A Figure is a share of wall time that is easily mistaken for another, so it
// carries its name and meaning.
type Figure struct {
	Label      string `json:"label"`
	Definition string `json:"definition"`
	// Share is nil if the input cannot give it. Note then says why.
	Share *float64 `json:"share"`
	Note  string   `json:"note,omitempty"`
}

// Prompts describes what was sent to the model.
type Prompts struct {
	// TokenRatio is prompt tokens for each generated token.
	TokenRatio *float64 `json:"token_ratio"`
	// Resent is the share of the prompts that an earlier request had already
	// sent. If ResentEstimated, it is an upper bound from prompt sizes alone.
	Resent          *float64 `json:"resent_share"`
	ResentEstimated bool     `json:"resent_estimated"`
	// Cached is the share of prompt tokens that the provider read from its cache.
	Cached *float64 `json:"cached_share"`
	// FirstToken is the mean time to the first token of a streamed reply.
	FirstToken *float64 `json:"first_token_mean_s"`
	Retries    int64    `json:"retries"`

	// IdenticalRebuilds and PrefixBreaks count cold runs too. They are nil
	// unless requests were compared when they were recorded.
	IdenticalRebuilds *int64 `json:"identical_rebuilds"`
	PrefixBreaks      *int64 `json:"prefix_breaks"`
	// BreakPaths has the commonest places where the prefix broke, commonest first.
	BreakPaths []BreakPath `json:"prefix_break_paths"`

	// uncompared counts the rounds whose requests were not compared, though others were.
	uncompared int
}

// A BreakPath is a place in a request, such as messages[0].content.
type BreakPath struct {
	Path  string `json:"path"`
	Count int64  `json:"count"`
}

// Growth says how the time of a phase in one round follows the prompt's size.
type Growth struct {
	Phase string `json:"phase"`
	// Unit is what the size is counted in: "bytes", "characters" or "tokens".
	Unit string `json:"unit"`
	// Shape is "no clear growth", "slower than linear", "linear",
	// "faster than linear" or "quadratic or worse".
	Shape string `json:"shape"`
	// Exponent is k in time ∝ size^k, for one round.
	Exponent float64 `json:"exponent"`
	// PerThousand is the time that 1,000 more units add, by a straight line.
	PerThousand float64 `json:"per_thousand_s"`
}

// Advice is what to do about one group of phases.
type Advice struct {
	// Target is "rebuild", "model", "tool", "glue and decode", or another phase's name.
	Target string `json:"target"`
	First  string `json:"first"`
	DoNot  string `json:"do_not"`
	// MaxSaving and MaxShare are what would be saved if the target took no time.
	MaxSaving float64 `json:"max_saving_s"`
	MaxShare  float64 `json:"max_saving_share"`
}

// A RunRow has the total times of one run.
type RunRow struct {
	Name   string  `json:"name"`
	Cold   bool    `json:"cold"`
	Rounds int     `json:"rounds"`
	Wall   float64 `json:"wall_s"`
	// Times is keyed by phase name, and sums to Wall.
	Times map[string]float64 `json:"phases_s"`
}

// A RoundRow has the mean times of the rounds numbered First to Last, over all
// runs in the totals.
type RoundRow struct {
	First int `json:"first"`
	Last  int `json:"last"`
	// Count is how many rounds the means are over.
	Count int     `json:"count"`
	Wall  float64 `json:"wall_s"`
	// Client is the time spent waiting for neither the model nor a tool.
	Client float64 `json:"client_s"`
	// Times is keyed by phase name, and sums to Wall.
	Times map[string]float64 `json:"phases_s"`
}

// A Comparison sets each phase's p95 against that of earlier runs.
type Comparison struct {
	Inputs []Input  `json:"inputs"`
	Phases []Change `json:"phases"`
}

// A Change is one phase, before and after.
type Change struct {
	Name string `json:"name"`
	// Before and After are p95s. One is nil if that side lacks the phase.
	Before      *float64 `json:"before_p95_s"`
	After       *float64 `json:"after_p95_s"`
	BeforeCount int      `json:"before_count"`
	AfterCount  int      `json:"after_count"`
	// Delta is After/Before − 1, or nil if that is undefined.
	Delta *float64 `json:"delta"`
	// Verdict is "slower", "faster", "within noise", "too few samples", "new" or "gone".
	Verdict     string `json:"verdict"`
	BeyondNoise bool   `json:"beyond_noise"`
	// Basis is the evidence for the verdict, in a few words.
	Basis string `json:"basis"`
}

// A BudgetResult says whether one budget held.
type BudgetResult struct {
	// Budget is as the user gave it, such as "--max-share build=20%".
	Budget string       `json:"budget"`
	Status BudgetStatus `json:"status"`
	// Detail gives the measured value, or why there is none.
	Detail string   `json:"detail"`
	Limit  float64  `json:"limit"`
	Actual *float64 `json:"actual"`
}

// A BudgetStatus is the outcome of one budget.
type BudgetStatus string

// The outcomes of a budget.
const (
	Kept       BudgetStatus = "kept"
	Broken     BudgetStatus = "broken"
	Unmeasured BudgetStatus = "not measured"
)

// An Input is one file that was read.
type Input struct {
	Name string `json:"name"`
	// Format is such as "span file", "CSV timers" or "Jaeger trace".
	Format string `json:"format"`
	// Records counts its rows or spans.
	Records int `json:"records"`
}
