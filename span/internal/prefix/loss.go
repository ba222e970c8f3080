package prefix

import (
	"slices"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/provider"
)

// A Loss is what a call could have read from the provider's cache and did not.
type Loss struct {
	Tokens int64
	Cause  promptcache.Cause
	Path   string // of the first change, if that is the cause
	Change promptcache.Change
}

// A cacheState is what a Change needs besides the reply to tell its Loss. The zero
// value is that of a conversation's first call, which can lose nothing.
type cacheState struct {
	// These are weights: of the previous prompt, of this one, of what both
	// have, of what stands before the break, and of what a marker could reach.
	old, cur, kept, intact, reached int

	oldTokens int64 // billed for the previous prompt, or 0 if unknown
	oldFailed bool  // the previous request was not answered, so what it left in the cache is unknown
	stored    bool  // the provider holds the history, so the weights leave it out
	expired   bool

	minTokens, step int
	byMarkers       bool // a prefix is read only up to a marker, and not as far as it is equal
}

func (c *comparison) cacheState() cacheState {
	rules := c.p.Rules
	s := cacheState{
		old: c.old.weight, cur: c.cur.weight, stored: c.cur.continues != 0,
		minTokens: rules.MinTokens, step: rules.Step, byMarkers: rules.Step == 0,
	}
	for j, kept := range c.kept {
		if s.kept += kept; j < c.intact {
			s.intact += kept
		}
	}
	s.reached = s.kept
	if rules.NeedsMarker() || s.byMarkers && c.p.ExplicitOnly {
		// The previous request cached its prompt up to its last marker, and one of
		// this request's must be there or look back to it.
		last := c.old.lastMarker
		inReach := func(marker int) bool { return last <= marker && marker < last+rules.LookBack }
		if s.reached = 0; c.intact <= last || slices.ContainsFunc(c.p.markers(), inReach) {
			s.reached = min(c.old.markedWeight, s.kept)
		}
	}
	return s
}

// minLoss is the number of tokens under which a loss is put down to what
// providers add around a prompt, and to the estimate.
const minLoss = 128

// Loss returns what the call lost, given its reply, and whether that can be known.
func (c *Change) Loss(reply provider.Reply) (loss Loss, known bool) {
	s := &c.cache
	if !reply.CacheReported || reply.PromptTokens == 0 || s.oldFailed || s.stored && s.oldTokens == 0 {
		return Loss{}, false
	}
	carried, margin := s.carried(float64(reply.PromptTokens))
	read := float64(reply.CachedTokens)
	lost := carried - read
	if carried < float64(s.minTokens) || lost < float64(s.step+minLoss)+margin {
		return Loss{}, true
	}

	// A limit on what could be read explains the loss if most of the loss lies beyond it.
	explains := func(limit int) bool { return carried*float64(s.kept-limit) >= lost/2*float64(s.kept) }
	changed := c.Break != "" && (c.cause == promptcache.SettingChanged || explains(s.intact))
	loss = Loss{Tokens: int64(lost + 0.5), Cause: c.cause, Path: c.Break, Change: c.kind}
	other := func(cause promptcache.Cause) (Loss, bool) { return Loss{Tokens: loss.Tokens, Cause: cause}, true }
	unmarked := s.byMarkers && s.reached == 0 // No lifetime would have helped.
	switch {
	case s.expired && !unmarked && (read == 0 || !changed):
		return other(promptcache.Expired)
	case changed:
		return loss, true
	case s.reached < s.kept && explains(s.reached):
		return other(promptcache.NoMarker)
	case c.Break != "" && (s.byMarkers || !c.atEnd):
		// Even a change at the very end loses all that was cached up to a marker behind it.
		return loss, true
	case c.images:
		return Loss{Tokens: loss.Tokens, Cause: promptcache.SettingChanged, Path: promptcache.Images}, true
	}
	return other(promptcache.Unexplained)
}

// carried estimates how many of a prompt's tokens were sent before, and by how many it may err.
// It scales whichever bill is for the prompt that has least besides those, so the figure
// for a conversation that only appends is exact.
func (s *cacheState) carried(tokens float64) (carried, margin float64) {
	switch {
	case s.stored:
		return min(float64(s.oldTokens), tokens), 0
	case s.kept == 0:
		return 0, 0
	}
	billed, whole := tokens, s.cur
	if s.oldTokens > 0 && s.old <= s.cur {
		billed, whole = float64(s.oldTokens), s.old
	}
	carried = billed * min(float64(s.kept)/float64(whole), 1)
	// One kind of text can have a third more tokens to the byte than another.
	return min(carried, tokens), min(carried, billed-carried) / 3
}
