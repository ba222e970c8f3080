package render

import (
	"fmt"
	"math"
	"strings"

	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/view"
)

// leadingCacheSections returns what opens the report, if the prompt cache matters.
func leadingCacheSections(c *phases.Cache) []section {
	if !c.Matters {
		return nil
	}
	causes := section{title: "Causes, by tokens lost"}
	for _, card := range causeCards(c) {
		line := card.Cause + ": " + card.Loss + "."
		if card.Remedy != "" {
			line += " Remedy: " + card.Remedy + "."
		}
		causes.lines = append(causes.lines, line)
	}
	return []section{{title: "Prompt cache", lines: cacheLines(c)}, causes}
}

// cacheLines states the figures that are known, and what they assume.
func cacheLines(c *phases.Cache) []string {
	var lines []string
	if c.CachedShare != nil {
		line := "Read from the provider's cache: " + view.Percent(*c.CachedShare) + " of the prompt tokens"
		if c.PossibleShare != nil {
			line += ", of a possible " + view.Percent(*c.PossibleShare)
		}
		lines = append(lines, line+".")
	}
	if c.Matters && c.Written != nil && *c.Written > 0 {
		lines = append(lines, "Written to it: "+view.Count(int(*c.Written), "token")+".")
	}
	if c.Lost != nil && *c.Lost > 0 {
		lines = append(lines, lostLine(c))
		if !c.Matters {
			lines = append(lines, "Its largest cause: "+c.Causes[0].String()+".")
		}
	}
	switch lost := c.LostCost != nil && *c.LostCost > 0; {
	case c.Cost != nil && lost:
		lines = append(lines, "Bill: "+view.Dollars(*c.Cost)+", of which misses cost "+view.Dollars(*c.LostCost)+".")
	case c.Cost != nil:
		lines = append(lines, "Bill: "+view.Dollars(*c.Cost)+".")
	case lost:
		lines = append(lines, "Misses cost "+view.Dollars(*c.LostCost)+".")
	}
	return append(lines, c.Notes...)
}

func lostLine(c *phases.Cache) string {
	line := fmt.Sprintf("Lost: %s in %s, which is %s of the prompt tokens", view.Count(int(*c.Lost), "token"),
		view.Count(int(*c.LostCalls), "call"), view.Percent(*c.LostShare))
	if c.LostBillShare != nil {
		line += " and " + view.Percent(*c.LostBillShare) + " of the input bill"
		if c.FromMultiples {
			line += ", going by the usual price multiples"
		}
	}
	return line + "."
}

// A causeCard is a cause in words that are not yet escaped.
type causeCard struct{ Cause, Loss, Remedy string }

// causeCards returns the largest causes, and then a card that counts the rest.
func causeCards(c *phases.Cache) []causeCard {
	var cards []causeCard
	for i, cause := range c.Causes {
		if i == phases.MaxShownCauses {
			return append(cards, causeCard{Cause: view.Count(len(c.Causes)-i, "smaller cause"), Loss: "see --json"})
		}
		loss := view.Count(int(cause.Lost), "token") + " in " + view.Count(int(cause.Calls), "call")
		if cause.LostCost != nil {
			loss += ", " + view.Dollars(*cause.LostCost)
		}
		cards = append(cards, causeCard{cause.String(), loss, cause.Remedy})
	}
	return cards
}

func cacheChangesSection(c *phases.Comparison) section {
	return section{
		title:   "The prompt cache, before and after",
		table:   append([][]string{{"figure", "before", "after", "change"}}, cacheChangeRows(c)...),
		numeric: []int{1, 2, 3},
	}
}

func cacheChangeRows(c *phases.Comparison) [][]string {
	if c == nil {
		return nil
	}
	var rows [][]string
	for _, change := range c.Cache {
		spell := func(x *float64) string {
			switch {
			case x == nil:
				return "unknown"
			case change.Unit == "share":
				return view.Percent(*x)
			case change.Unit == "usd":
				return view.Dollars(*x)
			}
			return view.Number(int64(*x))
		}
		difference := "-"
		if d := change.Difference; d != nil {
			sign := "+"
			if *d < 0 {
				sign = "-"
			}
			difference = sign + strings.Replace(spell(new(math.Abs(*d))), "%", " points", 1)
		}
		rows = append(rows, []string{change.Label, spell(change.Before), spell(change.After), difference})
	}
	return rows
}
