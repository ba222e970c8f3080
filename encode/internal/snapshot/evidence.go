package snapshot

import (
	"hash/maphash"
	"reflect"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// evidence is what a caller's marshal function has been seen to write: the size
// of the largest value at each place in its output.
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
	for _, s := range []sighting{{at, 0}, {at, value[start]}} {
		e[s] = max(e[s], len(value))
	}
	// At most one of these succeeds. What cannot be read is no evidence.
	_, _ = rawjson.Members(value, start, func(key []byte, v rawjson.Extent) {
		e.add(at.child(keyOf(string(key))), v.In(value))
	})
	_, _ = rawjson.Elements(value, start, func(v rawjson.Extent) { e.add(at.child(elementKey), v.In(value)) })
}

// covers reports whether n elements have been written at a place. Each takes at
// least a byte, except that a json.RawMessage may lose its white space.
func (e evidence) covers(s sighting, n int) bool {
	const elementsPerByte = 4
	size, seen := e[s]
	return seen && n <= size*elementsPerByte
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
