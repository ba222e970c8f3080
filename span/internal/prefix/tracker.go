package prefix

import (
	"container/list"
	"sync"
	"time"

	"github.com/loopbench/loopbench/internal/provider"
)

const (
	maxConversations = 1 << 14
	maxBytes         = 512 << 20
	// conversationSize is about how many bytes a conversation takes whatever its length.
	conversationSize = 3 << 10
)

// A Tracker sorts requests into conversations. It keeps a digest of the last request
// of each, and forgets the longest idle ones when it has too many. The zero value
// is ready for concurrent use.
//
// Each conversation carries a T for the caller.
type Tracker[T any] struct {
	mu       sync.Mutex
	byUse    list.List // of the conversations, the most recently used last
	index    conversationIndex[T]
	bytes    int
	requests uint64 // so far
	evicted  bool   // some conversation has been forgotten
}

// A Conversation is a series of requests, each following from the one before.
type Conversation[T any] struct {
	Value T // for the caller, who must synchronise access to it

	use      *list.Element // nil unless the tracker has the conversation
	entries  []entry
	inFlight int // requests that are waiting for their replies
	lastRequest
}

// A lastRequest is what is known of the latest request of a conversation.
type lastRequest struct {
	last    *digest
	request uint64 // its number among all that the tracker has seen
	sent    time.Duration
	tokens  int64 // of its prompt, or 0 if its bill does not tell
	failed  bool
}

// An Observation is one request's place in its conversation.
type Observation[T any] struct {
	Conversation *Conversation[T]
	// Change is nil if the request could not be compared, because the
	// one before it may have been forgotten.
	Change *Change

	request uint64
	held    bool
}

// Observe finds the conversation that p belongs to, or begins one, and compares p with its
// last request. The request was sent at the given instant, on any one clock. Afterwards p has no blocks.
//
// If hold is set, the conversation counts as waiting for its reply until
// Release, and a request that merely repeats it is taken to be another client's.
func (t *Tracker[T]) Observe(p *Prompt, sent time.Duration, hold bool) Observation[T] {
	defer p.Release()
	t.mu.Lock()
	c := t.match(p)
	if c == nil {
		c = &Conversation[T]{}
	}
	c.inFlight++
	before, evicted := c.lastRequest, t.evicted
	t.mu.Unlock()

	// The slow part needs no lock, since digests do not change.
	cur := newDigest(p, before.last)
	o := Observation[T]{Conversation: c, held: hold}
	switch {
	case before.last != nil:
		change := compare(before.last, cur, p)
		lifetime := before.last.lifetime
		change.cache.oldTokens, change.cache.oldFailed = before.tokens, before.failed
		change.cache.expired = lifetime > 0 && sent-before.sent > lifetime
		o.Change = &change
	case !evicted || p.unanswered && p.continues == 0:
		o.Change = &Change{} // It is the first of its conversation.
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if !hold {
		c.inFlight--
	}
	t.requests++
	o.request = t.requests
	t.remove(c)
	c.lastRequest = lastRequest{last: cur, request: o.request, sent: sent}
	t.add(c, p)
	return o
}

func (t *Tracker[T]) add(c *Conversation[T], p *Prompt) {
	if t.index == nil {
		t.index = conversationIndex[T]{}
	}
	t.index.addPrompt(c, p)
	c.use = t.byUse.PushBack(c)
	t.bytes += conversationSize + c.last.size()
	for t.byUse.Len() > maxConversations || t.bytes > maxBytes && t.byUse.Len() > 1 {
		t.remove(conversationAt[T](t.byUse.Front()))
		t.evicted = true
	}
}

func (t *Tracker[T]) remove(c *Conversation[T]) {
	if c.use != nil {
		t.index.remove(c)
		t.byUse.Remove(c.use)
		t.bytes -= conversationSize + c.last.size()
		c.use, c.last = nil, nil // The caller may still hold the conversation.
	}
}

// Hold marks o's conversation as waiting for a reply again, for a retry of its request.
func (t *Tracker[T]) Hold(o *Observation[T]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o.Conversation.inFlight++
	o.held = true
}

// Release notes that o's request has had its reply, or has failed.
// A later request may give the reply's id in place of the history.
func (t *Tracker[T]) Release(o *Observation[T], reply provider.Reply, failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := o.Conversation
	if o.held {
		c.inFlight, o.held = c.inFlight-1, false
	}
	if c.use != nil && c.request == o.request {
		if c.failed = failed; !reply.Searched {
			c.tokens = reply.PromptTokens
		}
		if !failed {
			t.index.add(c, hashName(reply.ID))
		}
	}
}
