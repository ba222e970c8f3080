package phases

import "github.com/loopbench/loopbench/span"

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
	times              []float64 // by phase number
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
	b.merge(&bucket{first: number, last: number, count: 1})
	b.makeRoom(phases)
	return b
}

func (b *bucket) makeRoom(phases int) {
	if more := phases - len(b.times); more > 0 {
		b.times = append(b.times, make([]float64, more)...)
	}
}

func (b *bucket) add(p *phaseTally) {
	b.times[p.number] += p.now
	if !p.waiting {
		b.client += p.now
	} else if p.name == span.Model {
		b.model += p.now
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
	b.makeRoom(len(other.times))
	for i, seconds := range other.times {
		b.times[i] += seconds
	}
}

func (s *series) filled() []*bucket {
	var filled []*bucket
	for i := range s.buckets {
		if s.buckets[i].count > 0 {
			filled = append(filled, &s.buckets[i])
		}
	}
	return filled
}

// costs leaves out rounds without model time, such as the work after the last reply.
func (s *series) costs() []RoundCost {
	var costs []RoundCost
	for _, b := range s.filled() {
		if n := float64(b.count); b.model > 0 {
			costs = append(costs, RoundCost{Round: (b.first + b.last) / 2, Client: b.client / n, Model: b.model / n})
		}
	}
	return costs
}

func (s *series) rows(phases []*phaseTally) []RoundRow {
	filled, rows := s.filled(), []RoundRow{}
	if len(filled) < 2 {
		return rows
	}
	width := (len(filled) + MaxRoundRows - 1) / MaxRoundRows
	for from := 0; from < len(filled); from += width {
		var sum bucket
		for _, b := range filled[from:min(from+width, len(filled))] {
			sum.merge(b)
		}
		row := RoundRow{First: sum.first, Last: sum.last, Count: sum.count, Client: nanos(sum.client / float64(sum.count))}
		row.Times, row.Wall = timesByName(phases, sum.times, sum.count)
		rows = append(rows, row)
	}
	return rows
}
