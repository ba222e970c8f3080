package verdict

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Policy says what fails a comparison, however the samples were taken.
type Policy struct {
	Thresholds Thresholds
	// Allow accepts the regressions of the benchmarks that any of these match.
	Allow []*regexp.Regexp
	// Strict makes an inconclusive verdict fail too.
	Strict bool
	// IgnoreCorpus and IgnoreCPU let the two sides differ in their "corpus:" and
	// "cpu:" configuration lines.
	IgnoreCorpus, IgnoreCPU bool
	// Benchtime, unless it is zero, is the length of every sample that the gate takes.
	Benchtime Benchtime
}

// Settings are what a policy says of one benchmark.
type Settings struct {
	Thresholds Thresholds
	Benchtime  Benchtime
	// Metrics holds the custom units that the policy judges.
	Metrics map[string]Metric
}

// A Benchtime is the length of a sample, as a time or as a number of iterations. At
// most one is set. With neither, the gate chooses.
type Benchtime struct {
	Duration   time.Duration
	Iterations int
}

// ParseBenchtime reads a time such as "200ms" or a count such as "1000x", as go test
// -benchtime does.
func ParseBenchtime(text string) (Benchtime, error) {
	if count, ok := strings.CutSuffix(text, "x"); ok {
		if n, err := strconv.Atoi(count); err == nil && n > 0 {
			return Benchtime{Iterations: n}, nil
		}
	} else if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return Benchtime{Duration: d}, nil
	}
	return Benchtime{}, errors.New("want a time such as 200ms, or a number of iterations such as 1000x")
}

// String returns b as [ParseBenchtime] reads it, or "" if b is zero.
func (b Benchtime) String() string {
	switch {
	case b.Iterations > 0:
		return strconv.Itoa(b.Iterations) + "x"
	case b.Duration > 0:
		return b.Duration.String()
	}
	return ""
}

// A Metric says how to judge a unit that a benchmark reports with b.ReportMetric.
type Metric struct {
	HigherIsBetter bool
	// Threshold is a fraction of the base. Zero means the threshold of time.
	Threshold float64
}

// For returns the settings of one benchmark.
func (p Policy) For(ID) Settings {
	return Settings{Thresholds: p.Thresholds, Benchtime: p.Benchtime}
}

// allows matches the patterns against the benchmark's name, its family's name and
// "package.Name". A match must reach into the name: otherwise the pattern "json"
// would accept every benchmark of a package called json.
func (p Policy) allows(f Finding) bool {
	return slices.ContainsFunc(p.Allow, func(re *regexp.Regexp) bool {
		if re.MatchString(f.Benchmark) || f.Growth != nil && re.MatchString(f.Growth.Family) {
			return true
		}
		match := re.FindStringIndex(f.Package + "." + f.Benchmark)
		return match != nil && match[1] > len(f.Package)+1
	})
}

// Thresholds are the smallest changes that count. Time, Wall, Bytes and Allocs
// are fractions of the base.
type Thresholds struct {
	// Time applies to CPU time, and to wall time in saved files that have no CPU time.
	Time float64 `json:"time"`
	// Wall applies to the wall time that the gate measures, which is noisier.
	Wall float64 `json:"wall"`
	// B/op must rise by both Bytes and MinBytes, and allocs/op likewise.
	Bytes     float64 `json:"bytes"`
	MinBytes  float64 `json:"min_bytes"`
	Allocs    float64 `json:"allocs"`
	MinAllocs float64 `json:"min_allocs"`
	// Growth is a rise in the exponent of cost against size.
	Growth float64 `json:"growth"`
}

// DefaultThresholds returns the thresholds at which scripts/gatetrials measures
// the gate's error rates.
func DefaultThresholds() Thresholds {
	return Thresholds{Time: 0.05, Wall: 0.15, Bytes: 0.05, MinBytes: 64, Allocs: 0.05, MinAllocs: 1, Growth: 0.3}
}

// Validate refuses thresholds by which everything, or nothing, would be a regression.
func (t Thresholds) Validate() error {
	for _, v := range []float64{t.Time, t.Wall, t.Bytes, t.Allocs, t.Growth} {
		if !(v > 0) || math.IsInf(v, 0) {
			return errors.New("a threshold must be a number above zero")
		}
	}
	if sum := t.MinBytes + t.MinAllocs; t.MinBytes < 0 || t.MinAllocs < 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return errors.New("--min-bytes and --min-allocs must be numbers of zero or more")
	}
	return nil
}

// CheckConfig returns an error if both sides have the configuration line key, and
// its values differ. If ignore is set, it adds a warning instead.
func (r *Result) CheckConfig(key, base, head string, ignore bool) error {
	if base == head || base == "" || head == "" {
		return nil
	}
	differ := fmt.Sprintf("two sides differ in their %q lines (base %q, head %q)", key+":", base, head)
	if !ignore {
		return fmt.Errorf("the %s, so their results cannot be compared: "+
			"measure both on the same %s, or pass --ignore %[2]s if that is deliberate", differ, key)
	}
	r.Warnf("The %s, which may be the cause of any change.", differ)
	r.Warnings = unique(r.Warnings)
	return nil
}
