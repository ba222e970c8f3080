package render

// RunVersion is the version of the JSON form of a [Run].
const RunVersion = 1

// A Run is the finished result of "loopbench run". Times are in nanoseconds.
// File names are relative to the output folder, with forward slashes.
type Run struct {
	Version int `json:"version"`
	// Finding is the result in one sentence.
	Finding  string      `json:"finding"`
	Families []RunFamily `json:"families"`
	// Warnings are doubts about the figures, each a sentence.
	Warnings []string `json:"warnings,omitempty"`

	// ResultsFile holds every sample, in Go's benchmark format.
	ResultsFile string `json:"results_file"`
	// JSONFile holds this value.
	JSONFile string `json:"json_file"`

	Corpus    RunCorpus `json:"corpus"`
	GoVersion string    `json:"go_version"`
	Platform  string    `json:"platform"` // "linux/amd64"
	CPU       string    `json:"cpu"`      // "" if unknown
	Procs     int       `json:"procs"`    // GOMAXPROCS
	// Commit is the revision of loopbench that was measured, or else its version.
	Commit string `json:"commit"`
}

// A RunCorpus says what history was measured.
type RunCorpus struct {
	Name string `json:"name"` // "generated", or the user's file
	Hash string `json:"hash"`
	Note string `json:"note,omitempty"` // how a short transcript was extended
}

// A RunFamily is one job of a loop, done in several ways.
type RunFamily struct {
	Name  string `json:"name"`  // "Rebuild"
	About string `json:"about"` // the job, in a few words
	// SizeUnit is what a point's Size counts: "messages", "deltas" or "bytes".
	SizeUnit string `json:"size_unit"`
	// Baseline and Fast name the forms that a speed-up compares.
	Baseline string `json:"baseline"`
	Fast     string `json:"fast"`
	// Edits has "append" first, where it was run.
	Edits []RunEdit `json:"edits"`
}

// A RunEdit is a family's forms under one workload: one table, or one chart.
type RunEdit struct {
	// Name is what the loop does to its history each turn ("append", "last",
	// "drop" or "rerender"), a cache's hit rate ("hit=50"), or "" in a family
	// with one workload.
	Name  string    `json:"name"`
	Forms []RunForm `json:"forms"`
	// SpeedUps has an entry, by rising size, wherever both the family's baseline
	// and its fast form were measured.
	SpeedUps []RunSpeedUp `json:"speedups,omitempty"`
}

// A RunSpeedUp is the baseline's median time over the fast form's. Below 1, the
// fast form loses.
type RunSpeedUp struct {
	Size   int     `json:"size"`
	Factor float64 `json:"factor"`
}

// A RunForm is one way to do a family's job.
type RunForm struct {
	Name   string     `json:"impl"`
	Points []RunPoint `json:"points"` // by rising size
	// Exponent is k in the fit "time per turn grows as size^k", or nil with only
	// one size. The exponent per op is one more, where turns grow with size.
	Exponent *float64 `json:"exponent_per_turn,omitempty"`
	// Profile is set under one edit of each form: the first that was run.
	Profile *RunProfile `json:"profile,omitempty"`
}

// A RunPoint is one benchmark: the medians of its samples.
type RunPoint struct {
	Benchmark string  `json:"benchmark"` // the full name, as "go test -bench" takes it
	Size      int     `json:"size"`
	Turns     int     `json:"turns"` // in one op
	Samples   int     `json:"samples"`
	Median    float64 `json:"ns_per_turn"`
	// The true median lies from Low to High with probability Confidence. That is
	// 0.95 or more from six samples on. With fewer, the interval is their range,
	// and with one it is the point itself, with confidence 0.
	Low        float64 `json:"ns_per_turn_low"`
	High       float64 `json:"ns_per_turn_high"`
	Confidence float64 `json:"confidence"`

	BytesPerTurn  float64 `json:"bytes_per_turn"` // allocated
	AllocsPerTurn float64 `json:"allocs_per_turn"`
}

// A RunProfile names the profiles of one benchmark. A flame graph is "" if its
// profile has no samples, as for a form that allocates nothing.
type RunProfile struct {
	Benchmark  string `json:"benchmark"`
	CPU        string `json:"cpu"`
	CPUFlame   string `json:"cpu_flame,omitempty"`
	Alloc      string `json:"alloc"`
	AllocFlame string `json:"alloc_flame,omitempty"`
}
