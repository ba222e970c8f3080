package provider

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func replyEvents(data ...string) string {
	return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"
}

var replySamples = map[string]struct {
	body string
	want ReplyFacts
}{
	"chat": {
		` {"id":"c","choices":[{"message":{"content":"\"usage\":{\"prompt_tokens\":1}\\"},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":90,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":64}}}`,
		ReplyFacts{ID: "c", PromptTokens: 90, CachedTokens: 64, GeneratedTokens: 7, Stopped: true, Complete: true},
	},
	"chat through a gateway": {
		`{"usage":{"prompt_tokens":90,"cache_read_input_tokens":64,"cache_creation_input_tokens":20}}`,
		ReplyFacts{PromptTokens: 90, CachedTokens: 64, Complete: true},
	},
	"responses": {
		`{"id":"r","error":null,"usage":{"input_tokens":90,"input_tokens_details":{"cached_tokens":64},"output_tokens":7}}`,
		ReplyFacts{ID: "r", PromptTokens: 90, CachedTokens: 64, GeneratedTokens: 7, Complete: true},
	},
	"messages, with usage in a tool's input": {
		`{"usage":{"input_tokens":6,"cache_read_input_tokens":64,"cache_creation_input_tokens":20,"output_tokens":7},
		"content":[{"type":"tool_use","id":"t","input":{"usage":{"input_tokens":1}}}]}`,
		ReplyFacts{PromptTokens: 90, CachedTokens: 64, GeneratedTokens: 7, Complete: true},
	},
	"nonsense counts": {`{"usage":{"prompt_tokens":-1,"completion_tokens":"7","input_tokens":1e99}}`, ReplyFacts{Complete: true}},
	"error in a 200":  {`{"error":{"message":"overloaded"}}`, ReplyFacts{Failed: true, Complete: true}},
	"chat stream, before any token": {
		replyEvents(`{"id":"c","choices":[{"delta":{"role":"assistant","content":"","refusal":null},"finish_reason":null}],"usage":null}`),
		ReplyFacts{ID: "c", Streamed: true},
	},
	"chat stream of a tool call": {
		"\ufeff" + replyEvents(`{"id":"c","choices":[{"delta":{"tool_calls":[{"function":{"name":"f"}}]}}]}`,
			`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`, `{"choices":[],"usage":{"prompt_tokens":90,"completion_tokens":7}}`, "[DONE]"),
		ReplyFacts{ID: "c", PromptTokens: 90, GeneratedTokens: 7, Streamed: true, HasToken: true, Stopped: true, Complete: true},
	},
	"responses stream, before any token": {
		replyEvents(`{"type":"response.created","response":{"id":"r","usage":null}}`, `{"type":"response.content_part.added","part":{"text":""}}`),
		ReplyFacts{ID: "r", Streamed: true},
	},
	"responses stream": {
		replyEvents(`{"delta":"Hi","type":"response.output_text.delta"}`,
			`{"type":"response.completed","response":{"id":"r","usage":{"input_tokens":90,"input_tokens_details":{"cached_tokens":64},"output_tokens":7}}}`),
		ReplyFacts{ID: "r", PromptTokens: 90, CachedTokens: 64, GeneratedTokens: 7, Streamed: true, HasToken: true, Stopped: true, Complete: true},
	},
	"messages stream, before any token": {
		replyEvents(`{"type":"message_start","message":{"id":"m","type":"message"}}`, `{"type":"ping"}`,
			`{"type":"content_block_start","content_block":{"type":"text","text":""}}`),
		ReplyFacts{ID: "m", Streamed: true},
	},
	"messages stream with CRLF": {
		strings.ReplaceAll("event: message_start\n"+replyEvents(
			`{"type":"message_start","message":{"usage":{"input_tokens":6,"cache_read_input_tokens":64,"cache_creation_input_tokens":20,"output_tokens":1}}}`,
			`{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"Hm"}}`,
			"{\"type\":\"message_delta\",\ndata:\"usage\":{\"input_tokens\":null,\"output_tokens\":7}}", `{"type":"message_stop"}`), "\n", "\r\n"),
		ReplyFacts{PromptTokens: 90, CachedTokens: 64, GeneratedTokens: 7, Streamed: true, HasToken: true, Stopped: true, Complete: true},
	},
	"error event": {replyEvents(`{"type":"response.failed"}`), ReplyFacts{Streamed: true, Failed: true, Complete: true}},
}

func replyFactsOf(body []byte, piece int) ReplyFacts {
	var r ReplyReader
	for p := range slices.Chunk(body, piece) {
		_, _ = r.Write(p)
	}
	return r.Facts()
}

func TestReplyReader(t *testing.T) {
	for name, sample := range replySamples {
		for _, piece := range []int{1, 7, 1 << 20} {
			require.Equal(t, sample.want, replyFactsOf([]byte(sample.body), piece), "%s in pieces of %d", name, piece)
		}
	}
}

func TestReplyReaderKeepsLittleOfAHugeEvent(t *testing.T) {
	const n = 1 << 20
	huge := strings.Repeat("x", n)
	var r ReplyReader
	_, _ = r.Write([]byte(huge + "\n" + replyEvents(`{"response":{"`+huge+`":"`+huge+`","deep":`+
		strings.Repeat("[", n)+strings.Repeat("]", n)+`,"usage":{"output_tokens":7}}}`)))
	require.EqualValues(t, 7, r.Facts().GeneratedTokens)
	require.Less(t, cap(r.scalars.path)+cap(r.scalars.token)+cap(r.scalars.levels)+cap(r.events.name), 4096)
}

// plainEvents is the twin of eventSplitter, with the whole stream in hand.
func plainEvents(stream string) (events []string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream), "\n")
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

// plainScalars is the twin of scalarScanner, for valid JSON.
func plainScalars(doc []byte, path string, depth int) (found []string) {
	cut := func(b []byte) string { return string(b[:min(len(b), maxScalarBytes)]) }
	if depth > maxScalarDepth {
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

func FuzzReplyReader(f *testing.F) {
	for _, sample := range replySamples {
		f.Add([]byte(sample.body), uint8(2))
	}
	f.Add([]byte("data\rdata:  a\r\r:\n\ndata:b"), uint8(0))
	f.Add([]byte(`[[[[[[[{"a":[{"b":1},2],"c":true},{}],"\""]]]]]]`), uint8(0))
	f.Fuzz(func(t *testing.T, body []byte, size uint8) {
		piece := int(size) + 1
		require.Equal(t, replyFactsOf(body, len(body)+1), replyFactsOf(body, piece))

		var splitter eventSplitter
		var scanner scalarScanner
		var events, scalars []string
		var data []byte
		for p := range slices.Chunk(body, piece) {
			splitter.write(p, func(p []byte) { data = append(data, p...) }, func() { events, data = append(events, string(data)), nil })
			scanner.write(p, func(path, value []byte, _ bool) { scalars = append(scalars, string(path)+"="+string(value)) })
		}
		require.Equal(t, plainEvents(string(body)), events)
		if doc := bytes.TrimSpace(body); json.Valid(body) && (doc[0] == '{' || doc[0] == '[') {
			require.Equal(t, plainScalars(doc, "", 0), scalars)
			require.True(t, scanner.done)
		}
	})
}
