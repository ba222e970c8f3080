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
	manual  bool // the user marks the rounds, so the end of a call does not end one

	calls []*call // in flight

	observed   Round            // the counts from HTTP calls
	byModel    map[string]Usage // observed.Usage, by the model that was called
	reported   Usage            // the counts from Recorder.Add
	spans      int
	modelSpans int
}

func newRun(name string, now time.Duration) *run {
	return &run{name: name, timeline: timeline{begin: now, now: now, totals: make([]total, len(knownPhases))}}
}

// sawCalls reports whether an HTTP call has ended in this round.
func (u *run) sawCalls() bool { return u.observed.ModelCalls+u.observed.Failures > 0 }

// empty reports whether the round has no calls, spans or counts.
func (u *run) empty() bool {
	return !u.sawCalls() && u.spans == 0 && u.reported == Usage{} && u.observed.Usage == Usage{}
}

// skipStartup starts the first round at the first call, in a loop that has no
// spans. What came before is the program's start-up, not time between calls.
func (u *run) skipStartup() {
	if !u.manual && u.written == 0 && len(u.calls) == 0 && u.empty() {
		u.begin += u.totals[idle].time
		u.totals[idle].time = 0
	}
}

// endRound returns the measurements of the round in progress, and begins the next.
func (u *run) endRound(names []string) Round {
	for _, c := range u.calls {
		if c.waited > 0 {
			c.chargeWait(model)
		}
		// The call belongs to the round that the user is ending, even if its body is still open.
		if u.manual && c.answered {
			c.count()
		}
	}
	r := u.observed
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
	r.PromptBytes = cmp.Or(r.PromptBytes, u.reported.PromptBytes)
	r.PromptTokens = cmp.Or(r.PromptTokens, u.reported.PromptTokens)
	r.CachedTokens = cmp.Or(r.CachedTokens, u.reported.CachedTokens)
	r.GeneratedTokens = cmp.Or(r.GeneratedTokens, u.reported.GeneratedTokens)
	r.CacheWriteTokens = cmp.Or(r.CacheWriteTokens, u.reported.CacheWriteTokens)
	r.nameModels(u.byModel)

	u.written++
	r.Version, r.Run, r.Round = Version, u.name, u.written
	u.observed, u.byModel, u.reported, u.spans, u.modelSpans = Round{}, nil, Usage{}, 0, 0
	u.reset()
	return r
}
