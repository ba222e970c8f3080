package span

import (
	"context"
	"runtime/pprof"
	"slices"
	"strings"
)

// A phase is an index into a recorder's table of names.
type phase int

const (
	idle     phase = iota // nothing is open
	overhead              // the recorder's own work
	build
	encode
	count
	model
	decode
	tool
	glue
	client
	connect
	retry
	retryWait

	firstNamed = build
)

var knownPhases = [...]string{
	build: Build, encode: Encode, count: Count, model: Model, decode: Decode, tool: Tool, glue: Glue,
	client: Client, connect: Connect, retry: Retry, retryWait: RetryWait,
}

const (
	// maxPhases bounds the table when names are made from data, such as a
	// tool call's id.
	maxPhases = 1024
	// otherPhase stands for the empty name, and for names past maxPhases.
	otherPhase = "other"
	// labelKey is the pprof label whose value is the phase.
	labelKey = "phase"
)

// A phaseTable numbers the phase names that a recorder has seen.
type phaseTable struct {
	names  []string
	index  map[string]phase  // the user's own names only
	labels []context.Context // made on first use, since making one allocates
}

func newPhaseTable() phaseTable {
	return phaseTable{names: slices.Clone(knownPhases[:]), index: map[string]phase{}}
}

func (t *phaseTable) find(name string) phase {
	// Most loops have so few names that a scan beats hashing.
	const scanned = 2 * len(knownPhases)
	if i := slices.Index(t.names[firstNamed:min(len(t.names), scanned)], name); i >= 0 {
		return firstNamed + phase(i)
	}
	if p, ok := t.index[name]; ok {
		return p
	}
	if name != otherPhase && (name == "" || len(t.names) >= maxPhases) {
		return t.find(otherPhase)
	}
	name = strings.Clone(name) // it may be a slice of something large
	p := phase(len(t.names))
	t.names = append(t.names, name)
	t.index[name] = p
	return p
}

// label marks the calling goroutine's profile samples as belonging to p.
func (t *phaseTable) label(p phase) {
	for len(t.labels) <= int(p) {
		ctx := context.Background()
		if name := t.names[len(t.labels)]; name != "" {
			ctx = pprof.WithLabels(ctx, pprof.Labels(labelKey, name))
		}
		t.labels = append(t.labels, ctx)
	}
	pprof.SetGoroutineLabels(t.labels[p])
}
