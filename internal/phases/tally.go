package phases

import (
	"cmp"
	"math"
	"slices"

	"github.com/loopbench/loopbench/internal/phases/chunked"
	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/span"
)

const (
	// maxPhases bounds the names that are kept apart, besides the well-known
	// ones, so that a phase's number fits a byte.
	maxPhases   = 200
	otherPhases = "other phases"
	// endOfRound is no phase's number.
	endOfRound = 255
)

// A tally sums up rounds. Exact percentiles need every time, so it keeps them,
// at nine bytes each. The zero value is empty.
type tally struct {
	phases []*phaseTally
	byName map[string]*phaseTally
	lumped bool

	// sequence has the numbers of each round's phases and then endOfRound. With
	// runOf, it lets the few runs that are shown be summed up afterwards.
	sequence chunked.List[byte]
	runOf    chunked.List[uint32]
	runs     runTable
	// modelless counts the runs that have had no model time.
	modelless int

	rounds     int
	wall       float64
	modelCalls int64
	series     series
	prompts    promptTally
	present    []*phaseTally // in the round being added
}

type phaseTally struct {
	name   string
	number byte
	// waiting says that the phase is spent on the model, the network or a tool.
	waiting bool
	times   chunked.List[float64]
	total   float64
	growth  [sizeUnits]growthFit

	// now is its time in round number inRound.
	now     float64
	inRound int
}

func (t *tally) phaseNamed(name string) *phaseTally {
	if p := t.byName[name]; p != nil {
		return p
	}
	if len(t.phases) >= maxPhases && name != otherPhases && name != round.Unaccounted && !slices.Contains(round.Order, name) {
		t.lumped = true
		return t.phaseNamed(otherPhases)
	}
	name = round.Clip(name)
	if p := t.byName[name]; p != nil {
		return p
	}
	if t.byName == nil {
		t.byName = map[string]*phaseTally{}
	}
	p := &phaseTally{name: name, number: byte(len(t.phases))}
	p.waiting = slices.Contains([]string{span.Model, span.Tool, span.Connect, span.Retry, span.RetryWait, round.Embedding}, name)
	t.phases, t.byName[name] = append(t.phases, p), p
	return p
}

func (t *tally) charge(name string, seconds float64) {
	p := t.phaseNamed(name)
	if p.inRound != t.rounds {
		p.now, p.inRound = 0, t.rounds
		t.present = append(t.present, p)
	}
	p.now += seconds
}

func (t *tally) add(r *round.Round) {
	t.rounds++
	t.present = t.present[:0]
	for _, time := range r.Times {
		t.charge(time.Phase, time.Seconds)
	}
	if r.HasWall {
		rest := r.Wall - r.Timed()
		if rest < r.Wall*1e-12 { // What adding floats leaves over.
			rest = 0
		}
		t.charge(round.Unaccounted, rest)
	}
	index, run := t.runs.find(r)
	t.runOf.Append(index)
	if run.rounds++; run.rounds == 1 {
		t.modelless++
	}
	number := int(run.rounds)
	if r.Numbered {
		number = r.Number
	}
	bucket := t.series.bucketFor(number, len(t.phases))
	var sizes sizes
	sizes.measure(r)
	for _, p := range t.present {
		t.sequence.Append(p.number)
		p.times.Append(p.now)
		p.total += p.now
		p.observeGrowth(&sizes)
		t.wall += p.now
		bucket.add(p)
		switch {
		case p.name == span.Tool:
			run.tool += p.now
		case p.name == span.Model && !run.hasModel:
			run.hasModel = true
			t.modelless--
		}
	}
	t.sequence.Append(endOfRound)
	t.modelCalls += r.ModelCalls
	t.prompts.add(r, run)
}

// nanos rounds seconds to the nanosecond, which hides the noise of adding floats.
func nanos(seconds float64) float64 { return math.Round(seconds*1e9) / 1e9 }

// hidden reports whether the phase is left out of every output.
func (p *phaseTally) hidden() bool { return p.name == round.Unaccounted && p.total == 0 }

func (t *tally) totals() Totals {
	totals := Totals{
		Runs: t.runs.len(), Rounds: t.rounds, Wall: nanos(t.wall), ModelCalls: t.modelCalls,
		PromptTokens: t.prompts.tokens, CompletionTokens: t.prompts.generated, Phases: []Phase{},
	}
	scratch := make([]float64, 0, t.rounds)
	for _, p := range t.phases {
		if p.hidden() {
			continue
		}
		times := p.times.AppendTo(scratch)
		phase := Phase{Name: p.name, Count: len(times), Total: nanos(p.total), Mean: nanos(p.total / float64(len(times)))}
		if t.wall > 0 {
			phase.Share = p.total / t.wall
		}
		phase.spread = spreadOf(times)
		phase.P50, phase.P95 = percentile(times, 50), percentile(times, 95)
		totals.Phases = append(totals.Phases, phase)
		switch p.name {
		case span.Model:
			totals.Model = phase.Total
		case span.Tool:
			totals.Tool = phase.Total
		}
	}
	slices.SortFunc(totals.Phases, func(a, b Phase) int { return ComparePhases(a.Name, b.Name) })
	return totals
}

// ComparePhases orders phase names as [Totals.Phases] are.
func ComparePhases(a, b string) int {
	place := func(name string) int {
		if i := slices.Index(round.Order, name); i >= 0 {
			return i
		}
		if name == round.Unaccounted {
			return len(round.Order) + 1
		}
		return len(round.Order)
	}
	return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b))
}

// phase returns the phase of the given name, or nil.
func (t *Totals) phase(name string) *Phase {
	if i := slices.IndexFunc(t.Phases, func(p Phase) bool { return p.Name == name }); i >= 0 {
		return &t.Phases[i]
	}
	return nil
}

// sum adds up those of the named phases that occur, and says whether any does.
func (t *Totals) sum(names ...string) (seconds, share float64, found bool) {
	for _, name := range names {
		if p := t.phase(name); p != nil {
			seconds, share, found = seconds+p.Total, share+p.Share, true
		}
	}
	return nanos(seconds), share, found
}
