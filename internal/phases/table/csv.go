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
	cutLine, line, lastAlwaysFilled := 0, h.Line-1, true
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
		case lastAlwaysFilled && t.rows > 0 && fields[len(header)-1] == "" && guard.endsUnfinishedAt(rows.InputOffset()):
			t.Log.Warn(t.at(line), round.CutShort) // It was cut just after a separator.
		case !isBlankRow(fields[len(header):]):
			return t.at(line).Errorf("the row has %d fields, and the header has %d: a number with a comma in it needs quotes, or semicolons between the fields", len(fields), len(header))
		case t.rows == 0 && isUnitsRow(fields):
			if err := t.applyUnits(header, fields, line); err != nil {
				return err
			}
		case isSummaryRow(fields, header):
			t.Log.Warn(t.at(line), "skipped a row that sums up the others")
		default:
			lastAlwaysFilled = lastAlwaysFilled && fields[len(header)-1] != ""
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

func isBlankRow(fields []string) bool {
	return !slices.ContainsFunc(fields, func(f string) bool { return strings.Trim(f, " \t\x00\x1a") != "" })
}

// A rowGuard stops encoding/csv from reading an endless row into memory.
type rowGuard struct {
	r             io.Reader
	separator     byte
	bytes, fields int // since the last row ended
	total         int64
	last          byte
	ended         bool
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
	if n > 0 {
		g.last = p[n-1]
	}
	g.total, g.ended = g.total+int64(n), err != nil
	g.bytes += n
	g.fields += bytes.Count(p[:n], []byte{g.separator})
	return n, err
}

// endsUnfinishedAt reports whether the input ends at offset, without a line feed.
func (g *rowGuard) endsUnfinishedAt(offset int64) bool {
	return g.ended && g.total == offset && g.last != '\n'
}
