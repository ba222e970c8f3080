package snapshot

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A walker follows plans through one value.
//
// The content is shape, strings and flats together. For each step whose part
// is not zero, shape has the step's number and then the part: scalars, a
// length, a dynamic type, or the shape of what it points to. A zero ends a plan.
// So no two values of a type have the same content unless they are equal.
type walker struct {
	shape    []byte
	strings  []string
	flats    []block // slices of bytes or numbers, which are content as they lie
	flatSize int

	blocks []block   // all other memory that the value reaches and that can change
	pins   []address // memory that cannot, but whose address was noted
	tables []*table

	depth int
	deep  map[visit]bool // the references being followed beyond cycleDepth

	evidence      *evidence // nil unless the caller's function marshals
	budget, spent int64     // see visitCost
	wanted        *field    // the field for which evidence was lacking, if that ended the walk
	err           error     // ends the walk

	dynamic map[dynamicKey]*plan // spares interfaces the lock around plans
}

// A block is a stretch of memory that a value reaches.
type block struct {
	at   address
	size int
}

func (b block) bytes() []byte { return b.at.bytes(b.size) }

type dynamicKey struct {
	dynamicType address
	scope       scope
}

// A visit names the target of a pointer, slice or map.
type visit struct {
	at   address
	plan *plan
	len  int // -1 for a map
}

// cycleDepth is where a walk starts to look for a cycle. Messages are seldom
// this deep, so most walks pay nothing for the search.
const cycleDepth = 32

var errTooLarge = &Uncacheable{"the Marshal function has left out much of what a message refers to"}

func (w *walker) reset() {
	w.shape, w.strings, w.flats, w.flatSize = w.shape[:0], emptied(w.strings), emptied(w.flats), 0
	w.blocks, w.pins, w.tables = emptied(w.blocks), emptied(w.pins), emptied(w.tables)
	w.depth, w.deep, w.spent, w.wanted, w.err = 0, nil, 0, nil, nil
}

func (w *walker) put(n uint64) { w.shape = binary.AppendUvarint(w.shape, n) }

func (w *walker) walk(p *plan, value address) {
	if p.refusal != nil {
		w.err = p.refusal
		return
	}
	for i := range p.steps {
		s, number := &p.steps[i], uint64(i+1)
		at := value.plus(s.offset)
		switch s.kind {
		case stepScalars:
			if b := at.bytes(s.size); slices.ContainsFunc(b, func(c byte) bool { return c != 0 }) {
				w.put(number)
				w.shape = append(w.shape, b...)
			}
		case stepString:
			if text := load[string](at); text != "" {
				w.put(number)
				w.strings = append(w.strings, text)
			}
		case stepTime:
			w.put(number)
			w.walkTime(load[time.Time](at))
		default:
			// Every kind of reference is nil exactly when its first word is.
			if load[uintptr](at) != 0 {
				w.put(number)
				if w.follow(s, at); w.err != nil {
					return
				}
			}
		}
	}
	w.put(0)
}

func (w *walker) follow(s *step, at address) {
	if s.kind == stepSlice && load[sliceHeader](at).len == 0 {
		w.put(0)
		if s.scope&inSDK != 0 {
			w.putIdentity(load[address](at))
		}
		return
	}
	switch {
	case s.kind == stepUnfollowed:
		w.err = s.refusal
	case w.evidence != nil && w.evidence.contradicted && s.scope&atRoot == 0:
		w.err = errTooLarge
	case s.field != nil && s.scope&inCustom == 0 && !w.evidence.written[s.field]:
		w.wanted, w.err = s.field, s.refusal
	case s.kind == stepPointer:
		w.walkBlock(s.elem, load[address](at), 1)
	case s.kind == stepSlice:
		h := load[sliceHeader](at)
		w.put(uint64(h.len))
		w.walkBlock(s.elem, h.first, h.len)
	case s.kind == stepMap:
		w.walkMap(s, at)
	default:
		w.walkInterface(s, at)
	}
}

// walkBlock records n values that lie side by side, and watches their memory.
func (w *walker) walkBlock(p *plan, first address, n int) {
	size := n * p.size
	if size == 0 {
		return
	}
	if p.flat() {
		w.spend(n, 1)
		w.flats = append(w.flats, block{first, size})
		w.flatSize += size
		return
	}
	v := visit{first, p, n}
	w.enter(v)
	w.spend(n, visitCost)
	for i := 0; i < n && w.err == nil; i++ {
		value := first.plus(i * p.size)
		if w.walk(p, value); p.gapped {
			for _, part := range p.readable {
				w.blocks = append(w.blocks, block{value.plus(part.offset), part.size})
			}
		}
	}
	if !p.gapped {
		w.blocks = append(w.blocks, block{first, size})
	}
	w.leave(v)
}

// spend charges for n things, and reports whether the walk may go on.
func (w *walker) spend(n int, cost int64) bool {
	if w.spent += int64(n) * cost; w.spent > w.budget {
		w.err = errTooLarge
	}
	return w.err == nil
}

// enter notes that a reference is being followed, and fails if it already is.
func (w *walker) enter(v visit) {
	if w.depth++; w.depth <= cycleDepth {
		return
	}
	if w.deep == nil {
		w.deep = map[visit]bool{}
	}
	switch {
	case !w.deep[v]:
		w.deep[v] = true
	case w.evidence != nil:
		w.err = errTooLarge // Only the function knows whether it goes round the cycle.
	default:
		w.err = fmt.Errorf("a cycle leads back to a %v, and JSON cannot hold one", v.plan.typ)
	}
}

func (w *walker) leave(v visit) {
	if w.depth--; w.depth >= cycleDepth {
		delete(w.deep, v)
	}
}

// putIdentity makes an address part of the content, which then keeps it alive.
func (w *walker) putIdentity(a address) {
	w.put(a.number())
	w.strings = append(w.strings, a.asEmptyString())
}

func (w *walker) walkInterface(s *step, at address) {
	h := load[interfaceHeader](at)
	key := dynamicKey{h.dynamicType, s.scope}
	p := w.dynamic[key]
	if p == nil {
		if w.dynamic == nil {
			w.dynamic = map[dynamicKey]*plan{}
		}
		p = planFor(at.value(s.typ).Elem().Type(), s.scope&^inZeroTest)
		w.dynamic[key] = p
	}
	if kind := p.typ.Kind(); s.scope&inCustom != 0 && !isScalar(kind) && kind != reflect.String {
		w.err = s.refusal // Even a box with no pointer in it may be large, and shared by every message.
		return
	}
	if !w.spend(1, visitCost) {
		return
	}
	w.put(p.id)
	if p.inline {
		w.walk(p, at.plus(interfaceDataOffset))
		return
	}
	// Nothing can write to a box, so it need only stay alive.
	w.pins = append(w.pins, h.data)
	w.walk(p, h.data)
}

// walkTime records a time by what it means. Its Location is shared, large, and
// in the case of Local filled in on first use.
func (w *walker) walkTime(t time.Time) {
	zone, offset := t.Zone()
	location := t.Location()
	w.put(uint64(t.Unix()))
	w.put(uint64(t.Nanosecond()))
	w.put(uint64(offset))
	w.strings = append(w.strings, zone, location.String())
	if t == t.Round(0) { //nolint:staticcheck // == is how to tell that there is no monotonic reading
		w.put(0)
	} else {
		w.put(1)
		w.put(uint64(t.Sub(started))) // String shows the reading
	}
	if location != time.UTC {
		w.blocks = append(w.blocks, block{addressOf(location), locationSize})
	}
}

var (
	locationSize = int(reflect.TypeFor[time.Location]().Size())
	started      = time.Now()
)
