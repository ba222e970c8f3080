package provider

import (
	"cmp"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Prompt holds the parts of a request that providers cache, in the order
// in which they cache them, whatever the order in the body.
type Prompt struct {
	Tools, System, Messages Section

	Model string
	// Continues is the id of the reply or conversation whose history the
	// provider holds, in which case Messages has only what is new.
	Continues string
	// Others are the model and the request's settings, except those that are null.
	Others rawjson.Object
}

// A Section is one member of a request. Its items share the body's memory.
type Section struct {
	Key   string // empty if the request has no such member
	Items [][]byte
	List  bool // Items are the member's elements, and not its one value
}

// A section says what a member of a request contributes to the [Prompt].
type section int

const (
	toolList section = iota + 1
	history
	systemPrompt
	storedHistory // an id, or an object with an "id"
)

var sections = union(func(api *API) map[string]section { return api.sections })

// ReadPrompt finds the prompt in the body of a request.
func ReadPrompt(body []byte) (p Prompt, err error) {
	p.Others = rawjson.Object{}
	var listErr error
	read := func(key, value []byte, split bool) Section {
		s := Section{Key: string(key), List: split && value[0] == '['}
		add := func(item rawjson.Extent) { s.Items = append(s.Items, item.In(value)) }
		if !s.List {
			s.Items = [][]byte{value}
		} else if _, err := rawjson.Elements(value, 0, add); err != nil {
			listErr = err
		}
		return s
	}
	_, err = rawjson.Members(body, 0, func(key []byte, at rawjson.Extent) {
		switch value, kind := at.In(body), sections[string(key)]; {
		case !rawjson.IsSet(value):
		case kind == history:
			p.Messages = read(key, value, true)
		case kind == toolList:
			p.Tools = read(key, value, true)
		case kind == systemPrompt:
			p.System = read(key, value, false)
		case kind == storedHistory:
			p.Continues = cmp.Or(rawjson.Unquote(value), rawjson.Unquote(rawjson.Member(value, "id")))
		default:
			p.Others[string(key)] = value
		}
	})
	p.Model = p.Others.Text("model")
	return p, cmp.Or(err, listErr)
}

// A Field says what kind of value a key within a prompt holds.
type Field int

// The kinds of field. A path that has no UnknownField is made of the providers'
// own keys, so it reveals none of the user's text.
const (
	UnknownField Field = iota // a key that no provider defines
	OpaqueField               // a string, or a value whose keys the user chose
	NestedField               // objects whose keys are the provider's again
	ContentField              // a string, or the blocks for which a string is shorthand
	MarkerField               // a cache marker, which is not part of the prompt
)

var fields = union(func(api *API) map[string]Field { return api.fields })

// FieldOf returns the kind of the field with the given key.
func FieldOf(key []byte) Field { return fields[string(key)] }

// IsTextType reports whether a block whose "type" is the given JSON string holds text.
// Providers read a content that is a string as one such block.
func IsTextType(value []byte) bool {
	return string(value) == `"text"` || string(value) == `"input_text"` || string(value) == `"output_text"`
}

// IsImageType reports whether a block whose "type" is the given JSON string holds an image.
func IsImageType(value []byte) bool {
	return string(value) == `"image"` || string(value) == `"image_url"` || string(value) == `"input_image"`
}
