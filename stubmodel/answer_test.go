package stubmodel

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
	"github.com/loopbench/loopbench/tokencount"
)

const pathSchema = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`

// offered is two tools, and toolRound a call with its result, in each API's spelling.
var (
	offered = map[string]string{
		chatPath:      `"tools":[{"type":"function","function":{"name":"read","parameters":` + pathSchema + `}},{"type":"function","function":{"name":"list"}}]`,
		responsesPath: `"tools":[{"type":"web_search"},{"type":"function","name":"read","parameters":` + pathSchema + `},{"type":"function","name":"list"}]`,
		messagesPath:  `"tools":[{"name":"read","input_schema":` + pathSchema + `},{"name":"list","input_schema":{"type":"object"}}]`,
	}
	toolRound = map[string]string{
		chatPath: `{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"read","arguments":"{}"}}]},` +
			`{"role":"tool","tool_call_id":"c","content":"text"}`,
		responsesPath: `{"type":"reasoning","summary":[]},{"type":"function_call","call_id":"c","name":"read","arguments":"{}"},` +
			`{"type":"function_call_output","call_id":"c","output":"text"}`,
		messagesPath: `{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"read","input":{}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"text"}]}`,
	}
)

func TestWhenAToolIsCalled(t *testing.T) {
	stub := newStub(t, Config{Delay: NoDelay, ToolRounds: 2})
	for path, choices := range map[string][3]string{
		chatPath:      {`"none"`, `"required"`, `{"type":"function","function":{"name":"list"}}`},
		responsesPath: {`"none"`, `"required"`, `{"type":"function","name":"list"}`},
		messagesPath:  {`{"type":"none"}`, `{"type":"any"}`, `{"type":"tool","name":"list"}`},
	} {
		once := hello + "," + toolRound[path]
		twice := once + "," + toolRound[path]
		for _, c := range []struct{ history, choice, want string }{
			{hello, "null", "read"},
			{once, "null", "read"},
			{twice, "null", ""},
			{twice + "," + hello, "null", "read"},
			{hello, choices[0], ""},
			{twice, choices[1], "read"},
			{twice, choices[2], "list"},
		} {
			reply := post(stub, path, request(path, c.history, offered[path], `"tool_choice":`+c.choice)).Body.String()
			_, called, _ := strings.Cut(reply, `"name":"`)
			called, _, _ = strings.Cut(called, `"`)
			assert.Equal(t, c.want, called, "%s %+v: %s", path, c, reply)
			assert.NotContains(t, reply, `"message":"`, "an error")
		}
	}
	stored := request(responsesPath, `{"type":"function_call_output","call_id":"c","output":""}`, offered[responsesPath], `"previous_response_id":"r"`)
	assert.Contains(t, post(stub, responsesPath, stored).Body.String(), "output_text", "a stored conversation must end")
}

func TestGeneratedText(t *testing.T) {
	texts := func(seed uint64) (texts []string) {
		stub := newStub(t, Config{Delay: NoDelay, Seed: seed, ReplyTokens: 500})
		for range 2 {
			reply := ask(t, stub, chatPath, request(chatPath, hello))
			assert.Equal(t, 500, reply.Usage.Completion)
			texts = append(texts, reply.Choices[0].Message.Content)
		}
		return texts
	}
	first := texts(1)
	assert.Equal(t, first, texts(1))
	assert.NotEqual(t, first, texts(2))
	assert.NotEqual(t, first[0], first[1])

	for _, name := range []string{"o200k_base", "cl100k_base"} {
		encoding, err := tokencount.Load(name)
		require.NoError(t, err)
		for _, word := range words {
			assert.Equal(t, 2, encoding.Count(word+" "+word), word)
		}
	}
}

func TestTokenLimitTruncates(t *testing.T) {
	stub := newStub(t, Config{Delay: NoDelay})
	reply := ask(t, stub, chatPath, request(chatPath, hello, `"max_completion_tokens":5`))
	assert.Len(t, strings.Fields(reply.Choices[0].Message.Content), 5)
	assert.Equal(t, 5, reply.Usage.Completion)
	assert.Equal(t, "length", reply.Choices[0].FinishReason)
	assert.Contains(t, post(stub, messagesPath, request(messagesPath, hello, `"max_tokens":5`)).Body.String(), `"stop_reason":"max_tokens"`)
	assert.Contains(t, post(stub, responsesPath, request(responsesPath, hello, `"max_output_tokens":5`)).Body.String(), `"status":"incomplete"`)
}

func TestTranscriptIsPlayedByTurn(t *testing.T) {
	for from, round := range toolRound {
		transcript := "\ufeff" + request(from, hello+","+round+`,{"role":"assistant","content":"All done."}`)
		stub := newStub(t, Config{Delay: NoDelay, Transcript: []byte(transcript)})
		first := ask(t, stub, chatPath, request(chatPath, hello)).Choices[0]
		require.Len(t, first.Message.ToolCalls, 1, from)
		assert.Equal(t, "c", first.Message.ToolCalls[0].ID)
		assert.Equal(t, "tool_calls", first.FinishReason)
		for path, round := range toolRound {
			assert.Contains(t, post(stub, path, request(path, hello+","+round)).Body.String(), "All done.")
			assert.Contains(t, post(stub, path, request(path, hello+","+round+","+round)).Body.String(), `"name":"read"`, "it starts over")
		}
	}
}

func TestBrokenArgumentsStayValidJSON(t *testing.T) {
	stub := newStub(t, Config{Delay: NoDelay, Transcript: []byte(`{"role":"assistant","function_call":{"name":"f","arguments":"{oops"}}`)})
	call := ask(t, stub, chatPath, request(chatPath, hello)).Choices[0].Message.ToolCalls[0]
	assert.Equal(t, "{oops", call.Function.Arguments)
	assert.NotEmpty(t, call.ID)
	assert.Contains(t, post(stub, messagesPath, request(messagesPath, hello)).Body.String(), `"input":{}`)
}

func TestRealTranscriptsPlay(t *testing.T) {
	files := realdata.Transcripts(t)
	for _, file := range files {
		transcript, err := os.ReadFile(file)
		require.NoError(t, err)
		stub := newStub(t, Config{Delay: NoDelay, Transcript: transcript})
		assert.Positive(t, ask(t, stub, chatPath, request(chatPath, hello)).Usage.Completion, file)
		for kind, path := range map[string]string{".chat.": chatPath, ".anthropic.": messagesPath, ".responses.": responsesPath} {
			if strings.Contains(file, kind) {
				reply := post(stub, path, string(transcript))
				assert.Equal(t, 200, reply.Code, "%s: %.300s", file, reply.Body)
			}
		}
	}
}

func TestSampleArguments(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"string"}`:                                             `"stub"`,
		`{"type":["null","string"]}`:                                    `"stub"`,
		`{"type":"integer","minimum":3}`:                                `3`,
		`{"type":"number","maximum":0.5}`:                               `0.5`,
		`{"type":"boolean"}`:                                            `false`,
		`{"enum":["a","b"]}`:                                            `"a"`,
		`{"const":[ 1 ]}`:                                               `[1]`,
		`{"type":"string","default":"x"}`:                               `"x"`,
		`{"anyOf":[{"type":"integer"},{"type":"null"}]}`:                `1`,
		`{"type":"array","minItems":2,"items":{"$ref":"#/$defs/path"}}`: `[{"path":"stub"},{"path":"stub"}]`,
		`true`: `"stub"`,
	} {
		schema := fmt.Sprintf(`{"$defs":{"path":%s},"type":"object","properties":{"p":%s,"optional":{}},"required":["p"]}`, pathSchema, property)
		assert.Equal(t, `{"p":`+want+`}`, sampleArguments([]byte(schema)), property)
	}
}

func FuzzSampleArguments(f *testing.F) {
	f.Add(pathSchema)
	f.Add("")
	f.Add(`{"type":"string"}`)
	f.Add(`{"$ref":"#/$defs/a","$defs":{"a":{"type":"object","required":["x","x"],"properties":{"x":{"$ref":"#/$defs/a"}}}}}`)
	f.Add(`{"properties":{"a":{"type":"array","minItems":999999999999}},"required":["a"]}`)
	f.Fuzz(func(t *testing.T, schema string) {
		arguments := sampleArguments([]byte(schema))
		require.NoError(t, json.Unmarshal([]byte(arguments), new(struct{})), arguments)
		require.True(t, strings.HasPrefix(arguments, "{"))
	})
}
