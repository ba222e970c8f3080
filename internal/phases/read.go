package phases

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/view"

	"github.com/loopbench/loopbench/internal/phases/input"
	"github.com/loopbench/loopbench/internal/phases/round"
	"github.com/loopbench/loopbench/internal/textfile"
	"github.com/loopbench/loopbench/span"
)

// Options settle what a file leaves open. The zero value is the usual choice.
type Options struct {
	// Unit is that of numbers which state none, such as "ms". The default is seconds.
	Unit string
	// Decimal is "comma" or "point". The default is what the file's numbers show.
	Decimal string
	// Stdin is read for the path "-".
	Stdin io.Reader
}

func (o Options) parse() (unit round.Unit, decimal byte, err error) {
	if o.Unit != "" {
		if unit, err = round.ParseUnit(o.Unit); err != nil {
			return 0, 0, fmt.Errorf("--unit: %w", err)
		}
	}
	decimal, ok := map[string]byte{"": 0, "comma": ',', ",": ',', "point": '.', ".": '.'}[strings.ToLower(o.Decimal)]
	if !ok {
		return 0, 0, fmt.Errorf("--decimal: %q is not a decimal mark: use comma or point", o.Decimal)
	}
	return unit, decimal, nil
}

// Read sums up the span files, timer logs and traces at paths.
func Read(ctx context.Context, paths []string, opts Options) (*Summary, error) {
	unit, decimal, err := opts.parse()
	if err != nil {
		return nil, err
	}
	var c collector
	reader := input.NewReader(unit, decimal, &c.log, c.add)
	seen := map[string]bool{}
	for _, path := range paths {
		in := Input{Name: textfile.Name(path)}
		if seen[filepath.Clean(path)] {
			c.log.Warn(round.Place{File: in.Name}, "the file is named twice, and is read once")
			continue
		}
		seen[filepath.Clean(path)] = true
		text, err := textfile.Open(path, opts.Stdin)
		if err != nil {
			return nil, err
		}
		in.Format, in.Records, err = reader.Read(in.Name, cancellable{ctx, text})
		text.Close()
		if err != nil {
			return nil, err
		}
		c.inputs = append(c.inputs, in)
	}
	reader.Finish()
	return c.summary()
}

// A collector takes in the rounds of all files.
type collector struct {
	log        round.Log
	inputs     []Input
	warm, cold tally
	prefixes   prefixTally
	corpora    map[string]bool
	lastCorpus string
	anyRows    bool
}

func (c *collector) add(r *round.Round) {
	if r.Cold {
		c.cold.add(r)
	} else {
		c.warm.add(r)
	}
	c.prefixes.add(r)
	if r.PromptTokens > 0 && r.CachedTokens > r.PromptTokens {
		c.log.Note("Some rounds have more cached tokens than prompt tokens, so their provider counts the two apart. The prompts were larger than is shown, and the cached share is too high.")
	}
	c.anyRows = c.anyRows || r.Source >= 0
	const maxCorpora = 8
	if r.Corpus != c.lastCorpus && r.Corpus != "" && len(c.corpora) < maxCorpora {
		if c.corpora == nil {
			c.corpora = map[string]bool{}
		}
		c.lastCorpus = round.Clip(r.Corpus)
		c.corpora[c.lastCorpus] = true
	}
}

func (c *collector) summary() (*Summary, error) {
	main := &c.warm
	if c.warm.rounds == 0 {
		main = &c.cold
		c.log.Note("Every run is marked cold, so none is shown apart.")
	}
	if main.wall == 0 {
		at := round.Place{File: "the input"}
		if len(c.inputs) == 1 {
			at.File = c.inputs[0].Name
		}
		return nil, at.Errorf("every time is zero, so there is nothing to share out")
	}
	s := &Summary{Version: Version, Inputs: c.inputs, Totals: main.totals(), hasWall: main.byName[round.Unaccounted] != nil, onlyTraces: !c.anyRows}
	s.ByRun = main.runRows(c.inputs, main == &c.cold)
	s.RunsLeftOut = s.Runs - len(s.ByRun)
	if main == &c.warm && c.cold.rounds > 0 {
		s.Cold = new(c.cold.totals())
		rows := c.cold.runRows(c.inputs, true)
		s.ByRun, s.RunsLeftOut = append(s.ByRun, rows...), s.RunsLeftOut+s.Cold.Runs-len(rows)
	}
	s.ByRound = main.series.rows(main.phases)
	if s.phase(span.Model) != nil && len(s.ByRound) > 0 {
		s.Crossover = FindCrossover(main.series.costs())
	}
	s.Prompts = main.prompts.summary()
	c.prefixes.report(&s.Prompts)
	s.Growth = main.growth(s.Phases)
	s.Corpus = strings.Join(slices.Sorted(maps.Keys(c.corpora)), ", ")
	if len(c.corpora) > 1 {
		c.log.Warn(round.Place{}, "the runs are of different corpora, and are pooled: "+s.Corpus)
	}
	if c.warm.lumped || c.cold.lumped {
		c.log.Warn(round.Place{}, fmt.Sprintf("there are more than %d phase names; the later ones are added up as %q", maxPhases, otherPhases))
	}
	if s.phase(round.Embedding) != nil {
		c.log.Note("Embedding calls are a phase of their own, and are not among the model calls or their tokens.")
	}
	if main.modelless > 0 && main.modelless < main.runs.len() {
		c.log.Warn(round.Place{}, fmt.Sprintf("%s of %s had no model time, which raises the non-inference fraction",
			view.Number(int64(main.modelless)), view.Count(s.Runs, "run")))
	}
	s.judge()
	s.Notes, s.Warnings = c.log.Notes(), c.log.Warnings()
	return s, nil
}
