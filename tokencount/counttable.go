package tokencount

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// A countTable maps hashes to counts by linear probing. Its size is a power of
// two, and it is at most half full. One writer at a time may run concurrently with any
// number of readers, who may then miss an entry but never get a wrong count.
type countTable struct{ entries []countEntry }

const minTableSize = 64

// A countEntry is read without a lock, so its words may come from different
// writes. check ties the count to the key, and such a mixture fails it.
type countEntry struct {
	hi    atomic.Uint64 // the key's high half, with inUse set; 0 if the entry is free
	check atomic.Uint64 // the key's low half XOR the count
	count atomic.Uint64
}

const inUse = 1 << 63

func (e *countEntry) load() (key xxh3.Uint128, count int) {
	n := e.count.Load()
	return xxh3.Uint128{Hi: e.hi.Load(), Lo: e.check.Load() ^ n}, int(n)
}

func (e *countEntry) store(key xxh3.Uint128, count int) {
	e.count.Store(uint64(count))
	e.check.Store(key.Lo ^ uint64(count))
	e.hi.Store(key.Hi | inUse)
}

func newCountTable(size int) *countTable { return &countTable{make([]countEntry, size)} }

func (t *countTable) mask() uint64 { return uint64(len(t.entries) - 1) }

func (t *countTable) at(i uint64) *countEntry { return &t.entries[i&t.mask()] }

func (t *countTable) get(key xxh3.Uint128) (count int, ok bool) {
	key.Hi |= inUse
	for i := key.Hi; ; i++ {
		if found, count := t.at(i).load(); found == key || found.Hi == 0 {
			return count, found.Hi != 0
		}
	}
}

// put adds a key that is not in the table.
func (t *countTable) put(key xxh3.Uint128, count int) {
	i := key.Hi
	for t.at(i).hi.Load() != 0 {
		i++
	}
	t.at(i).store(key, count)
}

// removeRandom removes one entry from a table that has some.
func (t *countTable) removeRandom() {
	hole := rand.Uint64()
	for t.at(hole).hi.Load() == 0 {
		hole = rand.Uint64()
	}
	// Entries that probed past the hole move back into it.
	for i := hole + 1; t.at(i).hi.Load() != 0; i++ {
		if key, count := t.at(i).load(); (i-key.Hi)&t.mask() >= i-hole {
			t.at(hole).store(key, count)
			hole = i
		}
	}
	t.at(hole).hi.Store(0)
}

func (t *countTable) doubled() *countTable {
	bigger := newCountTable(2 * len(t.entries))
	for i := range t.entries {
		if key, count := t.entries[i].load(); key.Hi != 0 {
			bigger.put(key, count)
		}
	}
	return bigger
}
