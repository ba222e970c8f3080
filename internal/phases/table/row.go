package table

import (
	"fmt"
	"strconv"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/span"
)

// rowState is what a row has shown besides what goes into its round.
type rowState struct {
	ranks       [prefixBreaks + 1]int // for each role, 1 + the rank of the column that filled it
	phase       string                // in a long table
	unaccounted float64
	timeCells   [16]*column // the first few, which is where a double would be
}

// read turns a row into a round.
func (t *Table) read(row []cell, isSpan bool) error {
	r, at := &t.round, t.at(row[0].line)
	r.Reset()
	if err := t.findRowUnit(row); err != nil {
		return err
	}
	var state rowState
	for i := range row {
		c := &row[i]
		m := &c.col.meaning
		if isSpan {
			m = &c.col.inSpan
		}
		if m.role == ignored {
			continue
		}
		if c.blank() {
			if m.role == phaseTime && !isSpan && (!m.doubtful || c.col.decided) {
				t.warnBlank(c)
			}
			continue
		}
		if !isSpan && !c.col.decided && m.role.isTime() { // It first has a value after the survey.
			t.observe(c)
			t.decide(c.col)
		}
		if m.role != phaseTime && m.role != phaseGroup {
			if state.ranks[m.role] > m.rank {
				continue
			}
			state.ranks[m.role] = m.rank + 1
		}
		if err := t.readCell(c, m, &state, isSpan); err != nil {
			return err
		}
	}
	if isSpan {
		r.Compared = r.Compared || r.PrefixBreaks > 0
	} else {
		r.Compared = state.ranks[prefixBreaks] > 0
		if state.ranks[modelCalls] == 0 && hasPhase(r, span.Model) {
			r.ModelCalls = 1
		}
		if t.survey.long {
			t.addLong(state.phase, at)
			return nil
		}
	}
	if len(r.Times) == 0 && (!r.HasWall || !isSpan && !t.survey.anyPhase) {
		t.skipUntimed(row, at)
		return nil
	}
	if !r.HasWall && state.unaccounted > 0 {
		r.Wall, r.HasWall = r.Timed()+state.unaccounted, true
	}
	t.emit(r, at)
	return nil
}

func (t *Table) readCell(c *cell, m *meaning, state *rowState, isSpan bool) (err error) {
	r := &t.round
	switch m.role {
	case phaseTime:
		return t.addTime(c, m, state)
	case phaseGroup:
		if isSpan {
			return t.addSpanPhases(c)
		}
	case wallTime:
		r.Wall, r.HasWall, err = t.seconds(c, m.unit)
	case unaccountedTime:
		state.unaccounted, _, err = t.seconds(c, m.unit)
	case firstTokenTime:
		if c.isList() {
			return t.eachTime(c, m.unit, func(s float64) { r.FirstTokens = append(r.FirstTokens, s) })
		}
		var seconds float64
		seconds, _, err = t.seconds(c, m.unit)
		r.FirstTokens = append(r.FirstTokens, seconds)
	case runName:
		r.Run = c.String()
	case roundNumber:
		// A label such as "plan" numbers nothing, and the round takes its place in the run.
		if c.kind == parsed || c.text[0]-'0' <= 9 {
			if n, err := t.count(c); err == nil && n < 1e9 {
				r.Number, r.Numbered = int(n), true
			}
		}
		t.runs.hasRounds = true
	case coldMark:
		r.Cold, err = t.flag(c)
	case corpusHash:
		r.Corpus = c.String()
	case phaseName:
		state.phase = c.String()
	case modelCalls:
		r.ModelCalls, err = t.count(c)
	case retries:
		r.Retries, err = t.count(c)
	case promptBytes:
		r.PromptBytes, err = t.count(c)
	case promptChars:
		r.PromptChars, err = t.count(c)
	case promptTokens:
		r.PromptTokens, err = t.count(c)
	case cachedTokens:
		r.CachedTokens, err = t.count(c)
	case completionTokens:
		r.CompletionTokens, err = t.count(c)
	case resentBytes:
		r.ResentBytes, err = t.count(c)
	case identicalRebuilds:
		r.Identical, err = t.count(c)
	case comparedCalls:
		var calls int64
		calls, err = t.count(c)
		r.Compared = calls > 0
	case prefixBreaks:
		if !c.isList() {
			r.PrefixBreaks, err = t.count(c)
			break
		}
		for path := range jsonscan.Elements(c.text) {
			r.BreakPaths = append(r.BreakPaths, jsonscan.Text(path))
			r.PrefixBreaks++
		}
	}
	return err
}

func (t *Table) addTime(c *cell, m *meaning, state *rowState) error {
	seconds, ok, err := t.seconds(c, m.unit)
	if !ok || err != nil {
		return err
	}
	r := &t.round
	for i, earlier := range r.Times[:min(len(r.Times), len(state.timeCells))] {
		other := state.timeCells[i]
		if other == nil || earlier.Phase != m.phase {
			continue
		}
		if other.stem == c.col.stem {
			return t.at(c.line).Errorf("%s and %s both give the time of %s: keep one of them", round.Quote(other.name), round.Quote(c.col.name), round.Clip(m.phase))
		}
		if t.rounds == 0 {
			t.Log.Warn(t.at(0), fmt.Sprintf("%s and %s are added up as %s", round.Quote(other.name), round.Quote(c.col.name), m.phase))
		}
	}
	if len(r.Times) < len(state.timeCells) {
		state.timeCells[len(r.Times)] = c.col
	}
	r.Times = append(r.Times, round.Time{Phase: m.phase, Seconds: seconds})
	return nil
}

func hasPhase(r *round.Round, phase string) bool {
	for _, t := range r.Times {
		if t.Phase == phase {
			return true
		}
	}
	return false
}

func (t *Table) findRowUnit(row []cell) (err error) {
	t.rowUnit = 0
	for i := range row {
		if c := &row[i]; c.col.role == unitName && !c.blank() {
			if t.rowUnit, err = round.ParseUnit(c.String()); err != nil {
				return t.at(c.line).Errorf("%w", err)
			}
		}
	}
	return nil
}

// warnBlank tells of a gap, since JavaScript writes NaN as null and pandas as nothing.
func (t *Table) warnBlank(c *cell) {
	if c.col.blankWarning == "" {
		c.col.blankWarning = round.Quote(c.col.name) + " has no value, so the round counts without that phase"
	}
	t.Log.Warn(t.at(c.line), c.col.blankWarning)
}

func (t *Table) skipUntimed(row []cell, at round.Place) {
	t.Log.Warn(at, "skipped a row that has no phase time")
	if t.firstUntimed == nil {
		t.firstUntimedLine = at.Line
		for i := range min(len(row), 12) {
			t.firstUntimed = append(t.firstUntimed, row[i].col.name)
		}
	}
}

// emit hands over a finished round.
func (t *Table) emit(r *round.Round, at round.Place) {
	if timed := r.Timed(); r.HasWall && timed > r.Wall {
		const rounding = 1.02
		if timed > r.Wall*rounding {
			t.Log.Warn(at, "the phases add up to more than the total, so they overlap or differ in unit; their sum is used as the total")
		}
		r.Wall = timed
	}
	t.runs.name(r)
	t.rounds++
	t.Emit(r)
}

// A runNamer finds the runs in rows that do not name theirs. Numbered rounds
// are one run until the first number comes again, and any other row is a run of its own.
type runNamer struct {
	hasRounds bool
	count     int
	current   string
	first     int // the number of its first round
}

func (n *runNamer) name(r *round.Round) {
	switch {
	case r.Run != "":
	case !n.hasRounds:
		r.Alone = true
	default:
		if n.count == 0 || r.Numbered && r.Number == n.first {
			n.count++
			n.current, n.first = "run "+strconv.Itoa(n.count), r.Number
		}
		r.Run = n.current
	}
}
