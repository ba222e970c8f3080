package prefix

import (
	"cmp"
	"container/list"
	"slices"
)

// A conversationIndex finds the few conversations that a request might continue. Each is
// listed under some hashes of its last request, the most recent at the back.
type conversationIndex[T any] map[uint64]*list.List

// An entry is one place of a conversation in the index.
type entry struct {
	key     uint64
	element *list.Element
}

const (
	maxPerKey     = 4
	maxCandidates = 16
)

// add lists c under a key, unless that is 0.
func (x conversationIndex[T]) add(c *Conversation[T], key uint64) {
	if key == 0 || slices.ContainsFunc(c.entries, func(e entry) bool { return e.key == key }) {
		return
	}
	if x[key] == nil {
		x[key] = list.New()
	}
	c.entries = append(c.entries, entry{key, x[key].PushBack(c)})
}

// addPrompt lists c under what its next request is likely to have of p. An append keeps
// the whole prompt, or all but a reminder. An edit or a trim keeps some of the last turns,
// and going back keeps the first.
func (x conversationIndex[T]) addPrompt(c *Conversation[T], p *Prompt) {
	x.add(c, p.continues)
	x.add(c, p.chains[len(p.Blocks)])
	turns := p.turns()
	if len(turns) > 1 {
		x.add(c, p.chains[len(p.Blocks)-1])
	}
	n := len(turns)
	for _, i := range [...]int{0, n / 3, n - 3, n - 2, n - 1} {
		if 0 <= i && i < n {
			x.add(c, uint64(turns[i]))
		}
	}
}

func (x conversationIndex[T]) remove(c *Conversation[T]) {
	for _, e := range c.entries {
		if x[e.key].Remove(e.element); x[e.key].Len() == 0 {
			delete(x, e.key)
		}
	}
	c.entries = c.entries[:0]
}

// latest returns the conversation that was last listed under a key, or nil.
func (x conversationIndex[T]) latest(key uint64) *Conversation[T] {
	if x[key] == nil {
		return nil
	}
	return conversationAt[T](x[key].Back())
}

// candidates returns those whose last request p starts with, the longest first, and then
// those that share a turn with p, the rarest turns first.
func (x conversationIndex[T]) candidates(p *Prompt) (found []*Conversation[T]) {
	var byStart, byTurn []*list.List
	for _, chain := range slices.Backward(p.chains[p.head:]) {
		if listed := x[chain]; listed != nil && len(byStart) < 2 {
			byStart = append(byStart, listed)
		}
	}
	for _, turn := range slices.Backward(p.turns()) {
		if listed := x[uint64(turn)]; listed != nil && (len(byTurn) == 0 || listed != byTurn[len(byTurn)-1]) {
			byTurn = append(byTurn, listed)
		}
	}
	slices.SortStableFunc(byTurn, func(a, b *list.List) int { return cmp.Compare(a.Len(), b.Len()) })

	for _, listed := range slices.Concat(byStart, byTurn[:min(len(byTurn), 2*maxCandidates)]) {
		// Those that wait for a reply are unlikely, and must not crowd the others out.
		idle, waiting := 0, 0
		for e := listed.Back(); e != nil && idle < maxPerKey && len(found) < maxCandidates; e = e.Prev() {
			c := conversationAt[T](e)
			if c.inFlight == 0 {
				idle++
			} else if waiting++; waiting > 1 {
				continue
			}
			if !slices.Contains(found, c) {
				found = append(found, c)
			}
		}
	}
	return found
}

func conversationAt[T any](e *list.Element) *Conversation[T] {
	c, _ := e.Value.(*Conversation[T]) // The lists hold nothing else.
	return c
}
