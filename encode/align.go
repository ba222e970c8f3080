package encode

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/loopbench/loopbench/encode/internal/snapshot"
)

// An aligner pairs messages with old entries, each of which it gives out once.
// Its slices are kept from turn to turn so that this allocates nothing.
type aligner[M any] struct {
	old    []*entry[M] // nil where given out
	taken  int
	result []*entry[M]

	// A hash table of old, built on first need. Chains run in the order of the
	// history. A link is an index plus one, and zero ends a chain.
	heads, links []int32
}

func (a *aligner[M]) reset() {
	clear(a.old)
	clear(a.result)
	a.old, a.taken, a.result, a.heads = a.old[:0], 0, a.result[:0], a.heads[:0]
}

// align returns an entry for each of messages[from:], taken from old where one
// is equal. It takes linear time: after each match it expects the next old
// entry, and only when that fails does it look a message up by its hash.
func (e *Incremental[M]) align(old []*entry[M], messages []M, from int) ([]*entry[M], error) {
	a := &e.aligner
	a.old = append(a.old, old...)
	expected := 0
	for i := from; i < len(messages); {
		if n := untouchedRun(a.old[expected:], messages[i:]); n > 0 {
			a.take(expected, n)
			i, expected = i+n, expected+n
			continue
		}
		m := &messages[i]
		err := e.recorder.Record(m)
		volatile := errors.Is(err, snapshot.ErrVolatile)
		if err != nil && !volatile {
			return nil, messageError(i, err)
		}
		at, found := 0, false
		if !volatile {
			at, found = a.find(e.recorder, expected)
		}
		if found {
			a.old[at].message = *m
			e.recorder.Rebind(&a.old[at].snapshot)
			a.take(at, 1)
			expected = at + 1
		} else {
			en, err := e.newEntry(m, volatile)
			if err != nil {
				return nil, messageError(i, err)
			}
			a.result = append(a.result, en)
		}
		i++
	}
	return a.result, nil
}

func (a *aligner[M]) take(at, n int) {
	a.result = append(a.result, a.old[at:at+n]...)
	clear(a.old[at : at+n])
	a.taken += n
}

// lookahead is how many entries are tried in turn before the hash table is
// built. It covers an edit in place and the loss of one round of messages.
const lookahead = 4

// find returns the index of an old entry that equals the recorded message.
func (a *aligner[M]) find(r *snapshot.Recorder[M], expected int) (at int, found bool) {
	if a.taken == len(a.old) {
		return 0, false
	}
	for at := expected; at < min(expected+lookahead, len(a.old)); at++ {
		if en := a.old[at]; en.reusable() && r.Equal(&en.snapshot) {
			return at, true
		}
	}
	if len(a.heads) == 0 {
		a.index()
	}
	hash := r.Hash()
	for link := a.head(hash); *link != 0; {
		at := int(*link - 1)
		switch en := a.old[at]; {
		case en == nil:
			*link = a.links[at] // or many equal messages would make this quadratic
		case en.snapshot.Hash() == hash && r.Equal(&en.snapshot):
			return at, true
		default:
			link = &a.links[at]
		}
	}
	return 0, false
}

func (a *aligner[M]) index() {
	buckets := 1 << bits.Len(uint(len(a.old)-a.taken))
	a.heads = slices.Grow(a.heads, buckets)[:buckets]
	clear(a.heads)
	a.links = slices.Grow(a.links[:0], len(a.old))[:len(a.old)]
	for at, en := range slices.Backward(a.old) {
		if en.reusable() {
			head := a.head(en.snapshot.Hash())
			a.links[at], *head = *head, int32(at+1)
		}
	}
}

func (a *aligner[M]) head(hash uint64) *int32 { return &a.heads[hash&uint64(len(a.heads)-1)] }
