package verdict

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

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

// The flags of the two thresholds of time, which depend on each other.
const (
	TimeThreshold = "threshold"
	WallThreshold = "wall-threshold"
)

// ByFlag returns the fields of t by the names of their flags, which are also their
// keys in the policy file.
func (t *Thresholds) ByFlag() map[string]*float64 {
	return map[string]*float64{
		TimeThreshold: &t.Time, WallThreshold: &t.Wall, "growth-threshold": &t.Growth,
		"bytes-threshold": &t.Bytes, "min-bytes": &t.MinBytes,
		"allocs-threshold": &t.Allocs, "min-allocs": &t.MinAllocs,
	}
}

// ParsePercent reads a percentage above zero, and returns it as a fraction.
func ParsePercent(text string) (float64, error) {
	number, marked := strings.CutSuffix(text, "%")
	v, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil || !(v/100 > 0) || math.IsInf(v, 0):
		return 0, errors.New("want a percentage above zero, such as 10%")
	case v < 1 && !marked:
		return 0, fmt.Errorf("write %s or %s%%, whichever is meant", FormatPercent(v), number)
	}
	return v / 100, nil
}

// FormatPercent spells a fraction as [ParsePercent] reads it.
func FormatPercent(fraction float64) string { return fmt.Sprintf("%.6g%%", 100*fraction) }
