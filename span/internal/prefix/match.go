package prefix

import (
	"bytes"
	"slices"

	"github.com/loopbench/loopbench/internal/provider"
)

// A request does not name its conversation, and the changes worth reporting can
// be anywhere in it. So conversations are told apart by the turns that they share:
// sub-agents have the same tools and system prompt but not the same turns, and
// a prompt with a new timestamp has the same turns but not the same start.

// A candidate is a conversation that a request might continue.
type candidate struct {
	index  int
	shared int  // how many of its turns the request also has
	whole  bool // the request has all of its turns
	rank   int  // breaks ties
}

func (c candidate) beats(d candidate) bool {
	return c.shared > d.shared || c.shared == d.shared && c.rank >= d.rank
}

// match returns the index of the conversation that p continues, or -1.
func (t *Tracker[T]) match(p *Prompt) int {
	if p.Continues != "" {
		return t.matchByID(p.Continues)
	}
	has := make(map[uint64]bool, len(p.turns()))
	for _, turn := range p.turns() {
		has[turn] = true
	}
	grown, other := candidate{index: -1}, candidate{index: -1}
	for i, conversation := range t.all {
		old := conversation.last
		grew := len(old.turns()) < len(p.turns())
		if !sameCache(old, p) || conversation.inFlight > 0 && !grew {
			continue
		}
		c := candidate{index: i}
		for _, turn := range old.turns() {
			if has[turn] {
				c.shared++
			}
		}
		c.whole = c.shared == len(old.turns())
		if !continues(old, p, c) {
			continue
		}
		// The rank has a bit for each preference, the strongest first.
		for _, good := range [...]bool{c.whole, old.head == p.head, conversation.inFlight == 0} {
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
	case grown.index >= 0 && (grown.whole || grown.shared >= other.shared):
		return grown.index
	case other.index >= 0:
		return other.index
	}
	return t.matchByText(p)
}

// sameCache reports whether a provider could answer both from one cache.
func sameCache(old, p *Prompt) bool {
	return old.Model == p.Model && old.Messages.Key == p.Messages.Key
}

// continues reports whether the turns in common are enough for p to continue old.
func continues(old, p *Prompt, c candidate) bool {
	before, now := len(old.turns()), len(p.turns())
	switch {
	case before == 0:
		return old.head == p.head || now == 0 && sameAgent(old, p)
	case !p.unanswered:
		return c.shared > 0 && 3*c.shared >= min(before, now)
	}
	// A request with no reply in its history starts a conversation, unless it revises an
	// earlier first request to the same agent.
	return old.unanswered && (c.whole || c.shared > 0 && before < now) && sameAgent(old, p)
}

func (t *Tracker[T]) matchByID(id string) int {
	for i, c := range slices.Backward(t.all) {
		if c.replyID == id || c.last.Continues == id {
			return i
		}
	}
	return -1
}

// matchByText looks among recent first requests for one whose last message is in p
// in an edited form. That matches a loop that renders its whole history into one
// message, and a loop with a timestamp in its first message.
func (t *Tracker[T]) matchByText(p *Prompt) int {
	const recent = 16 // each costs a search through a message
	for i := len(t.all) - 1; i >= max(len(t.all)-recent, 0); i-- {
		old := t.all[i].last
		n := len(old.fingerprints)
		if !old.unanswered || !sameCache(old, p) || n > len(p.fingerprints) || t.all[i].inFlight > 0 ||
			!sameAgent(old, p) {
			continue
		}
		a, b := old.Messages.Items[n-1], p.Messages.Items[n-1]
		revised := p.unanswered && n == len(p.fingerprints) && (extends(a, b) || keepsEnd(a, b))
		if revised || !p.unanswered && alike(a, b) {
			return i
		}
	}
	return -1
}

// system returns the first system prompt, wherever the API has it.
func (p *Prompt) system() []byte {
	switch {
	case len(p.System.Items) > 0:
		return p.System.Items[0]
	case p.systemMessages > 0:
		return p.Messages.Items[0]
	}
	return nil
}

// sameAgent reports whether two system prompts could come from one template.
func sameAgent(old, p *Prompt) bool {
	a, b := old.system(), p.system()
	return alike(a, b) || sameWording(a, b)
}

// sameWording reports whether at least three quarters of the words of a and b are
// the same, ignoring digits. That allows for a few timestamps and ids.
func sameWording(a, b []byte) bool {
	space := []byte{' '}
	words := bytes.Count(a, space) + 1
	if words != bytes.Count(b, space)+1 {
		return false
	}
	const digits = "0123456789"
	same := 0
	for x := range bytes.SplitSeq(a, space) {
		var y []byte
		y, b, _ = bytes.Cut(b, space)
		for {
			x, y = bytes.TrimLeft(x, digits), bytes.TrimLeft(y, digits)
			n := commonPrefix(x, y)
			if x, y = x[n:], y[n:]; n == 0 {
				break
			}
		}
		if len(x)+len(y) == 0 {
			same++
		}
	}
	return 4*same >= 3*words
}

// alike reports whether one edit, of less than half of the shorter, turns a
// into b.
func alike(a, b []byte) bool {
	n, shorter := commonPrefix(a, b), min(len(a), len(b))
	for i := 1; n < shorter && a[len(a)-i] == b[len(b)-i]; i++ {
		n++
	}
	return 2*n >= shorter
}

// minText is the size in bytes below which similar messages are not taken for a
// match, since the short tasks of different sub-agents often differ by one word.
const minText = 256

// extends reports whether message b is message a with more at its end.
func extends(a, b []byte) bool {
	if len(a) < minText {
		return false
	}
	_, differs := difference(a, b, place{field: provider.NestedField, open: true})
	return !differs
}

// keepsEnd reports whether the later half of message a is still in message b.
// Tasks made from one template share their start instead.
func keepsEnd(a, b []byte) bool {
	const closing = 64 // room for what follows the text: a role, a marker
	return len(a) >= 2*minText && bytes.Contains(b, a[len(a)/2:len(a)-closing]) && commonPrefix(a, b) < len(a)/2
}
