package prefix

import (
	"slices"

	"github.com/loopbench/loopbench/internal/promptcache"
)

// A request does not name its conversation, and the changes worth reporting can
// be anywhere in it. So conversations are told apart by the turns that they share:
// sub-agents have the same tools and system prompt but not the same turns, and
// a prompt with a new timestamp has the same turns but not the same start.

// A candidate is a conversation that a request might continue.
type candidate[T any] struct {
	*Conversation[T]
	overlap
	rank int // breaks ties
}

// An overlap is what a request has of the turns of an earlier one.
type overlap struct {
	shared int  // how many of them
	whole  bool // all of them
	hasEnd bool // the last of them
}

func (c candidate[T]) beats(d candidate[T]) bool {
	switch {
	case d.Conversation == nil:
		return true
	case c.shared != d.shared:
		return c.shared > d.shared
	case c.rank != d.rank:
		return c.rank > d.rank
	}
	return c.request > d.request
}

// match returns the conversation that p continues, or nil.
func (t *Tracker[T]) match(p *Prompt) *Conversation[T] {
	if p.continues != 0 {
		if c := t.index.latest(p.continues); c != nil && c.last.api == p.api {
			return c
		}
		return nil
	}
	has := make(map[uint32]bool, len(p.turns()))
	for _, turn := range p.turns() {
		has[turn] = true
	}
	var grown, other candidate[T]
	for _, conversation := range t.index.candidates(p) {
		old := conversation.last
		grew := len(old.turns()) < len(p.turns())
		if !mayFollow(old, p) || conversation.inFlight > 0 && !grew {
			continue
		}
		c := candidate[T]{Conversation: conversation}
		for _, turn := range old.turns() {
			if c.hasEnd = has[turn]; c.hasEnd {
				c.shared++
			}
		}
		c.whole = c.shared == len(old.turns())
		if !continues(old, p, c.overlap) {
			continue
		}
		// The rank has a bit for each preference, the strongest first.
		for _, good := range [...]bool{c.whole, old.key == p.key, old.headKey == p.headKey, c.inFlight == 0} {
			if c.rank *= 2; good {
				c.rank++
			}
		}
		if grew && c.beats(grown) {
			grown = c
		} else if !grew && c.beats(other) {
			other = c
		}
	}
	// When several clients send the same conversation, one that is further ahead shares
	// more turns with p. The right match is the one just behind, which p extends.
	switch {
	case grown.Conversation != nil && (grown.whole || grown.shared >= other.shared):
		return grown.Conversation
	case other.Conversation != nil:
		return other.Conversation
	}
	return t.matchByText(p)
}

// mayFollow reports whether p can be in one conversation with old at all. A first
// request to another model is a question put to several, and not a change of model.
func mayFollow(old *digest, p *Prompt) bool {
	return old.api == p.api && (old.model == p.model || !p.unanswered)
}

// continues reports whether the turns in common are enough for p to continue old.
func continues(old *digest, p *Prompt, o overlap) bool {
	before, now := len(old.turns()), len(p.turns())
	switch {
	case before == 0:
		return old.headKey == p.headKey
	case !p.unanswered:
		return o.shared > 0 && 3*o.shared >= min(before, now) && !onlyGreetingShared(old, p, o)
	}
	// A request with no reply in its history starts a conversation, unless it revises an
	// earlier first request to the same agent.
	return old.unanswered && (o.whole || o.shared > 0 && before < now) && old.agent.like(&p.agent)
}

const (
	// minText is the size in bytes below which equal or similar texts are taken for chance,
	// since many users open alike, and the tasks of sub-agents often differ by one word.
	minText = 256
	// maxGreeting is the number of turns that two users can share by chance.
	maxGreeting = 3
)

// onlyGreetingShared reports whether p has no more in common with old than two users
// have who open with a few equal words, and then say different things.
func onlyGreetingShared(old *digest, p *Prompt, o overlap) bool {
	goesOn := o.shared > 1 && len(old.turns()) < len(p.turns())
	if old.unanswered || o.hasEnd || o.shared > maxGreeting || goesOn {
		return false
	}
	// Few turns are shared, and they are a third of the shorter list, so this search is short.
	same, differs := 0, false
	for j := p.head; j < len(p.Blocks); j++ {
		switch b := &p.Blocks[j]; {
		case b.Role != "user":
		case slices.Contains(old.turns(), p.hashes[j]):
			same += len(b.JSON)
		default:
			differs = true
		}
	}
	return differs && same < minText
}

// matchByText looks among recent requests for one whose last block is in p in an edited
// form. That matches a loop that renders its whole history into one message, a loop with
// a timestamp in its first message, and one that writes all its keys in another order.
func (t *Tracker[T]) matchByText(p *Prompt) *Conversation[T] {
	e := t.byUse.Back()
	for n := 0; e != nil && n < maxCandidates; e, n = e.Prev(), n+1 {
		c := conversationAt[T](e)
		if c.inFlight == 0 && mayFollow(c.last, p) && c.last.agent.like(&p.agent) && revises(c.last, p) {
			return c
		}
	}
	return nil
}

// revises reports whether p has the last block of old, edited, in the same place.
func revises(old *digest, p *Prompt) bool {
	turns := len(old.turns())
	if turns == 0 || turns > len(p.turns()) {
		return turns == 0 && len(p.turns()) == 0
	}
	j := p.head + turns - 1
	a, b := old.outline(len(old.blocks)-1), p.outline(j)
	kind := a.traits.changeTo(b.traits)
	switch {
	case kind == promptcache.KeyOrder && old.unanswered == p.unanswered && old.headKey == p.headKey:
		return true
	case !old.unanswered:
		return false
	case old.last.size < minText:
		return !p.unanswered && kind == promptcache.Timestamp
	case !p.unanswered:
		return kind != "" || 2*chunksIn(b, a.chunks) > len(a.chunks)
	case j < len(p.Blocks)-1:
		return false
	}
	return kind == promptcache.Timestamp || old.last.extendedBy(p.Blocks[j].JSON) || keepsEnd(a, b)
}

// chunksIn returns how many of the chunks o has too.
func chunksIn(o *outline, chunks []uint16) (n int) {
	sorted := slices.Sorted(slices.Values(o.chunks))
	for _, chunk := range chunks {
		if _, found := slices.BinarySearch(sorted, chunk); found {
			n++
		}
	}
	return n
}

// keepsEnd reports whether the later half of a is still in b, except for the chunk that closes
// it, while the start differs. Tasks made from one template share their start instead.
func keepsEnd(a, b *outline) bool {
	n := len(a.chunks)
	if n < 3 {
		return false
	}
	start, end := a.chunks[:n/2], a.chunks[n/2:n-1]
	return chunksIn(b, end) == len(end) && chunksIn(b, start) < len(start)
}
