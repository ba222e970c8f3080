package snapshot

import (
	"errors"
	"hash/maphash"
	"reflect"
	"slices"
	"strings"
)

// ErrVolatile says that a value cannot be recorded, though it may well be
// encoded: code that marshals it can reach a func, a channel, a lock, or
// through unexported fields the other messages or a very large graph.
var ErrVolatile = errors.New("the value cannot be watched for changes")

// A Recorder holds the record of one value at a time, to be compared with
// saved content, saved, or watched. It is reused so that comparing seldom allocates.
type Recorder[T any] struct {
	root  *plan
	value *T
	walker
}

// NewRecorder returns a recorder for values that encoding/json will marshal.
// With anyMarshaler it assumes nothing about which fields reach the JSON.
func NewRecorder[T any](anyMarshaler bool) *Recorder[T] {
	var v view
	if anyMarshaler {
		v = allFields
	}
	t := reflect.TypeFor[T]()
	r := &Recorder[T]{root: planFor(t, v)}
	if r.messageType = t; t.Kind() == reflect.Pointer {
		r.messageType = t.Elem()
	}
	return r
}

// Record reads *v, which must not change until the record has been used. The
// error is [ErrVolatile], or describes a cycle.
func (r *Recorder[T]) Record(v *T) error {
	r.Reset()
	r.value = v
	r.walk(r.root, addressOf(v))
	if r.err == nil && r.volatile {
		return ErrVolatile
	}
	return r.err
}

// Reset lets go of the recorded value.
func (r *Recorder[T]) Reset() {
	r.value = nil
	r.reset()
}

// Equal reports whether the recorded value has the content c.
func (r *Recorder[T]) Equal(c *Content) bool {
	saved := c.data
	if len(saved) != r.flatSize+len(r.shape) || saved[r.flatSize:] != string(r.shape) {
		return false
	}
	for _, b := range r.flats {
		if string(b.bytes()) != saved[:b.size] {
			return false
		}
		saved = saved[b.size:]
	}
	// Go compares the bytes of two strings only if their addresses differ.
	return slices.Equal(r.strings, c.strings)
}

var seed = maphash.MakeSeed()

// Hash returns the [Content.Hash] that the recorded value would have.
func (r *Recorder[T]) Hash() uint64 {
	const oddMultiplier = 0x9e3779b97f4a7c15 // makes the order of the parts count
	h := maphash.Bytes(seed, r.shape)
	for _, b := range r.flats {
		h = h*oddMultiplier + maphash.Bytes(seed, b.bytes())
	}
	for _, s := range r.strings {
		h = h*oddMultiplier + maphash.String(seed, s)
	}
	return h
}

// Save returns the content of the recorded value.
func (r *Recorder[T]) Save() Content {
	var data strings.Builder
	data.Grow(r.flatSize + len(r.shape))
	for _, b := range r.flats {
		data.Write(b.bytes())
	}
	data.Write(r.shape)
	return Content{data: data.String(), strings: slices.Clone(r.strings), hash: r.Hash()}
}

// Content is what a value held when it was recorded, wherever it lay.
// The zero Content equals no value's.
type Content struct {
	data    string // the flat blocks, and then the shape
	strings []string
	hash    uint64
}

// Hash is the same for equal content, within one process.
func (c *Content) Hash() uint64 { return c.hash }

// IsZero reports whether c is the zero Content.
func (c *Content) IsZero() bool { return c.data == "" }
