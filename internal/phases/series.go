package phases

import (
	"math"
	"slices"

	"github.com/loopbench/loopbench/internal/stats"
	"github.com/loopbench/loopbench/span"
)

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
	// Tokens is left out unless the input says what was read from the cache.
	Tokens TokenParts `json:"prompt_tokens,omitzero"`
}

// TokenParts splits prompt tokens by how they were billed. No token is in two parts.
type TokenParts struct {
	Read float64 `json:"read"`
	// Written leaves out the lost tokens that were written to the cache again.
	Written float64 `json:"written"`
	Lost    float64 `json:"lost"`
	// Other tokens were new and not written, or belong to calls that were not checked.
	Other float64 `json:"other"`
}

// Total returns the sum of the parts.
func (p TokenParts) Total() float64 { return p.Read + p.Written + p.Lost + p.Other }

func (p *TokenParts) add(q TokenParts) {
	*p = TokenParts{p.Read + q.Read, p.Written + q.Written, p.Lost + q.Lost, p.Other + q.Other}
}

// mean divides the parts among rounds, to the nearest token.
func (p TokenParts) mean(rounds int) TokenParts {
	each := func(sum float64) float64 { return math.Round(sum / float64(rounds)) }
	return TokenParts{each(p.Read), each(p.Written), each(p.Lost), each(p.Other)}
}

// MergeRounds returns at most n rows, by averaging the times of neighbouring ones.
func MergeRounds(rows []RoundRow, n int) []RoundRow {
	var merged []RoundRow
	for group := range slices.Chunk(rows, max(1, (len(rows)+n-1)/n)) {
		mean := RoundRow{First: group[0].First, Last: group[len(group)-1].Last, Times: map[string]float64{}}
		for _, row := range group {
			mean.Count += row.Count
		}
		for _, row := range group {
			weight := float64(row.Count) / float64(mean.Count)
			mean.Wall += weight * row.Wall
			mean.Client += weight * row.Client
			for name, seconds := range row.Times {
				mean.Times[name] += weight * seconds
			}
		}
		merged = append(merged, mean)
	}
	return merged
}

// maxBuckets bounds a series. Up to this round number, each has its own bucket.
const maxBuckets = 4096

// A series sums times by round number, over all runs. When the numbers outgrow
// it, its buckets double in width.
type series struct {
	buckets []bucket
	shift   int // bucket i has the rounds numbered n where n>>shift == i
}

type bucket struct {
	first, last, count int
	client, model      float64
	tokens             TokenParts
	times              []float64 // by the index of the phase
}

// bucketFor counts a round in its bucket, which has room for that many phases.
func (s *series) bucketFor(number, phases int) *bucket {
	for number>>s.shift >= maxBuckets {
		halved := make([]bucket, (len(s.buckets)+1)/2, maxBuckets)
		for i := range s.buckets {
			halved[i/2].merge(&s.buckets[i])
		}
		s.buckets, s.shift = halved, s.shift+1
	}
	for number>>s.shift >= len(s.buckets) {
		s.buckets = append(s.buckets, bucket{})
	}
	b := &s.buckets[number>>s.shift]
	if b.count == 0 {
		b.first = number
	}
	b.first, b.last, b.count = min(b.first, number), max(b.last, number), b.count+1
	b.makeRoom(phases)
	return b
}

func (b *bucket) makeRoom(phases int) {
	if more := phases - len(b.times); more > 0 {
		b.times = append(b.times, make([]float64, more)...)
	}
}

func (b *bucket) add(p *phaseTally, seconds float64) {
	b.times[p.index] += seconds
	if !p.waiting {
		b.client += seconds
	} else if p.name == span.Model {
		b.model += seconds
	}
}

func (b *bucket) merge(other *bucket) {
	if other.count == 0 {
		return
	}
	if b.count == 0 {
		b.first = other.first
	}
	b.first, b.last = min(b.first, other.first), max(b.last, other.last)
	b.count += other.count
	b.client += other.client
	b.model += other.model
	b.tokens.add(other.tokens)
	b.makeRoom(len(other.times))
	for i, seconds := range other.times {
		b.times[i] += seconds
	}
}

// costs leaves out rounds without model time, such as the work after the last reply.
func (s *series) costs() []stats.RoundCost {
	var costs []stats.RoundCost
	for _, b := range s.buckets {
		if n := float64(b.count); b.model > 0 {
			middle := (b.first + b.last) / 2
			costs = append(costs, stats.RoundCost{Round: middle, Client: b.client / n, Model: b.model / n})
		}
	}
	return costs
}

func (s *series) rows(phases []*phaseTally, withTokens bool) []RoundRow {
	filled := slices.DeleteFunc(slices.Clone(s.buckets), func(b bucket) bool { return b.count == 0 })
	rows := []RoundRow{}
	if len(filled) < 2 {
		return rows
	}
	for group := range slices.Chunk(filled, (len(filled)+maxRoundRows-1)/maxRoundRows) {
		var sum bucket
		for _, b := range group {
			sum.merge(&b)
		}
		row := RoundRow{First: sum.first, Last: sum.last, Count: sum.count}
		row.Client = roundToNanos(sum.client / float64(sum.count))
		row.Times, row.Wall = timesByName(phases, sum.times, sum.count)
		if withTokens {
			row.Tokens = sum.tokens.mean(sum.count)
		}
		rows = append(rows, row)
	}
	return rows
}
