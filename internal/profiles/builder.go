package profiles

import "github.com/google/pprof/profile"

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
