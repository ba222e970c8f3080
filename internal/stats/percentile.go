package stats

import "math"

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
