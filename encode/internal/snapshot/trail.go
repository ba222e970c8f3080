package snapshot

import (
	"fmt"
	"reflect"
)

const (
	// Up to this depth, searching the path is cheaper than keeping a map of it.
	shallowDepth = 32

	// Behind unexported fields a message may lead to all the others, or to half
	// the program. Past these limits, encoding it costs less than watching it.
	maxSiblings      = 32
	maxPrivateVisits = 1 << 13
)

// A visit names the target of a pointer, slice or map.
type visit struct {
	at   address
	plan *plan
	len  int // -1 for a map
}

type stop struct {
	visit
	private int // trail.private on arrival
}

// A trail is the path from the root to where a walk is. It finds cycles.
//
// A cycle of exported fields is an error, since marshaling would never end. One
// with a private reference in it is some data structure's own affair, such as
// the linked list in an ordered map, and is recorded as a reference back.
type trail struct {
	messageType reflect.Type // of the root, or of what the root points to

	path []stop
	deep map[visit]int // the depths of the stops past shallowDepth
	// Once a private cycle has turned up, visits are numbered so that none is made twice.
	numbers map[visit]int

	private       int // how many references on the path are private
	privateVisits int
	siblings      int // other messages reached privately
}

func (t *trail) reset() { *t = trail{messageType: t.messageType, path: t.path[:0]} }

// enter adds v to the path, unless it returns an error or a reference back. That
// is odd for a stop on the path, even for a numbered visit, and never zero.
func (t *trail) enter(v visit) (back uint64, err error) {
	if t.private > 0 {
		if v.plan.typ == t.messageType {
			t.siblings += max(v.len, 1)
		}
		t.privateVisits++
		if t.privateVisits > maxPrivateVisits || t.siblings > maxSiblings || t.siblings > 0 && t.numbers != nil {
			return 0, ErrVolatile
		}
	}
	if depth, onPath := t.find(v); onPath {
		if t.path[depth].private == t.private {
			return 0, fmt.Errorf("a cycle leads back to a %v, and JSON cannot hold one", v.plan.typ)
		}
		if t.numbers == nil {
			t.numbers = map[visit]int{}
		}
		return 2*uint64(depth) + 1, nil
	}
	if t.numbers != nil && t.private > 0 {
		if number, seen := t.numbers[v]; seen {
			return 2 * uint64(number), nil
		}
		t.numbers[v] = len(t.numbers) + 1
	}
	if len(t.path) >= shallowDepth {
		if t.deep == nil {
			t.deep = map[visit]int{}
		}
		t.deep[v] = len(t.path)
	}
	t.path = append(t.path, stop{v, t.private})
	return 0, nil
}

func (t *trail) find(v visit) (depth int, onPath bool) {
	for i := range min(len(t.path), shallowDepth) {
		if t.path[i].visit == v {
			return i, true
		}
	}
	if t.deep != nil {
		depth, onPath = t.deep[v]
	}
	return depth, onPath
}

func (t *trail) leave() {
	last := len(t.path) - 1
	if last >= shallowDepth {
		delete(t.deep, t.path[last].visit)
	}
	t.path[last] = stop{}
	t.path = t.path[:last]
}
