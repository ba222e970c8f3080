package phases

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/internal/view"
)

// A modelTally sums up the calls of one model.
type modelTally struct {
	name  string
	index uint8
	rules promptcache.Rules
	// guessed says that the rules do not know this model's price for a read.
	guessed bool

	usage round.Usage
	// itemised is the part of usage whose cost the log splits by kind of token.
	itemised round.Usage
	// These say that some calls came with a cost, without one, and without tokens.
	withCost, withoutCost, uncounted bool

	// rates is set once all calls are in.
	rates rates
}

// usualModel lends its rules to a model that is unknown. Its read price is the
// commonest, and its writes are the dearest, so advice errs against more of them.
const usualModel = "claude"

func newModelTally(name string, index uint8) *modelTally {
	usual, _ := promptcache.ForModel(usualModel)
	rules, known := promptcache.ForModel(name)
	m := &modelTally{name: name, index: index, rules: rules, guessed: rules.ReadPrice == 0}
	if !known {
		m.rules = usual
	}
	m.rules.ReadPrice = cmp.Or(m.rules.ReadPrice, usual.ReadPrice)
	return m
}

func (m *modelTally) add(u *round.Usage) {
	m.usage.Add(u)
	m.withCost, m.withoutCost = m.withCost || u.HasCost, m.withoutCost || !u.HasCost
	m.uncounted = m.uncounted || u.Prompt == 0
	if u.Cost.Input+u.Cost.CacheRead+u.Cost.CacheWrite > 0 {
		m.itemised.Add(u)
	}
}

func (m *modelTally) called() bool { return m.withCost || m.withoutCost }

func (m *modelTally) label() string { return cmp.Or(m.name, "the calls that name no model") }

// rates are the prices of one prompt token.
type rates struct {
	input, read, write float64
	longWrite          float64 // for the provider's longer lifetime
	// inDollars is false if they are multiples of the price of input.
	inDollars bool
}

// ratesAt returns the model's usual rates, given that of input.
func (m *modelTally) ratesAt(input float64, inDollars bool) rates {
	r := &m.rules
	longWrite := max(r.LongWritePrice, r.WritePrice) // Some models have no longer lifetime.
	return rates{input, input * r.ReadPrice, input * r.WritePrice, input * longWrite, inDollars}
}

// ofPrompts returns what the prompts of u cost.
func (r rates) ofPrompts(u *round.Usage) float64 {
	return r.input*float64(u.Prompt-u.Read-u.Written) + r.read*float64(u.Read) +
		r.write*float64(u.Written-u.LongWritten) + r.longWrite*float64(u.LongWritten)
}

// ofLoss returns what lost tokens cost, less what reading them would have.
func (r rates) ofLoss(l *loss) float64 {
	billed := round.Usage{Prompt: l.tokens, Written: l.written, LongWritten: l.longWritten}
	return max(0, r.ofPrompts(&billed)-r.read*float64(l.tokens))
}

// loggedRates returns the mean rates that the log's own costs show, or the usual
// multiples if it has none. A kind of token that was never billed gets its usual multiple too.
func (m *modelTally) loggedRates() rates {
	u := &m.itemised
	rate := func(dollars float64, tokens int64) float64 {
		if tokens == 0 {
			return 0
		}
		return dollars / float64(tokens)
	}
	read, write := rate(u.Cost.CacheRead, u.Read), rate(u.Cost.CacheWrite, u.Written)
	input := cmp.Or(rate(u.Cost.Input, u.Prompt-u.Read-u.Written), write/m.rules.WritePrice, read/m.rules.ReadPrice)
	if input == 0 {
		return m.ratesAt(1, false)
	}
	usual := m.ratesAt(input, true)
	return rates{input, cmp.Or(read, usual.read), cmp.Or(write, usual.write), cmp.Or(write, usual.longWrite), true}
}

// A bill is what all calls cost, as far as that is known.
type bill struct {
	dollars    float64
	priced     bool     // some call has a price or a cost
	fromPrices bool     // some call has a price from the user
	unpriced   []string // the models whose rates are not in dollars
	gaps       []string // what dollars leaves out
	notes      []string
}

// price sets each model's rates, and adds up the bill.
func (t *cacheTally) price(prices []Price, log *round.Log) bill {
	var b bill
	modelsOf := map[*Price][]string{}
	for _, m := range t.models {
		m.rates = m.loggedRates()
		switch p := priceFor(prices, m.name); {
		case !m.called():
		case p != nil:
			modelsOf[p] = append(modelsOf[p], m.label())
			b.addPriced(m, p)
		case !m.withCost:
			b.gaps = append(b.gaps, "there is no price for "+m.label())
		default:
			b.dollars, b.priced = b.dollars+m.usage.Cost.Total, true
			if m.withoutCost {
				b.gaps = append(b.gaps, "the input gives only some of the costs of "+m.label())
			}
		}
		if m.called() && !m.rates.inDollars {
			b.unpriced = append(b.unpriced, m.label())
		}
	}
	for i, p := range prices {
		switch models := modelsOf[&prices[i]]; {
		case len(models) == 0 && p.model != "":
			log.Warn(round.Place{}, "--price names "+round.Quote(p.model)+", which the input does not call")
		case len(models) > 1 && p.model == "":
			log.Warn(round.Place{}, "one --price is used for several models ("+round.Clip(strings.Join(models, ", "))+
				"): give each its own, as MODEL:input=...")
		}
	}
	b.fromPrices = len(modelsOf) > 0
	dearerWrites := func(m *modelTally) bool { return m.called() && m.rates.inDollars && m.rates.write > m.rates.input }
	if b.fromPrices && !t.writesKnown && slices.ContainsFunc(t.models, dearerWrites) {
		b.notes = append(b.notes, "The input counts no writes to the cache. Any that there were are priced as input, "+
			"so the money may be too low.")
	}
	return b
}

// addPriced adds the calls of m at a price that the user gave.
func (b *bill) addPriced(m *modelTally, p *Price) {
	const million = 1e6
	m.rates = m.ratesAt(p.input/million, true)
	usual := func(kind string, multiple float64) {
		b.notes = append(b.notes, fmt.Sprintf("--price has no %s= for %s, so %s times the price of input is assumed.",
			kind, m.label(), view.Decimal(multiple)))
	}
	if p.read != nil {
		m.rates.read = *p.read / million
	} else {
		usual("read", m.rules.ReadPrice)
	}
	if p.write != nil {
		m.rates.write = *p.write / million
	} else if m.usage.Written > m.usage.LongWritten {
		usual("write", m.rules.WritePrice)
	}
	if m.usage.LongWritten > 0 {
		b.notes = append(b.notes, fmt.Sprintf("The %s that %s wrote for the longer lifetime cost $%s a million.",
			view.Count(int(m.usage.LongWritten), "token"), m.label(), view.Decimal(m.rates.longWrite*million)))
	}
	b.dollars, b.priced = b.dollars+m.rates.ofPrompts(&m.usage), true
	switch {
	case p.output == nil:
		b.gaps = append(b.gaps, "--price has no output= for "+m.label())
	case m.usage.Generated == 0 && *p.output > 0:
		b.gaps = append(b.gaps, "the input counts no generated tokens for "+m.label())
	default:
		b.dollars += *p.output / million * float64(m.usage.Generated)
	}
	if m.uncounted {
		b.gaps = append(b.gaps, "the input counts only some of the tokens of "+m.label())
	}
}

// report sets the cost of c, or else says why it is unknown.
func (b *bill) report(c *Cache) {
	const maxShown = 5
	c.Notes = append(c.Notes, b.notes[:min(len(b.notes), maxShown)]...)
	switch {
	case !b.priced:
	case len(b.gaps) == 0:
		c.Cost = new(roundDollars(b.dollars))
	default:
		gaps := strings.Join(b.gaps[:min(len(b.gaps), maxShown)], "; ")
		if len(b.gaps) > maxShown {
			gaps += "; and so on"
		}
		c.Notes = append(c.Notes,
			fmt.Sprintf("The whole bill is unknown: %s. The known part is %s.", gaps, view.Dollars(b.dollars)))
	}
}

// roundDollars hides the error of adding floats.
func roundDollars(dollars float64) float64 { return math.Round(dollars*1e8) / 1e8 }
