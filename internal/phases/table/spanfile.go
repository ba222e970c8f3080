package table

import (
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/span"
)

// spanRoles has the keys of a [span.Round], folded.
var spanRoles = map[string]role{
	"run": runName, "round": roundNumber, "cold": coldMark, "corpus": corpusHash,
	"wallns": wallTime, "phasesns": phaseGroup, "otherphasesns": phaseGroup, "firsttokenns": firstTokenTime,
	"modelcalls": modelCalls, "retries": retries, "promptbytes": promptBytes,
	"prompttokens": promptTokens, "cachedtokens": cachedTokens, "generatedtokens": completionTokens,
	"comparedcalls": comparedCalls, "resentbytes": resentBytes,
	"identicalrebuilds": identicalRebuilds, "prefixbreaks": prefixBreaks,
}

// spanMeaning reads a folded key of a span file. Keys may be added within a
// version, so nothing is made of an unknown one.
func spanMeaning(folded string) meaning {
	for _, phase := range round.Order {
		if folded == fold(phase)+"ns" {
			return meaning{role: phaseTime, phase: phase, unit: round.Nanosecond}
		}
	}
	return meaning{role: spanRoles[folded], unit: round.Nanosecond}
}

func fold(name string) string { return string(jsonscan.AppendFolded(nil, strings.TrimSpace(name))) }

// isSpanRow reports whether a recorder wrote the row, and refuses one from a
// later release.
func (t *Table) isSpanRow(row []cell) (bool, error) {
	version, marked := -1, false
	for i := range row {
		if row[i].col.isVersion {
			version = i
		}
		marked = marked || row[i].col.marksSpan
	}
	if version < 0 {
		return false, nil
	}
	c := &row[version]
	n, err := strconv.ParseFloat(strings.Replace(c.text, ",", ".", 1), 64)
	// A later version may have renamed its times, but will still start like this.
	if !marked && n > span.Version && version == 0 && len(row) > 2 && row[1].col.inSpan.role == runName && row[2].col.inSpan.role == roundNumber {
		marked = !hasKnownPhase(row)
	}
	switch {
	case !marked:
		return false, nil
	case err == nil && n > span.Version:
		return false, t.at(c.line).Errorf("span file version %s is newer than this loopbench, which reads version %d: upgrade loopbench", round.Clip(c.text), span.Version)
	case err != nil || n != span.Version:
		return false, t.at(c.line).Errorf("%s is not a span file version; this loopbench reads version %d", round.Quote(c.text), span.Version)
	}
	return true, nil
}

func hasKnownPhase(row []cell) bool {
	for i := range row {
		if row[i].col.known && !row[i].col.doubtful {
			return true
		}
	}
	return false
}

// addSpanPhases adds an object of nanoseconds, whose names are the user's own
// and stand as they are.
func (t *Table) addSpanPhases(c *cell) error {
	if c.text == "" {
		return nil
	}
	if !jsonscan.IsObject(c.text) || c.kind != nested && !jsonscan.Valid(c.text) {
		return t.badValue(c, "is not an object of phases and their times")
	}
	for name, value := range jsonscan.Members(c.text) {
		t.spanPhase.name = name
		var inner cell
		inner.setJSON(&t.spanPhase, value, c.line)
		seconds, ok, err := t.seconds(&inner, round.Nanosecond)
		if err != nil {
			return err
		}
		if ok {
			t.round.Times = append(t.round.Times, round.Time{Phase: name, Seconds: seconds})
		}
	}
	return nil
}
