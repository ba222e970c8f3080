package trace

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/loopbench/loopbench/internal/phases/round"
)

// Rounds calls emit with the rounds of each trace, in the order in which the
// traces first appeared. It may be called once.
func (s *Set) Rounds(emit func(*round.Round)) {
	s.byID = nil
	// A counting sort puts each trace's spans together.
	next := make([]int32, s.traces.Len()+1)
	for i := range s.traces.Len() {
		next[i+1] = next[i] + s.traces.At(i).spans
	}
	order := make([]int32, s.spans.Len())
	anyCall := false
	for i := range order {
		r := s.spans.At(i)
		order[next[r.trace]] = int32(i)
		next[r.trace]++
		anyCall = anyCall || r.kind == model || r.kind == tool
	}
	sw := sweep{emit: emit}
	var spans []record
	for n := range s.traces.Len() {
		info := s.traces.At(n)
		spans = slices.Grow(spans[:0], int(info.spans))
		for _, i := range order[next[n]-info.spans : next[n]] {
			spans = append(spans, *s.spans.At(int(i)))
		}
		spans = dedupe(spans)
		preferAttributes(spans)
		if keepInnermost(spans) > 0 {
			s.Log.Note("Some tools ran inside the span of a model call. That time counts as model time, so tools took longer than is shown.")
		}
		dropTwins(spans)
		if anyCall && !slices.ContainsFunc(spans, func(r record) bool { return r.kind < structure }) {
			s.Log.Warn(round.Place{}, "left out a trace that has no model or tool span")
			continue
		}
		// Each trace is a source of its own, since two labels may be the same.
		sw.source, sw.run = -1-n, string(bytes.TrimSpace(append([]byte("trace "), bytes.TrimRight(info.label[:], "\x00")...)))
		sw.split(spans)
	}
}

// An edge is a span opening (+1), closing (-1), or doing both at once (0).
type edge struct {
	at    int64
	span  int32
	delta int8
}

// A sweep passes over a trace in order of time, and gives each instant to one phase.
type sweep struct {
	emit   func(*round.Round)
	source int
	run    string

	edges []edge
	round round.Round
	open  [structure]int
	spent [structure]int64
	seen  [structure]bool
	began int64
}

// split cuts a trace into rounds. A round ends when, after its model calls,
// another starts or the next prompt is built. Calls that overlap share a round.
func (sw *sweep) split(spans []record) {
	start, end := spans[0].start, spans[0].end
	sw.edges = sw.edges[:0]
	for i, r := range spans {
		start, end = min(start, r.start), max(end, r.end)
		switch {
		case r.kind >= structure:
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
			if sw.seen[model] && sw.open[model] == 0 && (r.kind == model || (r.kind == build || r.kind == encode) && sw.open[tool] == 0) {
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

func (sw *sweep) endRound(now int64) {
	r := &sw.round
	for k, seen := range sw.seen {
		if seen {
			r.Times = append(r.Times, round.Time{Phase: phaseOf[k], Seconds: round.Nanosecond.Seconds(float64(sw.spent[k]))})
		}
	}
	r.Source, r.Run = sw.source, sw.run
	r.Wall, r.HasWall = max(r.Timed(), round.Nanosecond.Seconds(float64(now-sw.began))), true
	sw.emit(r)
	r.Reset()
	sw.began, sw.spent, sw.seen = now, [structure]int64{}, [structure]bool{}
}
