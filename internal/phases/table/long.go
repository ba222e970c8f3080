package table

import (
	"strings"

	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/span"
)

// longForm gathers a round from rows such as {"round":1,"phase":"build","ms":12}.
type longForm struct {
	open     round.Round
	at       round.Place
	meanings map[string]meaning
}

// addLong adds the row in t.round, whose wall time is that of the named phase.
// A round ends when the run or the number changes. Without numbers, it ends
// when its first phase comes again.
func (t *Table) addLong(name string, at round.Place) {
	row, open := &t.round, &t.long.open
	if name == "" || !row.HasWall {
		t.Log.Warn(at, "skipped a row that has no phase time")
		return
	}
	m := t.long.meaningOf(name)
	again := !row.Numbered && len(open.Times) > 0 && open.Times[0].Phase == m.phase
	if again || row.Run != open.Run || row.Number != open.Number || len(open.Times) == maxColumns {
		t.flushLong()
	}
	t.long.at, t.runs.hasRounds = at, true
	open.Run, open.Number, open.Numbered = row.Run, row.Number, row.Numbered
	open.Cold, open.Corpus = row.Cold, row.Corpus
	if m.role == wallTime {
		open.Wall, open.HasWall = row.Wall, true
	} else {
		open.Times = append(open.Times, round.Time{Phase: m.phase, Seconds: row.Wall})
	}
	if m.phase == span.Model {
		open.ModelCalls++
	}
	// Such tables repeat a round's sizes on each row, or give them on one.
	open.PromptBytes = max(open.PromptBytes, row.PromptBytes)
	open.PromptChars = max(open.PromptChars, row.PromptChars)
	open.PromptTokens = max(open.PromptTokens, row.PromptTokens)
	open.CachedTokens = max(open.CachedTokens, row.CachedTokens)
	open.CompletionTokens = max(open.CompletionTokens, row.CompletionTokens)
	open.FirstTokens = append(open.FirstTokens, row.FirstTokens...)
}

func (l *longForm) meaningOf(name string) meaning {
	m, ok := l.meanings[name]
	if !ok {
		if m = timerMeaning(name, round.Second); !m.known && m.role != wallTime {
			m = meaning{role: phaseTime, phase: strings.ToLower(round.Clip(name))}
		}
		if l.meanings == nil {
			l.meanings = map[string]meaning{}
		}
		if len(l.meanings) < maxColumns {
			l.meanings[round.Clip(name)] = m
		}
	}
	return m
}

func (t *Table) flushLong() {
	if open := &t.long.open; len(open.Times) > 0 || open.HasWall {
		t.emit(open, t.long.at)
		open.Reset()
	}
}
