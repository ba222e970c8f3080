package peers

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"runtime"
	"slices"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	goopenai "github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// BenchmarkRun makes every call of a run over loopback HTTP, to a stub that
// answers at once: by the SDK alone, by the SDK with package encode, and by a
// bare POST of the same bytes.
func BenchmarkRun(b *testing.B) {
	url := startDrain(b)
	benchRun(b, openaiSDK, url)
	benchRun(b, anthropicSDK, url)
	benchRun(b, goopenaiSDK, url)
}

func benchRun[M, T any](b *testing.B, s sdk[M, T], url string) {
	messages := s.convert(history)
	run := func(impl string, markers bool, connect func() sender[M, T]) {
		bench(b, "sdk="+s.name+"/impl="+impl, func(b *testing.B) {
			_, err := connect()(b.Context(), messages[:1], nil, false) // connects, and fills the SDK's caches of types
			must(b, err)
			timeRuns(b, func() {
				send := connect()
				s.eachTurn(messages, turns, markers, func(messages []M) {
					_, err := send(b.Context(), messages, nil, false)
					must(b, err)
				})
			})
		})
	}
	incremental := func() sender[M, T] { return s.incremental(url, nil) }
	run("incremental", false, incremental)
	run("incremental-markers", true, incremental)
	// With the arrays made beforehand, what is left is the SDK's own work on a
	// request and a reply, and the splice. No encoder can do better.
	bench(b, "sdk="+s.name+"/impl=pre-encoded", func(b *testing.B) {
		var encoder encode.Incremental[M]
		var arrays []encode.Array
		s.eachTurn(messages, turns, false, func(messages []M) {
			array, err := encoder.Encode(messages)
			must(b, err)
			arrays = append(arrays, array)
		})
		send := s.connect(url, &http.Client{Transport: encode.Transport(nil)})
		timeRuns(b, func() {
			for _, array := range arrays {
				_, err := send(encode.WithArray(b.Context(), s.key, array), messages[:0], nil, false)
				must(b, err)
			}
		})
	})
	bench(b, "sdk="+s.name+"/impl=bare-post", func(b *testing.B) {
		post := newBarePost(b, s, messages)
		timeRuns(b, func() {
			for _, n := range turns {
				post.send(b, url, n)
			}
		})
	})
	run("sdk", false, func() sender[M, T] { return s.connect(url, new(http.Client)) })
}

// eachTurn calls turn with the history as it grows. With markers, the last
// message has one for the length of each call.
func (s sdk[M, T]) eachTurn(messages []M, turns []int, markers bool, turn func([]M)) {
	for _, n := range turns {
		if markers {
			s.mark(&messages[n-1], true)
		}
		turn(messages[:n])
		if markers {
			s.mark(&messages[n-1], false)
		}
	}
}

// A barePost sends an SDK's bodies with no encoding, and no parsing of replies.
type barePost struct {
	path string
	body []byte // of the last turn
	ends []int  // of each message in body
	tail []byte // what follows the last message
}

func newBarePost[M, T any](tb testing.TB, s sdk[M, T], messages []M) barePost {
	stub := startStub(tb)
	_, err := s.connect(stub.URL, stub.Client())(tb.Context(), messages, nil, false)
	require.NoError(tb, err)
	last := stub.take()[0]
	p := barePost{path: last.path, body: []byte(last.body)}
	_, err = rawjson.Members(p.body, 0, func(key []byte, value rawjson.Extent) {
		if string(key) == s.key {
			p.ends = elementEnds(tb, p.body, value.Start)
			p.tail = slices.Clone(p.body[value.End-len("]"):])
		}
	})
	require.NoError(tb, err)
	return p
}

// send posts the first n messages. It writes the tail over the rest for a
// moment, which is safe only because the stub reads all before it answers.
func (p barePost) send(tb testing.TB, url string, n int) {
	body := p.body[:p.ends[n-1]+len(p.tail)]
	covered := slices.Clone(body[p.ends[n-1]:])
	copy(body[p.ends[n-1]:], p.tail)
	defer copy(body[p.ends[n-1]:], covered)

	resp, err := http.Post(url+p.path, "application/json", bytes.NewReader(body))
	must(tb, err)
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	must(tb, err)
	if resp.StatusCode != http.StatusOK {
		tb.Fatal(resp.Status)
	}
}

// BenchmarkSDKEncode is the encoding of BenchmarkRun without the HTTP.
func BenchmarkSDKEncode(b *testing.B) {
	benchEncode(b, openaiSDK, func(m []openaiMessage) ([]byte, error) {
		return openai.ChatCompletionNewParams{Messages: m}.MarshalJSON()
	})
	benchEncode(b, anthropicSDK, func(m []anthropic.MessageParam) ([]byte, error) {
		return anthropic.MessageNewParams{Messages: m}.MarshalJSON()
	})
	benchEncode(b, goopenaiSDK, func(m []goopenai.ChatCompletionMessage) ([]byte, error) {
		return json.Marshal(goopenai.ChatCompletionRequest{Messages: m})
	})
}

func benchEncode[M, T any](b *testing.B, s sdk[M, T], marshalRequest func([]M) ([]byte, error)) {
	messages := s.convert(history)
	bench(b, "sdk="+s.name+"/impl=incremental", func(b *testing.B) {
		timeRuns(b, func() { s.encodeRun(b, messages, turns, false) })
	})
	bench(b, "sdk="+s.name+"/impl=sdk", func(b *testing.B) {
		timeRuns(b, func() {
			for _, n := range turns {
				_, err := marshalRequest(messages[:n])
				must(b, err)
			}
		})
	})
}

// encodeRun returns an encoder that has been through a whole run, and the size
// of its last array.
func (s sdk[M, T]) encodeRun(tb testing.TB, messages []M, turns []int, markers bool) (encoder *encode.Incremental[M], size int) {
	encoder = new(encode.Incremental[M])
	s.eachTurn(messages, turns, markers, func(messages []M) {
		array, err := encoder.Encode(messages)
		must(tb, err)
		size = array.Len()
	})
	return encoder, size
}

var plainStructs = sdk[chat.Message, struct{}]{
	name:    "none",
	message: func(m chat.Message) chat.Message { return m },
	mark: func(m *chat.Message, on bool) {
		if m.Name = ""; on {
			m.Name = "cache_control"
		}
	},
}

// BenchmarkHeld reports the memory that an encoder holds after a run, over the
// size of the JSON. The history itself is the caller's, and is not counted.
func BenchmarkHeld(b *testing.B) {
	benchHeld(b, plainStructs)
	benchHeld(b, openaiSDK)
	benchHeld(b, anthropicSDK)
	benchHeld(b, goopenaiSDK)
}

func benchHeld[M, T any](b *testing.B, s sdk[M, T]) {
	for i, impl := range []string{"incremental", "incremental-markers"} {
		bench(b, "sdk="+s.name+"/impl="+impl, func(b *testing.B) {
			var ratio float64
			for b.Loop() {
				ratio = s.held(b, history, i == 1)
			}
			b.ReportMetric(ratio, "held/json")
			b.ReportMetric(0, "ns/op") // hides the time, which is the collector's
		})
	}
}

func (s sdk[M, T]) held(tb testing.TB, history []chat.Message, markers bool) float64 {
	messages := s.convert(history)
	encoder, size := s.encodeRun(tb, messages, corpus.Turns(history), markers)
	with := liveHeap()
	runtime.KeepAlive(encoder)
	without := liveHeap()
	runtime.KeepAlive(messages)
	runtime.KeepAlive(history)
	return (with - without) / float64(size)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties every sync.Pool
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestMemoryHeldForSDKMessages(t *testing.T) {
	history := corpus.Generated().History(1024)
	for _, markers := range []bool{false, true} {
		require.Less(t, openaiSDK.held(t, history, markers), 2.5)
		require.Less(t, anthropicSDK.held(t, history, markers), 2.5)
		require.Less(t, goopenaiSDK.held(t, history, markers), 2.5)
	}
}

func TestBarePostSendsWhatTheSDKSends(t *testing.T) {
	history := corpus.Generated().History(12)
	messages := openaiSDK.convert(history)
	post, stub := newBarePost(t, openaiSDK, messages), startStub(t)
	for _, n := range corpus.Turns(history) {
		post.send(t, stub.URL, n)
		_, err := openaiSDK.connect(stub.URL, stub.Client())(t.Context(), messages[:n], nil, false)
		require.NoError(t, err)
		got := stub.take()
		require.Equal(t, got[1], got[0])
	}
}
