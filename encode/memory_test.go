package encode_test

import (
	"io"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

type chat struct {
	Role    string            `json:"role"`
	Content string            `json:"content"`
	Cache   *marker           `json:"cache_control,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
}

var filler = strings.Repeat("word ", 1000)

// chatAt returns messages that are all different and average some 700 bytes.
func chatAt(i int) chat {
	return chat{Role: strconv.Itoa(i), Content: filler[:[]int{100, 300, 60, 2400, 400}[i%5]]}
}

func chats(n int) []chat {
	history := make([]chat, n)
	for i := range history {
		history[i] = chatAt(i)
	}
	return history
}

func heap() runtime.MemStats {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties every sync.Pool
	runtime.ReadMemStats(&stats)
	return stats
}

func mustEncode(t *testing.T, e *encode.Incremental[chat], history []chat) encode.Array {
	array, err := e.Encode(history)
	if err != nil {
		t.Fatal(err)
	}
	return array
}

func TestAppendsAllocateAlikeAtEverySize(t *testing.T) {
	const turns = 100
	perTurn := func(size int) float64 {
		history := chats(size + 2*turns)
		for i := 0; i < len(history); i += 10 {
			history[i].Labels = map[string]string{"a": "b"}
		}
		var e encode.Incremental[chat]
		mustEncode(t, &e, history[:size])
		before := heap().TotalAlloc
		for turn := range turns {
			mustEncode(t, &e, history[:size+2*turn+2])
		}
		return float64(heap().TotalAlloc-before) / turns
	}
	require.LessOrEqual(t, perTurn(4096), 2*perTurn(256))
}

func TestUnchangedHistoryAllocatesNothing(t *testing.T) {
	d := newDice(3)
	history := make([]message, 100)
	for i := range history {
		history[i] = d.message()
	}
	var e encode.Incremental[message]
	require.Zero(t, testing.AllocsPerRun(10, func() { _, _ = e.Encode(history) }))
}

// The address of a watched string must not be reused, and a string that is no
// longer watched must not be kept.
func TestOnlyTheLastCopyOfAStringIsKeptAlive(t *testing.T) {
	var e encode.Incremental[*string]
	history := []*string{new(string)}
	encodeCopy := func() weak.Pointer[byte] {
		*history[0] = strings.Clone(filler)
		encodeLikeFull(t, &e, history)
		return weak.Make(unsafe.StringData(*history[0]))
	}
	first, second := encodeCopy(), encodeCopy()
	*history[0] = ""
	runtime.GC()
	require.Nil(t, first.Value())
	require.NotNil(t, second.Value())
	runtime.KeepAlive(&e)
}

type writeCounter int

func (w *writeCounter) Write(p []byte) (int, error) {
	*w++
	return len(p), nil
}

func TestMemoryAndWritesStayBounded(t *testing.T) {
	slide := func(h []chat, turn int) []chat { return append(h[:copy(h, h[1:])], chatAt(1000+turn)) }
	for _, c := range []struct {
		name        string
		size, turns int
		edit        func(h []chat, turn int) []chat
	}{
		{"appends", 0, 900, func(h []chat, turn int) []chat { return append(h, chatAt(turn)) }},
		{"a sliding window", 100, 100_000, slide},
		{"a window behind a pinned head", 300, 3000, func(h []chat, turn int) []chat {
			slide(h[1:], turn)
			return h
		}},
		{"a moving marker", 1, 900, func(h []chat, turn int) []chat {
			h[len(h)-1].Cache = nil
			h = append(h, chatAt(turn))
			h[len(h)-1].Cache = &marker{}
			return h
		}},
		{"edits all over", 500, 3000, func(h []chat, turn int) []chat {
			h[turn*37%len(h)].Role = strconv.Itoa(-turn)
			return h
		}},
		{"a summary", 1000, 2, func(h []chat, turn int) []chat {
			clear(h[len(h)/(1+4*turn):])
			return h[:len(h)/(1+4*turn)]
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			history := append(make([]chat, 0, 1000), chats(c.size)...)
			e := new(encode.Incremental[chat])
			var array encode.Array
			for turn := range c.turns {
				history = c.edit(history, turn)
				array = mustEncode(t, e, history)
			}
			encodeLikeFull(t, e, history)
			size := float64(array.Len())
			var writes writeCounter
			_, err := array.WriteTo(&writes)
			require.NoError(t, err)
			require.Less(t, float64(writes), 40+size/4096)

			with := heap().HeapAlloc
			runtime.KeepAlive(e)
			held := float64(with) - float64(heap().HeapAlloc)
			runtime.KeepAlive(history)
			t.Logf("holds %.2f times its JSON, in %d writes", held/size, writes)
			require.Greater(t, held, size)
			require.Less(t, held, 2*size)
		})
	}
}

type failingWriter struct {
	room int
	err  error
}

func (w *failingWriter) Write(p []byte) (int, error) {
	if len(p) > w.room {
		defer func() { w.room = 0 }()
		return w.room, w.err
	}
	w.room -= len(p)
	return len(p), nil
}

func TestWriteToReportsFailure(t *testing.T) {
	array := mustEncode(t, new(encode.Incremental[chat]), chats(3))
	n, err := array.WriteTo(&failingWriter{room: 10, err: errRefused})
	require.ErrorIs(t, err, errRefused)
	require.EqualValues(t, 10, n)
	_, err = array.WriteTo(&failingWriter{room: 10})
	require.ErrorIs(t, err, io.ErrShortWrite)
}
