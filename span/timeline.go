package span

import (
	"slices"
	"time"
)

// A timeline gives each instant of a round to one phase. Instants are
// durations since the recorder was made.
//
// An instant belongs to a call that is waiting on the network, if there is one.
// Otherwise it is overhead if the recorder is busy, or else belongs to the open
// span that started last. Time is assigned as it passes, so a round takes the
// same memory however many spans it has.
type timeline struct {
	begin, now time.Duration
	resets     int // tells a checkpoint from an earlier round
	totals     []total

	open       []openSpan       // in order of starting
	waiting    []*time.Duration // where each call that is waiting on the network keeps that time
	inOverhead int              // the number of goroutines doing the recorder's own work
}

type total struct {
	time time.Duration
	used bool // the phase appears in the round even if its time is zero
}

type openSpan struct {
	id    uint64
	phase phase
}

// advance assigns the time up to now.
func (t *timeline) advance(now time.Duration) {
	d := max(now-t.now, 0)
	t.now += d
	switch {
	case len(t.waiting) > 0:
		*t.waiting[0] += d
	case t.inOverhead > 0:
		t.totals[overhead].time += d
	default:
		t.totals[t.innermost()].time += d
	}
}

// advanceAsOverhead is advance for time that the recorder has just used itself.
func (t *timeline) advanceAsOverhead(now time.Duration) {
	t.inOverhead++
	t.advance(now)
	t.inOverhead--
}

func (t *timeline) innermost() phase {
	if len(t.open) == 0 {
		return idle
	}
	return t.open[len(t.open)-1].phase
}

// charge adds d to p, and makes p appear in the round even if d is zero.
func (t *timeline) charge(p phase, d time.Duration) {
	for len(t.totals) <= int(p) {
		t.totals = append(t.totals, total{})
	}
	t.totals[p].time += d
	t.totals[p].used = true
}

// closeSpan removes the span with the given id, and returns the phase that it
// was nested in. Spans of its own phase are taken to be its parallel siblings.
func (t *timeline) closeSpan(id uint64) (outer phase, ok bool) {
	for i := len(t.open) - 1; i >= 0; i-- {
		if t.open[i].id != id {
			continue
		}
		for j := i - 1; j >= 0 && outer == idle; j-- {
			if t.open[j].phase != t.open[i].phase {
				outer = t.open[j].phase
			}
		}
		t.open = append(t.open[:i], t.open[i+1:]...)
		return outer, true
	}
	return idle, false
}

func (t *timeline) stopWaiting(waited *time.Duration) {
	if i := slices.Index(t.waiting, waited); i >= 0 {
		t.waiting = slices.Delete(t.waiting, i, i+1)
	}
}

// A checkpoint holds the total of a phase at some instant, for reclaim.
type checkpoint struct {
	phase  phase
	had    time.Duration
	resets int
}

func (t *timeline) checkpoint(p phase) checkpoint { return checkpoint{p, t.totals[p].time, t.resets} }

// reclaim removes and returns the time that the checkpoint's phase has since gained
// in this round. It is for gaps that can be classified only when they end: a pause
// after a failure is retry_wait only if a retry follows.
func (t *timeline) reclaim(since checkpoint) time.Duration {
	if since.resets != t.resets {
		since.had = 0
	}
	d := max(t.totals[since.phase].time-since.had, 0)
	t.totals[since.phase].time -= d
	return d
}

// reset begins a new round at the present instant. Open spans go on into it.
func (t *timeline) reset() {
	t.begin = t.now
	t.resets++
	clear(t.totals)
}
