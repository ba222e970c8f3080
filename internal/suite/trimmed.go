package suite

import (
	"context"
	"time"

	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/rebuild"
	"github.com/loopbench/loopbench/tokencount"
)

// trimLimit is in tokens. The edit trimto cuts to two thirds of it.
const trimLimit = 60_000

var trimEdits = []variant{{name: editTrim, sizes: []int{1024}}, {name: editTrimTo, sizes: []int{1024}}}

// A window is the prompt of one turn: the messages up to head, and those from from up to end.
type window struct{ head, from, end int }

// trimmedWorkload passes a step the history that rebuild.Trim keeps. The cuts are
// found beforehand, because that is the loop's cost whichever form it uses.
func trimmedWorkload(c Case, start func() step[string]) (workload, error) {
	enc, err := tokencount.Load(vocabulary)
	if err != nil {
		return workload{}, err
	}
	history := c.corpus.History(c.Size)
	counts := tokensOfEach(enc, history)
	windows, err := trimEachTurn(history, counts, c.variant.name == editTrimTo)
	if err != nil {
		return workload{}, err
	}
	parts := make([]string, len(history))
	for i, m := range history {
		parts[i] = rendered(m)
	}
	kept := make([]string, 0, len(parts))
	op := func(ctx context.Context, out *output) error {
		step := start()
		for _, w := range windows {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := step(append(append(kept, parts[:w.head]...), parts[w.from:w.end]...), out); err != nil {
				return err
			}
		}
		return nil
	}
	return workload{turns: len(windows), op: op, lostTokens: new(lostTokens(history, counts, windows))}, nil
}

// trimEachTurn returns what is kept on each turn, with the system prompt and the task pinned.
func trimEachTurn(history []chat.Message, counts []int, trimTo bool) ([]window, error) {
	budget := rebuild.Budget[int]{
		PinnedHead:     corpus.Head(history) + 1,
		Cost:           func(i int) int { return counts[i] },
		TiedToPrevious: func(i int) bool { return history[i].TiedToPrevious() },
	}
	_, least := tokenBounds(history, counts, budget.PinnedHead)
	if budget.Limit = max(trimLimit, least); trimTo {
		budget.TrimTo = budget.Limit / 3 * 2
	}
	var (
		windows []window
		kept    []int // indexes into history
		added   int
		err     error
	)
	for _, end := range corpus.Turns(history) {
		for ; added < end; added++ {
			kept = append(kept, added)
		}
		if kept, err = rebuild.Trim(kept, budget); err != nil {
			return nil, err
		}
		head := 0
		for head < len(kept) && kept[head] == head {
			head++
		}
		windows = append(windows, window{head: head, from: end - (len(kept) - head), end: end})
	}
	return windows, nil
}

// lostTokens sends the prompts, with no pause, through a cache with Anthropic's
// rules. Each has a marker after its pinned head, and one on its last message.
func lostTokens(history []chat.Message, counts []int, windows []window) (lost int) {
	var (
		cache    promptcache.Cache
		rules    = promptcache.For(provider.Messages, "")
		prefixes []promptcache.Prefix
		sent     int // the messages of earlier turns
	)
	pinned, now := corpus.Head(history), time.Now()
	for _, w := range windows {
		var p promptcache.Prefix
		prefixes = prefixes[:0]
		carried := 0
		for _, run := range [][2]int{{0, w.head}, {w.from, w.end}} {
			for i := run[0]; i < run[1]; i++ {
				// No message is ever edited, so its index stands for its content.
				p = promptcache.Prefix{Key: promptcache.Chain(p.Key, uint64(i)), Tokens: p.Tokens + counts[i]}
				p.Place = i+1 == w.end || !history[i+1].TiedToPrevious()
				if (i == pinned || i+1 == w.end) && p.Tokens >= rules.MinTokens {
					p.Lifetime = rules.Lifetime
				}
				if i < sent {
					carried = p.Tokens
				}
				prefixes = append(prefixes, p)
			}
		}
		found := cache.Lookup(promptcache.Request{Rules: rules, Prefixes: prefixes, Tokens: p.Tokens}, now)
		found.Commit(now)
		lost, sent = lost+carried-found.Read, w.end
	}
	return lost
}
