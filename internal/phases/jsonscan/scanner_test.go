package jsonscan

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// encoding/json is the plain twin.
func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e+3,true,null],"b\u00e9" : {"c":"x\"\\\n"}}`, `[]`, `0`, `01`, `1.`, `-`, `"\x"`, `"\u12g4"`, `{"a":1,}`, `[1 2]`, `tru`, "\"\t\"", `{"a"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.Trim(text, " \t\r\n")
		valid := Valid(text)
		if strings.ContainsAny(text, "NI") || len(text) > MaxDepth || !utf8.ValidString(text) {
			return
		}
		require.Equal(t, json.Valid([]byte(text)), valid)
		var members map[string]json.RawMessage
		if IsObject(text) && json.Unmarshal([]byte(text), &members) == nil {
			want := map[string]string{}
			for key, value := range members {
				want[key] = string(value)
			}
			require.Equal(t, want, maps.Collect(Members(text)))
		}
	})
}

func TestValueAcrossTheEdgeOfTheWindow(t *testing.T) {
	const object = "{\"key\":12345,\"b\\n\":\n[true,\"\\u00e9\",-Infinity]}"
	for offset := range len(object) + 1 {
		s := New(strings.NewReader(strings.Repeat(" ", readSize-offset) + object + " "))
		s.Peek()
		got := map[string]string{}
		more, err := s.Open()
		for ; more && err == nil; more, err = s.Next('}') {
			key, err := s.Key()
			require.NoError(t, err)
			got[key], err = s.Value(MaxRecord)
			require.NoError(t, err)
		}
		require.NoError(t, err)
		require.Equal(t, map[string]string{"key": "12345", "b\n": `[true,"\u00e9",-Infinity]`}, got)
		require.Equal(t, 2, s.Line())
	}
}

func TestEveryCutIsSeenAsOne(t *testing.T) {
	const object = `{"a":[1.5e3,false,"\u00e9\n"],"b":{"c":-Infinity}}`
	for n := range len(object) {
		for _, end := range []string{"", "\r\n"} {
			_, err := New(strings.NewReader(object[:n] + end)).Value(MaxRecord)
			assert.ErrorIs(t, err, ErrCut, "%q", object[:n]+end)
		}
	}
	failure := errors.New("disk failed")
	_, err := New(io.MultiReader(strings.NewReader(`{"a":`), iotest.ErrReader(failure))).Value(MaxRecord)
	assert.ErrorIs(t, err, failure)
}

func TestALongValueIsLeftUnread(t *testing.T) {
	s := New(strings.NewReader(`[1,2,3]`))
	_, err := s.Value(6)
	require.ErrorIs(t, err, ErrTooLarge)
	value, err := s.Value(7)
	require.NoError(t, err)
	assert.Equal(t, `[1,2,3]`, value)
}
