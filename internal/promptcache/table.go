package promptcache

import (
	"cmp"
	"sync"
)

// generationSize is the most values in each of a table's two maps, which then take up to 17 MB each.
const generationSize = 400_000

// A table is a map of bounded size. When recent is full it replaces older, so
// what was not put in again since the time before is forgotten. The zero value
// is empty, and it is safe for concurrent use.
type table[V any] struct {
	mu            sync.Mutex
	recent, older map[uint64]V
	size          int // of a full map; 0 means generationSize
}

func (t *table[V]) get(key uint64) (value V, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if value, found = t.recent[key]; !found {
		value, found = t.older[key]
	}
	return value, found
}

func (t *table[V]) put(key uint64, value V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recent == nil || len(t.recent) >= cmp.Or(t.size, generationSize) {
		t.recent, t.older = map[uint64]V{}, t.recent
	}
	t.recent[key] = value
}
