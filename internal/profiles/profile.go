// Package profiles reads pprof profiles, draws them as flame graphs that open
// offline, and says which of the user's functions a slowdown belongs to.
//
// Two revisions are built in different folders and run a different number of
// times. So frames are matched by function name alone, and costs are per op.
package profiles

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/loopbench/loopbench/internal/textfile"
)

// A Profile is pprof's own data model. Nothing in this package changes one.
type Profile = profile.Profile

// The sample types in the profiles that Go writes.
const (
	CPU    = "cpu"
	Bytes  = "alloc_space"
	Allocs = "alloc_objects"
	Delay  = "delay" // of block and mutex profiles, and of [Waits]
)

const maxProfileSize = 256 << 20 // unpacked

// Read reads the profile at path. The path "-" means stdin.
func Read(path string, stdin io.Reader) (*Profile, error) {
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer io.Closer(f).Close()
		stdin = f
	}
	p, err := decode(stdin)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", textfile.Name(path), err)
	}
	return p, nil
}

// Parse reads a profile, gzipped or not.
func Parse(data []byte) (*Profile, error) { return decode(bytes.NewReader(data)) }

func decode(r io.Reader) (*Profile, error) {
	in := bufio.NewReader(r)
	r = in
	// Unpacked here, since pprof would do it without a limit.
	if head, _ := in.Peek(len(gzipMark)); string(head) == gzipMark {
		var err error
		if r, err = gzip.NewReader(in); err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, maxProfileSize+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the profile is cut short: did the program end before it was written?")
	case err != nil:
		return nil, err
	case len(data) == 0:
		return nil, errors.New("the file is empty: did the program end before the profile was written?")
	case len(data) > maxProfileSize:
		return nil, fmt.Errorf("larger than the limit of %d MB", maxProfileSize>>20)
	case bytes.HasPrefix(data, []byte(gzipMark)):
		return nil, errors.New("gzipped twice: unpack it once with gunzip")
	}
	p, err := profile.ParseData(data)
	if err == nil && len(p.SampleType) == 0 {
		err = errors.New("no sample types")
	}
	if err != nil {
		return nil, fmt.Errorf("not a pprof profile (%w); go test writes one with -cpuprofile or -memprofile", err)
	}
	return p, nil
}

const gzipMark = "\x1f\x8b"

// SampleTypes returns the names of what p measures.
func SampleTypes(p *Profile) []string {
	var names []string
	for _, t := range p.SampleType {
		names = append(names, t.Type)
	}
	return names
}

// sampleIndex finds a sample type by name. The name "" means p's default.
func sampleIndex(p *Profile, name string) (int, error) {
	names := SampleTypes(p)
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	if name != "" || len(names) == 0 {
		return 0, fmt.Errorf("no sample type %q in the profile: choose one of %s", name, strings.Join(names, ", "))
	}
	if i := slices.Index(names, p.DefaultSampleType); i >= 0 {
		return i, nil
	}
	return len(names) - 1, nil
}

// A frame is one call in a stack, inlined or not.
type frame struct {
	function, file string
	line           int
}

// frames yields a sample's stack from the leaf outwards.
func frames(s *profile.Sample) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for _, location := range s.Location {
			if len(location.Line) == 0 && !yield(unnamed(location)) {
				return
			}
			for _, line := range location.Line {
				f := unnamed(location)
				if line.Function != nil && line.Function.Name != "" {
					f = frame{withoutTypeArguments(line.Function.Name), line.Function.Filename, int(line.Line)}
				}
				if !yield(f) {
					return
				}
			}
		}
	}
}

// withoutTypeArguments names a generic function as a stack trace does. Its
// shapes can fill a line, and change whenever a struct gains a field.
func withoutTypeArguments(name string) string {
	open, end := strings.Index(name, "["), strings.LastIndex(name, "]")
	if open < 0 || end < open || !strings.Contains(name[open:end], "go.shape.") {
		return name
	}
	return name[:open] + "[...]" + name[end+1:]
}

// unnamed stands for code that the profile has no symbol for.
func unnamed(location *profile.Location) frame {
	if m := location.Mapping; m != nil && m.File != "" {
		return frame{function: "[" + path.Base(m.File) + "]"}
	}
	return frame{function: "[unknown]"}
}

// A Side is one of two profiles to compare.
type Side struct {
	Profile *Profile
	Ops     float64 // how many ops it covers; 0 means 1
	Dir     string  // where the user's code was when built, if known; a [Culprit]'s file is relative to it
}

// Join returns one side that holds several runs of the same code.
func Join(runs []Side) (Side, error) {
	var all Side
	var parts []*Profile
	for _, run := range runs {
		all.Ops, all.Dir, parts = all.Ops+cmp.Or(run.Ops, 1), run.Dir, append(parts, run.Profile)
	}
	var err error
	all.Profile, err = profile.Merge(parts)
	return all, err
}

// samples yields the samples that have a cost of the given type, with that cost per op.
func (s Side) samples(index int) iter.Seq2[*profile.Sample, float64] {
	ops := s.Ops
	if ops <= 0 {
		ops = 1
	}
	return func(yield func(*profile.Sample, float64) bool) {
		for _, sample := range s.Profile.Sample {
			if v := sample.Value[index]; v != 0 && !yield(sample, float64(v)/ops) {
				return
			}
		}
	}
}

// sharedIndex finds one sample type in both profiles.
func sharedIndex(base, head *Profile, name string) (baseIndex, headIndex int, err error) {
	if headIndex, err = sampleIndex(head, name); err != nil {
		return 0, 0, err
	}
	want := head.SampleType[headIndex]
	if headIndex < len(base.SampleType) && base.SampleType[headIndex].Type == want.Type && base.SampleType[headIndex].Unit == want.Unit {
		return headIndex, headIndex, nil // Names may repeat.
	}
	if baseIndex, err = sampleIndex(base, want.Type); err != nil {
		return 0, 0, fmt.Errorf("the profiles are of different kinds: the base has %s, and not %s",
			strings.Join(SampleTypes(base), ", "), want.Type)
	}
	if unit := base.SampleType[baseIndex].Unit; unit != want.Unit {
		return 0, 0, fmt.Errorf("the base measures %s in %s, and the other profile in %s", want.Type, unit, want.Unit)
	}
	return baseIndex, headIndex, nil
}
