package encode_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

func textOf(tb testing.TB, array encode.Array) string {
	tb.Helper()
	var b bytes.Buffer
	n, err := array.WriteTo(&b)
	require.NoError(tb, err)
	require.Equal(tb, b.Len(), int(n))
	require.Equal(tb, b.Len(), array.Len())
	return b.String()
}

// encodeLikeFull encodes messages, and fails unless Full gives the same.
func encodeLikeFull[M any](tb testing.TB, e *encode.Incremental[M], messages []M) (encode.Array, string) {
	tb.Helper()
	array, err := e.Encode(messages)
	require.NoError(tb, err)
	want, err := encode.Full(messages)
	require.NoError(tb, err)
	require.Equal(tb, string(want), textOf(tb, array))
	return array, string(want)
}

func TestRandomEditsAreNeverStale(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := newDice(seed)
			var (
				values   encode.Incremental[message]
				pointers encode.Incremental[*message]
				boxed    encode.Incremental[any]
				history  []message
				arrays   []encode.Array
				texts    []string
			)
			for turn := range 150 {
				for range 1 + d.IntN(3) {
					history = d.editHistory(history)
				}
				if turn%25 == 0 {
					runtime.GC() // frees addresses for reuse, unless the encoder holds them
				}
				array, text := encodeLikeFull(t, &values, history)
				arrays, texts = append(arrays, array), append(texts, text)

				asPointers, asAny := make([]*message, len(history)), make([]any, len(history))
				for i := range history {
					asPointers[i], asAny[i] = &history[i], history[i]
				}
				if seed%2 == 0 {
					encodeLikeFull(t, &pointers, asPointers)
				} else {
					encodeLikeFull(t, &boxed, asAny)
				}
			}
			for i, array := range arrays {
				require.Equal(t, texts[i], textOf(t, array), "the result of turn %d changed later", i)
			}
		})
	}
}

// A long history has many pages, which edits split, move and shorten.
func TestRandomEditsOfALongHistory(t *testing.T) {
	type small struct {
		Text  *string
		Bytes []byte
	}
	for seed := range uint64(10) {
		d := newDice(seed)
		fresh := func(n int) (messages []small) {
			for range n {
				messages = append(messages, small{new(fmt.Sprint(d.IntN(1 << (seed + 1)))), []byte{0}})
			}
			return messages
		}
		var e encode.Incremental[small]
		h := fresh(200)
		for range 300 {
			if len(h) < 100 {
				h = append(h, fresh(100)...)
			}
			i := d.IntN(len(h))
			j := min(len(h), i+pick(d, 1, 2, 31, 32, 64))
			switch d.IntN(10) {
			case 0:
				h = slices.Insert(h, i, fresh(j-i)...)
			case 1, 2:
				h = slices.Delete(h, i, j)
			case 3:
				h = slices.Concat(h[i:], h[:i])
			case 4:
				h = slices.Insert(h, d.IntN(len(h)), slices.Clone(h[i:j])...)
			case 5:
				h[i].Bytes[0]++
			case 6:
				*h[i].Text = *fresh(1)[0].Text
			case 7:
				h[i].Text = new(strings.Clone(*h[i].Text))
			case 8:
				h = append(h[j-i:], fresh(2)...)
			}
			if d.IntN(3) > 0 {
				encodeLikeFull(t, &e, h)
			}
		}
	}
}

func counting(calls *int) func(any) ([]byte, error) {
	return func(v any) ([]byte, error) {
		*calls++
		return json.Marshal(v)
	}
}

func TestOnlyChangedMessagesAreEncoded(t *testing.T) {
	for seed := range uint64(4) {
		d, calls := newDice(seed), 0
		e := encode.Incremental[message]{Marshal: counting(&calls)}
		var history []message
		for range 70 {
			history = append(history, d.message())
		}
		encodeLikeFull(t, &e, history)
		for range 20 {
			history = cloneEach(history, message.clone)
			d.Shuffle(len(history), func(i, j int) { history[i], history[j] = history[j], history[i] })
			history = history[d.IntN(2):]
			calls = 0
			encodeLikeFull(t, &e, history)
			require.Zero(t, calls, "copying, moving and dropping messages")

			history = slices.Insert(history, d.IntN(len(history)), d.message())
			d.edit(&history[d.IntN(len(history))])
			encodeLikeFull(t, &e, history)
			require.LessOrEqual(t, calls, 2, "one new message and one edit")
		}
	}
}

// An address that is freed and handed out again must not pass for the old value.
func TestReusedAddresses(t *testing.T) {
	var e encode.Incremental[*message]
	history := []*message{{}}
	for turn := range 60 {
		*history[0] = message{}
		runtime.GC()
		text := fmt.Sprintf("turn %020d", turn)
		switch turn / 20 {
		case 0:
			history[0].Role = text
		case 1:
			history[0].Any = 1000 + turn
		default:
			history[0].Labels = map[string]string{"k": text}
		}
		encodeLikeFull(t, &e, history)
	}
}
