package benchfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
)

const maxWarnings = 20

// A parser gathers what its streams find into a File.
type parser struct {
	file     *File
	reader   benchfmt.Reader
	streams  []*stream          // in order of appearance
	byPkg    map[string]*stream // "" for plain text
	seen     map[[2]string]bool // configuration keys and values
	warnings int
}

// stream returns the stream of a package's -json events, or of plain text for "".
func (p *parser) stream(pkg string) *stream {
	if p.byPkg[pkg] == nil {
		p.byPkg[pkg] = &stream{parser: p, pkg: pkg, jsonPkg: pkg, config: Config{"pkg": pkg}}
		p.streams = append(p.streams, p.byPkg[pkg])
	}
	return p.byPkg[pkg]
}

func (p *parser) warn(number int, cause string) {
	if p.warnings++; p.warnings <= maxWarnings {
		p.file.Warnings = append(p.file.Warnings, fmt.Sprintf("%s:%d: %s", p.file.Name, number, cause))
	}
}

// result records line if it is a whole result, and otherwise says what is wrong with it.
func (p *parser) result(number int, line string, config Config) error {
	p.reader.Reset(strings.NewReader(line), "")
	if !p.reader.Scan() {
		return errors.New("no measurements")
	}
	switch record := p.reader.Result().(type) {
	case *benchfmt.SyntaxError:
		return errors.New(record.Msg)
	case *benchfmt.Result:
		if record.Iters <= 0 {
			return errors.New("the iteration count is not positive")
		}
		for _, v := range record.Values {
			// benchfmt reads "1 234 567 ns/op" as 1 iteration with the value 234 in the unit "567".
			if strings.Trim(v.Unit, "0123456789.,") == "" {
				return fmt.Errorf("found the number %q where a unit should be", v.Unit)
			}
		}
		p.add(number, record, config)
	}
	return nil
}

func (p *parser) add(number int, r *benchfmt.Result, config Config) {
	id := ID{config["pkg"], "Benchmark" + r.Name.String()}
	b := p.file.byID[id]
	if b == nil {
		b = &Benchmark{ID: id, Samples: map[string][]float64{}}
	}
	var measured []Value
	for _, v := range r.Values {
		value, unit := v.Value, v.Unit
		if v.OrigUnit != "" {
			value, unit = v.OrigValue, v.OrigUnit
		}
		if math.IsNaN(value) || math.IsInf(value, 0) || value < 0 && unit == "ns/op" {
			p.warn(number, fmt.Sprintf("%v %s is not a measurement", value, unit))
			continue
		}
		if b.Samples[unit] == nil {
			b.Units = append(b.Units, unit)
		}
		b.Samples[unit] = append(b.Samples[unit], value)
		measured = append(measured, Value{value, unit})
	}
	if measured == nil {
		return
	}
	if b.Iters = append(b.Iters, r.Iters); len(b.Iters) == 1 {
		p.file.byID[id] = b
		p.file.Benchmarks = append(p.file.Benchmarks, b)
	}
	p.file.writer.Add(config, id.Name, r.Iters, measured)
	for key, value := range config {
		if pair := [2]string{key, value}; value != "" && !p.seen[pair] {
			p.seen[pair] = true
			p.file.config[key] = append(p.file.config[key], value)
		}
	}
}

// unit records a line of unit metadata, which the reader keeps across resets.
func (p *parser) unit(number int, line string) {
	p.reader.Reset(strings.NewReader(line), "")
	for p.reader.Scan() {
		switch record := p.reader.Result().(type) {
		case *benchfmt.SyntaxError:
			p.warn(number, record.Msg)
		case *benchfmt.UnitMetadata:
			out := &p.file.writer
			out.text = fmt.Appendf(out.text, "Unit %s %s=%s\n", record.OrigUnit, record.Key, record.Value)
		}
	}
}

func (p *parser) finish() *File {
	f := p.file
	f.units = maps.Clone(p.reader.Units())
	if more := p.warnings - maxWarnings; more > 0 {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s: %d more lines like these", f.Name, more))
	}
	// Go reports a failure again for each -count, and for each parent benchmark.
	drop := map[ID]bool{}
	for _, failure := range f.Failures {
		for i, c := range failure.Name {
			if c == '/' {
				drop[ID{failure.Package, failure.Name[:i]}] = true
			}
		}
	}
	f.Failures = slices.DeleteFunc(f.Failures, func(failure Failure) bool {
		dropped := drop[failure.ID]
		drop[failure.ID] = true
		return dropped
	})
	return f
}
