package stubmodel

import (
	"net/http"
	"time"

	"github.com/loopbench/loopbench/internal/provider"
)

const eventStream = "text/event-stream"

// A pace says when a reply is due, counted from the end of its request.
type pace struct {
	first time.Duration // until the first token
	rest  time.Duration // from there to the last
}

func (c *Config) pace(a *provider.Answer, jitter float64) pace {
	// The cap keeps an absurd delay from overflowing into none.
	scale := func(ns float64) time.Duration { return time.Duration(min(ns*jitter, 1<<61)) }
	return pace{
		first: scale(float64(c.Delay) + float64(c.PromptTokenDelay)*float64(a.PromptTokens)),
		rest:  scale(float64(c.OutputTokenDelay) * float64(a.OutputTokens)),
	}
}

// send writes the reply on time, or only its first half, and reports whether
// all of it went out.
func (x *exchange) send(a *provider.Answer, p pace, cut bool) bool {
	if x.query.Stream {
		return x.stream(a, p, cut)
	}
	body := x.endpoint.Body(a)
	if !x.waitUntil(p.first + p.rest) {
		return false
	}
	x.beginJSON(http.StatusOK, len(body))
	if cut {
		_, _ = x.w.Write(body[:len(body)/2]) // The reply fails either way.
		x.flush()
		return false
	}
	_, err := x.w.Write(body)
	return err == nil
}

func (x *exchange) stream(a *provider.Answer, p pace, cut bool) bool {
	frames := x.endpoint.Frames(a, x.query.StreamUsage)
	if !x.waitUntil(p.first) {
		return false
	}
	x.w.Header().Set("Content-Type", eventStream)
	x.w.Header().Set("Cache-Control", "no-cache")
	defer x.flush()
	generated, size := 0, a.Size()
	for i, frame := range frames {
		// The cut comes before any frame that says the reply is finished.
		if cut && i > 0 && 2*generated >= size {
			return false
		}
		generated += frame.Generated
		if frame.Generated > 0 && p.rest > 0 {
			x.flush()
			// Each is due at a time counted from the request, so a late timer does not add up.
			if !x.waitUntil(p.first + time.Duration(float64(p.rest)*float64(generated)/float64(size))) {
				return false
			}
		}
		if _, err := x.w.Write(frame.Bytes); err != nil {
			return false
		}
	}
	return true
}

// waitUntil waits for a time after the request, and reports whether the client
// is still there.
func (x *exchange) waitUntil(due time.Duration) bool {
	wait := due - time.Since(x.received)
	if wait <= 0 {
		return true
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-x.r.Context().Done():
		return false
	}
}

func (x *exchange) flush() {
	// A writer that cannot flush still gets every byte, and a broken one fails its next write.
	_ = http.NewResponseController(x.w).Flush()
}
