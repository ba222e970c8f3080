package span

import (
	"cmp"
	"time"
)

// A run is a sequence of rounds on one timeline, and the round in progress.
// The recorder's lock guards it.
type run struct {
	timeline
	name    string
	written int  // rounds so far
	marked  bool // the user ends the rounds, so calls do not

	calls []*call // in flight

	seen       Round // what calls have reported
	added      Usage // what the user has
	spans      int
	modelSpans int
}

func newRun(name string, now time.Duration) *run {
	u := &run{name: name}
	u.now = now
	u.reset()
	return u
}

// sawCalls reports whether an HTTP call has ended in this round.
func (u *run) sawCalls() bool { return u.seen.ModelCalls+u.seen.Failures > 0 }

// empty reports whether nothing but the passing of time has happened.
func (u *run) empty() bool {
	return !u.sawCalls() && u.spans == 0 && u.added == Usage{} && u.seen.Usage == Usage{}
}

// restart forgets the time of a round that is empty.
func (u *run) restart() {
	for _, c := range u.calls {
		c.wait.time = 0
	}
	u.reset()
}

// skipLeadIn starts the first round at the first call, in a loop that has no
// spans. What came before is the program's start-up, not time between calls.
func (u *run) skipLeadIn() {
	if !u.marked && u.written == 0 && len(u.calls) == 0 && u.empty() {
		u.begin += u.totals[idle].time
		u.totals[idle].time = 0
	}
}

// take returns the measurements of the round in progress, and begins the next.
func (u *run) take(names []string) Round {
	for _, c := range u.calls {
		if c.wait.time > 0 {
			c.settle(model)
		}
		// The user's round had this call in it, even if its body is still open.
		if u.marked && c.answered {
			c.count()
		}
	}
	r := u.seen
	r.Phases = map[string]time.Duration{}
	r.Overhead = u.totals[overhead].time
	r.Wall = u.now - u.begin - r.Overhead
	if u.sawCalls() && u.spans == 0 && u.totals[idle].time > 0 {
		u.charge(client, u.totals[idle].time)
	} else {
		r.Unaccounted = u.totals[idle].time
	}
	for p := firstNamed; int(p) < len(u.totals); p++ {
		if t := u.totals[p]; t.used || t.time > 0 {
			r.Phases[names[p]] = t.time
		}
	}

	// Spans and a transport may both have seen the same call.
	if !u.sawCalls() {
		r.ModelCalls = u.modelSpans
	}
	r.PromptBytes = cmp.Or(r.PromptBytes, u.added.PromptBytes)
	r.PromptTokens = cmp.Or(r.PromptTokens, u.added.PromptTokens)
	r.CachedTokens = cmp.Or(r.CachedTokens, u.added.CachedTokens)
	r.GeneratedTokens = cmp.Or(r.GeneratedTokens, u.added.GeneratedTokens)

	u.written++
	r.Version, r.Run, r.Round = Version, u.name, u.written
	u.seen, u.added, u.spans, u.modelSpans = Round{}, Usage{}, 0, 0
	u.reset()
	return r
}
