// Package gate decides whether one revision's benchmarks are worse than
// another's.
//
// A gate is only kept on if it is right, so a slowdown counts once it has been
// seen twice: in a screen of every benchmark, and again in fresh samples of the
// suspects alone. Where noise leaves the question open, the verdict says so.
package gate

// ResultVersion is the version of the JSON form of a [Result].
const ResultVersion = 1

// A Verdict is the answer of a whole comparison.
type Verdict string

// The verdicts, from best to worst.
const (
	Pass         Verdict = "pass"
	Inconclusive Verdict = "inconclusive"
	Regression   Verdict = "regression"
)

// A Kind is a way in which a benchmark can get worse.
type Kind string

// The kinds of finding.
const (
	KindTime    Kind = "time"    // CPU or wall time, or a rate such as MB/s
	KindBytes   Kind = "bytes"   // B/op
	KindAllocs  Kind = "allocs"  // allocs/op
	KindGrowth  Kind = "growth"  // the exponent of cost against size
	KindMissing Kind = "missing" // base has the benchmark and head does not
	KindFailed  Kind = "failed"  // it fails, panics or hangs on head
	KindMetric  Kind = "metric"  // another unit, whose better direction is known
)

// A Method says how the samples were taken.
type Method string

// The methods, from strongest to weakest.
const (
	MethodCPUAndWall Method = "cpu+wall" // pairs that share one core, and alternating pairs
	MethodWall       Method = "wall"     // alternating pairs alone
	MethodUnpaired   Method = "unpaired" // saved files
)

// The units that the gate measures itself.
const (
	UnitCPU    = "cpu-ns/op"
	UnitWall   = "ns/op"
	UnitBytes  = "B/op"
	UnitAllocs = "allocs/op"
)

// A Result is a finished comparison. Its JSON form is both the output of --json
// and the stored gate.json. After [Result.Settle] no list is null.
type Result struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`

	// Findings are the regressions that fail the gate.
	Findings []Finding `json:"findings"`
	// Allowed are regressions that --allow accepted.
	Allowed []Finding `json:"allowed"`
	// Inconclusive are the comparisons that noise or too few samples left open.
	Inconclusive []Finding `json:"inconclusive"`
	// Improvements are changes for the better that pass a threshold.
	Improvements []Finding `json:"improvements"`
	// New are the benchmarks that only head can run.
	New []ID `json:"new"`

	// Benchmarks holds all that was measured on both sides, in running order.
	Benchmarks []Benchmark `json:"benchmarks"`
	// Growth holds every family of sizes, whether or not its exponent changed.
	Growth []Growth `json:"growth"`

	// Warnings are sentences on why to trust the verdict less, such as a weaker
	// method. Notes are sentences that only inform.
	Warnings []string `json:"warnings"`
	Notes    []string `json:"notes"`

	Method     Method     `json:"method"`
	Thresholds Thresholds `json:"thresholds"`
	// Strict says that an inconclusive verdict fails too.
	Strict bool   `json:"strict"`
	Shard  *Shard `json:"shard,omitempty"`
	Base   Side   `json:"base"`
	Head   Side   `json:"head"`
	// BuildSeconds is the time taken to check out and build both sides, and
	// MeasureSeconds the time taken by all that followed.
	BuildSeconds   float64 `json:"build_seconds,omitempty"`
	MeasureSeconds float64 `json:"measure_seconds,omitempty"`

	// Flames holds the page of each [Finding.Flame], by that name.
	Flames map[string][]byte `json:"-"`
}

// An ID tells a benchmark from all others.
type ID struct {
	// Benchmark is the name as go test prints it, with its "Benchmark" prefix
	// and without the GOMAXPROCS suffix.
	Benchmark string `json:"benchmark"`
	// Package is the import path. A saved file may not give one.
	Package string `json:"package"`
}

// A Finding is one change in one benchmark. For [KindGrowth], the ID is that of
// the family's largest size.
type Finding struct {
	ID
	Kind Kind `json:"kind"`
	// Summary says what changed, without the benchmark's name: "was about N^1.0,
	// now about N^2.0".
	Summary string `json:"summary"`
	// Change is the comparison behind a finding of time, bytes, allocs or metric.
	Change *Comparison `json:"change,omitempty"`
	// Growth is the comparison behind a finding of growth.
	Growth *Growth `json:"growth,omitempty"`
	// Output is the end of what a failed benchmark printed.
	Output string `json:"output,omitempty"`

	// Culprit is the function of the user's module whose cost per op grew most,
	// or "" if none is known. File is relative to the top of the repository.
	Culprit string `json:"culprit"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Flame names the differential flame graph, relative to the output folder and
	// with forward slashes. Findings may share one.
	Flame string `json:"flame,omitempty"`
}

// A Benchmark is one benchmark, compared in each of its units.
type Benchmark struct {
	ID
	Units []Comparison `json:"units"`
}

// A Status is what became of one comparison.
type Status string

// The statuses. A change below its threshold is Same.
const (
	Same    Status = "same"
	Worse   Status = "worse"
	Better  Status = "better"
	Unclear Status = "unclear"
	// Unjudged is for a unit that is shown but decides nothing.
	Unjudged Status = "unjudged"
)

// A Comparison sets base against head in one unit. Changes are fractions: 0.1
// is 10% more. A change from a base of zero has no fraction, and is given as 0
// with FromZero set.
type Comparison struct {
	// Unit is spelled as go test prints it, and all values are in it.
	Unit           string  `json:"unit"`
	HigherIsBetter bool    `json:"higher_is_better,omitempty"`
	Base           Summary `json:"base"`
	Head           Summary `json:"head"`
	// Delta is the change from the base median to the head median: the figure
	// that benchstat gives for the saved samples.
	Delta    float64 `json:"delta"`
	FromZero bool    `json:"from_zero,omitempty"`
	// Estimate is the change that was judged, Low to High its 95% interval, and P
	// the two-sided p-value of no change. With paired samples they come from the
	// ratios within pairs, in which noise that both sides met cancels.
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	P        float64 `json:"p"`
	Status   Status  `json:"status"`
}

// A Summary describes the samples of one side. Low to High is the 95% interval
// of the median, or the range of the samples if they are too few for one.
type Summary struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	N      int     `json:"n"`
}

// A Growth compares how cost per op rises with size on each side, over
// benchmarks that differ only in that size.
type Growth struct {
	// Family is the benchmarks' name with N in place of the size.
	Family  string `json:"family"`
	Package string `json:"package"`
	Unit    string `json:"unit"`
	// Base and Head are the exponents: 1 is linear and 2 quadratic.
	Base   float64 `json:"base"`
	Head   float64 `json:"head"`
	Points []Point `json:"points"`
	Status Status  `json:"status"`
}

// A Point is the median cost per op of each side at one size.
type Point struct {
	Size float64 `json:"size"`
	Base float64 `json:"base"`
	Head float64 `json:"head"`
}

// Thresholds are the least changes that count. All but MinBytes, MinAllocs and
// Growth are fractions.
type Thresholds struct {
	// Time applies to CPU time, and to every time in saved files.
	Time float64 `json:"time"`
	// Wall applies to wall time in alternating pairs, which is noisier.
	Wall      float64 `json:"wall"`
	Bytes     float64 `json:"bytes"`
	MinBytes  float64 `json:"min_bytes"`
	Allocs    float64 `json:"allocs"`
	MinAllocs float64 `json:"min_allocs"`
	// Growth is a rise in the exponent.
	Growth float64 `json:"growth"`
}

// DefaultThresholds returns the thresholds that the trials were run with.
func DefaultThresholds() Thresholds {
	return Thresholds{Time: 0.05, Wall: 0.15, Bytes: 0.05, MinBytes: 64, Allocs: 0.05, MinAllocs: 1, Growth: 0.3}
}

// A Shard is part Index of Count, from 1, of a suite.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// A Side says what base or head was, and where it ran. What is not known is "".
type Side struct {
	// Name is the ref as given, "working tree", or a saved file's name.
	Name   string `json:"name"`
	Commit string `json:"commit,omitempty"`
	// Dirty says that the working tree differs from Commit.
	Dirty  bool   `json:"dirty,omitempty"`
	Corpus string `json:"corpus,omitempty"`
	Go     string `json:"go,omitempty"`
	OS     string `json:"goos,omitempty"`
	Arch   string `json:"goarch,omitempty"`
	CPU    string `json:"cpu,omitempty"`

	// Samples is the side's measurements in Go's benchmark format: the text of
	// base.txt or head.txt.
	Samples []byte `json:"-"`
}

// Settle sets the version, and the verdict that the lists call for.
func (r *Result) Settle() {
	r.Version = ResultVersion
	switch {
	case len(r.Findings) > 0:
		r.Verdict = Regression
	case len(r.Inconclusive) > 0:
		r.Verdict = Inconclusive
	default:
		r.Verdict = Pass
	}
	for _, list := range []*[]Finding{&r.Findings, &r.Allowed, &r.Inconclusive, &r.Improvements} {
		emptyIfNil(list)
	}
	emptyIfNil(&r.New)
	emptyIfNil(&r.Benchmarks)
	emptyIfNil(&r.Growth)
	emptyIfNil(&r.Warnings)
	emptyIfNil(&r.Notes)
}

// Failed reports whether the result should fail a build.
func (r *Result) Failed() bool {
	return r.Verdict == Regression || r.Strict && r.Verdict == Inconclusive
}

func emptyIfNil[T any](list *[]T) {
	if *list == nil {
		*list = []T{}
	}
}
