// Package chunked has a list that grows without copying, so that millions of
// samples cost their own size and leave no garbage.
package chunked

const chunkLen = 4096

// A List is a sequence that can only grow. The zero value is empty.
type List[T any] struct {
	chunks [][]T
	n      int
}

// Len returns the number of elements.
func (l *List[T]) Len() int { return l.n }

// Append adds v at the end.
func (l *List[T]) Append(v T) {
	switch {
	case l.n == 0:
		l.chunks = append(l.chunks, nil) // The first grows by steps, so short lists stay small.
	case l.n%chunkLen == 0:
		l.chunks = append(l.chunks, make([]T, 0, chunkLen))
	}
	last := &l.chunks[len(l.chunks)-1]
	*last = append(*last, v)
	l.n++
}

// At returns the place of element i. It is valid until the next Append.
func (l *List[T]) At(i int) *T { return &l.chunks[uint(i)/chunkLen][uint(i)%chunkLen] }

// Release lets a reader that goes from front to back free what it has passed.
// It is called with each i in turn; elements before i may not be used again.
func (l *List[T]) Release(i int) {
	if i > 0 && i%chunkLen == 0 {
		l.chunks[i/chunkLen-1] = nil
	}
}

// AppendTo appends all elements to dst.
func (l *List[T]) AppendTo(dst []T) []T {
	for _, chunk := range l.chunks {
		dst = append(dst, chunk...)
	}
	return dst
}
