package phases

import (
	"math"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/span"
)

// minLoss is the most tokens that a call may seem to lose without counting as a
// miss. Sizes alone cannot tell so few from a provider's rounding, or from an
// edit of the last message.
const minLoss = 1024

// A lastCall is what is kept of a conversation's latest call. There may be one
// for each of millions of runs, so it is small.
type lastCall struct {
	prompt uint32 // tokens, or zero if the round had several calls
	start  uint32 // in seconds since 1970, or zero
	model  uint8  // the index of its modelTally
	called bool
	// cacheKnown says that some call so far has given its cached tokens.
	cacheKnown bool
	// mixed says that the calls so far have shown themselves to be of several conversations.
	mixed bool
}

// A call is a round with its tokens counted, and the model that it named.
type call struct {
	*round.Round
	usage round.Usage
	model *modelTally
}

// lifetime returns the seconds for which the cache keeps what the call before left there, or zero if unknown.
func (c *call) lifetime(rules *promptcache.Rules) float64 {
	if c.LongLived {
		return max(rules.Lifetime, rules.LongLifetime).Seconds()
	}
	return rules.Lifetime.Seconds()
}

// A standing says what can be known of a call's loss.
type standing int

const (
	unchecked standing = iota
	opening            // it begins a conversation, and so has nothing to lose
	checked
)

// estimate works out what a call lost where its body is unknown: the smaller of
// its prompt and the one before, less what it read from the cache. It leaves a
// call unchecked if the one before may belong to another conversation.
func (last *lastCall) estimate(c *call) (span.CacheMiss, standing) {
	prompt, before := c.usage.Prompt, int64(last.prompt)
	carried := min(prompt, before)
	otherModel := last.called && c.model.index != last.model && c.model.name != "" && last.model != unnamedModel
	edited := c.Compacted || c.PrefixBreaks > 0
	switch {
	case c.ModelCalls > 1:
		return span.CacheMiss{}, unchecked
	case c.FromSpanFile && c.Compared && c.PromptBytes > 0 && !edited:
		// The recorder found the call's own conversation, and how much of this prompt that had sent.
		if c.ResentBytes == 0 {
			return span.CacheMiss{}, opening
		}
		carried = int64(float64(prompt)*min(1, float64(c.ResentBytes)/float64(c.PromptBytes)) + 0.5)
	case !last.called && c.PrefixBreaks == 0:
		return span.CacheMiss{}, opening
	case before == 0:
		return span.CacheMiss{}, unchecked
	case c.MayMix && c.usage.Read > before+minLoss: // It read what the call before never sent.
		last.mixed = true
		return span.CacheMiss{}, unchecked
	case c.MayMix && !edited && (prompt < before/2 || prompt < before && (last.mixed || otherModel)):
		return span.CacheMiss{}, unchecked
	}
	// A span file's zero is a count only where the run's replies are known to give one.
	if !c.CacheKnown && (!c.FromSpanFile || !last.cacheKnown) {
		return span.CacheMiss{}, unchecked
	}
	miss := span.CacheMiss{LostTokens: carried - c.usage.Read}
	if miss.LostTokens <= minLoss || carried < int64(c.model.rules.MinTokens) {
		return span.CacheMiss{}, checked
	}
	switch lifetime := c.lifetime(&c.model.rules); {
	case otherModel:
		miss.Cause, miss.Path = string(promptcache.SettingChanged), "model"
	case c.Compacted:
		miss.Cause = string(promptcache.Trimmed)
	case lifetime > 0 && last.idle(c) > lifetime:
		miss.Cause = string(promptcache.Expired)
	case c.ThinkingChanged && thinkingSetting(&c.model.rules) != "":
		miss.Cause, miss.Path = string(promptcache.SettingChanged), thinkingSetting(&c.model.rules)
	case c.PrefixBreaks > 0:
		miss.Cause = string(promptcache.PrefixChanged)
		if len(c.BreakPaths) > 0 {
			miss.Path = c.BreakPaths[0]
		}
	}
	return miss, checked
}

// thinkingSetting returns the provider's name for how hard a model thinks, if its cache is keyed by that.
func thinkingSetting(rules *promptcache.Rules) string {
	for _, s := range rules.Settings {
		if s.Path == "thinking" || s.Path == "reasoning.effort" {
			return s.Path
		}
	}
	return ""
}

// idle returns the seconds from the last call to c, or zero if that is unknown.
func (last *lastCall) idle(c *call) float64 {
	if c.Idle > 0 || last.start == 0 {
		return c.Idle
	}
	return max(0, math.Floor(c.CallStart)-float64(last.start))
}

// advance makes c the last call.
func (last *lastCall) advance(c *call) {
	last.called, last.cacheKnown, last.model = true, last.cacheKnown || c.CacheKnown, c.model.index
	last.prompt, last.start = 0, uint32(max(0, min(c.CallStart, math.MaxUint32)))
	if c.ModelCalls <= 1 {
		last.prompt = uint32(min(c.usage.Prompt, math.MaxUint32))
	}
}
