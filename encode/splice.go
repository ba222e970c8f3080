package encode

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// splice returns slices that, joined, are the JSON object doc with each member's
// array under its key. They share the memory of doc and of the arrays.
func splice(doc []byte, members []member) ([][]byte, error) {
	slots, end, err := findSlots(doc, members)
	if err != nil {
		return nil, err
	}
	var pieces [][]byte
	done := 0
	absent := slices.Clone(members)
	for _, s := range slots {
		absent = slices.DeleteFunc(absent, func(m member) bool { return m.key == s.key })
		if s.array.given {
			pieces = s.array.appendPieces(append(pieces, doc[done:s.Start]))
			done = s.End
		}
	}
	pieces = append(pieces, doc[done:end])
	for _, m := range absent {
		if !m.array.given {
			continue
		}
		key, err := json.Marshal(m.key)
		if err != nil {
			return nil, err
		}
		if isEmptyObject := doc[end-1] == '{'; !isEmptyObject || len(pieces) > 1 {
			key = append([]byte(","), key...)
		}
		pieces = m.array.appendPieces(append(pieces, append(key, ':')))
	}
	return append(pieces, doc[end:]), nil
}

// A slot is the place in a body that the SDK left for an array.
type slot struct {
	member
	rawjson.Extent
}

// findSlots returns the slots in the order of doc, and the offset at which more
// members can be added.
func findSlots(doc []byte, members []member) (slots []slot, end int, err error) {
	if !rawjson.Valid(doc) {
		return nil, 0, fmt.Errorf("it is not JSON: %w", json.Unmarshal(doc, new(struct{})))
	}
	end = rawjson.SkipSpace(doc, 0) + len("{")
	_, err = rawjson.Members(doc, 0, func(key []byte, value rawjson.Extent) {
		end = value.End
		if i := slices.IndexFunc(members, func(m member) bool { return m.key == string(key) }); i >= 0 {
			slots = append(slots, slot{members[i], value})
		}
	})
	if err != nil {
		return nil, 0, errors.New("it is not a JSON object")
	}
	for i, s := range slots {
		if slices.ContainsFunc(slots[:i], func(earlier slot) bool { return earlier.key == s.key }) {
			return nil, 0, fmt.Errorf("it has the key %q twice", s.key)
		}
		if !isVacant(s.In(doc)) {
			return nil, 0, fmt.Errorf(
				"%q already holds a value, which would be lost; give the SDK an empty slice for it", s.key)
		}
	}
	return slots, end, nil
}

// isVacant reports whether a valid JSON value is null or an empty array.
func isVacant(value []byte) bool {
	return value[0] == 'n' || value[0] == '[' && value[rawjson.SkipSpace(value, 1)] == ']'
}
