package snapshot

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// A view says how much of a value can reach the JSON.
type view uint8

const (
	// allFields is set beneath code that may read unexported fields.
	allFields view = 1 << iota
	// sentinels is set beneath the parameter types of the official OpenAI and
	// Anthropic SDKs. Their param.NullSlice and param.NullMap return one
	// particular empty slice or map, which they know by address and write as null.
	sentinels
)

// A plan lists the parts of a type that can reach the JSON, with nested structs
// laid flat. It never changes once planFor has returned it.
type plan struct {
	id     uint64
	typ    reflect.Type
	size   int
	steps  []step
	inline bool // see storedInline
	opaque bool // holds a lock, so that even reading it may be a race
}

type stepKind uint8

const (
	stepScalars stepKind = iota // numbers and booleans, compared by their bits
	stepString
	stepTime
	stepArray
	stepPointer
	stepSlice
	stepMap
	stepInterface
	stepOpaque // a func, channel or unsafe pointer
)

// A step is one part of a plan.
type step struct {
	kind      stepKind
	view      view
	private   bool // reached through a field that encoding/json ignores
	offset    int
	size      int
	typ       reflect.Type
	key, elem *plan
}

// flat reports whether a value is nothing but its own bytes, with no padding.
func (p *plan) flat() bool {
	return len(p.steps) == 1 && p.steps[0].kind == stepScalars && p.steps[0].size == p.size
}

type planKey struct {
	typ  reflect.Type
	view view
}

var (
	plansMu sync.Mutex
	plans   = map[planKey]*plan{}
)

func planFor(t reflect.Type, v view) *plan {
	plansMu.Lock()
	defer plansMu.Unlock()
	return compile(t, v)
}

func compile(t reflect.Type, v view) *plan {
	key := planKey{t, v}
	if p := plans[key]; p != nil {
		return p
	}
	p := &plan{id: uint64(len(plans)), typ: t, size: int(t.Size())}
	plans[key] = p // before its parts, which may lead back to it
	p.inline = t.Kind() != reflect.Interface && storedInline(t)
	p.add(t, 0, v, false)
	return p
}

// add appends the steps for a part of type t.
func (p *plan) add(t reflect.Type, offset int, v view, private bool) {
	if t.Size() == 0 {
		return
	}
	v |= viewBeneath(t)
	s := step{view: v, private: private, offset: offset, size: int(t.Size()), typ: t}
	switch t.Kind() {
	case reflect.Struct:
		if !t.ConvertibleTo(timeType) {
			p.addFields(t, offset, v, private)
			return
		}
		s.kind = stepTime
	case reflect.Array:
		if s.elem = compile(t.Elem(), v); !isScalar(t.Elem().Kind()) {
			s.kind = stepArray
		}
	case reflect.String:
		s.kind = stepString
	case reflect.Pointer:
		s.kind, s.elem = stepPointer, compile(t.Elem(), v)
	case reflect.Slice:
		s.kind, s.elem = stepSlice, compile(t.Elem(), v)
	case reflect.Map:
		s.kind, s.key, s.elem = stepMap, compile(t.Key(), v), compile(t.Elem(), v)
	case reflect.Interface:
		s.kind = stepInterface
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		s.kind = stepOpaque
	}
	if n := len(p.steps); n > 0 && s.kind == stepScalars {
		if last := &p.steps[n-1]; last.kind == stepScalars && last.offset+last.size == offset {
			last.size += s.size
			return
		}
	}
	p.steps = append(p.steps, s)
}

func (p *plan) addFields(t reflect.Type, offset int, v view, private bool) {
	if pkg := t.PkgPath(); v&allFields != 0 && (pkg == "sync" || pkg == "sync/atomic") {
		p.opaque = true
		return
	}
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		ignored := tag == "-" || !f.IsExported() && !embedsStruct(f)
		if ignored && v&allFields == 0 {
			continue
		}
		fieldView := v
		if strings.Contains(tag, ",omitzero") {
			fieldView |= allFields // an unexported field can make a struct non-zero
		}
		p.add(f.Type, offset+int(f.Offset), fieldView, private || ignored)
	}
}

var timeType = reflect.TypeFor[time.Time]()

// The interfaces through which encoding/json runs a type's own code.
var hooks = append([]reflect.Type{
	reflect.TypeFor[json.Marshaler](),
	reflect.TypeFor[encoding.TextMarshaler](),
	reflect.TypeFor[encoding.TextAppender](),
	reflect.TypeFor[interface{ IsZero() bool }](),
}, experimentHooks...)

// viewBeneath returns what t adds to the view of everything that it holds.
func viewBeneath(t reflect.Type) view {
	var v view
	if slices.ContainsFunc(hooks, t.Implements) || slices.ContainsFunc(hooks, reflect.PointerTo(t).Implements) {
		v |= allFields
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous && strings.HasSuffix(f.Type.PkgPath(), "/packages/param") {
				v |= sentinels
			}
		}
	}
	return v
}

func embedsStruct(f reflect.StructField) bool {
	t := f.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return f.Anonymous && t.Kind() == reflect.Struct
}

func isScalar(k reflect.Kind) bool { return reflect.Bool <= k && k <= reflect.Complex128 }
