package phases

import (
	"cmp"
	"slices"

	"github.com/loopbench/loopbench/internal/phases/round"
)

// A quotient is a share whose parts are summed over the rounds that have both.
type quotient struct{ part, whole int64 }

func (q *quotient) add(part, whole int64) {
	q.part, q.whole = q.part+min(part, whole), q.whole+whole
}

func (q quotient) share() *float64 {
	if q.whole == 0 {
		return nil
	}
	return new(float64(q.part) / float64(q.whole))
}

type promptTally struct {
	tokens, generated, retries int64
	cached, resent, atMost     quotient
	followed                   bool // some prompt had another before it in its run
	firstTokens                int
	firstTokenSum              float64
}

func (t *promptTally) add(r *round.Round, run *runState) {
	t.tokens += r.PromptTokens
	t.generated += r.CompletionTokens
	t.retries += r.Retries
	t.cached.add(r.CachedTokens, r.PromptTokens)
	for _, seconds := range r.FirstTokens {
		t.firstTokens++
		t.firstTokenSum += seconds
	}
	size := cmp.Or(r.PromptTokens, r.PromptBytes, r.PromptChars)
	if r.Compared && r.PromptBytes > 0 {
		// Bytes are what was compared, and tokens are taken to be spread evenly over them.
		t.resent.add(int64(float64(size)*float64(r.ResentBytes)/float64(r.PromptBytes)+0.5), size)
	}
	if size > 0 {
		// Each call can repeat no more than the one before it held.
		calls := max(1, r.ModelCalls)
		each := size / calls
		t.atMost.add(min(each, run.lastPrompt)+each*(calls-1), size)
		t.followed = t.followed || run.lastPrompt > 0
		run.lastPrompt = each
	}
}

func (t *promptTally) summary() Prompts {
	p := Prompts{Resent: t.resent.share(), Retries: t.retries, TokenRatio: tokenRatio(t.tokens, t.generated)}
	if p.Resent == nil && t.followed {
		p.Resent, p.ResentEstimated = t.atMost.share(), true
	}
	if t.cached.part > 0 {
		p.Cached = t.cached.share()
	}
	if t.firstTokens > 0 {
		p.FirstToken = new(nanos(t.firstTokenSum / float64(t.firstTokens)))
	}
	return p
}

func tokenRatio(prompt, generated int64) *float64 {
	if prompt == 0 || generated == 0 {
		return nil
	}
	return new(float64(prompt) / float64(generated))
}

// A prefixTally counts what the comparison of requests found.
type prefixTally struct {
	compared          bool
	identical, breaks int64
	uncompared        int // rounds that called the model
	paths             map[string]int64
}

// Of the paths of prefix breaks, so many are counted and so many shown.
const (
	maxCountedPaths = 10_000
	maxShownPaths   = 10
)

func (t *prefixTally) add(r *round.Round) {
	t.compared = t.compared || r.Compared
	if !r.Compared && r.ModelCalls > 0 {
		t.uncompared++
	}
	t.identical += r.Identical
	t.breaks += r.PrefixBreaks
	for _, path := range r.BreakPaths {
		if t.paths == nil {
			t.paths = map[string]int64{}
		}
		if path = round.Clip(path); len(t.paths) < maxCountedPaths || t.paths[path] > 0 {
			t.paths[path]++
		}
	}
}

func (t *prefixTally) report(p *Prompts) {
	if t.compared {
		p.PrefixBreaks, p.uncompared = new(t.breaks), t.uncompared
	}
	if t.compared || t.identical > 0 {
		p.IdenticalRebuilds = new(t.identical)
	}
	p.BreakPaths = []BreakPath{}
	for path, count := range t.paths {
		p.BreakPaths = append(p.BreakPaths, BreakPath{path, count})
	}
	slices.SortFunc(p.BreakPaths, func(a, b BreakPath) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Path, b.Path)) })
	p.BreakPaths = p.BreakPaths[:min(len(p.BreakPaths), maxShownPaths)]
}
