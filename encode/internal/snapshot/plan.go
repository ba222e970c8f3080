package snapshot

import (
	"fmt"
	"reflect"
	"sync"
)

// A plan lists the parts of a type that can reach the JSON, with nested structs
// and arrays laid flat. It never changes once planFor has returned it.
type plan struct {
	id     uint64
	typ    reflect.Type
	size   int
	steps  []step
	inline bool // see storedInline

	// readable is the memory of a value less the fields that cannot affect its
	// JSON. Those are never read, because other goroutines may be writing them.
	readable []extent
	gapped   bool // whether any field was left out of readable
	afterGap bool // whether the field last added was

	refusal *Uncacheable // set if no part of a value may be read
}

// An extent is a range of bytes within a value.
type extent struct{ offset, size int }

type stepKind uint8

const (
	stepScalars stepKind = iota // numbers and booleans, compared by their bits
	stepString
	stepTime
	stepPointer
	stepSlice
	stepMap
	stepInterface
	stepUnfollowed // a reference that must be nil, or the value is uncacheable
)

// A step is one part of a plan.
type step struct {
	kind  stepKind
	scope scope
	extent
	typ       reflect.Type
	key, elem *plan
	field     *field       // set if following the reference needs evidence
	refusal   *Uncacheable // why the reference is not followed, when it is not
}

// flat reports whether a value is nothing but its own bytes, with no padding.
func (p *plan) flat() bool {
	return len(p.steps) == 1 && p.steps[0].kind == stepScalars && p.steps[0].size == p.size
}

type planKey struct {
	typ   reflect.Type
	scope scope
}

var (
	plansMu sync.Mutex
	plans   = map[planKey]*plan{}
)

func planFor(t reflect.Type, s scope) *plan {
	plansMu.Lock()
	defer plansMu.Unlock()
	return compile(t, s)
}

func compile(t reflect.Type, s scope) *plan {
	key := planKey{t, s}
	if p := plans[key]; p != nil {
		return p
	}
	p := &plan{id: uint64(len(plans)), typ: t, size: int(t.Size())}
	plans[key] = p // before its parts, which may lead back to it
	p.inline = t.Kind() != reflect.Interface && storedInline(t)
	p.add(t, 0, s, place{name: "a value"})
	return p
}

// A place is where in a struct a part lies.
type place struct {
	name  string // as a user would know it
	field *field // nil unless references there need evidence
}

// add appends the steps for a part of type t.
func (p *plan) add(t reflect.Type, offset int, s scope, at place) {
	if t.Size() == 0 {
		return
	}
	s = s.within(t)
	st := step{scope: s, extent: extent{offset, int(t.Size())}, typ: t}
	switch kind := t.Kind(); {
	case !s.mayFollow(t):
		st.kind = stepUnfollowed
	case kind == reflect.Struct && t.ConvertibleTo(timeType):
		st.kind = stepTime
	case kind == reflect.Struct && isLock(t) && !s.skipsIgnoredFields():
		p.refusal = &Uncacheable{fmt.Sprintf("%s is a %v, so other goroutines may be writing beside it", at.name, t)}
		return
	case kind == reflect.Struct:
		p.addFields(t, offset, s)
		return
	case kind == reflect.Array && !compile(t.Elem(), s&^atRoot).isNumber():
		for i := range t.Len() {
			p.add(t.Elem(), offset+i*int(t.Elem().Size()), s&^atRoot, at)
		}
		return
	case kind == reflect.String:
		st.kind = stepString
	case kind == reflect.Pointer:
		st.kind, st.elem = stepPointer, compile(t.Elem(), s.ofTarget())
	case kind == reflect.Slice:
		st.kind, st.elem = stepSlice, compile(t.Elem(), s.ofTarget())
	case kind == reflect.Map:
		st.kind, st.key, st.elem = stepMap, compile(t.Key(), s.ofTarget()), compile(t.Elem(), s.ofTarget())
	case kind == reflect.Interface:
		st.kind = stepInterface
	}
	if st.kind >= stepPointer {
		st.field = at.field
		st.refusal = &Uncacheable{fmt.Sprintf(
			"%s is a %v, and the code that marshals it is not known to read all that it refers to", at.name, t)}
	}
	p.addStep(st)
}

func (p *plan) isNumber() bool { return isScalar(p.typ.Kind()) && p.flat() }

func (p *plan) addFields(t reflect.Type, offset int, s scope) {
	for f := range t.Fields() {
		fieldScope, matters := s.ofField(f)
		if !matters {
			if f.Type.Size() > 0 {
				p.gapped, p.afterGap = true, true
			}
			continue
		}
		at := place{name: fmt.Sprintf("field %s of %v", f.Name, t)}
		if s&(inFunc|inSDKType) == inFunc {
			at.field = newField(f)
		}
		p.add(f.Type, offset+int(f.Offset), fieldScope, at)
	}
}

func (p *plan) addStep(st step) {
	if n := len(p.readable); n > 0 && !p.afterGap {
		last := &p.readable[n-1]
		last.size = st.offset + st.size - last.offset
	} else {
		p.readable, p.afterGap = append(p.readable, st.extent), false
	}
	if n := len(p.steps); n > 0 && st.kind == stepScalars {
		if last := &p.steps[n-1]; last.kind == stepScalars && last.offset+last.size == st.offset {
			last.size += st.size
			return
		}
	}
	p.steps = append(p.steps, st)
}
