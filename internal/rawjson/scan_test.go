package rawjson

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzScan holds the scanner to encoding/json on valid documents, and to its
// bounds on all others.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` [ ] `, `{"a":1,"b":[{"c":"]}"}],"\u0064":"\\"}`, `[-1.5E+3, true,null , "\"", [[]]]`,
		`{"a":`, `{"a" 1}`, `[1,]`, `["\"]`, `{1:2}`, `{"\x":1}`, `]`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		members := map[string]json.RawMessage{}
		_, objectErr := Members(doc, 0, func(key []byte, v Extent) { members[string(key)] = v.In(doc) })
		elements := []json.RawMessage{}
		_, arrayErr := Elements(doc, 0, func(v Extent) { elements = append(elements, v.In(doc)) })
		if !json.Valid(doc) || !utf8.Valid(doc) {
			return
		}
		whole, err := Skip(doc, 0)
		require.NoError(t, err)
		require.Equal(t, bytes.TrimSpace(doc), whole.In(doc))
		switch doc[whole.Start] {
		case '{':
			var want map[string]json.RawMessage
			require.NoError(t, json.Unmarshal(doc, &want))
			require.NoError(t, objectErr)
			require.Error(t, arrayErr)
			require.Equal(t, want, members)
		case '[':
			var want []json.RawMessage
			require.NoError(t, json.Unmarshal(doc, &want))
			require.NoError(t, arrayErr)
			require.Error(t, objectErr)
			require.Equal(t, want, elements)
		}
	})
}

func TestScanNamesThePlace(t *testing.T) {
	for doc, want := range map[string]string{
		`[1]`:       `invalid JSON at byte 0: want '{'`,
		`{"a" 1}`:   `invalid JSON at byte 5: want ':'`,
		`{"a":[1`:   `invalid JSON at byte 7: want the rest of a value`,
		`{"a":"x`:   `invalid JSON at byte 7: want the end of a string`,
		`{"a":1,}`:  `invalid JSON at byte 7: want a key in quotes`,
		`{"a":1 2}`: `invalid JSON at byte 7: want ',' or '}'`,
	} {
		_, err := Members([]byte(doc), 0, func([]byte, Extent) {})
		require.EqualError(t, err, want, doc)
	}
}
