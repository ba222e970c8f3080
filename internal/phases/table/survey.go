package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// evidence is what the values of a column have shown.
type evidence struct {
	numbers, text bool
	nonZero       bool
	fractions     bool // some number is not whole
	units         bool // some value carries its own unit
	durations     bool // some number is small enough to be one
	clock         bool // some value is a time of day
}

// A survey is what the first rows show about the whole table. A name alone
// often cannot say whether its column is a phase, a counter or a label.
type survey struct {
	withUnit, bare bool            // some well-known phase has a unit; some has none
	bareFractions  bool            // one that has none is not in whole numbers
	timed          map[string]bool // phases that have a column which is surely a time
	anyPhase       bool
	// long says that each row holds one phase of a round, by name.
	long bool
}

func (t *Table) observe(c *cell) {
	if c.blank() {
		return
	}
	if c.isList() {
		for value := range jsonscan.Elements(c.text) {
			if element := jsonCell(c.col, value, c.line); !element.isList() {
				t.observe(&element)
			}
		}
		return
	}
	seen := &c.col.seen
	mark := t.mark
	if mark == 0 {
		mark = ',' // Either would do. Reading the row refuses what is ambiguous.
		if !strings.Contains(c.text, ",") {
			mark = '.'
		}
	}
	n, unit, err := c.value(mark)
	if err != nil {
		seen.text = true
		return
	}
	seen.numbers = true
	seen.nonZero = seen.nonZero || n != 0
	seen.fractions = seen.fractions || n != math.Trunc(n)
	seen.units = seen.units || unit != 0
	seen.clock = seen.clock || strings.Contains(c.text, ":")
	if unit == 0 {
		if unit = c.col.unit; unit == 0 {
			unit = t.bareUnit()
		}
	}
	seen.durations = seen.durations || !(unit.Seconds(n) >= round.MaxSeconds) || math.IsInf(n, 0)
}

// settle studies the rows held so far, and then reads them.
func (t *Table) settle() error {
	t.settled = true
	t.findDecimalMark()
	var columns []*column
	listed := map[*column]bool{}
	for _, row := range t.held {
		for i := range row {
			if col := row[i].col; col.role.isTime() || col.role == phaseName {
				t.observe(&row[i])
				if !listed[col] {
					listed[col], columns = true, append(columns, col)
				}
			}
		}
	}
	s := &t.survey
	s.timed = map[string]bool{}
	for _, col := range columns {
		if col.role != phaseTime || !col.seen.numbers || col.doubtful {
			continue
		}
		s.anyPhase = true
		if col.unit != 0 || col.seen.units {
			s.withUnit, s.timed[col.phase] = true, true
		} else {
			s.bare, s.bareFractions = true, s.bareFractions || col.seen.fractions
		}
	}
	s.long = !s.anyPhase && slices.ContainsFunc(columns, func(c *column) bool { return c.role == phaseName && c.seen.text })
	for _, col := range columns {
		if col.role.isTime() && (col.seen.numbers || col.seen.text) {
			t.decide(col)
		}
	}
	for _, col := range columns {
		if col.role == wallTime && !s.long && !strings.HasPrefix(col.stem, "wall") && t.isRunningClock(col) {
			t.drop(col, "it rises like a running clock, so it is not the time of one round")
		}
	}
	held := t.held
	t.held = nil
	for _, row := range held {
		if err := t.read(row, false); err != nil {
			return err
		}
	}
	return nil
}

// decide settles whether a column that is named like a time holds one.
func (t *Table) decide(col *column) {
	col.decided = true
	s, seen := &t.survey, col.seen
	bare := col.unit == 0 && !seen.units
	switch {
	case col.aside && seen.numbers:
		t.drop(col, "its name is that of a setting or a statistic, and not of a phase")
	case s.long && seen.numbers && (col.role == wallTime || col.phase == "value"):
		col.role = wallTime
	case bare && s.timed[col.phase]:
		col.role = ignored // "model": "gpt-4o" or "tools": 3, beside the real time
	case !seen.numbers && (col.unit == 0 || col.aside):
		if col.known && !s.long {
			t.drop(col, "it holds text, and not times")
		}
		col.role = ignored
	case !seen.numbers:
		// Its name promises times, so reading the row says what is wrong.
	case !col.known && !seen.durations && col.rank < 2, col.doubtful && seen.clock:
		t.drop(col, "it holds timestamps, and not durations")
	case col.doubtful && bare && t.looksLikeCounter(col):
		t.drop(col, "it has no unit and looks like a counter; if it is a time, add a unit such as _s or _ms to its name")
	case col.doubtful && bare && !seen.fractions:
		t.Log.Warn(t.at(0), fmt.Sprintf("%s is read as a phase; if it is a counter, call it %s", round.Quote(col.name), round.Quote("n_"+col.name)))
	case bare && s.withUnit && t.Unit == 0:
		t.Log.Warn(t.at(0), fmt.Sprintf("%s has no unit, unlike other columns, and is read as seconds; --unit changes that", round.Quote(col.name)))
	}
}

func (t *Table) looksLikeCounter(col *column) bool {
	s, seen := &t.survey, col.seen
	switch {
	case !s.anyPhase:
		return t.Unit == 0 && !col.known
	case !s.bare:
		return true
	case col.known && col.phase != "count":
		return false
	}
	// A phase that is too quick for its timer shows only zeros.
	return !seen.fractions && s.bareFractions && (seen.nonZero || !col.known)
}

func (t *Table) drop(col *column, why string) {
	col.role = ignored
	t.Log.Warn(t.at(0), round.Quote(col.name)+" is left out: "+why)
}

// isRunningClock reports whether each held value of col exceeds the one before
// by about the time of its row's phases, as the time since the start would.
func (t *Table) isRunningClock(col *column) bool {
	previous, steps := 0.0, 0
	for _, row := range t.held {
		clock, timed := 0.0, 0.0
		for i := range row {
			c := &row[i]
			if c.col != col && c.col.role != phaseTime {
				continue
			}
			seconds, _, _ := t.seconds(c, c.col.unit) // Reading the row reports errors.
			if c.col == col {
				clock = seconds
			} else {
				timed += seconds
			}
		}
		if step := clock - previous; step < 0.95*timed || step > 2*timed || timed == 0 {
			return false
		}
		previous, steps = clock, steps+1
	}
	return steps >= 3
}

// findDecimalMark looks for numbers that can be read only one way.
func (t *Table) findDecimalMark() {
	if t.mark = t.Decimal; t.mark != 0 {
		return
	}
	shown, unsure := map[byte]bool{}, map[byte]bool{}
	whole := false
	for _, row := range t.held {
		for i := range row {
			c := &row[i]
			if c.kind != typed || !c.col.role.isTime() || c.col.doubtful && !c.col.known || c.blank() {
				continue
			}
			digits, _ := cutValueUnit(tidy(c.text))
			if strings.Trim(digits, "0123456789.,eE+-") != "" {
				continue
			}
			switch mark, either := decimalMark(digits); {
			case either:
				unsure[digits[len(digits)-4]] = true
			case mark == 0:
				whole = whole || digits != "0"
			default:
				shown[mark] = true
			}
		}
	}
	switch {
	case shown[','] && !shown['.']:
		t.mark = ','
	case shown['.'] && !shown[',']:
		t.mark = '.'
	case t.separator == ';' && unsure[','] && !unsure['.'] && !whole:
		t.mark = ',' // Semicolons are what spreadsheets use where the comma is taken.
	case t.separator == ';' && unsure['.'] && len(shown) == 0:
		t.Log.Warn(t.at(0), "numbers such as 1.234 are read with a decimal point; if the point marks thousands, add --decimal comma")
	}
}
