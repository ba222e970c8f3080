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
