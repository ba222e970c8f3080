package phases

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"path/filepath"
	"slices"
	"sort"
	"strconv"

	"github.com/loopbench/loopbench/internal/phases/chunked"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// runState is all that is kept for each run, of which there may be millions.
type runState struct {
	tool       float64
	lastPrompt int64 // the size of its latest prompt
	nameAt     int   // in runTable.names
	rounds     uint32
	source     int16 // the input's number, or -1
	nameLen    uint8
	hasModel   bool
}

// A runTable numbers runs in the order in which they appear.
type runTable struct {
	states chunked.List[runState]
	names  chunked.List[byte]
	// slots is an open-addressed index by name, which is smaller than a map and
	// misses the cache once a look-up. A slot has the upper half of the name's
	// hash and the run's number plus one, or is zero.
	slots []uint64
	seed  maphash.Seed

	lastName   string
	lastSource int
	last       uint32
}

func (t *runTable) len() int { return t.states.Len() }

func (t *runTable) find(r *round.Round) (uint32, *runState) {
	switch {
	case r.Alone:
		t.last = t.create(r)
	case t.len() > 0 && r.Run == t.lastName && r.Source == t.lastSource:
	case r.Source < 0: // The rounds of a trace come together.
		t.last = t.create(r)
	default:
		t.last = t.lookUp(r)
	}
	t.lastName, t.lastSource = r.Run, r.Source
	return t.last, t.states.At(int(t.last))
}

// lookUp returns the number of r's run, which it creates if need be.
func (t *runTable) lookUp(r *round.Round) uint32 {
	if 3*t.len() >= 2*len(t.slots) {
		t.grow()
	}
	const spreadSources = 0x9e3779b1 // odd, so one name never has one hash in two files
	hash := (maphash.String(t.seed, r.Run)>>32 + uint64(r.Source)*spreadSources) << 32
	for i := t.home(hash); ; i = (i + 1) & (len(t.slots) - 1) {
		switch slot := t.slots[i]; {
		case slot == 0:
			index := t.create(r)
			t.slots[i] = hash | uint64(index+1)
			return index
		case slot>>32 == hash>>32 && t.storedName(int(uint32(slot)-1)) == keptName(r):
			return uint32(slot) - 1
		}
	}
}

// home is where the search for a slot starts.
func (t *runTable) home(slot uint64) int { return int(slot >> 32 * uint64(len(t.slots)) >> 32) }

func (t *runTable) grow() {
	old := t.slots
	if old == nil {
		t.seed = maphash.MakeSeed()
	}
	t.slots = make([]uint64, 4<<bits.Len(uint(t.len()/2)))
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := t.home(slot)
		for t.slots[i] != 0 {
			i = (i + 1) & (len(t.slots) - 1)
		}
		t.slots[i] = slot
	}
}

// keptName is as much of a run's name as is stored.
func keptName(r *round.Round) string {
	if len(r.Run) > 100 {
		return round.Clip(r.Run)
	}
	return r.Run
}

func (t *runTable) create(r *round.Round) uint32 {
	name := keptName(r)
	state := runState{nameAt: t.names.Len(), nameLen: uint8(len(name)), source: -1}
	if r.Source >= 0 && r.Source < 1<<15 {
		state.source = int16(r.Source)
	}
	for i := range len(name) {
		t.names.Append(name[i])
	}
	t.states.Append(state)
	return uint32(t.len() - 1)
}

func (t *runTable) storedName(index int) string {
	state := t.states.At(index)
	name := make([]byte, state.nameLen)
	for i := range name {
		name[i] = *t.names.At(state.nameAt + i)
	}
	return string(name)
}

// name labels a run, with its file if there are several.
func (t *runTable) name(index int, inputs []Input) string {
	name := cmp.Or(t.storedName(index), "run "+strconv.Itoa(index+1))
	if source := t.states.At(index).source; len(inputs) > 1 && source >= 0 {
		return filepath.Base(inputs[source].Name) + ": " + name
	}
	return name
}

// longestTools returns the runs with the most tool time, longest first. Ties
// keep the order of the input.
func (t *runTable) longestTools() []int {
	var top []int
	for i := range t.len() {
		tool := t.states.At(i).tool
		if len(top) == MaxRunRows && tool <= t.states.At(top[MaxRunRows-1]).tool {
			continue
		}
		at := sort.Search(len(top), func(j int) bool { return t.states.At(top[j]).tool < tool })
		top = slices.Insert(top, at, i)
		top = top[:min(len(top), MaxRunRows)]
	}
	return top
}

// runRows sums up the runs that are shown, by going over the rounds once more.
func (t *tally) runRows(inputs []Input, cold bool) []RunRow {
	top := t.runs.longestTools()
	sumsOf := map[uint32][]float64{}
	for _, index := range top {
		sumsOf[uint32(index)] = make([]float64, len(t.phases))
	}
	next, at := make([]int, len(t.phases)), 0
	for i := range t.rounds {
		sums := sumsOf[*t.runOf.At(i)]
		for ; *t.sequence.At(at) != endOfRound; at++ {
			number := *t.sequence.At(at)
			if sums != nil {
				sums[number] += *t.phases[number].times.At(next[number])
			}
			next[number]++
		}
		at++
	}
	rows := make([]RunRow, len(top))
	for i, index := range top {
		rows[i] = RunRow{Name: t.runs.name(index, inputs), Cold: cold, Rounds: int(t.runs.states.At(index).rounds)}
		rows[i].Times, rows[i].Wall = timesByName(t.phases, sumsOf[uint32(index)], 1)
	}
	return rows
}

// timesByName divides sums, which are indexed by phase number, and leaves out zeros.
func timesByName(phases []*phaseTally, sums []float64, divisor int) (times map[string]float64, wall float64) {
	times = map[string]float64{}
	for i, p := range phases[:min(len(phases), len(sums))] {
		if sums[i] > 0 {
			times[p.name] = nanos(sums[i] / float64(divisor))
			wall += sums[i]
		}
	}
	return times, nanos(wall / float64(divisor))
}
