package snapshot

import (
	"bytes"
	"reflect"
)

// evidence is what the output of a caller's marshal function has shown about the
// references that it follows. The function is usually another JSON library, which
// follows those that encoding/json would. But it may as well leave a field out,
// so a field is followed only after its key has appeared in the output.
type evidence struct {
	written map[*field]bool
	// largest is the largest budget that any output has justified.
	largest int64
	// contradicted is set for good once a walk has found much more than was
	// written. The function then writes a summary under some field's key.
	contradicted bool
}

// A walk has a budget, in which an element of a byte or number slice costs 1 and
// any other value that is visited costs visitCost.
const (
	visitCost = 1024
	// One JSON value can lie behind a slice element, an interface, a pointer and a map.
	visitsPerValue = 4
	spareVisits    = 8
	// A json.RawMessage may lose its white space on the way out.
	elementsPerByte = 4
)

// budgetFor returns the most that it can cost to walk a value which has this JSON.
func budgetFor(encoded []byte) int64 {
	values := 0 // Each but the first follows one of these bytes. Those in strings only add slack.
	for _, before := range []string{",", "{", "["} {
		values += bytes.Count(encoded, []byte(before))
	}
	return int64(values*visitsPerValue+spareVisits)*visitCost + int64(len(encoded))*elementsPerByte
}

// A field is how a struct field looks in JSON.
type field struct {
	key     []byte // with its quotes and colon; nil for an embedded struct, which has none
	opening byte   // of its value, or zero if that could be anything
}

func newField(f reflect.StructField) *field {
	name, t := jsonName(f), f.Type
	if name == "" {
		return new(field)
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var opening byte
	switch kind := t.Kind(); {
	case t == timeType || marshalsItself(t):
	case kind == reflect.Struct || kind == reflect.Map:
		opening = '{'
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		opening = '['
	}
	return &field{key: []byte(`"` + name + `":`), opening: opening}
}

// isIn reports whether the JSON has the field, with a value of the right kind
// other than null. Text in a string cannot match, since its quotes are escaped.
func (f *field) isIn(encoded []byte) bool {
	for found := f.key != nil; found; {
		_, encoded, found = bytes.Cut(encoded, f.key)
		value := bytes.TrimLeft(encoded, " \t\r\n")
		if len(value) > 0 && value[0] != 'n' && (f.opening == 0 || value[0] == f.opening) {
			return true
		}
	}
	return false
}
