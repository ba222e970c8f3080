package snapshot

import (
	"hash/maphash"
	"reflect"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// evidence is what a caller's marshal function has been seen to write: the size
// of the largest value at each place in its output. That is in members for an
// object, in elements for an array, and in bytes for a value of any kind.
//
// The function is usually another JSON library, which follows the references that
// encoding/json would. But it may as well leave one out, or write an id in its
// place. So a reference is followed only where the output has had a value of its
// kind, at its path, and large enough to hold what it refers to.
type evidence map[sighting]int

// maxEvidence bounds the evidence when map keys keep changing. What is still
// needed is learned again.
const maxEvidence = 1 << 14

type sighting struct {
	path    path
	opening byte // '{' or '[', or zero for a value of any kind
}

// A path is the hash of the keys that lead from a message to one of its values.
type path uint64

// elementKey is the step from an array to any of its elements.
var elementKey = maphash.Comparable(seed, 0)

func keyOf(name string) uint64 { return maphash.String(seed, name) }

func (p path) child(key uint64) path { return p*oddMultiplier + path(key) }

// add notes a JSON value at a path, and all that is inside it.
func (e evidence) add(at path, value []byte) {
	start := rawjson.SkipSpace(value, 0)
	if start == len(value) {
		return
	}
	e.note(sighting{at, 0}, len(value))
	n := 0
	// What cannot be read is no evidence, so errors do not matter.
	switch value[start] {
	case '{':
		_, _ = rawjson.Members(value, start, func(key []byte, v rawjson.Extent) {
			n++
			e.add(at.child(keyOf(string(key))), v.In(value))
		})
	case '[':
		_, _ = rawjson.Elements(value, start, func(v rawjson.Extent) {
			n++
			e.add(at.child(elementKey), v.In(value))
		})
	default:
		return
	}
	e.note(sighting{at, value[start]}, n)
}

func (e evidence) note(s sighting, size int) { e[s] = max(e[s], size) }

// covers reports whether n members, elements or bytes have been written at a place.
func (e evidence) covers(s sighting, n int) bool {
	size, seen := e[s]
	if s.opening == 0 {
		size = 4*size + 512 // A json.RawMessage may lose much white space on the way out.
	}
	return seen && n <= size
}

// openingOf returns the byte that starts the JSON of a t, or zero if that varies.
func openingOf(t reflect.Type) byte {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == timeType || marshalsItself(t):
	case kind == reflect.Struct || kind == reflect.Map:
		return '{'
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return '['
	}
	return 0
}
