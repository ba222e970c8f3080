package rebuild

import (
	"strings"
	"sync/atomic"
)

// An Incremental joins a prompt's parts turn after turn, and copies only what
// it must. The zero value is ready to use, and joins with no separator.
//
// Adding parts, extending the last one, and removing parts from either end cost
// only the new bytes. Any other change costs one copy of the prompt, as [Join]
// does, because earlier results still own the old bytes.
//
// An Incremental is for one goroutine at a time, and must not be copied after
// its first use.
type Incremental struct {
	// Sep stands between the parts. It may change between calls.
	Sep string

	// busy is 1 while Build runs. An atomic.Bool would make go vet refuse programs
	// that copy an unused Incremental, which is allowed.
	busy int32

	self *Incremental // to catch a copy, which would write into the same buffer
	prompt
}

// A prompt is the text that was last built, with the parts that it was built from.
type prompt struct {
	// buf is only ever appended to or replaced, so no result can change.
	// Its bytes start:end are parts joined by sep.
	buf        strings.Builder
	start, end int
	parts      []string
	sep        string

	rewriting bool // whether the latest call had to abandon buf
}

// maxShifts bounds the search for where the history now starts, which a history
// of equal parts would otherwise make quadratic.
const maxShifts = 4

// Build returns Join(parts, p.Sep). The result stays valid and unchanged for
// good. Build does not keep the slice, so the caller may edit it in place.
//
// It panics if another call on p is still running, or if p is a copy of an
// Incremental that was in use.
func (p *Incremental) Build(parts []string) string {
	if !atomic.CompareAndSwapInt32(&p.busy, 0, 1) {
		panic("rebuild: Build was called while another call on the same Incremental was running; " +
			"give each goroutine its own")
	}
	defer atomic.StoreInt32(&p.busy, 0)
	if p.self == nil {
		p.self = p
	} else if p.self != p {
		panic("rebuild: Incremental was copied after its first use; keep a pointer to it")
	}
	if p.sep != p.Sep || len(parts) == 0 {
		p.prompt = prompt{sep: p.Sep}
	}
	if len(parts) == 0 {
		return ""
	}

	best := p.match(parts, 0, p.start)
	at := p.start
	for shift, tries := 1, 0; !best.reusable && shift < len(p.parts) && tries < maxShifts; shift++ {
		at += len(p.parts[shift-1]) + len(p.sep)
		if p.parts[shift] == parts[0] {
			tries++
			if m := p.match(parts, shift, at); m.reusable || m.kept > best.kept {
				best = m
			}
		}
	}
	p.write(best, parts)

	clear(p.parts[:best.shift])
	p.parts = p.parts[best.shift:]
	clear(p.parts[best.kept:])
	p.parts = append(p.parts[:best.kept], parts[best.kept:]...)
	return p.buf.String()[p.start:p.end]
}

// A match lays the new parts over the old ones.
type match struct {
	shift      int  // old parts that were removed from the front
	kept       int  // parts after those that are unchanged
	start, end int  // where the kept parts stand in buf
	size       int  // the length of the new prompt
	reusable   bool // whether buf[start:] agrees with the new prompt, as far as both go
}

// match compares parts with the old parts from shift on, which start at buf[start].
func (p *prompt) match(parts []string, shift, start int) match {
	old := p.parts[shift:]
	m := match{shift: shift, kept: sharedPrefix(old, parts), start: start, end: start, reusable: true}
	if m.kept > 0 {
		m.end = p.end
		for _, part := range old[m.kept:] {
			m.end -= len(p.sep) + len(part)
		}
	}
	m.size = m.end - m.start
	rest := p.buf.String()[m.end:]
	p.pieces(parts, m.kept, func(piece string) {
		m.size += len(piece)
		n := min(len(piece), len(rest))
		m.reusable = m.reusable && piece[:n] == rest[:n]
		rest = rest[n:]
	})
	return m
}

// write makes buf[start:end] the new prompt.
func (p *prompt) write(m match, parts []string) {
	if !m.reusable || m.start+m.size > p.buf.Cap() {
		// Room to grow keeps appends cheap on average. A loop that rewrites its
		// prompt on every turn would never use it.
		room := m.size / 4 * 3
		if !m.reusable && p.rewriting {
			room = 0
		}
		kept := p.buf.String()[m.start:m.end]
		p.buf.Reset()
		p.buf.Grow(m.size + room)
		p.buf.WriteString(kept)
		m.start, m.end = 0, len(kept)
	}
	present := p.buf.Len() - m.end
	p.pieces(parts, m.kept, func(piece string) {
		n := min(len(piece), present)
		present -= n
		p.buf.WriteString(piece[n:])
	})
	p.start, p.end, p.rewriting = m.start, m.start+m.size, !m.reusable
}

// pieces visits the text that follows parts[:from] in the prompt.
func (p *prompt) pieces(parts []string, from int, visit func(string)) {
	for i := from; i < len(parts); i++ {
		if i > 0 {
			visit(p.sep)
		}
		visit(parts[i])
	}
}
