package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/rounds/round"
)

// Rounds calls emit with the rounds of each trace, in the order in which the
// traces first appeared. It may be called once.
func (s *Set) Rounds(emit func(*round.Round)) {
	s.traceByID = nil
	// A counting sort puts each trace's spans together.
	next := make([]int32, len(s.traces)+1)
	for i := range len(s.traces) {
		next[i+1] = next[i] + s.traces[i].spans
	}
	order := make([]int32, len(s.spans))
	anyCall := false
	for i := range order {
		r := &s.spans[i]
		order[next[r.trace]] = int32(i)
		next[r.trace]++
		anyCall = anyCall || r.kind == model || r.kind == tool
	}
	sw := sweeper{emit: emit}
	var spans []spanInfo
	for n, info := range s.traces {
		spans = slices.Grow(spans[:0], int(info.spans))
		for _, i := range order[next[n]-info.spans : next[n]] {
			spans = append(spans, s.spans[i])
		}
		spans = dedupe(spans)
		preferAttributes(spans)
		if keepInnermost(spans) > 0 {
			s.log.Note("Some tools ran inside the span of a model call. " +
				"That time counts as model time, so tools took longer than is shown.")
		}
		dropDoubleInstrumented(spans)
		if anyCall && !slices.ContainsFunc(spans, func(r spanInfo) bool { return r.kind < wrapper }) {
			s.log.Warn(round.Place{}, "left out a trace that has no model or tool span")
			continue
		}
		sw.run = strings.TrimSpace("trace " + strings.TrimRight(string(info.label[:]), "\x00"))
		sw.round.StartsRun = true // Two traces may have the same label.
		sw.split(spans)
	}
}

// An edge is a span opening (+1), closing (-1), or doing both at once (0).
type edge struct {
	at    int64
	span  int32
	delta int8
}

// A sweeper passes over a trace in order of time, and gives each instant to one phase.
type sweeper struct {
	emit func(*round.Round)
	run  string

	edges []edge
	round round.Round
	open  [wrapper]int   // how many spans of each kind are open
	spent [wrapper]int64 // nanoseconds of each kind in this round
	seen  [wrapper]bool  // the kinds that this round has had
	began int64          // when this round started
}

// split cuts a trace into rounds. A round ends when, after its model calls,
// another starts or the next prompt is built. Calls that overlap share a round.
func (sw *sweeper) split(spans []spanInfo) {
	start, end := spans[0].start, spans[0].end
	sw.edges = sw.edges[:0]
	for i, r := range spans {
		start, end = min(start, r.start), max(end, r.end)
		switch {
		case r.kind >= wrapper:
		case r.start == r.end:
			sw.edges = append(sw.edges, edge{r.start, int32(i), 0})
		default:
			sw.edges = append(sw.edges, edge{r.start, int32(i), +1}, edge{r.end, int32(i), -1})
		}
	}
	slices.SortFunc(sw.edges, func(a, b edge) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(cmp.Compare(a.delta, b.delta), cmp.Compare(spans[a.span].kind, spans[b.span].kind))
	})
	now := start
	sw.began = start
	for _, e := range sw.edges {
		if k := slices.IndexFunc(sw.open[:], func(n int) bool { return n > 0 }); k >= 0 && e.at > now {
			sw.spent[k] += e.at - now
			sw.seen[k] = true
		}
		now = e.at
		r := &spans[e.span]
		if e.delta >= 0 {
			startsRound := r.kind == model || (r.kind == build || r.kind == encode) && sw.open[tool] == 0
			if startsRound && sw.seen[model] && sw.open[model] == 0 {
				sw.endRound(now)
			}
			sw.seen[r.kind] = true
			if r.kind == model {
				sw.round.ModelCalls++
				sw.round.PromptTokens += int64(r.prompt)
				sw.round.CompletionTokens += int64(r.completion)
				sw.round.CachedTokens += int64(r.cached)
			}
		}
		sw.open[r.kind] += int(e.delta)
	}
	sw.endRound(end)
}

func (sw *sweeper) endRound(now int64) {
	r := &sw.round
	for k, seen := range sw.seen {
		if seen {
			seconds := round.Nanosecond.Seconds(float64(sw.spent[k]))
			r.Times = append(r.Times, round.Time{Phase: phaseOf[k], Seconds: seconds})
		}
	}
	r.File, r.Run = round.FromTrace, sw.run
	r.Wall, r.HasWall = max(r.Timed(), round.Nanosecond.Seconds(float64(now-sw.began))), true
	sw.emit(r)
	r.Reset()
	sw.began, sw.spent, sw.seen = now, [wrapper]int64{}, [wrapper]bool{}
}
