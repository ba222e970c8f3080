package record

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/loopbench/loopbench/internal/rounds/names"
	"github.com/loopbench/loopbench/internal/rounds/round"
)

// maxCount keeps sums over any number of rounds far from overflow.
const maxCount = 1e12

// A Parser reads the values in the cells of one file. Its errors name the
// line, the value and the column.
type Parser struct {
	File *round.File
	// Mark is the decimal mark, '.' or ',', or 0 if that is not known.
	Mark byte
	// DefaultUnit is the unit of a time that has none of its own or from its column.
	DefaultUnit round.Unit
	// UsedDefault is set once a time has needed DefaultUnit.
	UsedDefault bool
}

// Invalid returns the error for a cell. problem completes a sentence about its value.
func (p *Parser) Invalid(c *Cell, problem string) error {
	return p.File.Errorf(c.Line, "%s in %s %s", round.Quote(c.String()), round.Quote(c.Name), problem)
}

// Store reads a cell that is not blank into the part of r that role stands for.
// unit is that of the cell's column, or zero. Phases are left to the caller.
func (p *Parser) Store(r *round.Round, role names.Role, c *Cell, unit round.Unit) (err error) {
	switch role {
	case names.WallTime:
		r.Wall, r.HasWall, err = p.Seconds(c, unit)
	case names.FirstTokenTime:
		err = p.eachTime(c, unit, func(seconds float64) { r.FirstTokens = append(r.FirstTokens, seconds) })
	case names.RunName:
		r.Run = c.String()
	case names.RoundNumber:
		// A round with a label such as "plan" is numbered by its position in the run.
		if c.kind == parsed || StartsWithDigit(c.Text) {
			if n, err := p.Count(c); err == nil && n < 1e9 {
				r.Number, r.Numbered = int(n), true
			}
		}
		p.File.HasRounds = true
	case names.ColdFlag:
		r.Cold, err = p.flag(c)
	case names.CorpusHash:
		r.Corpus = c.String()
	case names.ModelName:
		r.Model = c.String()
	case names.ModelCalls:
		r.ModelCalls, err = p.Count(c)
	case names.Retries:
		r.Retries, err = p.Count(c)
	case names.PromptBytes:
		r.PromptBytes, err = p.Count(c)
	case names.PromptChars:
		r.PromptChars, err = p.Count(c)
	case names.PromptTokens:
		r.PromptTokens, err = p.Count(c)
	case names.CachedTokens:
		r.CachedTokens, err = p.Count(c)
		r.CacheKnown = true
	case names.CacheWriteTokens:
		r.CacheWriteTokens, err = p.Count(c)
	case names.CompletionTokens:
		r.CompletionTokens, err = p.Count(c)
	case names.ResentBytes:
		r.ResentBytes, err = p.Count(c)
	case names.IdenticalRebuilds:
		r.Identical, err = p.Count(c)
	case names.PrefixBreaks:
		if !c.HoldsList() {
			r.PrefixBreaks, err = p.Count(c)
			break
		}
		for path := range Elements(c.Text) {
			r.BreakPaths = append(r.BreakPaths, Text(path))
			r.PrefixBreaks++
		}
	}
	return err
}

// Seconds returns the time in a cell, or the sum of a list of times, and whether
// there is one. unit is that of the cell's column, or zero.
func (p *Parser) Seconds(c *Cell, unit round.Unit) (sum float64, ok bool, err error) {
	err = p.eachTime(c, unit, func(seconds float64) { sum, ok = sum+seconds, true })
	return sum, ok, err
}

// eachTime visits the times in a cell: none if it is blank, and several if it holds a list.
func (p *Parser) eachTime(c *Cell, unit round.Unit, visit func(seconds float64)) error {
	if c.IsBlank() {
		return nil
	}
	if c.HoldsList() {
		for value := range Elements(c.Text) {
			element := JSONCell(c.Name, value, c.Line)
			if element.HoldsList() {
				return p.Invalid(c, "is not a list of numbers")
			}
			if err := p.eachTime(&element, unit, visit); err != nil {
				return err
			}
		}
		return nil
	}
	n, own, err := c.Number(p.Mark)
	if err != nil {
		return p.Invalid(c, err.Error())
	}
	if unit = cmp.Or(own, unit); unit == 0 {
		unit, p.UsedDefault = p.DefaultUnit, true
	}
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return p.Invalid(c, "is not a finite number: fix the timer, or leave the value out")
	case n < 0:
		return p.Invalid(c, "is negative, which a time cannot be: fix the timer, or leave the value out")
	case unit.Seconds(n) >= round.MaxSeconds:
		return p.Invalid(c, fmt.Sprintf("is years when read as %s: "+
			"log a duration and not a timestamp, or give its unit with --unit", unit))
	}
	visit(math.Abs(unit.Seconds(n))) // -0 is 0.
	return nil
}

// Count returns the whole number in a cell that is not blank.
func (p *Parser) Count(c *Cell) (int64, error) {
	n, ok := c.number, true
	switch c.kind {
	case freeText:
		n, ok = parseCount(c.Text, p.Mark)
	case literal, container:
		n, ok = ParseFloat(c.Text)
	}
	switch {
	case !ok || math.IsNaN(n):
		return 0, p.Invalid(c, "is not a number")
	case n < 0:
		return 0, p.Invalid(c, "is negative, which a count cannot be")
	case n > maxCount:
		return 0, p.Invalid(c, "is too large for a count")
	}
	return int64(math.Round(n)), nil
}

func (p *Parser) flag(c *Cell) (bool, error) {
	switch strings.ToLower(c.String()) {
	case "true", "t", "yes", "y", "x", "1", "1.0", "cold", "wahr", "vrai":
		return true, nil
	case "false", "f", "no", "n", "0", "0.0", "warm", "falsch", "faux":
		return false, nil
	}
	return false, p.Invalid(c, "is neither true nor false")
}
