package span

import (
	"slices"
	"time"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/span/internal/prefix"
)

const (
	// maxCalls bounds the calls of a run whose replies were neither read nor closed.
	maxCalls = 4096
	// maxFailures bounds the failed attempts that await a retry.
	maxFailures = 1024
)

// A call is one attempt at a model call, seen from the client or the server.
// The recorder's lock guards it, and must be held to call its methods.
type call struct {
	r     *Recorder
	run   *run
	key   uint64 // equal for an attempt and its repeat
	outer phase  // where time would go without this call

	wait wait
	gap  mark          // made when the call last left the network
	sent time.Duration // the instant of the request's first byte

	promptBytes  int64
	conversation *prefix.Conversation[*run]
	change       *prefix.Change // nil if not compared
	reply        provider.Reply
	entered      provider.Reply // the part of reply that is already in some round
	firstToken   time.Duration

	connected, answered, counted, ended bool
	release                             func() // frees what follows the reply
}

// An outcome is how an attempt ended.
type outcome int

const (
	succeeded outcome = iota
	failed
	redirected
)

// takeFailure returns the failed attempt that a request repeats, or nil.
func (r *Recorder) takeFailure(key uint64) *call {
	i := slices.IndexFunc(r.failures, func(c *call) bool { return c.key == key })
	if i < 0 {
		return nil
	}
	c := r.failures[i]
	r.failures = slices.Delete(r.failures, i, i+1)
	return c
}

// beginCall starts an attempt at the instant that u has advanced to. If it
// repeats one that failed, it is compared as that one was, and not with it.
func (r *Recorder) beginCall(u *run, key uint64, repeats *call) *call {
	c := &call{r: r, run: u, key: key, outer: u.innermost(), sent: u.now}
	if repeats != nil {
		u.seen.Retries++
		u.charge(retryWait, u.claim(repeats.gap))
		c.conversation, c.change = repeats.conversation, repeats.change
	}
	if len(u.calls) >= maxCalls {
		if i := slices.IndexFunc(u.calls, func(c *call) bool { return c.answered }); i >= 0 {
			u.calls[i].end(succeeded)
		}
	}
	if len(u.calls) == 0 {
		r.active[u] = true
	}
	u.calls = append(u.calls, c)
	u.waiting = append(u.waiting, &c.wait)
	return c
}

// connect notes that the request's first byte is about to leave.
func (c *call) connect() {
	if c.connected || c.answered || c.ended {
		return
	}
	c.run.advance(c.r.now())
	c.settle(connect)
	c.connected, c.sent = true, c.run.now
}

// pause notes that the caller has the processor back, with more reply to come.
func (c *call) pause() {
	c.run.advance(c.r.now())
	c.run.stopWaiting(&c.wait)
	c.gap = c.run.mark(c.outer)
}

// resume notes that the caller is back for more. The reply was still arriving,
// so the time since pause was the model's, unless a new span had it.
func (c *call) resume() {
	if c.ended {
		return
	}
	c.run.advance(c.r.now())
	c.wait.time += c.run.claim(c.gap)
	c.run.waiting = append(c.run.waiting, &c.wait)
}

// received takes what the reply has said so far.
func (c *call) received(facts provider.Reply) {
	if facts.HasToken && !c.reply.HasToken {
		c.firstToken = c.r.now() - c.sent
	}
	c.reply = facts
	if facts.Complete {
		c.end(c.outcomeAtEOF())
	}
}

// outcomeAtEOF judges a reply whose body has ended.
func (c *call) outcomeAtEOF() outcome {
	f := c.reply
	begun := f.ID != "" || f.HasToken
	cut := begun && !f.Complete && !f.Stopped
	if f.Failed || cut {
		return failed
	}
	return succeeded
}

// settle gives the time that the call has held to p.
func (c *call) settle(p phase) {
	c.run.charge(p, c.wait.time)
	c.wait.time = 0
}

// count enters in the round what is known of the call and not yet entered.
func (c *call) count() {
	round := &c.run.seen
	round.add(Usage{
		PromptTokens:    max(c.reply.PromptTokens-c.entered.PromptTokens, 0),
		CachedTokens:    max(c.reply.CachedTokens-c.entered.CachedTokens, 0),
		GeneratedTokens: max(c.reply.GeneratedTokens-c.entered.GeneratedTokens, 0),
	})
	if c.reply.HasToken && !c.entered.HasToken {
		round.FirstToken = append(round.FirstToken, c.firstToken)
	}
	c.entered = c.reply
	if c.counted {
		return
	}
	c.counted = true
	round.ModelCalls++
	round.PromptBytes += c.promptBytes
	if c.change == nil {
		return
	}
	round.Compared++
	round.ResentBytes += int64(c.change.Resent)
	if c.change.Identical {
		round.Identical++
	}
	if c.change.Break != "" {
		round.PrefixBreaks = append(round.PrefixBreaks, c.change.Break)
	}
}

// end ends the attempt now, and with it the round, if calls end rounds.
func (c *call) end(how outcome) {
	if c.ended {
		return
	}
	c.ended = true
	r, u := c.r, c.run
	u.advance(r.now())
	u.stopWaiting(&c.wait)
	u.calls = slices.DeleteFunc(u.calls, func(d *call) bool { return d == c })
	if len(u.calls) == 0 {
		delete(r.active, u)
	}
	if c.release != nil {
		c.release()
		c.release = nil
	}
	if c.conversation != nil {
		r.conversations.Release(c.conversation, c.reply.ID)
	}

	switch how {
	case redirected:
		c.settle(connect)
	case failed:
		c.settle(retry)
		u.seen.Failures++
		c.gap = u.mark(u.innermost())
		if r.failures = append(r.failures, c); len(r.failures) > maxFailures {
			r.giveUp(r.takeFailure(r.failures[0].key))
		}
	case succeeded:
		c.settle(model)
		c.count()
		if !u.marked {
			r.write(u)
		}
	}
}

// giveUp stops waiting for a repeat of c. A served conversation may never be
// heard from again, so its round is written as it stood at the failure.
func (r *Recorder) giveUp(c *call) {
	if u := c.run; u != r.main && len(u.calls) == 0 && !u.empty() {
		r.write(u)
	}
}

// endCalls ends every call, for Close. One that has had no answer has failed.
func (r *Recorder) endCalls() {
	for u := range r.active {
		for _, c := range slices.Clone(u.calls) {
			if c.answered {
				c.end(succeeded)
			} else {
				c.end(failed)
			}
		}
	}
	for _, c := range r.failures {
		r.giveUp(c)
	}
	r.failures = nil
}
