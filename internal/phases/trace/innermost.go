package trace

import (
	"cmp"
	"slices"
)

// dedupe sorts one trace's spans by ID, and keeps the fullest of each.
func dedupe(spans []record) []record {
	slices.SortStableFunc(spans, func(a, b record) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(b.end, a.end), cmp.Compare(b.prompt, a.prompt))
	})
	return slices.CompactFunc(spans, func(a, b record) bool { return a.id == b.id && a.id != 0 })
}

// preferAttributes drops the model and tool spans that only a name marks, if any
// in the trace has attributes: "model" and "tools" are then nodes of a graph.
func preferAttributes(spans []record) {
	isCall := func(r record) bool { return r.kind == model || r.kind == tool }
	if !slices.ContainsFunc(spans, func(r record) bool { return isCall(r) && !r.byName }) {
		return
	}
	hasModel := slices.ContainsFunc(spans, func(r record) bool { return r.kind == model && !r.byName })
	hasStructure := slices.ContainsFunc(spans, func(r record) bool { return r.kind == structure || r.kind == tool && !r.byName })
	for i, r := range spans {
		if r.byName && (r.kind == model && hasModel || r.kind == tool && hasStructure) {
			spans[i].kind = plain
		}
	}
}

// keepInnermost turns each model span that has another beneath it into mere
// structure. A call with no tokens of its own takes those of a wrapper that
// holds it alone. spans are sorted by ID.
func keepInnermost(spans []record) {
	const unknown, none, visiting = -3, -2, -1
	// above[i] is the nearest model span over span i. Each is found once, so a
	// chain of any length, or a cycle, costs no more than its spans.
	above := make([]int32, len(spans))
	for i := range above {
		above[i] = unknown
	}
	wrapped := make([]int32, len(spans))
	var path []int
	for i := range spans {
		if spans[i].kind != model {
			continue
		}
		found := int32(none)
		path = path[:0]
		for at := i; ; {
			above[at], path = visiting, append(path, at)
			parent, ok := slices.BinarySearchFunc(spans, spans[at].parent, func(r record, id uint64) int { return cmp.Compare(r.id, id) })
			if !ok || spans[at].parent == 0 || above[parent] == visiting {
				break
			}
			if spans[parent].kind == model {
				found = int32(parent)
				break
			}
			if above[parent] != unknown {
				found = above[parent]
				break
			}
			at = parent
		}
		for _, at := range path {
			above[at] = found
		}
		// A parent cannot start after its child ends. One that does is part of a cycle.
		if found >= 0 && spans[found].start <= spans[i].end && above[found] != int32(i) {
			wrapped[found]++
		} else {
			above[i] = none
		}
	}
	for i := range spans {
		call := &spans[i]
		if call.kind != model || wrapped[i] > 0 {
			continue
		}
		// Each wrapper holds one span, so no two calls climb through the same one.
		for at := above[i]; call.prompt == 0 && call.completion == 0 && at >= 0 && wrapped[at] == 1; at = above[at] {
			call.prompt, call.completion, call.cached = spans[at].prompt, spans[at].completion, spans[at].cached
			wrapped[at]++
		}
	}
	for i := range spans {
		if wrapped[i] > 0 {
			spans[i].kind = structure
		}
	}
}

// dropTwins finds a call that two instrumentations recorded without one being
// the other's parent: the spans have different names and the same tokens, and
// one lies within the other. The outer becomes structure. It reorders spans.
func dropTwins(spans []record) {
	slices.SortFunc(spans, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.prompt, b.prompt), cmp.Compare(a.completion, b.completion),
			cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	for i := 1; i < len(spans) && spans[i].kind == model; i++ {
		outer, inner := &spans[i-1], &spans[i]
		if inner.prompt > 0 && outer.prompt == inner.prompt && outer.completion == inner.completion && outer.name != inner.name && inner.end <= outer.end {
			outer.kind = structure
		}
	}
}
