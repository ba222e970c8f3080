package table

import (
	"strings"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// A column is a name in a header, or a key of JSON rows.
type column struct {
	name string
	meaning
	// inSpan is its meaning in a row that a recorder wrote.
	inSpan               meaning
	isVersion, marksSpan bool

	seen         evidence
	decided      bool
	blankWarning string
	members      *columnSet // of the objects that stand in this column
}

// A kind is how a cell was written.
type kind uint8

const (
	typed   kind = iota // a CSV field or a JSON string, which may follow any locale
	literal             // a JSON number, true, false or null
	nested              // a JSON object or array
	parsed              // a number that is already in cell.number
)

// A cell is one value of a row. Null has no text.
type cell struct {
	col    *column
	text   string
	number float64
	line   int
	kind   kind
}

func jsonCell(col *column, value string, line int) (c cell) {
	c.setJSON(col, value, line)
	return c
}

// setJSON is [jsonCell] in place, which spares the hot paths a copy.
func (c *cell) setJSON(col *column, value string, line int) {
	c.col, c.text, c.line, c.kind = col, value, line, literal
	switch value[0] {
	case '"':
		c.kind, c.text = typed, strings.TrimSpace(jsonscan.Text(value))
	case '{', '[':
		c.kind = nested
	case 'n':
		c.text = ""
	}
}

const (
	// maxColumns bounds the names that a table remembers, and the width of a row.
	maxColumns = 20_000
	// maxNesting is how many levels of objects in a row are searched for times.
	maxNesting = 3
)

// A columnSet finds the columns of one level of a row by name.
type columnSet struct {
	parent *column
	byName map[string]*column
	// recent has the column last seen at each position, which is nearly always right.
	recent []*column
}

func (t *Table) column(set *columnSet, position int, name string) *column {
	if position < len(set.recent) && set.recent[position].name == name {
		return set.recent[position]
	}
	col := set.byName[name]
	if col == nil {
		col = newColumn(round.Clip(name), set.parent)
		if set.byName == nil {
			set.byName = map[string]*column{}
		}
		if t.columnCount++; t.columnCount <= maxColumns {
			set.byName[col.name] = col
		}
	}
	switch {
	case position < len(set.recent):
		set.recent[position] = col
	case position == len(set.recent) && t.columnCount <= maxColumns:
		set.recent = append(set.recent, col)
	}
	return col
}

// named finds a column of the top level, wherever it stands in its row.
func (t *Table) named(name string) *column { return t.column(&t.columns, maxColumns+1, name) }

func newColumn(name string, parent *column) *column {
	col := &column{name: name}
	switch {
	case parent == nil:
		// A flattened table spells a member of a group as phases.build.
		if group, member, ok := strings.Cut(name, "."); ok && member != "" && newColumn(group, nil).isGroup() {
			col.meaning = timerMeaning(member, timerMeaning(group, 0).unit)
		} else {
			col.meaning = timerMeaning(name, 0)
		}
		folded := fold(name)
		col.inSpan = spanMeaning(folded)
		col.isVersion = folded == "version"
		col.marksSpan = folded == "phasesns" || folded == "otherphasesns" || folded == "unaccountedns"
	case parent.isGroup():
		col.meaning = timerMeaning(name, parent.unit)
		col.doubtful = col.aside
	default:
		// In any other object only a usual name counts, since the rest may be
		// a tool's arguments. Both model.ms and usage.prompt_tokens do.
		joined, own := timerMeaning(parent.name+" "+name, parent.unit), timerMeaning(name, 0)
		switch {
		case joined.known, joined.role >= modelCalls:
			col.meaning = joined
		case own.role >= modelCalls && own.rank > 90 && own.role != promptBytes && own.role != promptChars,
			own.known && !own.doubtful && !parent.known:
			col.meaning = own
		}
	}
	return col
}

// isGroup reports whether an object in this column would hold phases. A name
// such as durations_ms is a wall time if it holds a number.
func (c *column) isGroup() bool {
	return c.role == phaseGroup || c.role == wallTime && c.rank == 1 || c.name == "time"
}

// flatten appends the cells of row to dst, with each object replaced by its members.
func (t *Table) flatten(dst, row []cell) []cell {
	for _, c := range row {
		dst = t.flattenCell(dst, c, 1)
	}
	return dst
}

func (t *Table) flattenCell(dst []cell, c cell, depth int) []cell {
	if c.kind != nested || !jsonscan.IsObject(c.text) {
		return append(dst, c)
	}
	if depth > maxNesting {
		return dst
	}
	if c.col.members == nil {
		c.col.members = &columnSet{parent: c.col}
	}
	position := 0
	for name, value := range jsonscan.Members(c.text) {
		if len(dst) > maxColumns {
			break // The caller refuses the row.
		}
		dst = t.flattenCell(dst, jsonCell(t.column(c.col.members, position, name), value, c.line), depth+1)
		position++
	}
	return dst
}
