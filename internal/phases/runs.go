package phases

import (
	"hash/maphash"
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
	// Names are told apart by a 64-bit hash, which spares a string for each.
	byHash map[uint64]uint32
	seed   maphash.Seed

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
		if t.byHash == nil {
			t.byHash, t.seed = map[uint64]uint32{}, maphash.MakeSeed()
		}
		hash := maphash.String(t.seed, r.Run) + uint64(r.Source)
		index, ok := t.byHash[hash]
		if !ok {
			index = t.create(r)
			t.byHash[hash] = index
		}
		t.last = index
	}
	t.lastName, t.lastSource = r.Run, r.Source
	return t.last, t.states.At(int(t.last))
}

func (t *runTable) create(r *round.Round) uint32 {
	name := r.Run
	if len(name) > 100 {
		name = round.Clip(name)
	}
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

// name labels a run, with its file if there are several.
func (t *runTable) name(index int, inputs []Input) string {
	state := t.states.At(index)
	name := make([]byte, state.nameLen)
	for i := range name {
		name[i] = *t.names.At(state.nameAt + i)
	}
	if len(name) == 0 {
		name = strconv.AppendInt([]byte("run "), int64(index+1), 10)
	}
	if len(inputs) > 1 && state.source >= 0 {
		return filepath.Base(inputs[state.source].Name) + ": " + string(name)
	}
	return string(name)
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
