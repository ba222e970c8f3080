package prefix

import (
	"slices"
	"sync"
)

const (
	maxConversations = 1024
	maxBytes         = 128 << 20 // of request bodies; the latest is kept whatever its size
)

// A Tracker sorts requests into conversations. It keeps the last request of
// each, and forgets the longest idle ones when it has too many. The zero value
// is ready for concurrent use.
//
// Each conversation carries a T for the caller.
type Tracker[T any] struct {
	mu    sync.Mutex
	all   []*Conversation[T] // the most recently used last
	bytes int
}

// A Conversation is a series of requests, each following from the one before.
type Conversation[T any] struct {
	Value T // for the caller, who must synchronise access to it

	last     *Prompt
	replyID  string
	inFlight int // requests that are waiting for their replies
}

// Observe finds the conversation that p belongs to, or begins one, and returns
// how p differs from its last request.
//
// If hold is set, the conversation counts as waiting for its reply until
// Release, and a request that merely repeats it is taken to be another client's.
func (t *Tracker[T]) Observe(p *Prompt, hold bool) (*Conversation[T], Change) {
	c, old := t.insert(p, hold)
	if old == nil {
		return c, Change{}
	}
	return c, compare(old, p)
}

func (t *Tracker[T]) insert(p *Prompt, hold bool) (c *Conversation[T], old *Prompt) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.match(p); i >= 0 {
		c = t.all[i]
		old = c.last
		t.forget(i)
	} else {
		c = &Conversation[T]{}
	}
	c.last = p
	if hold {
		c.inFlight++
	}
	t.all = append(t.all, c)
	t.bytes += p.size()
	for len(t.all) > maxConversations || t.bytes > maxBytes && len(t.all) > 1 {
		t.forget(0)
	}
	return c, old
}

func (t *Tracker[T]) forget(i int) {
	t.bytes -= t.all[i].last.size()
	t.all[i].last = nil // the caller may still hold the conversation
	t.all = slices.Delete(t.all, i, i+1)
}

// Hold marks c as waiting for a reply again, for a retry of its last request.
func (t *Tracker[T]) Hold(c *Conversation[T]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.inFlight++
}

// Release notes that c's request has had its reply, whose id a later request
// may give in place of the history.
func (t *Tracker[T]) Release(c *Conversation[T], replyID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.inFlight = max(c.inFlight-1, 0)
	c.replyID = replyID
}
