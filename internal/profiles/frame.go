package profiles

import (
	"iter"
	"path"
	"strings"

	"github.com/google/pprof/profile"
)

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

// withoutTypeArguments names a generic function as a stack trace does. The type
// arguments can fill a line, and change whenever a struct gains a field.
func withoutTypeArguments(name string) string {
	open, end := strings.Index(name, "["), strings.LastIndex(name, "]")
	if open < 0 || end < open || !strings.Contains(name[open:end], "go.shape.") {
		return name
	}
	return name[:open] + "[...]" + name[end+1:]
}

// unnamed returns the frame of code that the profile has no symbol for.
func unnamed(location *profile.Location) frame {
	if m := location.Mapping; m != nil && m.File != "" {
		return frame{function: "[" + path.Base(m.File) + "]"}
	}
	return frame{function: "[unknown]"}
}

// A builder makes a profile from stacks of frames.
type builder struct {
	*Profile
	locations map[frame]*profile.Location
}

// newBuilder starts an empty profile. Its period has the last of the sample types.
func newBuilder(types ...*profile.ValueType) builder {
	return builder{&Profile{SampleType: types, PeriodType: types[len(types)-1]}, map[frame]*profile.Location{}}
}

// location returns the one location of a frame.
func (b builder) location(f frame) *profile.Location {
	if b.locations[f] == nil {
		id := uint64(len(b.locations) + 1)
		function := &profile.Function{ID: id, Name: f.function, Filename: f.file}
		b.locations[f] = &profile.Location{ID: id, Line: []profile.Line{{Function: function, Line: int64(f.line)}}}
		b.Function, b.Location = append(b.Function, function), append(b.Location, b.locations[f])
	}
	return b.locations[f]
}
