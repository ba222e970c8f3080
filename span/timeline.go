package span

import (
	"slices"
	"time"
)

// A timeline gives each instant of a round to one phase. Instants are
// durations since the recorder was made.
//
// An instant belongs to a call that is waiting on the network, if there is
// one; else to the recorder, if it is at work; else to the open span that
// started last. Time is handed out as it passes, so a round takes the same
// memory however many spans it has.
type timeline struct {
	begin, now time.Duration
	epoch      int // counts resets, so that a mark can tell that it is stale
	totals     []total

	open    []openSpan // in order of starting
	waiting []*wait
	working int
}

type total struct {
	time time.Duration
	used bool
}

type openSpan struct {
	id    uint64
	phase phase
}

// A wait holds the time that a call has spent on the network. Whether that was
// the model's time or a failed attempt's is only known afterwards.
type wait struct{ time time.Duration }

// advance hands out the time up to now.
func (t *timeline) advance(now time.Duration) {
	d := max(now-t.now, 0)
	t.now += d
	switch {
	case len(t.waiting) > 0:
		t.waiting[0].time += d
	case t.working > 0:
		t.totals[overhead].time += d
	default:
		t.totals[t.innermost()].time += d
	}
}

// spend is advance for time that the recorder has just used itself.
func (t *timeline) spend(now time.Duration) {
	t.working++
	t.advance(now)
	t.working--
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

func (t *timeline) stopWaiting(w *wait) {
	if i := slices.Index(t.waiting, w); i >= 0 {
		t.waiting = slices.Delete(t.waiting, i, i+1)
	}
}

// A mark remembers how much time a phase had, for a later claim.
type mark struct {
	phase phase
	had   time.Duration
	epoch int
}

func (t *timeline) mark(p phase) mark { return mark{p, t.totals[p].time, t.epoch} }

// claim takes back the time that m's phase has gained in this round since m.
// It serves for gaps whose meaning shows only when they end: a pause after a
// failure is a retry's wait only if a retry follows.
func (t *timeline) claim(m mark) time.Duration {
	if m.epoch != t.epoch {
		m.had = 0
	}
	d := max(t.totals[m.phase].time-m.had, 0)
	t.totals[m.phase].time -= d
	return d
}

// reset begins a new round at the present instant. Open spans go on into it.
func (t *timeline) reset() {
	t.begin = t.now
	t.epoch++
	if t.totals == nil {
		t.totals = make([]total, len(knownPhases))
	}
	clear(t.totals)
}
