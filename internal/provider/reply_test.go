package provider

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func stream(data ...string) string {
	return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"
}

var samples = map[string]struct {
	body string
	want Reply
}{
	"chat": {
		` {"id":"c","choices":[{"message":{"content":"\"usage\":{\"prompt_tokens\":1}\\"},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":90,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":64}}}`,
		Reply{ID: "c", PromptTokens: 90, CachedTokens: 64, CacheReported: true, GeneratedTokens: 7, Stopped: true, Complete: true},
	},
	"chat through a gateway": {
		`{"usage":{"prompt_tokens":90,"cache_read_input_tokens":64,"cache_creation_input_tokens":20}}`,
		Reply{PromptTokens: 90, CachedTokens: 64, WrittenTokens: 20, CacheReported: true, Complete: true},
	},
	"responses": {
		`{"id":"r","error":null,"usage":{"input_tokens":90,"input_tokens_details":{"cached_tokens":64},"output_tokens":7}}`,
		Reply{ID: "r", PromptTokens: 90, CachedTokens: 64, CacheReported: true, GeneratedTokens: 7, Complete: true},
	},
	"messages, with usage in a tool's input": {
		`{"usage":{"input_tokens":6,"cache_read_input_tokens":64,"cache_creation_input_tokens":20,"output_tokens":7},
		"content":[{"type":"tool_use","id":"t","input":{"usage":{"input_tokens":1}}}]}`,
		Reply{PromptTokens: 90, CachedTokens: 64, WrittenTokens: 20, CacheReported: true, GeneratedTokens: 7, Complete: true},
	},
	"nonsense counts": {`{"usage":{"prompt_tokens":-1,"completion_tokens":"7","input_tokens":1e99}}`, Reply{Complete: true}},
	"error in a 200":  {`{"error":{"message":"overloaded"}}`, Reply{Failed: true, Complete: true}},
	"chat stream, before any token": {
		stream(`{"id":"c","choices":[{"delta":{"role":"assistant","content":"","refusal":null},"finish_reason":null}],"usage":null}`),
		Reply{ID: "c", Streamed: true},
	},
	"chat stream of a tool call": {
		"\ufeff" + stream(`{"id":"c","choices":[{"delta":{"tool_calls":[{"function":{"name":"f"}}]}}]}`,
			`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`, `{"choices":[],"usage":{"prompt_tokens":90,"completion_tokens":7}}`, "[DONE]"),
		Reply{ID: "c", PromptTokens: 90, GeneratedTokens: 7, Streamed: true, HasToken: true, Stopped: true, Complete: true},
	},
	"responses stream, before any token": {
		stream(`{"type":"response.created","response":{"id":"r","usage":null}}`, `{"type":"response.content_part.added","part":{"text":""}}`),
		Reply{ID: "r", Streamed: true},
	},
	"responses stream": {
		stream(`{"delta":"Hi","type":"response.output_text.delta"}`,
			`{"type":"response.completed","response":{"id":"r","usage":{"input_tokens":90,"input_tokens_details":{"cached_tokens":64},"output_tokens":7}}}`),
		Reply{ID: "r", PromptTokens: 90, CachedTokens: 64, CacheReported: true, GeneratedTokens: 7, Streamed: true, HasToken: true, Stopped: true, Complete: true},
	},
	"messages stream, before any token": {
		stream(`{"type":"message_start","message":{"id":"m","type":"message"}}`, `{"type":"ping"}`,
			`{"type":"content_block_start","content_block":{"type":"text","text":""}}`),
		Reply{ID: "m", Streamed: true},
	},
	"messages stream with CRLF": {
		strings.ReplaceAll("event: message_start\n"+stream(
			`{"type":"message_start","message":{"usage":{"input_tokens":6,"cache_read_input_tokens":64,"cache_creation_input_tokens":20,"output_tokens":1}}}`,
			`{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"Hm"}}`,
			"{\"type\":\"message_delta\",\ndata:\"usage\":{\"input_tokens\":null,\"output_tokens\":7}}", `{"type":"message_stop"}`), "\n", "\r\n"),
		Reply{PromptTokens: 90, CachedTokens: 64, WrittenTokens: 20, CacheReported: true, GeneratedTokens: 7, Streamed: true, HasToken: true, Stopped: true, Complete: true},
	},
	"error event": {stream(`{"type":"response.failed"}`), Reply{Streamed: true, Failed: true, Complete: true}},
}

func readInPieces(body []byte, piece int) Reply {
	var r ReplyReader
	for p := range slices.Chunk(body, piece) {
		_, _ = r.Write(p)
	}
	return r.Reply()
}

func TestReplyReader(t *testing.T) {
	for name, sample := range samples {
		for _, piece := range []int{1, 7, 1 << 20} {
			require.Equal(t, sample.want, readInPieces([]byte(sample.body), piece), "%s in pieces of %d", name, piece)
		}
	}
}

func TestReplyReaderKeepsLittleOfAHugeEvent(t *testing.T) {
	const n = 1 << 20
	huge := strings.Repeat("x", n)
	var r ReplyReader
	_, _ = r.Write([]byte(huge + "\n" + stream(`{"response":{"`+huge+`":"`+huge+`","deep":`+
		strings.Repeat("[", n)+strings.Repeat("]", n)+`,"usage":{"output_tokens":7}}}`)))
	require.EqualValues(t, 7, r.Reply().GeneratedTokens)
	require.Less(t, cap(r.events.name), 96)
}

// plainEvents is the twin of eventSplitter, with the whole stream in hand.
func plainEvents(text string) (events []string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	var data []string
	for _, line := range lines[:len(lines)-1] {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimPrefix(name, "\ufeff") == "data" {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if line == "" && data != nil {
			events, data = append(events, strings.Join(data, "\n")), nil
		}
	}
	return events
}

func FuzzReplyReader(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample.body), uint8(2))
	}
	f.Add([]byte("data\rdata:  a\r\r:\n\ndata:b"), uint8(0))
	f.Add([]byte(`[[[[[[[{"a":[{"b":1},2],"c":true},{}],"\""]]]]]]`), uint8(0))
	f.Fuzz(func(t *testing.T, body []byte, size uint8) {
		piece := int(size) + 1
		require.Equal(t, readInPieces(body, len(body)+1), readInPieces(body, piece))

		var splitter eventSplitter
		var events []string
		var data []byte
		for p := range slices.Chunk(body, piece) {
			splitter.write(p, func(p []byte) { data = append(data, p...) }, func() { events, data = append(events, string(data)), nil })
		}
		require.Equal(t, plainEvents(string(body)), events)
	})
}
