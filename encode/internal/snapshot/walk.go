package snapshot

import (
	"encoding/binary"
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

	trail
	volatile bool
	err      error // ends the walk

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
	view        view
}

func (w *walker) reset() {
	w.shape, w.strings, w.flats, w.flatSize = w.shape[:0], emptied(w.strings), emptied(w.flats), 0
	w.blocks, w.pins, w.tables = emptied(w.blocks), emptied(w.pins), emptied(w.tables)
	w.volatile, w.err = false, nil
	w.trail.reset()
}

func (w *walker) put(n uint64) { w.shape = binary.AppendUvarint(w.shape, n) }

func (w *walker) walk(p *plan, value address) {
	if p.opaque {
		w.volatile = true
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
			if s.kind == stepArray || !load[address](at).isNil() {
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
	if s.private {
		w.private++
	}
	switch s.kind {
	case stepArray:
		w.walkEach(s.elem, at, s.size/s.elem.size)
	case stepPointer:
		w.walkBlock(s.elem, load[address](at), 1)
	case stepSlice:
		h := load[sliceHeader](at)
		w.put(uint64(h.len))
		if h.len == 0 && s.view&sentinels != 0 {
			w.walkEmptySlice(h)
		}
		w.walkBlock(s.elem, h.first, h.len)
	case stepMap:
		w.walkMap(s, at)
	case stepInterface:
		w.walkInterface(s, at)
	default:
		w.volatile = true
	}
	if s.private {
		w.private--
	}
}

func (w *walker) walkEach(p *plan, first address, n int) {
	for i := 0; i < n && w.err == nil; i++ {
		w.walk(p, first.plus(i*p.size))
	}
}

// walkBlock records n values that lie side by side, and watches their memory.
func (w *walker) walkBlock(p *plan, first address, n int) {
	size := n * p.size
	switch {
	case size == 0:
	case p.flat():
		w.flats = append(w.flats, block{first, size})
		w.flatSize += size
	default:
		if !w.descend(visit{first, p, n}) {
			return
		}
		w.walkEach(p, first, n)
		w.leave()
		w.blocks = append(w.blocks, block{first, size})
	}
}

// descend reports whether to walk the target of a reference, and then leave it.
func (w *walker) descend(v visit) bool {
	var back uint64
	back, w.err = w.enter(v)
	if w.private > 0 {
		w.put(back)
	}
	return back == 0 && w.err == nil
}

// walkEmptySlice tells apart an SDK's null slice, which has room for one element.
func (w *walker) walkEmptySlice(h sliceHeader) {
	if h.cap != 1 {
		w.put(0)
		return
	}
	w.putIdentity(h.first)
}

// putIdentity makes an address part of the content, which then keeps it alive.
func (w *walker) putIdentity(a address) {
	w.put(a.number())
	w.strings = append(w.strings, a.asEmptyString())
}

func (w *walker) walkInterface(s *step, at address) {
	h := load[interfaceHeader](at)
	key := dynamicKey{h.dynamicType, s.view}
	p := w.dynamic[key]
	if p == nil {
		if w.dynamic == nil {
			w.dynamic = map[dynamicKey]*plan{}
		}
		p = planFor(at.value(s.typ).Elem().Type(), s.view)
		w.dynamic[key] = p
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
