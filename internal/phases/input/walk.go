package input

import (
	"errors"
	"fmt"
	"slices"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/table"
	"github.com/loopbench/loopbench/internal/phases/trace"
)

// A holding is what the key of a member says about the records under it.
type holding int

const (
	unknown holding = iota
	// spansOnly keys belong to trace formats, so their values are streamed at once.
	spansOnly
	// records keys hold rows or spans, unless the object that has them is a row itself.
	records
)

func holdingOf(key string) holding {
	var folded [32]byte
	switch string(jsonscan.AppendFolded(folded[:0], key)) {
	case "resourcespans", "scopespans", "instrumentationlibraryspans", "batches", "observations":
		return spansOnly
	case "spans", "children", "childspans", "childruns", "data", "trace", "traces", "result", "results",
		"rounds", "runs", "turns", "steps", "iterations", "rows", "records", "items", "timings", "samples":
		return records
	}
	return unknown
}

const (
	// smallValue is the size up to which a container is read whole before it
	// is searched, so that all of its object is known by then.
	smallValue = 1 << 20
	// maxSearch is how many levels of unknown keys are searched for records.
	maxSearch  = 3
	maxMembers = 20_000
)

// A setting is where in a document a value stands.
type setting struct {
	top bool
	// expected says that an object here should be a record, so that the user is
	// told if it is not one.
	expected bool
	searched int // levels of unknown keys above
	scope    trace.Scope
	// enclosing has the labels of the object above, which may name the run.
	enclosing []jsonscan.Field
}

// value reads the records in the value that s is at.
func (d *document) value(s *jsonscan.Scanner, in setting) error {
	switch c, _ := s.Peek(); c {
	case '{':
		return d.object(s, in)
	case '[':
		more, err := s.Open()
		for ; more && err == nil; more, err = s.Next(']') {
			if err := d.value(s, in); err != nil {
				return err
			}
		}
		return err
	}
	_, err := s.Value(jsonscan.MaxRecord)
	if in.top && err == nil {
		d.log.Warn(d.at(s.Line()), "skipped a value that is not an object")
	}
	return err
}

// An object is one that has been read, apart from the members that were streamed.
type object struct {
	line     int
	fields   []jsonscan.Field
	size     int
	lists    table.Lists
	envelope bool // it has a key that holds records
}

func (d *document) object(s *jsonscan.Scanner, in setting) error {
	o := object{line: s.Line()}
	if n := len(d.spare); n > 0 {
		o.fields, d.spare = d.spare[n-1][:0], d.spare[:n-1]
	}
	more, err := s.Open()
	for ; more && err == nil; more, err = s.Next('}') {
		if err := d.member(s, &o, in); err != nil {
			return err
		}
	}
	if err == nil {
		err = d.record(&o, in)
	}
	d.spare = append(d.spare, o.fields)
	return err
}

func (d *document) member(s *jsonscan.Scanner, o *object, in setting) error {
	key, err := s.Key()
	if err != nil {
		return err
	}
	c, _ := s.Peek()
	line, limit := s.Line(), jsonscan.MaxRecord-o.size
	if c == '{' || c == '[' {
		if holdingOf(key) == spansOnly && c == '[' && !d.table.HasTimes(o.fields) {
			return d.descend(s, key, o, d.within(o, in))
		}
		limit = min(limit, smallValue)
	}
	value, err := s.Value(limit)
	if limit == smallValue && errors.Is(err, jsonscan.ErrTooLarge) {
		switch start := s.Ahead(256); {
		case d.table.HasTimes(o.fields):
		case d.table.IsColumn(key, start):
			return d.table.ReadList(&o.lists, key, s)
		case holdingOf(key) == records:
			return d.descend(s, key, o, d.within(o, in))
		}
		value, err = s.Value(jsonscan.MaxRecord - o.size)
	}
	switch o.size += len(key) + len(value); {
	case err != nil:
		return err
	case o.size > jsonscan.MaxRecord:
		return jsonscan.ErrTooLarge
	case len(o.fields) == maxMembers:
		return fmt.Errorf("an object has more than the limit of %d members", maxMembers)
	}
	o.fields = append(o.fields, jsonscan.Field{Key: key, Value: value, Line: line})
	d.lastLine = line
	return nil
}

// within returns the setting of what is nested in o, as far as o has been read.
func (d *document) within(o *object, in setting) setting {
	return setting{searched: in.searched, scope: in.scope.Within(o.fields), enclosing: d.table.Labels(o.fields)}
}

// descend reads the records under a key of o.
func (d *document) descend(s *jsonscan.Scanner, key string, o *object, inner setting) error {
	c, _ := s.Peek()
	if kind := holdingOf(key); kind == unknown {
		inner.searched++
	} else if c == '[' {
		o.envelope, inner.expected = true, kind == records && inner.searched == 0
	}
	return d.value(s, inner)
}

// record decides what an object is: a row, a set of lists, a span, or a wrapper around such.
func (d *document) record(o *object, in setting) error {
	// What lies deep in a trace is somebody's payload, whatever its keys.
	if o.lists.Empty() && (in.top || d.spans == 0) && d.table.HasTimes(o.fields) {
		return asPlaced(d.table.AddObject(o.fields, in.enclosing))
	}
	format, err := d.traces.Add(o.fields, in.scope, d.at(o.line))
	switch {
	case err != nil:
		return placed{err}
	case format != "":
		d.format = format
		d.spans++
		in.searched++ // Children may be nested in it, but so may anything else.
		return d.search(o, in, records)
	case !o.lists.Empty() || d.spans == 0 && slices.ContainsFunc(o.fields, d.table.IsPhaseList):
		return d.lists(o, in)
	case d.spans == 0 && d.table.HasNestedTimes(o.fields):
		return asPlaced(d.table.AddObject(o.fields, in.enclosing))
	}
	before := d.spans + d.table.Rows()
	if err := d.search(o, in, records); err != nil {
		return err
	}
	if !o.envelope && d.spans+d.table.Rows() == before && in.searched < maxSearch {
		if err := d.search(o, in, unknown); err != nil {
			return err
		}
	}
	switch {
	case o.envelope || !in.expected || d.spans+d.table.Rows() > before:
		return nil
	case len(o.fields) == 0:
		d.log.Warn(d.at(o.line), "skipped an empty object")
		return nil
	case d.spans > 0:
		d.log.Warn(d.at(o.line), "skipped an object that is not a span with a start time")
		return nil
	}
	return asPlaced(d.table.AddObject(o.fields, in.enclosing))
}

// search reads the records under those keys of o that are of one kind.
func (d *document) search(o *object, in setting, kind holding) error {
	var inner setting
	ready := false
	for _, f := range o.fields {
		if (jsonscan.IsObject(f.Value) || jsonscan.IsArray(f.Value)) && holdingOf(f.Key) == kind {
			if !ready {
				inner, ready = d.within(o, in), true
			}
			s := jsonscan.Over(f.Value, f.Line)
			if err := d.descend(&s, f.Key, o, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *document) lists(o *object, in setting) error {
	var others []jsonscan.Field
	for _, f := range o.fields {
		if !jsonscan.IsArray(f.Value) {
			others = append(others, f)
			continue
		}
		s := jsonscan.Over(f.Value, f.Line)
		if err := d.table.ReadList(&o.lists, f.Key, &s); err != nil {
			return err
		}
	}
	d.format = "lists of timers"
	return asPlaced(d.table.AddLists(&o.lists, others, in.enclosing))
}
