package phases

import (
	"fmt"
	"strings"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/internal/view"
)

// Cache says how the calls used the provider's prompt cache, and what they cost.
// Cold runs count too, since they are billed.
type Cache struct {
	// Matters says that the loss is large enough to lead the report.
	Matters bool `json:"matters"`

	// Prompt is all prompt tokens, of which the shares below are taken.
	Prompt  *int64 `json:"prompt_tokens"`
	Read    *int64 `json:"read_tokens"`
	Written *int64 `json:"write_tokens"`
	// Lost is the tokens that a conversation had already sent, that its next call
	// still carried, and that were not read from the cache.
	Lost      *int64 `json:"lost_tokens"`
	LostCalls *int64 `json:"lost_calls"`
	// Estimated says that some of Lost comes from the sizes of prompts, and not from their bodies.
	Estimated bool `json:"estimated"`
	// Unchecked is the number of calls whose loss is unknown, and so is not in Lost.
	Unchecked int64 `json:"unchecked_calls"`

	CachedShare *float64 `json:"cached_share"`
	// PossibleShare is what CachedShare would be if nothing had been lost.
	PossibleShare *float64 `json:"possible_share"`
	LostShare     *float64 `json:"lost_share"`
	// LostBillShare is the lost money as a share of what the prompts cost. If
	// FromMultiples, it rests on the providers' usual ratios between prices.
	LostBillShare *float64 `json:"lost_bill_share"`
	FromMultiples bool     `json:"from_price_multiples"`

	// Cost is the whole bill, replies included, in US dollars. LostCost is what the
	// lost tokens cost, less what reading them would have. Neither is ever a partial sum of models.
	Cost     *float64 `json:"cost_usd"`
	LostCost *float64 `json:"lost_usd"`

	// Causes has the most tokens first. Their tokens sum to Lost.
	Causes []Cause `json:"causes"`
	// Notes say what the figures assume or leave out.
	Notes []string `json:"notes"`

	// mostLostShare is what LostShare would be if the unchecked calls lost all that they can have.
	mostLostShare float64
}

// mattersShare is the share of the input bill from which a loss leads the report.
const mattersShare = 0.10

func (t *cacheTally) summary(prices []Price, log *round.Log) Cache {
	c := Cache{Unchecked: t.unchecked, Causes: []Cause{}, Notes: []string{}}
	var all round.Usage
	for _, m := range t.models {
		all.Add(&m.usage)
	}
	b := t.price(prices, log)
	if all.Prompt > 0 {
		c.Prompt = &all.Prompt
	}
	if t.writesKnown {
		c.Written = &all.Written
	}
	if t.readKnown {
		c.Read, c.CachedShare = &all.Read, shareOf(all.Read, all.Prompt)
	}
	if t.measured+t.estimated > 0 {
		t.reportLosses(&c)
	}
	if t.unread > 0 && (t.readKnown || b.fromPrices) {
		c.Notes = append(c.Notes, "The cached tokens of "+view.Count(int(t.unread), "call")+
			" are unknown, and count as none, so the share that was cached may be higher and the cost lower.")
	}
	b.report(&c)
	if c.Matters && c.LostCost == nil {
		c.Notes = append(c.Notes, "To see the loss in dollars, give --price for "+
			round.Clip(strings.Join(b.unpriced, ", "))+".")
	}
	return c
}

func shareOf(part, whole int64) *float64 { return fraction{min(part, whole), whole}.share() }

// reportLosses fills in what c says of lost tokens. The models must have their rates.
func (t *cacheTally) reportLosses(c *Cache) {
	var lost, calls int64
	c.Causes, c.Estimated, c.LostCost = t.causes(), t.estimated > 0, new(0.0)
	for _, cause := range c.Causes {
		lost, calls, c.LostCost = lost+cause.Lost, calls+cause.Calls, addDollars(c.LostCost, cause.LostCost)
	}
	c.Lost, c.LostCalls = &lost, &calls
	c.LostShare, c.PossibleShare = shareOf(lost, *c.Prompt), shareOf(*c.Read+lost, *c.Prompt)
	if c.mostLostShare = *shareOf(lost+t.atRisk, *c.Prompt); t.uncounted > 0 {
		c.mostLostShare = 1
	}
	if c.Estimated {
		c.Notes = append(c.Notes, "The loss is an estimate from the sizes of consecutive prompts, "+
			"and counts the calls that lost over "+view.Number(minLoss)+" tokens.")
	}
	if t.unchecked > 0 {
		c.Notes = append(c.Notes, view.Count(int(t.unchecked), "call")+
			" could not be checked, so the loss may be larger.")
	}
	t.reportBillShare(c)
	c.Matters = c.LostBillShare != nil && *c.LostBillShare >= mattersShare && lost > minLoss
}

// reportBillShare weighs the loss in dollars if every model has a price, and otherwise in multiples for all.
func (t *cacheTally) reportBillShare(c *Cache) {
	var guessed *modelTally
	anyDollars := false
	for _, m := range t.models {
		if m.usage.Prompt > 0 {
			c.FromMultiples, anyDollars = c.FromMultiples || !m.rates.inDollars, anyDollars || m.rates.inDollars
			if m.guessed {
				guessed = m
			}
		}
	}
	if !anyDollars {
		c.LostCost = nil
	}
	ratesOf := func(m *modelTally) rates {
		if c.FromMultiples {
			return m.ratesAt(1, false)
		}
		return m.rates
	}
	var lost, input float64
	for _, m := range t.models {
		input += ratesOf(m).ofPrompts(&m.usage)
	}
	for _, key := range t.sortedKeys() {
		lost += ratesOf(key.model).ofLoss(t.losses[key])
	}
	if input > 0 {
		c.LostBillShare = new(min(1, lost/input))
	}
	if c.FromMultiples && guessed != nil && *c.Lost > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("For %s, a read is assumed to cost %s times the price of input.",
			guessed.label(), view.Decimal(guessed.rules.ReadPrice)))
	}
}

// addDollars returns the sum, which is unknown if either amount is.
func addDollars(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(roundDollars(*a + *b))
}

// carriesPrompts reports whether most prompt tokens were read from the cache, or many could have been.
func (c *Cache) carriesPrompts() bool {
	most := func(share *float64) bool { return share != nil && *share >= 0.5 }
	return c.Matters || most(c.CachedShare) || most(c.PossibleShare)
}

// lostTo returns the tokens that were lost to a cause, or nil if losses are unknown.
func (c *Cache) lostTo(cause promptcache.Cause) *int64 {
	if c.Lost == nil {
		return nil
	}
	var lost int64
	for _, each := range c.Causes {
		if each.Cause == cause {
			lost += each.Lost
		}
	}
	return &lost
}

// costlyBreaks returns how many of the prefix breaks lost tokens. It returns nil if unchecked
// calls may hide more, or if a lack of markers loses the tokens that a break would.
func (c *Cache) costlyBreaks(breaks int64) *int64 {
	const negligibleShare = 0.01
	if c.LostShare == nil || c.mostLostShare > *c.LostShare+negligibleShare {
		return nil
	}
	var calls int64
	for _, each := range c.Causes {
		switch each.Cause {
		case promptcache.NoMarker:
			return nil
		case promptcache.PrefixChanged, promptcache.SettingChanged, promptcache.Trimmed:
			calls += each.Calls
		}
	}
	return new(min(calls, breaks))
}

// finding states a loss that matters.
func (c *Cache) finding() string {
	about := ""
	if c.Estimated || c.FromMultiples {
		about = "about "
	}
	cost := about + view.Percent(*c.LostBillShare) + " of the input bill"
	switch {
	case c.LostCost != nil && c.Cost != nil:
		cost = about + view.Dollars(*c.LostCost) + " of a " + view.Dollars(*c.Cost) + " bill"
	case c.LostCost != nil:
		cost = about + view.Dollars(*c.LostCost) + ", or " + view.Percent(*c.LostBillShare) + " of the input bill"
	}
	cause := "the largest cause is " + c.Causes[0].String()
	if c.Causes[0].Cause == promptcache.Unexplained {
		cause = "the largest part is unexplained"
	}
	return fmt.Sprintf("Misses of the prompt cache cost %s: %s of the prompt tokens were cached where %s could "+
		"have been, and %s.", cost, view.Percent(*c.CachedShare), view.Percent(*c.PossibleShare), cause)
}
