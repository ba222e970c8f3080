package loop

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/corpus"
)

const (
	user      = `{"role":"user","content":"u"}`
	assistant = `{"role":"assistant","content":"a"}`
)

func TestARoundForEachReply(t *testing.T) {
	for transcript, want := range map[string][]int{
		user + assistant + user + user + assistant: {1, 4},
		user + assistant + user:                    {1},
		assistant + user + assistant:               {2},
		user + user:                                {1, 2},
		assistant:                                  {1},
	} {
		script := scriptOf(t, transcript, 0)
		assert.Equal(t, want, script.Ends, transcript)
		assert.Empty(t, script.Notes)

		script = scriptOf(t, transcript, 7)
		assert.Len(t, script.Ends, 7)
		assert.Contains(t, strings.Join(script.Notes, ""), "extended")
	}
	assert.Len(t, scriptOf(t, "", 0).Ends, generatedRounds)
}

func TestOtherAPIsBecomeChat(t *testing.T) {
	want := `[{"role":"system","content":"s"},` + user + `,
		{"role":"assistant","content":"why","tool_calls":[
			{"id":"1","type":"function","function":{"name":"f","arguments":"{}"}},
			{"id":"2","type":"function","function":{"name":"f","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"1","content":"r"},{"role":"tool","tool_call_id":"2","content":""},` + assistant + `]`
	for _, transcript := range []string{
		`{"system":"s","tools":[{"name":"f","input_schema":{}}],"messages":[` + user + `,
			{"role":"assistant","content":[{"type":"thinking","thinking":"why"},
				{"type":"tool_use","id":"1","name":"f","input":{}},{"type":"tool_use","id":"2","name":"f","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"r"},{"type":"tool_result","tool_use_id":"2"}]},` + assistant + `]}`,
		`{"instructions":"s","tools":[{"type":"web_search"},{"type":"function","name":"f","parameters":{}}],"input":[` + user + `,
			{"type":"reasoning","summary":[{"text":"why"}]},
			{"type":"function_call","call_id":"1","name":"f","arguments":"{}"},{"type":"function_call","call_id":"2","name":"f","arguments":"{}"},
			{"type":"function_call_output","call_id":"1","output":"r"},{"type":"function_call_output","call_id":"2","output":""},` + assistant + `]}`,
	} {
		script := scriptOf(t, transcript, 0)
		history, err := json.Marshal(script.History)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(history))
		assert.JSONEq(t, `[{"type":"function","function":{"name":"f","description":"","parameters":{}}}]`, string(script.Tools))
		assert.Equal(t, []int{2, 5}, script.Ends)
		assert.Len(t, script.Notes, 1)
	}
}

func TestKnownWorkload(t *testing.T) {
	script, err := FromPayload(100_000, 0)
	require.NoError(t, err)
	require.Len(t, script.History, 2+12)
	assert.Equal(t, []int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}, script.Ends)
	previews := map[string]bool{}
	for _, m := range script.History[2:] {
		var files []struct{ Preview string }
		require.NoError(t, json.Unmarshal([]byte(m.Text()), &files))
		require.Len(t, files, 50)
		for _, file := range files {
			require.Len(t, file.Preview, 2000)
			previews[file.Preview] = true
		}
	}
	assert.Len(t, previews, 50*12, "no preview repeats")
}

func TestHistoryIsBounded(t *testing.T) {
	_, err := FromPayload(10_000_000, 12)
	assert.ErrorIs(t, err, errTooLarge)

	c, err := corpus.Parse("test", []byte(`{"role":"user","content":"`+strings.Repeat("x", 1<<20)+`"}`+assistant))
	require.NoError(t, err)
	_, err = FromCorpus(c, MaxRounds)
	assert.ErrorIs(t, err, errTooLarge)
}

func TestParsePayload(t *testing.T) {
	for text, want := range map[string]int{"100k": 100_000, "100KB": 100_000, "1.5m": 1_500_000, "7": 7, "": 0, "k": 0, "-1": 0, "NaN": 0, "1g": 0, "51m": 0} {
		got, err := ParsePayload(text)
		assert.Equal(t, want, got, text)
		assert.Equal(t, want == 0, err != nil, text)
	}
}

func FuzzParsePayload(f *testing.F) {
	for _, seed := range []string{"100k", "1e300m", "inf", "0x1p4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := ParsePayload(text); err == nil {
			require.True(t, n >= 1 && n <= maxHistory, n)
		}
	})
}

func FuzzFromCorpus(f *testing.F) {
	f.Add(user+assistant, uint8(3))
	f.Add(`{"input":[{"type":"function_call","call_id":"1"},{"type":"reasoning"}]}`, uint8(4))
	f.Add(`{"system":"s","messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"1"}]}]}`, uint8(0))
	f.Fuzz(func(t *testing.T, transcript string, rounds uint8) {
		c, err := corpus.Parse("test", []byte(transcript))
		if err != nil {
			return
		}
		if script, err := FromCorpus(c, int(rounds%8)); err == nil {
			require.IsIncreasing(t, append([]int{0}, script.Ends...))
			require.LessOrEqual(t, script.Ends[len(script.Ends)-1], len(script.History))
		}
	})
}
