package phases

import (
	"math"
	"math/rand/v2"
	"slices"
)

// percentile returns the nearest-rank percentile of times, which it reorders.
func percentile(times []float64, p int) float64 { return nth(times, (p*len(times)+99)/100-1) }

// nth returns what would be times[k] after sorting, in linear time on average.
// The pivots are random, so no input is slow, and the result does not depend on them.
func nth(times []float64, k int) float64 {
	for len(times) > 32 {
		pivot := times[rand.IntN(len(times))]
		below := partition(times, pivot)
		if k < below {
			times = times[:below]
			continue
		}
		times, k = times[below:], k-below
		// Timers with a coarse clock give many equal times.
		equal := partition(times, math.Nextafter(pivot, math.Inf(1)))
		if k < equal {
			return pivot
		}
		times, k = times[equal:], k-equal
	}
	slices.Sort(times)
	return times[k]
}

// partition moves the times below limit to the front, and returns their number.
// It always swaps, which leaves no branch to mispredict.
func partition(times []float64, limit float64) int {
	n := 0
	for i, v := range times {
		times[i], times[n] = times[n], v
		if v < limit {
			n++
		}
	}
	return n
}

// spreadOf describes the noise of times, which it reorders.
func spreadOf(times []float64) spread {
	const maxSample = 500
	s := spread{high: math.Inf(1)}
	if len(times) <= maxSample {
		s.sample = slices.Clone(times)
	} else {
		random := rand.New(rand.NewPCG(1, 1)) // The same input gives the same report.
		for range maxSample {
			s.sample = append(s.sample, times[random.IntN(len(times))])
		}
	}
	low, high := p95Ranks(len(times))
	if low >= 1 {
		s.low = nth(times, low-1)
	}
	if high <= len(times) {
		s.high = nth(times, high-1)
	}
	return s
}

// p95Ranks returns the ranks, from 1, of two of n samples that have the true
// p95 between them 95 times in 100, whatever the distribution. How many samples
// fall below the true p95 is binomial. A rank outside 1 to n means no bound.
func p95Ranks(n int) (low, high int) {
	const p, tail = 0.95, 0.025
	logFactorial := func(k int) float64 {
		v, _ := math.Lgamma(float64(k + 1))
		return v
	}
	// Further than this below the mean, the chances add up to nothing.
	from := max(0, int(float64(n)*p-10*math.Sqrt(float64(n)*p*(1-p)))-10)
	atMost := 0.0
	for k := from; k <= n; k++ {
		atMost += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) + float64(k)*math.Log(p) + float64(n-k)*math.Log(1-p))
		if atMost <= tail {
			low = k + 1
		}
		if atMost >= 1-tail {
			return low, k + 1
		}
	}
	return low, n + 1
}
