package table

import (
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/round"
)

// A Header is the line of a CSV file that names its columns.
type Header struct {
	// Line counts from 1.
	Line      int
	separator rune
}

// FindHeader returns the line that most looks like a header, among the first
// lines of a file, so that titles above it are passed over.
func FindHeader(lines []string) (h Header, ok bool) {
	best := 0
	for i, line := range lines {
		for _, separator := range ",;\t|" {
			fields, _ := newCSVReader(strings.NewReader(line), separator).Read()
			if len(fields) > maxColumns {
				continue
			}
			if score := headerScore(fields, lines[i+1:], separator); score > best {
				best, h = score, Header{i + 1, separator}
			}
		}
	}
	return h, best > 0
}

// headerScore counts the fields that name something we know. Numbers are not
// names, and a header has numbers under it.
func headerScore(fields, below []string, separator rune) int {
	score, times := 0, 0
	if !slices.ContainsFunc(fields, func(f string) bool { return unitIn(f) == 0 && timerMeaning(f, 0).role != ignored }) {
		return 0 // A row of units is not the header itself.
	}
	for _, field := range fields {
		field = strings.TrimSpace(field)
		if _, _, err := typedNumber(field, ','); err == nil {
			return 0
		}
		switch m := timerMeaning(field, 0); {
		case strings.ContainsAny(field, ",;\t|") && len(words(field)) > 3:
		case m.known, m.role.isTime() && m.unit != 0, m.role == wallTime:
			score, times = score+4, times+1
		case m.role > phaseGroup:
			score += 2
		case m.role == phaseTime && len(fields) > 1:
			times++
		}
	}
	if times == 0 {
		return 0
	}
	if i := slices.IndexFunc(below, func(line string) bool { return strings.Trim(line, " \t\r,;|") != "" }); i >= 0 {
		next, _ := newCSVReader(strings.NewReader(below[i]), separator).Read()
		if len(next) == len(fields) && strings.ContainsAny(below[i], "0123456789") {
			score += 1 + min(len(fields), 3)
		}
	}
	return score
}

func (t *Table) headerColumns(names []string) []*column {
	for len(names) > 1 && strings.TrimSpace(names[len(names)-1]) == "" {
		names = names[:len(names)-1]
	}
	header := make([]*column, len(names))
	for i, name := range names {
		header[i] = t.column(&t.columns, i, strings.TrimSpace(strings.TrimPrefix(name, "\ufeff")))
	}
	return header
}

// isHeaderAgain reports whether a row repeats the header, as where files were joined.
func isHeaderAgain(fields []string, header []*column) bool {
	same := 0
	for i, col := range header[:min(len(header), len(fields), 3)] {
		if !strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(fields[i], "\ufeff")), col.name) {
			return false
		}
		same++
	}
	return same == min(len(header), 3)
}

func unitIn(field string) round.Unit {
	return round.UnitNamed(strings.ToLower(strings.Trim(field, " ()[]")))
}

// isUnitsRow reports whether a row has units and no numbers.
func isUnitsRow(fields []string) bool {
	return slices.ContainsFunc(fields, func(f string) bool { return unitIn(f) != 0 }) &&
		!slices.ContainsFunc(fields, func(f string) bool { return strings.ContainsAny(f, "0123456789") })
}

// applyUnits makes a row of units part of the header above it.
func (t *Table) applyUnits(header []*column, fields []string, line int) error {
	for i, col := range header {
		switch unit := unitIn(fields[i]); {
		case unit == 0 || unit == col.unit:
		case col.unit != 0:
			return t.at(line).Errorf("%s is in %s by its name, and in %s by this row: make them agree", round.Quote(col.name), col.unit, unit)
		default:
			header[i] = t.column(&t.columns, i, col.name+" "+strings.TrimSpace(fields[i]))
		}
	}
	return nil
}
