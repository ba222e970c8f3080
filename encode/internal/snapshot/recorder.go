package snapshot

import (
	"errors"
	"hash/maphash"
	"reflect"
	"slices"
)

// ErrVolatile says that a value cannot be recorded, though it may well be
// encoded: code that marshals it can reach a func, a channel, a lock, or a
// graph behind unexported fields that loops or seems not to end.
var ErrVolatile = errors.New("the value cannot be watched for changes")

// A Recorder holds the record of one value at a time, to be compared with
// snapshots or saved as one. It is reused so that comparing seldom allocates.
type Recorder[T any] struct {
	root *plan
	walker
}

// NewRecorder returns a recorder for values that encoding/json will marshal.
// With anyMarshaler it assumes nothing about which fields reach the JSON.
func NewRecorder[T any](anyMarshaler bool) *Recorder[T] {
	var v view
	if anyMarshaler {
		v = allFields
	}
	return &Recorder[T]{root: planFor(reflect.TypeFor[T](), v)}
}

// Record reads *v, which must not change until the record has been used. The
// error is [ErrVolatile], or describes a cycle.
func (r *Recorder[T]) Record(v *T) error {
	r.Reset()
	r.walk(r.root, addressOf(v))
	if r.err == nil && r.volatile {
		return ErrVolatile
	}
	return r.err
}

// Equal reports whether the recorded value has the content that s has.
func (r *Recorder[T]) Equal(s *Snapshot) bool {
	content := s.data[s.contentAt:]
	if len(content) != r.flatSize+len(r.shape) || string(content[r.flatSize:]) != string(r.shape) {
		return false
	}
	for _, b := range r.flats {
		if string(b.at.bytes(int(b.size))) != string(content[:b.size]) {
			return false
		}
		content = content[b.size:]
	}
	// Go compares the bytes of two strings only if their addresses differ.
	return slices.Equal(r.strings, s.strings)
}

var seed = maphash.MakeSeed()

// Hash returns the [Snapshot.Hash] that the recorded value would have.
func (r *Recorder[T]) Hash() uint64 {
	const oddMultiplier = 0x9e3779b97f4a7c15 // makes the order of the parts count
	h := maphash.Bytes(seed, r.shape)
	for _, b := range r.flats {
		h = h*oddMultiplier + maphash.Bytes(seed, b.at.bytes(int(b.size)))
	}
	for _, s := range r.strings {
		h = h*oddMultiplier + maphash.String(seed, s)
	}
	return h
}

// Save returns a snapshot of the recorded value.
func (r *Recorder[T]) Save() Snapshot {
	s := Snapshot{hash: r.Hash()}
	r.Rebind(&s)
	return s
}

// Rebind makes s, which is Equal to the recorded value, watch that value's
// memory and let go of the copy that it watched.
func (r *Recorder[T]) Rebind(s *Snapshot) {
	s.blocks = append(append(emptied(s.blocks, len(r.blocks)+len(r.flats)), r.blocks...), r.flats...)
	s.strings = append(emptied(s.strings, len(r.strings)), r.strings...)
	s.tables, s.contentAt = r.tables, len(r.image)
	if size := len(r.image) + r.flatSize + len(r.shape); cap(s.data) < size {
		s.data = make([]byte, 0, size)
	}
	s.data = append(s.data[:0], r.image...)
	for _, b := range r.flats {
		s.data = append(s.data, b.at.bytes(int(b.size))...)
	}
	s.data = append(s.data, r.shape...)
}

// emptied returns s with no elements and room for n, past which it keeps nothing alive.
func emptied[E any](s []E, n int) []E {
	if cap(s) < n {
		return make([]E, 0, n)
	}
	if n < len(s) {
		clear(s[n:])
	}
	return s[:0]
}
