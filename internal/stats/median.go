package stats

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// MinMedianSamples is the fewest samples for which the median has an interval at
// [Confidence].
const MinMedianSamples = 6

// Median returns the median of values as benchstat does, with its interval, or
// with the range of values if they are too few for one.
func Median(values []float64) (median, low, high float64) {
	s := sample(values)
	sum := benchmath.AssumeNothing.Summary(s, Confidence)
	return sum.Center, max(sum.Lo, s.Values[0]), min(sum.Hi, s.Values[len(s.Values)-1])
}

// MedianConfidence returns the probability that the interval from [Median] holds
// the true median. It is below [Confidence] if the values are too few.
func MedianConfidence(values []float64) float64 {
	if len(values) < MinMedianSamples {
		// The range misses the median only if every value fell on one side of it.
		return 1 - math.Ldexp(2, -len(values))
	}
	return benchmath.AssumeNothing.Summary(sample(values), Confidence).Confidence
}

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}
