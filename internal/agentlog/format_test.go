package agentlog

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRecognize(t *testing.T) {
	long := strings.Repeat("x", 2*headBytes)
	for _, test := range []struct {
		head string
		want Format
	}{
		{`{"type":"session","id":"s","timestamp":"2026-03-01T10:00:00Z","cwd":"/"}`, Pi},
		{`{"type":"message","timestamp":1,"message":{"role":"user"}}`, Pi},
		{`{"timestamp":"2026-03-01T10:00:00Z","type":"session_meta","payload":{"x":"` + long, Codex},
		{`{"parentUuid":null,"isSidechain":false,"message":{"content":"` + long, ClaudeCode},
		{`{"type":"new-kind"}` + "\r\n" + `{"type":"summary","leafUuid":"u"}`, ClaudeCode},
		{`{"type":"summary","build":1,"model":2}`, ""},
		{`{"type":"session","id":"s","model":2}`, ""},
		{`{"type":"message","role":"user","timestamp":1,"content":"hi"}`, ""},
		{`{"messages":[` + "\n  " + `{"type":"queue-operation"}]}`, ""},
		{"round,model_ms\n1,2", ""},
	} {
		assert.Equal(t, test.want, Recognize([]byte(test.head)), "%.70s", test.head)
	}
}
