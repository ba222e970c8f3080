package snapshot

import "fmt"

const (
	// Up to this depth, searching the path is cheaper than keeping a map of it.
	shallowDepth = 32

	// Behind unexported fields a message may lead to all the others, or to half
	// the program. Past these limits, encoding it costs less than watching it.
	maxPrivateDepth  = 32
	maxPrivateVisits = 1 << 14
)

// A visit names the target of a pointer, slice or map.
type visit struct {
	at   address
	plan *plan
	len  int
}

type stop struct {
	visit
	private int // trail.private on arrival
}

// A trail is the path from the root to where a walk is. It finds cycles.
type trail struct {
	path          []stop
	deep          map[visit]int // the stops past shallowDepth
	private       int           // how many references on the path are private
	privateVisits int
}

func (t *trail) reset() {
	*t = trail{path: t.path[:0]}
}

// enter adds v to the path, unless it returns an error.
func (t *trail) enter(v visit) error {
	if t.private > 0 {
		if t.privateVisits++; t.private > maxPrivateDepth || t.privateVisits > maxPrivateVisits {
			return ErrVolatile
		}
	}
	if private, seen := t.find(v); seen {
		if private < t.private {
			return ErrVolatile // a back pointer, which a marshaler will have the sense not to follow
		}
		return fmt.Errorf("a cycle leads back to a %v, and JSON cannot hold one", v.plan.typ)
	}
	if len(t.path) >= shallowDepth {
		if t.deep == nil {
			t.deep = map[visit]int{}
		}
		t.deep[v] = t.private
	}
	t.path = append(t.path, stop{v, t.private})
	return nil
}

func (t *trail) find(v visit) (private int, seen bool) {
	for i := range min(len(t.path), shallowDepth) {
		if t.path[i].visit == v {
			return t.path[i].private, true
		}
	}
	if t.deep != nil {
		private, seen = t.deep[v]
	}
	return private, seen
}

func (t *trail) leave() {
	last := len(t.path) - 1
	if last >= shallowDepth {
		delete(t.deep, t.path[last].visit)
	}
	t.path[last] = stop{}
	t.path = t.path[:last]
}
