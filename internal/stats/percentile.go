package stats

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Percentile returns a percentile by the nearest-rank method: the least value that has
// that percentage of the values at or below it. sorted must not be empty.
func Percentile(sorted []float64, percent int) float64 {
	return sorted[(percent*len(sorted)+99)/100-1]
}

// PercentileInterval returns two of the sorted values that have the true
// percentile between them with the probability [Confidence], whatever the
// distribution. A bound is infinite if there are too few values for it.
func PercentileInterval(sorted []float64, percent int) (low, high float64) {
	const tail = (1 - Confidence) / 2
	// The number of values below the true percentile is binomial.
	n, p, q := float64(len(sorted)), float64(percent)/100, float64(100-percent)/100
	logFactorial := func(k float64) float64 {
		v, _ := math.Lgamma(k + 1)
		return v
	}
	// Ten standard deviations below the mean, the probabilities are too small to matter.
	first := max(0, int(n*p-10*math.Sqrt(n*p*q))-10)
	low, cumulative := math.Inf(-1), 0.0
	for i := first; i < len(sorted); i++ {
		k := float64(i)
		logChoose := logFactorial(n) - logFactorial(k) - logFactorial(n-k)
		cumulative += math.Exp(logChoose + k*math.Log(p) + (n-k)*math.Log(q))
		if cumulative <= tail {
			low = sorted[i]
		}
		if cumulative >= 1-tail {
			return low, sorted[i]
		}
	}
	return low, math.Inf(1)
}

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
