package phases

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"sort"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/internal/rounds/round"
)

// A RunRow has the total times of one run.
type RunRow struct {
	Name   string  `json:"name"`
	Cold   bool    `json:"cold"`
	Rounds int     `json:"rounds"`
	Wall   float64 `json:"wall_s"`
	// Times is keyed by phase name, and sums to Wall.
	Times map[string]float64 `json:"phases_s"`
}

// A run is all that is kept of each run, of which there may be millions.
type run struct {
	nameEnd    int // in runTable.names
	tool       float64
	lastPrompt int64 // the size of its latest prompt
	file       int32
	rounds     uint32
	lastCall   lastCall
	hasModel   bool
}

// A runTable lists runs in the order in which they appear.
type runTable struct {
	// pages holds the runs. One slice would need twice their memory whenever it grew.
	pages []*[runsPerPage]run
	count int
	// names has the names of all runs, one after another.
	names []byte
	// byName has the index of each run that later rounds may return to. Its keys
	// are hashes of the file and the name, which take less memory than they do.
	byName map[uint64]uint32
}

const runsPerPage = 256

func (t *runTable) at(index int) *run { return &t.pages[index/runsPerPage][index%runsPerPage] }

// find returns the index of r's run, which it creates if need be.
func (t *runTable) find(r *round.Round) uint32 {
	next := uint32(t.count)
	if !r.StartsRun {
		if r.File == round.FromTrace { // The rounds of a trace come together.
			return next - 1
		}
		key := xxh3.HashString(r.Run) + uint64(r.File)
		if index, ok := t.byName[key]; ok {
			return index
		}
		t.byName[key] = next
	}
	t.names = append(t.names, round.Clip(r.Run)...)
	if t.count%runsPerPage == 0 {
		t.pages = append(t.pages, new([runsPerPage]run))
	}
	*t.at(t.count) = run{nameEnd: len(t.names), file: int32(r.File)}
	t.count++
	return next
}

// label names a run, with its file if there are several.
func (t *runTable) label(index int, inputs []rounds.Input) string {
	r, nameStart := t.at(index), 0
	if index > 0 {
		nameStart = t.at(index - 1).nameEnd
	}
	name := cmp.Or(string(t.names[nameStart:r.nameEnd]), "run "+strconv.Itoa(index+1))
	if len(inputs) > 1 && r.file != round.FromTrace {
		return filepath.Base(inputs[r.file].Name) + ": " + name
	}
	return name
}

// mostToolTime returns the indexes of the runs with the most tool time, longest
// first. Ties keep the order of the input.
func (t *runTable) mostToolTime() []int {
	var top []int
	for i := range t.count {
		if len(top) == maxRunRows && t.at(i).tool <= t.at(top[maxRunRows-1]).tool {
			continue
		}
		at := sort.Search(len(top), func(j int) bool { return t.at(top[j]).tool < t.at(i).tool })
		top = slices.Insert(top, at, i)
		top = top[:min(len(top), maxRunRows)]
	}
	return top
}

// runRows sums up the runs that are shown, by going over the rounds once more.
func (t *tally) runRows(inputs []rounds.Input, cold bool) []RunRow {
	top := t.runs.mostToolTime()
	sumsOf := map[int][]float64{}
	for _, index := range top {
		sumsOf[index] = make([]float64, len(t.phases))
	}
	next, sequence := make([]int, len(t.phases)), t.sequence
	for _, index := range t.runOf {
		var phases []byte
		phases, sequence, _ = bytes.Cut(sequence, []byte{endOfRound})
		sums := sumsOf[int(index)]
		for _, p := range phases {
			if sums != nil {
				sums[p] += t.phases[p].times[next[p]]
			}
			next[p]++
		}
	}
	rows := make([]RunRow, len(top))
	for i, index := range top {
		rows[i] = RunRow{Name: t.runs.label(index, inputs), Cold: cold, Rounds: int(t.runs.at(index).rounds)}
		rows[i].Times, rows[i].Wall = timesByName(t.phases, sumsOf[index], 1)
	}
	return rows
}
