package phases

import (
	"cmp"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/span"
)

// A cacheTally sums up what all calls read from the provider's cache, wrote to it and lost.
type cacheTally struct {
	models  []*modelTally
	byModel map[string]*modelTally
	losses  map[lossKey]*loss

	readKnown, writesKnown bool
	// Calls whose loss was measured, was estimated, and is unknown.
	measured, estimated, unchecked int64
	// unread counts the calls that do not say what they read from the cache, and
	// uncounted those that give no tokens at all.
	unread, uncounted int64
	// atRisk is the most tokens that the unchecked calls can have lost.
	atRisk int64

	// measuredFiles has the files whose recorder measured losses. What it left
	// unchecked is not estimated, since it could not find the call's conversation.
	measuredFiles map[int]bool
	// conversations has the last calls within the current trace.
	conversations map[uint64]*lastCall
}

// A lossKey is a cause in full, for one model.
type lossKey struct {
	cause, path, change string
	model               *modelTally
}

// A loss sums up some misses.
type loss struct {
	calls, tokens int64
	written       int64 // the part of tokens that was billed as written to the cache
	longWritten   int64 // the part of written that was for the longer lifetime
	// outlived is the part that the provider's longer lifetime would have kept.
	outlived int64
}

const (
	// maxModels bounds the models that are kept apart, so that an index fits a byte. The rest count as unnamed.
	maxModels = 256
	// unnamedModel is the index of the calls that name no model.
	unnamedModel = 0
)

func newCacheTally() *cacheTally {
	t := &cacheTally{
		byModel: map[string]*modelTally{}, losses: map[lossKey]*loss{},
		measuredFiles: map[int]bool{}, conversations: map[uint64]*lastCall{},
	}
	t.model("")
	return t
}

func (t *cacheTally) model(name string) *modelTally {
	if m := t.byModel[name]; m != nil {
		return m
	}
	if name = round.Clip(name); t.byModel[name] == nil {
		if len(t.models) == maxModels {
			return t.models[unnamedModel]
		}
		m := newModelTally(name, uint8(len(t.models)))
		t.models, t.byModel[name] = append(t.models, m), m
	}
	return t.byModel[name]
}

// add takes in a round, given the last call of its run, and returns how its prompts were billed.
func (t *cacheTally) add(r *round.Round, last *lastCall) TokenParts {
	if r.StartsRun && len(t.conversations) > 0 {
		t.conversations = map[uint64]*lastCall{}
	}
	if r.ModelCalls == 0 && r.PromptTokens == 0 && !r.HasCost {
		return TokenParts{}
	}
	c, calls := t.addUsage(r), max(1, r.ModelCalls)
	if c.usage.Prompt == 0 {
		t.unchecked, t.uncounted = t.unchecked+calls, t.uncounted+calls
		return TokenParts{}
	}
	if r.Conversation != 0 {
		if last = t.conversations[r.Conversation]; last == nil {
			last = new(lastCall)
			t.conversations[r.Conversation] = last
		}
	}
	t.readKnown = t.readKnown || r.CacheKnown || c.usage.Read > 0
	t.writesKnown = t.writesKnown || c.usage.Written > 0 || r.CacheChecked > 0
	var lost int64
	known := min(r.CacheChecked, calls) // the calls whose loss is known
	switch {
	case r.CacheChecked > 0 || len(r.Misses) > 0:
		t.measured, t.measuredFiles[r.File] = t.measured+max(1, known), true
		for i := range r.Misses {
			lost += t.addMiss(&r.Misses[i], &c, last, lost)
		}
	case !t.measuredFiles[r.File]:
		miss, standing := last.estimate(&c)
		if lost = t.addMiss(&miss, &c, last, 0); standing != unchecked {
			known = calls
		}
		if standing == checked {
			t.estimated++
		}
	}
	uncached := max(0, c.usage.Prompt-c.usage.Read-lost)
	if known < calls {
		t.unchecked, t.atRisk = t.unchecked+calls-known, t.atRisk+uncached
	}
	if !r.CacheKnown && (known < calls || !r.FromSpanFile) {
		t.unread += calls
	}
	last.advance(&c)
	written := max(0, c.usage.Written-lost)
	return TokenParts{float64(c.usage.Read), float64(written), float64(lost), float64(max(0, uncached-written))}
}

// addUsage adds the tokens and the cost of a round to its models.
func (t *cacheTally) addUsage(r *round.Round) call {
	c, parts := call{Round: r}, r.ByModel
	if len(parts) == 0 {
		parts = []round.Usage{r.Usage()}
	}
	for _, u := range parts {
		if u.Read+u.Written > u.Prompt { // The input counts them apart, as Anthropic's API does.
			u.Prompt += u.Read + u.Written
		}
		c.model = t.model(u.Model)
		c.model.add(&u)
		c.usage.Add(&u)
	}
	if len(parts) > 1 {
		c.model = t.models[unnamedModel]
	}
	return c
}

// addMiss returns the tokens that a miss lost. earlier is what the round's misses before it did.
func (t *cacheTally) addMiss(miss *span.CacheMiss, c *call, last *lastCall, earlier int64) int64 {
	if miss.LostTokens == 0 {
		return 0
	}
	key := lossKey{cmp.Or(miss.Cause, string(promptcache.Unexplained)), miss.Path, miss.Change, c.model}
	if miss.Model != "" {
		key.model = t.model(miss.Model)
	}
	l := t.lossFor(key)
	l.calls++
	l.tokens += miss.LostTokens
	// Lost tokens stand before the new ones, so they are the first to be written.
	l.written += min(miss.LostTokens, max(0, c.usage.Written-earlier))
	l.longWritten += min(miss.LostTokens, max(0, c.usage.LongWritten-earlier))
	rules := &key.model.rules
	if idle := last.idle(c); idle > c.lifetime(rules) && idle <= rules.LongLifetime.Seconds() &&
		c.PrefixBreaks == 0 && !c.ThinkingChanged {
		l.outlived += miss.LostTokens
	}
	return miss.LostTokens
}

// lossFor finds or creates a loss. Past a limit, new ones keep only their cause, and then not even that.
func (t *cacheTally) lossFor(key lossKey) *loss {
	if l := t.losses[key]; l != nil {
		return l
	}
	key.cause, key.path, key.change = round.Clip(key.cause), round.Clip(key.path), round.Clip(key.change)
	if len(t.losses) >= maxCountedPaths {
		key.path, key.change = "", ""
	}
	if t.losses[key] == nil && len(t.losses) >= 2*maxCountedPaths {
		key.cause = string(promptcache.Unexplained)
	}
	if t.losses[key] == nil {
		t.losses[key] = new(loss)
	}
	return t.losses[key]
}
