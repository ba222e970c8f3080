package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// maxCount keeps sums over any number of rounds far from overflow.
const maxCount = 1e12

// String returns the cell's value as the input has it.
func (c *cell) String() string {
	if c.kind == parsed {
		return strconv.FormatFloat(c.number, 'f', -1, 64)
	}
	return c.text
}

func (c *cell) blank() bool { return c.kind != parsed && isBlank(c.text) }

// isList reports whether the cell holds a JSON array, as even a CSV field may.
func (c *cell) isList() bool {
	return jsonscan.IsArray(c.text) && (c.kind == nested || jsonscan.Valid(c.text))
}

func (t *Table) badValue(c *cell, problem string) error {
	return t.at(c.line).Errorf("%s in %s %s", round.Quote(c.String()), round.Quote(c.col.name), problem)
}

// value returns the number in a cell that is not blank, and any unit written beside it.
func (c *cell) value(mark byte) (float64, round.Unit, error) {
	switch c.kind {
	case parsed:
		return c.number, 0, nil
	case typed:
		return typedNumber(c.text, mark)
	}
	if n, ok := plainNumber(c.text); ok {
		return n, 0, nil
	}
	return 0, 0, errNotNumber
}

// seconds returns the time in a cell, or the sum of a list of times, and whether
// there is one. unit is the column's, or zero.
func (t *Table) seconds(c *cell, unit round.Unit) (seconds float64, ok bool, err error) {
	if c.blank() {
		return 0, false, nil
	}
	if c.isList() {
		err = t.eachTime(c, unit, func(part float64) { seconds, ok = seconds+part, true })
		return seconds, ok, err
	}
	n, own, err := c.value(t.mark)
	switch {
	case err != nil:
		return 0, false, t.badValue(c, err.Error())
	case own != 0:
		unit = own
	case unit == 0 && t.rowUnit != 0:
		unit = t.rowUnit
	case unit == 0:
		unit, t.usedBare = t.bareUnit(), true
	}
	switch seconds = unit.Seconds(n); {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return 0, false, t.badValue(c, "is not a finite number: fix the timer, or leave the value out")
	case n < 0:
		return 0, false, t.badValue(c, "is negative, which a time cannot be: fix the timer, or leave the value out")
	case seconds >= round.MaxSeconds:
		return 0, false, t.badValue(c, fmt.Sprintf("is years when read as %s: log a duration and not a timestamp, or give its unit with --unit", unit))
	}
	return math.Abs(seconds), true, nil // -0 is 0.
}

func (t *Table) eachTime(c *cell, unit round.Unit, visit func(seconds float64)) error {
	for value := range jsonscan.Elements(c.text) {
		element := jsonCell(c.col, value, c.line)
		if element.isList() {
			return t.badValue(c, "is not a list of numbers")
		}
		seconds, ok, err := t.seconds(&element, unit)
		if err != nil {
			return err
		}
		if ok {
			visit(seconds)
		}
	}
	return nil
}

func (t *Table) bareUnit() round.Unit {
	if t.Unit != 0 {
		return t.Unit
	}
	return round.Second
}

// count returns the whole number in a cell that is not blank.
func (t *Table) count(c *cell) (int64, error) {
	n, ok := c.number, true
	switch c.kind {
	case typed:
		n, ok = typedCount(c.text, t.mark)
	case literal, nested:
		n, ok = plainNumber(c.text)
	}
	switch {
	case !ok || math.IsNaN(n):
		return 0, t.badValue(c, "is not a number")
	case n < 0:
		return 0, t.badValue(c, "is negative, which a count cannot be")
	case n > maxCount:
		return 0, t.badValue(c, "is too large for a count")
	}
	return int64(math.Round(n)), nil
}

func (t *Table) flag(c *cell) (bool, error) {
	switch strings.ToLower(c.String()) {
	case "true", "t", "yes", "y", "x", "1", "1.0", "cold", "wahr", "vrai":
		return true, nil
	case "false", "f", "no", "n", "0", "0.0", "warm", "falsch", "faux":
		return false, nil
	}
	return false, t.badValue(c, "is neither true nor false")
}
