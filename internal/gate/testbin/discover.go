package testbin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/benchfile"
)

// marker starts the lines that package testing itself prints under
// -test.v=test2json.
const marker = "\x16"

// A function is given up after this many hangs, or crashes and hangs in all.
const (
	maxHangs   = 2
	maxCrashes = 50
)

// A Survey is what became of one benchmark function, run for one iteration.
// Nothing less tells the names of its sub-benchmarks.
type Survey struct {
	// Names are the benchmarks that gave a result.
	Names    []string
	Samples  map[string]Sample
	Skipped  []string
	Failures []*Failure
	// Corpus holds, by name, the value of the last "corpus:" line before a result.
	Corpus  map[string]string
	CPU     string
	Elapsed time.Duration
	// GaveUp says that there may be benchmarks after the last failure.
	GaveUp bool
}

// Survey runs what pattern selects of one function. A benchmark may take up to
// limit. One that crashes or hangs is left out of another try, so that it does
// not hide those after it.
func (b *Binary) Survey(ctx context.Context, function string, pattern benchfile.Pattern, limit time.Duration) (*Survey, error) {
	s := &Survey{Samples: map[string]Sample{}, Corpus: map[string]string{}}
	var skip []string
	for hangs := 0; hangs < maxHangs && len(skip) < maxCrashes; {
		start := time.Now()
		err := b.surveyOnce(ctx, s, function, limit, "-test.bench="+pattern.Within(function), "-test.skip="+strings.Join(skip, "|"))
		s.Elapsed = time.Since(start)
		crash, crashed := errors.AsType[*Failure](err)
		if !crashed {
			return s, err
		}
		s.fail(crash)
		if crash.Name == function {
			return s, nil
		}
		if skip = append(skip, benchfile.Exactly(crash.Name)); crash.Hung {
			hangs++
		}
	}
	s.GaveUp = true
	return s, nil
}

// surveyOnce returns a [*Failure] if the process was cut short.
func (b *Binary) surveyOnce(ctx context.Context, s *Survey, function string, limit time.Duration, flags ...string) error {
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(limit, func() { cancel(errHung) })
	defer watchdog.Stop()
	r := &surveyReader{Survey: s, started: []string{function}, onStart: func() { watchdog.Reset(limit) }}
	r.out = &output{onLine: r.read}
	_, err := b.exec(limited, r.out, nil, nil, append(flags, "-test.v=test2json", "-test.benchtime=1x")...)
	if err == nil || r.ended && r.failed && limited.Err() == nil {
		return nil
	}
	if r.out.crashed && limited.Err() == nil {
		if crash := b.findCrash(ctx, r.all, limit); crash != nil {
			return crash
		}
	}
	if r.ended { // TestMain is to blame.
		return blame(err, function, limit, r.out)
	}
	return blame(err, r.running(), limit, r.out)
}

// findCrash runs the last few of names on their own. Package testing goes on to
// the next benchmarks while a panic unwinds, so the last to start may be innocent.
func (b *Binary) findCrash(ctx context.Context, names []string, limit time.Duration) *Failure {
	const mostOverrun = 5
	for _, name := range names[max(len(names)-mostOverrun, 0):] {
		_, err := b.run(ctx, Request{Name: name, N: 1, Runs: 1, Limit: limit}, []string{"GOMAXPROCS=1"})
		if f, ok := errors.AsType[*Failure](err); ok && f.Reason == panics {
			return f
		}
	}
	return nil
}

// A surveyReader follows one process's output.
type surveyReader struct {
	*Survey
	out     *output
	onStart func()

	started       []string // the benchmarks that have begun and not ended, outermost first
	all           []string // every one that has begun
	corpus        string
	failed, ended bool
}

func (r *surveyReader) running() string { return r.started[len(r.started)-1] }

func (r *surveyReader) read(line string) {
	// A benchmark's own output may not end in a newline.
	if at := strings.LastIndex(line, marker); at >= 0 {
		r.readFraming(strings.TrimSpace(line[at+len(marker):]))
	} else if values, ok := parseResult(line); ok {
		if name := r.running(); !slices.Contains(r.Names, name) {
			r.Names = append(r.Names, name)
			r.Samples[name], r.Corpus[name] = Sample{N: 1, Values: values}, r.corpus
		}
		r.end(r.running())
	} else if value, ok := strings.CutPrefix(line, "corpus:"); ok {
		r.corpus = strings.TrimSpace(value)
	} else if value, ok := strings.CutPrefix(line, "cpu:"); ok && r.CPU == "" {
		r.CPU = strings.TrimSpace(value)
	}
}

func (r *surveyReader) readFraming(line string) {
	words := strings.Fields(line)
	if len(words) < 3 {
		r.ended = r.ended || line == "PASS" || line == "FAIL"
		return
	}
	switch name := words[2]; words[1] {
	case "RUN":
		for len(r.started) > 1 && !Under(name, r.running()) {
			r.started = r.started[:len(r.started)-1]
		}
		r.started, r.all = append(r.started, name), append(r.all, name)
		r.out.excerpt()
		r.onStart()
	case "SKIP:":
		if !slices.Contains(r.Skipped, name) {
			r.Skipped = append(r.Skipped, name)
		}
		r.end(name)
	case "FAIL:":
		r.failed = true
		r.fail(&Failure{Name: name, Reason: "fails", Output: r.out.excerpt()})
		r.end(name)
	}
}

func (r *surveyReader) end(name string) {
	if len(r.started) > 1 && r.running() == name {
		r.started = r.started[:len(r.started)-1]
	}
}

// fail records f, unless it only echoes a failure that is known: a parent fails
// with its sub-benchmark.
func (s *Survey) fail(f *Failure) {
	if !slices.ContainsFunc(s.Failures, func(known *Failure) bool { return Under(known.Name, f.Name) }) {
		s.Failures = append(s.Failures, f)
	}
}

// Under reports whether name is parent, or one of its sub-benchmarks.
func Under(name, parent string) bool {
	rest, ok := strings.CutPrefix(name, parent)
	return ok && (rest == "" || rest[0] == '/')
}
