package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/chunked"
	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// maxListValues bounds one object of lists, all of which is in memory at once.
const maxListValues = 32_000_000

// Lists are the members of one object that holds a column in each, such as
// {"build":[...],"wait":[...]}. The zero value is empty.
type Lists struct {
	lists  []*list
	values int
}

type list struct {
	col  *column
	line int
	// numbers has a NaN for each value that is not a plain time or count. Those
	// are in odd, with their own lines.
	numbers chunked.List[float64]
	odd     chunked.List[cell]
	nextOdd int
}

// Empty reports whether no list has been read.
func (l *Lists) Empty() bool { return len(l.lists) == 0 }

// IsColumn reports whether a member whose value starts with the given text is a
// list of numbers, or of labels that mean something.
func (t *Table) IsColumn(key, start string) bool {
	return startsNumbers(start) || jsonscan.IsArray(start) && t.named(key).role > phaseGroup && !strings.Contains(start, "{")
}

// IsPhaseList reports whether a member is a list of a phase's times.
func (t *Table) IsPhaseList(f jsonscan.Field) bool {
	if !startsNumbers(f.Value) {
		return false
	}
	col := t.named(f.Key)
	return col.role == phaseTime && (!col.doubtful || t.Unit != 0)
}

func startsNumbers(value string) bool {
	if !jsonscan.IsArray(value) {
		return false
	}
	first := strings.TrimLeft(value[1:], " \t\r\n\"")
	return first != "" && (first[0]-'0' <= 9 || first[0] == '-' || strings.HasPrefix(first, "NaN") || strings.HasPrefix(first, "Inf") || strings.HasPrefix(first, "null"))
}

// ReadList reads the array that s is at as the column called key.
func (t *Table) ReadList(into *Lists, key string, s *jsonscan.Scanner) error {
	l := &list{col: t.named(key), line: s.Line()}
	more, err := s.Open()
	for ; more && err == nil; more, err = s.Next(']') {
		value, err := s.Value(jsonscan.MaxRecord)
		if err != nil {
			return err
		}
		if l.col.role == ignored {
			continue
		}
		cost := 1
		if n, ok := plainNumber(value); ok && n >= 0 && n < math.MaxFloat64 {
			l.numbers.Append(n)
		} else if value == "null" {
			l.numbers.Append(-1)
		} else {
			l.numbers.Append(math.NaN())
			l.odd.Append(jsonCell(l.col, strings.Clone(value), s.Line()))
			cost = 8 + len(value)/8
		}
		if into.values += cost; into.values > maxListValues {
			return fmt.Errorf("an object of lists is larger than the limit of %d million numbers: write a JSON line for each round instead", maxListValues/1_000_000)
		}
	}
	if l.numbers.Len() > 0 {
		into.lists = append(into.lists, l)
	}
	return err
}

// AddLists adds the lists as one run, with a round for each position. others
// are the other members of their object, and enclosing the labels of the one above.
func (t *Table) AddLists(all *Lists, others, enclosing []jsonscan.Field) error {
	for _, f := range others {
		if col := t.named(f.Key); col.role.isTime() && !col.doubtful && f.Value[0]-'0' <= 9 {
			t.Log.Warn(t.at(f.Line), round.Quote(col.name)+" is left out: it is one number among lists, so it belongs to no round")
		}
	}
	if all.Empty() {
		return nil
	}
	// With the longest first, those that have ended drop off the back.
	lists := all.lists
	slices.SortStableFunc(lists, func(a, b *list) int { return b.numbers.Len() - a.numbers.Len() })
	longest, shortest := lists[0], lists[len(lists)-1]
	if shortest.numbers.Len() != longest.numbers.Len() {
		t.Log.Warn(t.at(shortest.line), fmt.Sprintf("the lists differ in length (%q has %d values, %q has %d); every value counts, and rounds are paired by position",
			longest.col.name, longest.numbers.Len(), shortest.col.name, shortest.numbers.Len()))
	}
	numbered := slices.ContainsFunc(lists, func(l *list) bool { return l.col.role == roundNumber })
	position, shared := t.named("round"), t.appendLabels(t.appendLabels(nil, t.Labels(others)), enclosing)
	for i := range longest.numbers.Len() {
		for lists[len(lists)-1].numbers.Len() == i {
			lists = lists[:len(lists)-1]
		}
		t.row = t.row[:0]
		for _, l := range lists {
			t.row = append(t.row, l.cell(i))
		}
		if !numbered {
			t.row = append(t.row, cell{col: position, number: float64(i + 1), kind: parsed})
		}
		t.row = append(t.row, shared...)
		if err := t.add(t.row); err != nil {
			return err
		}
	}
	return nil
}

// cell returns value i. Each is asked for once, in order.
func (l *list) cell(i int) cell {
	l.numbers.Release(i)
	switch n := *l.numbers.At(i); {
	case n >= 0:
		return cell{col: l.col, number: n, line: l.line, kind: parsed}
	case n < 0:
		return cell{col: l.col, line: l.line, kind: literal}
	}
	l.nextOdd++
	return *l.odd.At(l.nextOdd - 1)
}
