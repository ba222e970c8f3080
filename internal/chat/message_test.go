package chat

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A MarshalJSON method would slow every baseline, and so inflate every speed-up.
func TestAMessageIsAPlainStruct(t *testing.T) {
	assert.NotImplements(t, (*json.Marshaler)(nil), new(Message))
}

func TestMarkedMessages(t *testing.T) {
	for given, want := range map[string]string{
		`{"role":"tool","content":"a","tool_call_id":"c"}`: `{"role":"tool","content":"a p2","tool_call_id":"cp2"}`,

		`{"type":"function_call","call_id":"c","name":"f","arguments":"{\"a\":1}"}`: `{"type":"function_call","call_id":"cp2","name":"f","arguments":"{\"a\":1,\"p2\":0}"}`,

		`{"role":"assistant","content":[{"type":"tool_use","id":"c","input":{}}]}`: `{"role":"assistant","content":[{"type":"tool_use","id":"cp2","input":{"p2":0}}]}`,

		`{"role":"user","content":[{"type":"image","data":"AA"}]}`: `{"role":"user","content":[{"type":"image","data":"AA"}],"p2":0}`,
	} {
		var transcript Transcript
		require.NoError(t, transcript.Add([]byte(given), rawjson.Extent{Start: 0, End: len(given)}))
		original := transcript.Messages[0]
		clone := original.Clone()
		got, err := Verbatim(original.Marked("p2")).MarshalJSON()
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
		assert.Equal(t, clone, original)
	}
}
