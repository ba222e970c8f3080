package record

import (
	"encoding/json"
	"errors"
	"fmt"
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
		value, err := NewDecoder(strings.NewReader(text)).Value(MaxSize)
		valid := err == nil && value == text
		if strings.ContainsAny(text, "NI") || len(text) > maxDepth || !utf8.ValidString(text) {
			return
		}
		require.Equal(t, json.Valid([]byte(text)), valid)
		require.Equal(t, valid, isValid(text))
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
		s := NewDecoder(strings.NewReader(strings.Repeat(" ", readSize-offset) + object + " "))
		require.True(t, s.More())
		got := map[string]string{}
		require.NoError(t, s.Object(func(key string) (err error) {
			got[key], err = s.Value(MaxSize)
			return err
		}))
		require.Equal(t, map[string]string{"key": "12345", "b\n": `[true,"\u00e9",-Infinity]`}, got)
		require.Equal(t, 2, s.Line())
	}
}

func TestEveryCutIsSeenAsOne(t *testing.T) {
	const object = `{"a":[1.5e3,false,"\u00e9\n\ud83d\ude00",NaN],"b":{"c":-Infinity}}`
	for n := range len(object) {
		for _, end := range []string{"", "\r\n"} {
			_, err := NewDecoder(strings.NewReader(object[:n] + end)).Value(MaxSize)
			assert.ErrorIs(t, err, ErrTruncated, "%q", object[:n]+end)
		}
	}
	failure := errors.New("disk failed")
	_, err := NewDecoder(io.MultiReader(strings.NewReader(`{"a":`), iotest.ErrReader(failure))).Value(MaxSize)
	assert.ErrorIs(t, err, failure)
}

func TestALongValueIsLeftUnread(t *testing.T) {
	s := NewDecoder(strings.NewReader(`[1,2,3]`))
	_, err := s.Value(6)
	require.ErrorIs(t, err, ErrTooLarge)
	value, err := s.Value(7)
	require.NoError(t, err)
	assert.Equal(t, `[1,2,3]`, value)
}

func TestNonFiniteWordsAreKeptAsWritten(t *testing.T) {
	const object = `{"NaN":NaN,"to Infinity":"NaN -Infinity","c":[Infinity]}`
	value, err := NewDecoder(strings.NewReader(object)).Value(MaxSize)
	require.NoError(t, err)
	want := map[string]string{"NaN": "NaN", "to Infinity": `"NaN -Infinity"`, "c": "[Infinity]"}
	assert.Equal(t, want, maps.Collect(Members(value)))
	for _, text := range []string{"[1NaN]", "[-NaN]", "[NaN1]", "{NaN:1}"} {
		assert.False(t, isValid(text), text)
	}
}

func TestNestingLimit(t *testing.T) {
	for depth, want := range map[int]error{maxDepth: nil, maxDepth + 1: errTooDeep} {
		_, err := NewDecoder(strings.NewReader(strings.Repeat("[", depth) + strings.Repeat("]", depth))).Value(MaxSize)
		assert.Equal(t, want, err)
	}
}

// fieldsOf streams an object, and returns its members and the line on which it ends.
func fieldsOf(object string) (fields []Field, line int, err error) {
	d := NewDecoder(strings.NewReader(object))
	err = d.Object(func(key string) (err error) {
		f := Field{Key: key, Line: d.Line()}
		f.Value, err = d.Value(MaxSize)
		fields = append(fields, f)
		return err
	})
	return fields, d.Line(), err
}

// A small object is validated in one pass. Its plain twin is the same object,
// padded until each key and value is validated by itself.
func FuzzSmallAndLargeObjectsAgree(f *testing.F) {
	for _, seed := range []string{
		"\"a\"\n:\n[1,\n{\"b\":\"]\\\"\"}],\r\n\"c\":-Infinity ,\"d\\n\":NaN}\n{", `}`, `"a":1,}`, `"a" 1}`, `"a":1 "b":2}`,
		`"a":[1,]}`, `"a":01}`, `"a":tru`, `1:2}`, `"a":1]`, `"a":1e5,"b":"\\","c":{}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, members string) {
		want, wantLine, wantErr := fieldsOf("{" + strings.Repeat(" ", readSize) + members)
		got, line, err := fieldsOf("{" + members)
		require.Equal(t, want, got)
		require.Equal(t, wantLine, line)
		require.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(err))
		value, valueErr := NewDecoder(strings.NewReader("{" + members)).Value(MaxSize)
		require.Equal(t, valueErr == nil, err == nil)
		if err == nil {
			require.Equal(t, 1+strings.Count(value, "\n"), line)
		}
	})
}
