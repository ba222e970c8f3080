// Package snapshot tells whether a Go value is still what it was, as far as
// its JSON can show. It has two ways.
//
// A [Watch] is quick, and knows nothing of types. It lists all the memory that
// some values reached, with the bytes that were there. If the values' own bytes
// are the same then so are their pointers, so they reach the same memory, and
// if that too is the same then nothing changed.
//
// A [Recorder] is thorough, for a value that moved or was built again. It walks
// the value by a plan compiled for its type, and writes down its [Content].
// Equal content means equal JSON.
//
// Either may call an unchanged value changed, which costs time. Neither ever
// calls a changed value unchanged.
package snapshot
