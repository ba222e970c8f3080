package span

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strconv"
	"time"

	"github.com/loopbench/loopbench/internal/escape"
)

// An output writes rounds, each with one Write, so that a process which is
// killed leaves whole lines.
type output struct {
	w       io.Writer
	csv     bool
	started bool // the CSV header has been written
	buf     bytes.Buffer
	err     error // the first error; nothing is written after it, since a line may be incomplete
}

func (o *output) write(r *Round) {
	if o.err != nil {
		return
	}
	o.buf.Reset()
	err := o.encode(r)
	if err == nil {
		_, err = o.buf.WriteTo(o.w) // This also makes an error of a short write.
	}
	if err != nil {
		o.err = fmt.Errorf("span: round %d of run %q and all later rounds were not written: %w", r.Round, r.Run, err)
	}
}

func (o *output) encode(r *Round) error {
	if !o.csv {
		return json.NewEncoder(&o.buf).Encode(r)
	}
	header, row := csvRow(r)
	rows := [][]string{header, row}
	if o.started {
		rows = rows[1:]
	}
	o.started = true
	return csv.NewWriter(&o.buf).WriteAll(rows)
}

// csvRow lays a round out in columns that are the same for every round. Phases
// with names of the user's own share one cell, as a JSON object: a new name
// then needs no new column, and a spreadsheet cannot take a name for a formula.
func csvRow(r *Round) (header, row []string) {
	text := func(name, cell string) { header, row = append(header, name), append(row, cell) }
	number := func(name string, n int64) { text(name, strconv.FormatInt(n, 10)) }
	list := func(name string, length int, v any) {
		var cell []byte
		if length > 0 {
			cell, _ = json.Marshal(v) // Strings and durations always marshal.
		}
		text(name, string(cell))
	}

	number("version", int64(r.Version))
	text("run", escape.CSV(r.Run))
	number("round", int64(r.Round))
	text("cold", strconv.FormatBool(r.Cold))
	text("corpus", escape.CSV(r.Corpus))
	text("start", r.Start.Format(time.RFC3339Nano))
	number("wall_ns", int64(r.Wall))
	others := maps.Clone(r.Phases)
	for _, name := range knownPhases[firstNamed:] {
		if d, ok := others[name]; ok {
			number(name+"_ns", int64(d))
		} else {
			text(name+"_ns", "")
		}
		delete(others, name)
	}
	list("other_phases_ns", len(others), others)
	number("unaccounted_ns", int64(r.Unaccounted))
	number("overhead_ns", int64(r.Overhead))
	number("model_calls", int64(r.ModelCalls))
	number("failures", int64(r.Failures))
	number("retries", int64(r.Retries))
	list("first_token_ns", len(r.FirstToken), r.FirstToken)
	number("prompt_bytes", r.PromptBytes)
	number("prompt_tokens", r.PromptTokens)
	number("cached_tokens", r.CachedTokens)
	number("generated_tokens", r.GeneratedTokens)
	number("compared_calls", int64(r.Compared))
	number("resent_bytes", r.ResentBytes)
	number("identical_rebuilds", int64(r.Identical))
	list("prefix_breaks", len(r.PrefixBreaks), r.PrefixBreaks)
	return header, row
}
