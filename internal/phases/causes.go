package phases

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/internal/view"
)

// A Cause is one reason why tokens were lost, and what to do about it. Misses at
// paths that differ only in their indexes are one cause, and so is all trimming.
type Cause struct {
	// Cause and Change may be values that a later release has added.
	Cause  promptcache.Cause  `json:"cause"`
	Change promptcache.Change `json:"change,omitempty"`
	// Path is the place that lost the most. OtherPaths counts the rest.
	Path       string `json:"path,omitempty"`
	OtherPaths int    `json:"other_paths,omitempty"`

	Calls    int64    `json:"calls"`
	Lost     int64    `json:"lost_tokens"`
	LostCost *float64 `json:"lost_usd"`
	Remedy   string   `json:"remedy"`
}

// MaxShownCauses is how many causes are worth a reader's time.
const MaxShownCauses = 8

var causeNames = map[promptcache.Cause]string{
	promptcache.PrefixChanged:  "a changed prefix",
	promptcache.SettingChanged: "a changed setting",
	promptcache.Trimmed:        "trimming",
	promptcache.Expired:        "idle time past the cache's lifetime",
	promptcache.NoMarker:       "no cache marker",
}

func nameOf(cause promptcache.Cause) string { return cmp.Or(causeNames[cause], string(cause)) }

var changes = map[promptcache.Change]struct{ name, remedy string }{
	promptcache.Timestamp: {"a timestamp", "keep the time out of what was already sent: put it in the newest message"},
	promptcache.ID:        {"an id", "keep the id the same for a whole conversation, or put it in the newest message"},
	promptcache.KeyOrder:  {"keys in another order", "write the keys in a fixed order, such as sorted"},
	promptcache.ItemOrder: {"items in another order", "send the items in a fixed order, such as sorted by name"},
}

// String names the cause within a sentence, with its place and its kind of change.
func (c Cause) String() string {
	s := nameOf(c.Cause)
	if c.Path != "" {
		s += " at " + c.Path
	}
	if c.OtherPaths > 0 {
		s += " and " + view.Count(c.OtherPaths, "similar place")
	}
	if c.Change != "" {
		s += " (" + cmp.Or(changes[c.Change].name, string(c.Change)) + ")"
	}
	return s
}

// sortedKeys puts the losses in a fixed order, in which those at one place are neighbours.
func (t *cacheTally) sortedKeys() []lossKey {
	return slices.SortedFunc(maps.Keys(t.losses), func(a, b lossKey) int {
		return cmp.Or(cmp.Compare(a.cause, b.cause), cmp.Compare(a.change, b.change),
			cmp.Compare(a.path, b.path), cmp.Compare(a.model.index, b.model.index))
	})
}

var pathIndex = regexp.MustCompile(`\[\d+\]`)

// causes ranks the losses. The models must have their rates.
func (t *cacheTally) causes() []Cause {
	var groups [][]lossKey
	groupOf := map[lossKey]int{}
	for _, key := range t.sortedKeys() {
		shape := lossKey{cause: key.cause, change: key.change, path: pathIndex.ReplaceAllString(key.path, "[]")}
		if key.cause == string(promptcache.Trimmed) {
			shape.path = ""
		}
		i, ok := groupOf[shape]
		if !ok {
			i, groupOf[shape], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], key)
	}
	markerPays, lifetimePays := t.markerPays(), t.lifetimePays()
	causes := []Cause{}
	for _, keys := range groups {
		c := t.sumUp(keys)
		c.Remedy = remedyFor(&c, t.estimated > 0, markerPays, lifetimePays)
		causes = append(causes, c)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Lost, a.Lost) })
	return causes
}

// sumUp makes one cause of some losses.
func (t *cacheTally) sumUp(keys []lossKey) Cause {
	c := Cause{Cause: promptcache.Cause(keys[0].cause), Change: promptcache.Change(keys[0].change), Path: keys[0].path}
	dollars, priced, byPath := 0.0, true, map[string]int64{}
	for _, key := range keys {
		l, rates := t.losses[key], key.model.rates
		c.Calls, c.Lost = c.Calls+l.calls, c.Lost+l.tokens
		dollars, priced = dollars+rates.ofLoss(l), priced && rates.inDollars
		if byPath[key.path] += l.tokens; byPath[key.path] > byPath[c.Path] {
			c.Path = key.path
		}
	}
	if c.OtherPaths = len(byPath) - 1; priced {
		c.LostCost = new(roundDollars(dollars))
	}
	return c
}

func remedyFor(c *Cause, estimated, markerPays, lifetimePays bool) string {
	switch c.Cause {
	case promptcache.PrefixChanged:
		// Undoing an edit that shortens the prompt could cost more than its misses do.
		return cmp.Or(changes[c.Change].remedy, "append what is new, and do not rewrite what was sent; "+
			"if the edit is there to shorten the prompt, make many such edits at once, and seldom")
	case promptcache.SettingChanged:
		// Staying with a dearer model or more thinking could cost more than the miss does.
		return "choose it when a conversation starts, or change it seldom: each change pays for the history again, " +
			"though a move to a cheaper choice can earn that back"
	case promptcache.Trimmed:
		return "cut rarely and deeply, so that the prefix holds between cuts: " +
			"in Go, set rebuild.Budget.TrimTo well below the limit"
	case promptcache.Expired:
		if lifetimePays {
			return "ask for the provider's longer lifetime (the marker's ttl, or prompt_cache_retention), " +
				"which here saves more than it costs"
		}
		return "shorten the pauses, or accept the loss: " +
			"nothing here shows that paying to keep the cache would save money"
	case promptcache.NoMarker:
		if markerPays {
			return "put a cache marker, such as cache_control, on the last block of each request, " +
				"and keep the one before it if a turn adds many blocks"
		}
		return "leave it as it is, since too little is sent again for the reads to pay for the writes"
	case promptcache.Unexplained:
		if estimated {
			return "look for a timestamp in the system prompt, a setting that changes, or a missing cache marker; " +
				"sizes cannot show which, but the span package and stub --prompt-cache --record can"
		}
		return "no change to the requests explains it, so the provider may have sent them to another server; " +
			"with OpenAI, keep one prompt_cache_key for each conversation"
	}
	return "this release does not know the cause: upgrade loopbench"
}

// markerPays reports whether markers would lower the bill of each model that lacked them.
func (t *cacheTally) markerPays() bool {
	return t.pays(promptcache.NoMarker, func(m *modelTally, l *loss) (int64, float64) {
		return l.tokens, m.rates.write
	})
}

// lifetimePays reports whether the longer lifetime would lower the bill of each model whose prefixes expired.
func (t *cacheTally) lifetimePays() bool {
	return t.pays(promptcache.Expired, func(m *modelTally, l *loss) (int64, float64) {
		return l.outlived, m.rates.input * m.rules.LongWritePrice
	})
}

// pays bills again each model that lost tokens to a cause, as if a remedy had been
// taken. The remedy says how many tokens of a loss it would have read, and its
// price for a write. Every token that is not read is taken to be written.
func (t *cacheTally) pays(cause promptcache.Cause, remedy func(*modelTally, *loss) (read int64, write float64)) bool {
	saved, after := map[*modelTally]int64{}, map[*modelTally]rates{}
	for key, l := range t.losses {
		if m := key.model; key.cause == string(cause) {
			read, write := remedy(m, l)
			saved[m], after[m] = saved[m]+read, rates{read: m.rates.read, write: write}
		}
	}
	for m, tokens := range saved {
		read := min(m.usage.Read+tokens, m.usage.Prompt)
		usage := round.Usage{Prompt: m.usage.Prompt, Read: read, Written: m.usage.Prompt - read}
		if tokens == 0 || after[m].ofPrompts(&usage) >= m.rates.ofPrompts(&m.usage) {
			return false
		}
	}
	return true
}
