package timers

import (
	"cmp"
	"strings"

	"github.com/loopbench/loopbench/internal/rounds/names"
	"github.com/loopbench/loopbench/internal/rounds/record"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/span"
)

// A longFormat gathers a round from a table that has a row for each phase, such
// as {"round":1,"phase":"build","ms":12}.
type longFormat struct {
	open   round.Round        // the round so far
	line   int                // of its latest row
	phases map[string]*column // by the names in the rows
}

// addLong adds a row, whose wall time is that of the named phase. A round ends
// when the run or the number changes. Without numbers, it ends when its first
// phase comes again.
func (t *Table) addLong(row *round.Round, name string, line int) {
	if name == "" || !row.HasWall {
		t.file.Warn(line, round.UntimedWarning)
		return
	}
	open, m := &t.long.open, t.lookUp(t.long.phases, name, meaningOfPhase)
	again := !row.Numbered && len(open.Times) > 0 && open.Times[0].Phase == m.Phase
	if again || row.Run != open.Run || row.Number != open.Number || len(open.Times) == record.MaxColumns {
		t.flushLong()
	}
	t.long.line, t.file.HasRounds = line, true
	open.Run, open.Number, open.Numbered = row.Run, row.Number, row.Numbered
	open.Cold, open.Corpus, open.MayMix = row.Cold, row.Corpus, row.MayMix
	open.Model = cmp.Or(open.Model, row.Model)
	if m.Role == names.WallTime {
		open.Wall, open.HasWall = row.Wall, true
	} else {
		open.Times = append(open.Times, round.Time{Phase: m.Phase, Seconds: row.Wall})
	}
	if m.Phase == span.Model {
		open.ModelCalls++
	}
	// Such tables repeat a round's sizes on each row, or give them on one.
	open.PromptBytes = max(open.PromptBytes, row.PromptBytes)
	open.PromptChars = max(open.PromptChars, row.PromptChars)
	open.PromptTokens = max(open.PromptTokens, row.PromptTokens)
	open.CachedTokens = max(open.CachedTokens, row.CachedTokens)
	open.CacheWriteTokens = max(open.CacheWriteTokens, row.CacheWriteTokens)
	open.CacheKnown = open.CacheKnown || row.CacheKnown
	open.CompletionTokens = max(open.CompletionTokens, row.CompletionTokens)
	open.FirstTokens = append(open.FirstTokens, row.FirstTokens...)
}

// meaningOfPhase takes any name that is not a well-known one for a phase of the user's own.
func meaningOfPhase(name string) names.Meaning {
	if m := names.Parse(name, round.Second); m.Known || m.Role == names.WallTime {
		return m
	}
	return names.Meaning{Role: names.PhaseTime, Phase: strings.ToLower(name)}
}

func (t *Table) flushLong() {
	if open := &t.long.open; len(open.Times) > 0 || open.HasWall {
		t.file.Emit(open, t.long.line)
		open.Reset()
	}
}
