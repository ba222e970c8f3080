package timers

import (
	"github.com/loopbench/loopbench/internal/rounds/names"
	"github.com/loopbench/loopbench/internal/rounds/record"
	"github.com/loopbench/loopbench/internal/rounds/round"
)

// maxNesting is how many levels of objects in a row are searched for times.
const maxNesting = 3

// A column is a name in a header, or a key of JSON rows. The survey may change its role.
type column struct {
	names.Meaning
	seen         evidence
	decided      bool
	blankWarning string
	members      map[string]*column // of the objects that stand in this column
}

// A cell is a value with its column.
type cell struct {
	record.Cell
	col *column
}

// column returns the top-level column of the given name.
func (t *Table) column(name string) *column { return t.lookUp(t.columns, name, names.OfColumn) }

// lookUp finds or creates a column. Past a limit, new ones are not remembered.
func (t *Table) lookUp(columns map[string]*column, name string, parse func(string) names.Meaning) *column {
	if col := columns[name]; col != nil {
		return col
	}
	name = round.Clip(name)
	col := columns[name]
	if col == nil {
		col = &column{Meaning: parse(name)}
		if t.columnCount++; t.columnCount <= record.MaxColumns {
			columns[name] = col
		}
	}
	return col
}

// appendFlat appends c to row, or its members if it is a JSON object. It stops
// once the row is too wide.
func (t *Table) appendFlat(row []cell, c cell, depth int) []cell {
	if !c.IsContainer() || !record.IsObject(c.Text) {
		return append(row, c)
	}
	if depth > maxNesting {
		return row
	}
	parent := c.col
	if parent.members == nil {
		parent.members = map[string]*column{}
	}
	for name, value := range record.Members(c.Text) {
		if len(row) > record.MaxColumns {
			break
		}
		col := t.lookUp(parent.members, name, parent.OfMember)
		row = t.appendFlat(row, cell{record.JSONCell(name, value, c.Line), col}, depth+1)
	}
	return row
}
