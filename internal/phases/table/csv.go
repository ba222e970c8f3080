package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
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

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord, c.ReuseRecord = separator, -1, true
	c.TrimLeadingSpace = separator != '\t'
	return c
}

// ReadCSV adds the rows of the file that r is at the start of.
func (t *Table) ReadCSV(r *bufio.Reader, h Header) error {
	t.separator = h.separator
	for line := 1; line < h.Line; line++ {
		text, err := r.ReadString('\n')
		if err != nil {
			return t.at(line).Errorf("%w", err)
		}
		if text = strings.Trim(text, " \t\r\n,;|\""); text != "" && !strings.HasPrefix(text, "sep=") {
			t.Log.Warn(t.at(line), "skipped a line above the header")
		}
	}
	guard := &rowGuard{r: r, separator: byte(h.separator)}
	rows := newCSVReader(bufio.NewReaderSize(guard, 64<<10), h.separator)
	var header []*column
	// A short or broken row is an error unless it turns out to be the last.
	var cut error
	cutLine, line := 0, h.Line-1
	for {
		fields, err := rows.Read()
		guard.bytes, guard.fields = 0, 0
		parseErr, broken := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return t.endCSV(h, cutLine, cut)
		case broken:
			line = parseErr.StartLine + h.Line - 1
		case err != nil:
			return t.at(line+1).Errorf("%w", err)
		case isBlankRow(fields):
			continue
		default:
			line, _ = rows.FieldPos(0)
			line += h.Line - 1
		}
		switch {
		case !broken && strings.HasPrefix(fields[0], "#") && header != nil && header[0].role != runName:
			t.Log.Warn(t.at(line), "skipped a comment")
		case cut != nil:
			return cut
		case broken:
			cut, cutLine = t.at(line).Errorf("%w", parseErr.Err), line
			if parseErr.Line > parseErr.StartLine { // An open quote has swallowed other rows.
				return cut
			}
		case header == nil || isHeaderAgain(fields, header):
			header = t.headerColumns(fields)
		case len(fields) < len(header):
			cut, cutLine = t.at(line).Errorf("the row has %d fields, and the header has %d: fill in the missing ones, even if empty", len(fields), len(header)), line
		case !isBlankRow(fields[len(header):]):
			return t.at(line).Errorf("the row has %d fields, and the header has %d: a number with a comma in it needs quotes, or semicolons between the fields", len(fields), len(header))
		case t.rows == 0 && isUnitsRow(fields):
			if err := t.applyUnits(header, fields, line); err != nil {
				return err
			}
		case isSummaryRow(fields, header):
			t.Log.Warn(t.at(line), "skipped a row that sums up the others")
		default:
			t.row = t.row[:0]
			for i, col := range header {
				t.row = append(t.row, cell{col: col, text: strings.TrimSpace(fields[i]), line: line})
			}
			if err := t.add(t.row); err != nil {
				return err
			}
		}
	}
}

func (t *Table) endCSV(h Header, cutLine int, cut error) error {
	switch {
	case t.rows == 0 && cut != nil:
		return cut
	case t.rows == 0:
		return t.at(h.Line).Errorf("the file has a header and no rows")
	case cut != nil:
		t.Log.Warn(t.at(cutLine), round.CutShort)
	}
	return nil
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

// summaryLabels are what a spreadsheet's last row is called.
var summaryLabels = setOf("total totals sum subtotal grandtotal average avg mean median")

// isSummaryRow reports whether a row starts with a word such as Total.
func isSummaryRow(fields []string, header []*column) bool {
	for i, col := range header {
		if text := fields[i]; text != "" {
			return text[0] > '9' && len(text) < 16 && col.role != phaseName && summaryLabels[strings.TrimSuffix(fold(text), ":")]
		}
	}
	return false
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

func isBlankRow(fields []string) bool {
	return !slices.ContainsFunc(fields, func(f string) bool { return strings.Trim(f, " \t\x00\x1a") != "" })
}

// A rowGuard stops encoding/csv from reading an endless row into memory.
type rowGuard struct {
	r             io.Reader
	separator     byte
	bytes, fields int // since the last row ended
}

func (g *rowGuard) Read(p []byte) (int, error) {
	// Separators inside quotes count too, hence the room above maxColumns.
	const maxSeparators = 1 << 20
	switch {
	case g.bytes > jsonscan.MaxRecord:
		return 0, jsonscan.ErrTooLarge
	case g.fields > maxSeparators:
		return 0, fmt.Errorf("a row has more than the limit of %d separators", maxSeparators)
	}
	n, err := g.r.Read(p)
	g.bytes += n
	g.fields += bytes.Count(p[:n], []byte{g.separator})
	return n, err
}
