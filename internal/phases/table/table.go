// Package table reads rows of named values as rounds. The rows are those of a
// span file or of people's own timers, in CSV, in JSON objects, or in one
// object of lists.
//
// A column's name says what it is. Where the name leaves doubt, the first rows
// decide, and the user is told.
package table

import (
	"fmt"
	"slices"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// Config is what a [Table] needs from its caller.
type Config struct {
	File string
	// Unit is that of numbers which state none. Zero means seconds.
	Unit round.Unit
	// Decimal is the decimal mark, '.' or ','. Zero leaves it to the file.
	Decimal byte
	Log     *round.Log
	// Emit receives each round.
	Emit func(*round.Round)
}

// The first rows are held back for a survey, up to any of these limits.
const (
	surveyRows  = 1000
	surveyCells = 50_000
	surveyBytes = 8 << 20
)

// A Table reads the rows of one file.
type Table struct {
	Config

	columns     columnSet
	columnCount int
	separator   rune // of a CSV file
	mark        byte // the decimal mark, once known

	held                 [][]cell
	heldCells, heldBytes int
	settled              bool
	survey               survey

	row, flat []cell
	spanPhase column // stands for each phase of a span file in turn
	rowUnit   round.Unit
	round     round.Round
	runs      runNamer
	long      longForm

	rows, spanRows, rounds int
	usedBare               bool
	firstUntimed           []string // the names in the first row that had no time
	firstUntimedLine       int
}

// New returns an empty table.
func New(cfg Config) *Table { return &Table{Config: cfg} }

func (t *Table) at(line int) round.Place { return round.Place{File: t.File, Line: line} }

// Rows returns how many rows were added.
func (t *Table) Rows() int { return t.rows }

// IsSpanFile reports whether a recorder wrote every row.
func (t *Table) IsSpanFile() bool { return t.spanRows == t.rows }

// HasTimes reports whether a JSON object has a number under a name that is
// surely a phase's, or is a row of a span file.
func (t *Table) HasTimes(fields []jsonscan.Field) bool {
	for i, f := range fields {
		col := t.column(&t.columns, i, f.Key)
		if col.marksSpan || col.known && !col.doubtful && (f.Value[0]-'0' <= 9 || f.Value[0] == '-') {
			return true
		}
	}
	return false
}

// HasNestedTimes is [Table.HasTimes] for the objects within a JSON object, such
// as "timings": {"build": 1.9}. Objects that are records in their own right,
// each with a run's name as its key, do not count.
func (t *Table) HasNestedTimes(fields []jsonscan.Field) bool {
	numbered := slices.ContainsFunc(fields, func(f jsonscan.Field) bool { return t.named(f.Key).role == roundNumber })
	for i, f := range fields {
		col := t.column(&t.columns, i, f.Key)
		if !jsonscan.IsObject(f.Value) || !col.isGroup() && !col.known && !numbered {
			continue
		}
		for _, c := range t.flattenCell(nil, jsonCell(col, f.Value, f.Line), 1) {
			if c.col.role == phaseTime && c.kind != nested && (c.col.known || c.col.unit != 0) {
				return true
			}
		}
	}
	return false
}

// AddObject adds a JSON object that is not empty as a row. It inherits
// the [Table.Labels] of the object that encloses it.
func (t *Table) AddObject(fields, enclosing []jsonscan.Field) error {
	t.row = slices.Grow(t.row[:0], len(fields))[:len(fields)]
	for i := range fields {
		f := &fields[i]
		t.row[i].setJSON(t.column(&t.columns, i, f.Key), f.Value, f.Line)
	}
	t.row = t.appendLabels(t.row, enclosing)
	return t.add(t.row)
}

// Labels returns the first field of each kind that describes a whole run.
func (t *Table) Labels(fields []jsonscan.Field) []jsonscan.Field {
	var labels []jsonscan.Field
	var found [unitName + 1]bool
	for _, f := range fields {
		switch r := t.named(f.Key).role; r {
		case runName, coldMark, corpusHash, unitName:
			if !found[r] {
				labels, found[r] = append(labels, f), true
			}
		}
	}
	return labels
}

// appendLabels appends the labels of the kinds that row lacks.
func (t *Table) appendLabels(row []cell, labels []jsonscan.Field) []cell {
	for _, f := range labels {
		col := t.named(f.Key)
		if !slices.ContainsFunc(row, func(c cell) bool { return c.col.role == col.role }) {
			row = append(row, jsonCell(col, f.Value, f.Line))
		}
	}
	return row
}

func (t *Table) add(row []cell) error {
	t.rows++
	isSpan, err := t.isSpanRow(row)
	switch {
	case err != nil:
		return err
	case isSpan:
		t.spanRows++
		return t.read(row, true)
	}
	if slices.ContainsFunc(row, func(c cell) bool { return c.kind == nested }) {
		t.flat = t.flatten(t.flat[:0], row)
		if len(t.flat) > maxColumns {
			return t.at(row[0].line).Errorf("a row has more than the limit of %d values", maxColumns)
		}
		if len(t.flat) > 0 {
			row = t.flat
		}
	}
	if t.settled {
		return t.read(row, false)
	}
	t.held = append(t.held, slices.Clone(row))
	t.heldCells += len(row)
	for i := range row {
		t.heldBytes += len(row[i].text)
	}
	if len(t.held) >= surveyRows || t.heldCells >= surveyCells || t.heldBytes >= surveyBytes {
		return t.settle()
	}
	return nil
}

// Close reads what was held back.
func (t *Table) Close() error {
	if !t.settled {
		if err := t.settle(); err != nil {
			return err
		}
	}
	t.flushLong()
	switch {
	case t.usedBare && t.Unit == 0:
		t.Log.Note("Numbers without a unit are read as seconds; --unit changes that.")
	case t.usedBare:
		t.Log.Note(fmt.Sprintf("Numbers without a unit are read as %s, as --unit says.", t.Unit))
	}
	return nil
}

// CheckTimed fails if no row of a closed table had a time.
func (t *Table) CheckTimed() error {
	switch {
	case t.rounds > 0:
		return nil
	case t.firstUntimed == nil:
		return t.at(1).Errorf("no rounds or spans found: want a span file, timers as JSON or CSV, or a trace")
	}
	return t.at(t.firstUntimedLine).Errorf("no phase times among %q: name them like build_ms, model_s or tool, or give the unit of other names with --unit",
		t.firstUntimed)
}
