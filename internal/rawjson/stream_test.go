package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// plainScalars is the twin of Stream, for valid JSON.
func plainScalars(doc []byte, path string, depth int) (found []string) {
	cut := func(b []byte) string { return string(b[:min(len(b), maxStreamToken)]) }
	if depth > maxStreamDepth {
		return nil
	}
	if doc[0] != '{' && doc[0] != '[' {
		if doc[0] == '"' {
			doc = doc[1 : len(doc)-1]
		}
		return []string{path + "=" + cut(doc)}
	}
	d := json.NewDecoder(bytes.NewReader(doc))
	_, _ = d.Token()
	for d.More() {
		step := "[]"
		if doc[0] == '{' {
			from := d.InputOffset()
			_, _ = d.Token()
			key := doc[from : d.InputOffset()-1]
			step = "." + cut(key[bytes.IndexByte(key, '"')+1:])
		}
		var value json.RawMessage
		_ = d.Decode(&value)
		found = append(found, plainScalars(value, path+step, depth+1)...)
	}
	return found
}

func FuzzStream(f *testing.F) {
	f.Add([]byte(` {"id":"c","a":[{"b":{"c":"\"d\":{\"e\":1}\\"},"f":null}],"g":{"h":-1e99,"i":""}}`), uint8(2))
	f.Add([]byte(`[[[[[[[{"a":[{"b":1},2],"c":true},{}],"\""]]]]]]`), uint8(0))
	f.Add([]byte("data: ]{"), uint8(0))
	f.Fuzz(func(t *testing.T, body []byte, size uint8) {
		var s Stream
		var scalars []string
		for p := range slices.Chunk(body, int(size)+1) {
			s.Scan(p, func(path, value []byte, _ bool) { scalars = append(scalars, string(path)+"="+string(value)) })
		}
		if doc := bytes.TrimSpace(body); json.Valid(body) && (doc[0] == '{' || doc[0] == '[') {
			require.Equal(t, plainScalars(doc, "", 0), scalars)
			require.True(t, s.Done())
		}
	})
}

func TestStreamKeepsLittleOfAHugeValue(t *testing.T) {
	const n = 1 << 20
	huge := strings.Repeat("x", n)
	doc := `{"` + huge + `":"` + huge + `","deep":` + strings.Repeat("[", n) + strings.Repeat("]", n) + `}`
	var s Stream
	s.Scan([]byte(doc), func(_, _ []byte, _ bool) {})
	require.True(t, s.Done())
	require.Less(t, cap(s.path)+cap(s.token)+cap(s.open), 4000)
}
