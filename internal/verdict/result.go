// Package verdict decides whether the benchmarks of one revision, the head, are
// worse than those of another, the base. It runs no git command and no benchmark:
// samples go in, and a [Result] comes out.
//
// Samples arrive in one of two ways. The gate measures the two sides in pairs,
// and a [Series] tells it how many pairs to take. [Compare] takes unpaired
// samples from two saved files. Either way, each unit of each benchmark becomes a
// [Comparison], and a comparison that passes its threshold becomes a [Finding].
// [Result.Conclude] then compares growth with size, applies the user's [Policy]
// and sets the verdict.
//
// A result is saved as gate.json, which [ReadResult] reads back, and [Merge] joins
// the results of a suite that was split over several machines. The subpackage
// render shows a result to people.
//
// People switch off a check that raises false alarms. So a slowdown only counts
// when the evidence is strong, and where noise leaves the question open the
// verdict is inconclusive, which is neither a pass nor a regression.
package verdict

import (
	"fmt"
	"slices"
)

// resultVersion is the version of the JSON form of a [Result].
const resultVersion = 1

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
	KindBudget  Kind = "budget"  // head is beyond a limit that the policy sets
	KindChanged Kind = "changed" // the sides have different benchmark code, so this is only ever inconclusive
)

// A Method says how the samples were taken.
type Method string

// The methods, from strongest to weakest.
const (
	MethodCPUAndWall Method = "cpu+wall" // both sides at once on one core, and also in turns
	MethodWall       Method = "wall"     // the two sides in turns only
	MethodUnpaired   Method = "unpaired" // saved files
)

// The units that the gate measures itself.
const (
	UnitCPU    = "cpu-ns/op"
	UnitWall   = "ns/op"
	UnitBytes  = "B/op"
	UnitAllocs = "allocs/op"
)

// unitThroughput is what go test derives from ns/op after b.SetBytes.
const unitThroughput = "MB/s"

// A Result is a finished comparison. Its JSON form is both the output of --json
// and the stored gate.json. After [Result.Settle] no list is null.
type Result struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`

	// Findings are the regressions that fail the gate.
	Findings []Finding `json:"findings"`
	// Allowed are regressions that --allow or the policy file accepted.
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

	Coverage
	// Loosened says, in whole sentences, how head's policy file lets more pass than the base's.
	Loosened []string `json:"policy_loosened,omitempty"`

	// Warnings give reasons to trust the verdict less, such as a weaker method.
	// Notes only inform. Both are whole sentences.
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

	// Flames holds the HTML page of each flame graph, by its [Finding.Flame] name.
	Flames map[string][]byte `json:"-"`
}

// An ID identifies a benchmark.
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
	// Budget is the limit and the measurement behind a finding of budget.
	Budget *Overrun `json:"budget,omitempty"`
	// Output is the last lines that a failed benchmark printed, or the first of its crash.
	Output string `json:"output,omitempty"`

	// Culprit is the function of the user's module whose cost per op grew most,
	// or "" if none is known. File is relative to the top of the repository.
	Culprit string `json:"culprit"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// CulpritUnit is the unit of the cost that grew in Culprit.
	CulpritUnit string `json:"culprit_unit,omitempty"`
	// CulpritChanged says that the change edited Culprit. Line is then a line that it edited.
	CulpritChanged bool `json:"culprit_changed,omitempty"`
	// Dependency is set if the cost grew in a module whose version the change moved.
	Dependency *Dependency `json:"dependency,omitempty"`
	// Accept is the YAML, in whole lines, that makes the policy file accept this finding.
	// It is one item of the list under the file's key "accept".
	Accept string `json:"accept,omitempty"`
	// Flame names the differential flame graph, relative to the output folder and
	// with forward slashes. Findings may share one.
	Flame string `json:"flame,omitempty"`
}

// A Dependency is a module with its version on each side. A side that lacks it has "".
type Dependency struct {
	Module string `json:"module"`
	Base   string `json:"base"`
	Head   string `json:"head"`
}

// ReportedID returns the ID that f is listed under. For growth, that names the
// family of sizes.
func (f Finding) ReportedID() ID {
	if f.Kind == KindGrowth && f.Growth != nil {
		f.Benchmark = f.Growth.Family
	}
	return f.ID
}

// A Benchmark is one benchmark, compared in each of its units.
type Benchmark struct {
	ID
	Units []Comparison `json:"units"`
	// Seconds is how long the gate took to measure it, not counting builds.
	Seconds float64 `json:"seconds,omitempty"`
}

// Unit returns the benchmark's comparison in unit, or nil.
func (b Benchmark) Unit(unit string) *Comparison {
	if i := slices.IndexFunc(b.Units, func(c Comparison) bool { return c.Unit == unit }); i >= 0 {
		return &b.Units[i]
	}
	return nil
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

// Warnf adds a warning, unless r has it already.
func (r *Result) Warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// Notef adds a note.
func (r *Result) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Settle sets the version, derives the verdict from the lists of findings, and
// makes every nil list empty.
func (r *Result) Settle() {
	r.Version = resultVersion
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
