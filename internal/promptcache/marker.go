package promptcache

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// placeMarkers sets the Place and the Lifetime of each block's prefix.
func (p *Prompt) placeMarkers(blocks []shownBlock) error {
	// Where no lifetime is promised, the shortest of the others stands in.
	lifetime := cmp.Or(p.TTL, p.Rules.Lifetime, openAISteps.Lifetime)
	switch {
	case p.Rules.Step > 0:
		for i := range blocks {
			blocks[i].Lifetime = lifetime
		}
	case p.Rules.Implicit:
		p.placeImplicit(blocks, lifetime)
	default:
		return p.placeExplicit(blocks)
	}
	return nil
}

// placeImplicit follows OpenAI, which writes only the latest markers and refuses none.
func (p *Prompt) placeImplicit(blocks []shownBlock, lifetime time.Duration) {
	left, placed := p.Rules.Markers, p.ExplicitOnly
	for i := range slices.Backward(blocks) {
		b := &blocks[i]
		ends := !p.ExplicitOnly && endsInput(blocks, i)
		b.Place = ends || b.Marker.Set
		if left > 0 && (b.Marker.Set || ends && !placed) {
			b.Lifetime, left = lifetime, left-1
		}
		placed = placed || ends
	}
}

// endsInput reports whether a block ends a message from the user, a run of tool
// results, or a run of instructions.
func endsInput(blocks []shownBlock, i int) bool {
	instructs := func(b *shownBlock) bool {
		return b.Level == SystemLevel || b.Role == "system" || b.Role == "developer"
	}
	b, next := &blocks[i], &shownBlock{}
	if i+1 < len(blocks) {
		next = &blocks[i+1]
	}
	switch {
	case b.isResult():
		return !next.isResult()
	case instructs(b):
		return !instructs(next)
	}
	return b.Role == "user" && next.Index == 0
}

// placeExplicit follows Anthropic, for which a run of tool calls, or of their results, is one place.
func (p *Prompt) placeExplicit(blocks []shownBlock) error {
	automatic := p.Automatic
	var (
		markers int
		later   time.Duration // the lifetime of the next marker
	)
	for i := range slices.Backward(blocks) {
		b := &blocks[i]
		inRun := (b.kind == "tool_use" || b.kind == "tool_result") && i+1 < len(blocks) && blocks[i+1].kind == b.kind
		b.Place = !inRun
		marker := b.Marker
		if !b.isThinking() && string(b.content) != `""` {
			marker, automatic = cmp.Or(marker, automatic), Marker{}
		}
		if !marker.Set {
			continue
		}
		if b.Lifetime = cmp.Or(marker.TTL, p.Rules.Lifetime); b.Lifetime < later {
			return fmt.Errorf("%s: cache_control has a shorter ttl than a later one; put the longer first",
				p.Section(b.Level).Key)
		}
		markers, later = markers+1, b.Lifetime
	}
	if markers > p.Rules.Markers {
		return fmt.Errorf("the request has cache_control in %d places, and the limit is %d", markers, p.Rules.Markers)
	}
	return nil
}
