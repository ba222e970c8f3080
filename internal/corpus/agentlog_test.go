package corpus

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/agentlog"
	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/realdata"
)

// outline returns each message as its role, its id as a result, and its text.
func outline(messages []chat.Message) (lines []string) {
	for _, m := range messages {
		lines = append(lines, strings.TrimSpace(m.Role+" "+m.ToolCallID)+": "+strings.ReplaceAll(m.Text(), `": `, `":`))
	}
	return lines
}

// requireAccepted checks what providers ask of a history: results follow their calls, and only they may be empty.
func requireAccepted(t *testing.T, history []chat.Message) {
	var pending []chat.ToolCall
	for _, m := range history {
		if m.Role == "tool" {
			require.NotEmpty(t, pending)
			require.Equal(t, pending[0].ID, m.ToolCallID)
			pending = pending[1:]
			continue
		}
		require.Empty(t, pending)
		require.NotEmpty(t, m.Text())
		pending = m.ToolCalls
	}
	require.Empty(t, pending)
}

func TestEachAgentsLogTellsTheSameExchange(t *testing.T) {
	want := outline(load(t, "../agentlog/testdata/reference-chat.json").Messages)
	for _, name := range []string{"pi", "claude-code", "codex-rollout"} {
		c := load(t, "../agentlog/testdata/"+name+".jsonl")
		assert.Equal(t, want, outline(c.Messages), name)
		assert.Empty(t, c.Notes, name)
	}
}

func TestMessagesWithOneIDAreOneReply(t *testing.T) {
	c := load(t, "../agentlog/testdata/claude-code-messages.jsonl")
	assert.Equal(t, []int{3, 4}, Turns(c.Messages))
	assert.Equal(t, "I will look.\n"+`stock {"room":"cellar"}`, c.Messages[1].Text())

	const (
		call   = `{"id":"m","role":"assistant","content":[{"type":"tool_use","id":%q,"name":"ls","input":{}}]}`
		result = `{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]q,"content":%[1]q}]}`
	)
	c, err := Parse("", fmt.Appendf(fmt.Appendf(nil, call+result, "a"), call+result, "b"))
	require.NoError(t, err)
	assert.Equal(t, []string{"assistant: ls {}\nls {}", "tool a: a", "tool b: b"}, outline(chat.AsChatHistory(c.Messages)))
}

// claude returns a line of Claude Code's. The message is the user's unless it has an id.
func claude(uuid, parent, id, content, extra string) string {
	role := map[bool]string{true: "user", false: "assistant"}[id == ""]
	return fmt.Sprintf(`{"type":%q,"uuid":%q,"parentUuid":%q,"sessionId":"s","message":{"role":%[1]q,"id":%[4]q,"content":%s}%s}`+"\n",
		role, uuid, parent, id, content, extra)
}

func use(id string) string { return `[{"type":"tool_use","id":"` + id + `","name":"ls","input":{}}]` }
func result(id string) string {
	return `[{"type":"tool_result","tool_use_id":"` + id + `","content":"of ` + id + `"}]`
}

func codex(kind, payload string) string { return `{"type":"` + kind + `","payload":` + payload + "}\n" }
func codexTurn(text string) string {
	return codex("response_item", `{"type":"message","role":"user","content":"`+text+`"}`) +
		codex("event_msg", `{"type":"user_message"}`) +
		codex("response_item", `{"type":"message","role":"assistant","content":"re `+text+`"}`)
}

var awkwardLogs = map[string]struct {
	log  string
	want []string
	note string
}{
	"tools that ran at once are branches, and no result is lost": {
		claude("1", "", "", `"go"`, "") + claude("2", "1", "m", use("a"), "") + claude("3", "2", "m", use("b"), "") +
			claude("4", "3", "", result("b"), "") + claude("5", "2", "", result("a"), "") + claude("6", "5", "n", `"done"`, ""),
		[]string{"user: go", "assistant: ls {}\nls {}", "tool a: of a", "tool b: of b", "assistant: done"}, "",
	},
	"a rewind": {
		claude("1", "", "", `"go"`, "") + claude("2", "1", "m", `"ok"`, "") + claude("3", "2", "", `"left"`, "") +
			claude("4", "3", "n", use("a"), "") + claude("5", "4", "", result("a"), "") + claude("6", "2", "", `"right"`, ""),
		[]string{"user: go", "assistant: ok", "user: right"}, "last branch",
	},
	"commands that hang from one caveat are no rewind": {
		claude("1", "", "", `"Caveat: local"`, `,"isMeta":true`) + claude("2", "1", "", `"go"`, "") +
			claude("3", "2", "m", `"ok"`, "") + claude("4", "1", "", `"!ls"`, ""),
		[]string{"user: Caveat: local", "user: go", "assistant: ok", "user: !ls"}, "",
	},
	"a sub-agent": {
		claude("1", "", "", `"go"`, "") + claude("2", "1", "m", use("a"), "") +
			claude("3", "", "", `"sub"`, `,"isSidechain":true`) + claude("4", "3", "n", `"x"`, `,"isSidechain":true`) +
			claude("5", "4", "o", `"y"`, `,"isSidechain":true`) + claude("6", "2", "", result("a"), ""),
		[]string{"user: go", "assistant: ls {}", "tool a: of a"}, "without its sub-agents",
	},
	"a compaction, and a notice that no model wrote": {
		claude("1", "", "", `"go"`, "") + claude("2", "1", "m", `"API Error"`, `,"isApiErrorMessage":true`) +
			`{"type":"system","subtype":"compact_boundary","uuid":"3","parentUuid":null,"logicalParentUuid":"2"}` + "\n" +
			claude("4", "3", "", `"so far"`, `,"isCompactSummary":true`),
		[]string{"user: go", "user: so far"}, "compacted",
	},
	"a call with no result": {
		claude("1", "", "m", use("a"), ""), []string{"assistant: ls {}", "tool a: (no result was logged)"}, "no result",
	},
	"a result with no call": {claude("1", "0", "", result("a"), ""), []string{"user: of a"}, "whose call is not"},
	"an image":              {claude("1", "", "", `[{"type":"image"}]`, ""), []string{"user: (not text)"}, "images"},
	"unknown content": {
		claude("1", "", "", `[{"type":"smell"},{"type":"text","text":"go"}]`, ""), []string{"user: go"},
		`line 1: skipped content of type "smell"`,
	},
	"a last line that ends within a character": {
		claude("1", "", "", `"go"`, "") + `{"type":"user","message":{"content":"caf` + "\xc3", []string{"user: go"},
		"line 2: the last line is cut short",
	},
	"an aborted reply of pi's": {
		`{"type":"message","timestamp":1,"message":{"role":"assistant","stopReason":"aborted",` +
			`"content":[{"type":"text","text":"So"},{"type":"toolCall","id":"a","name":"ls"}]}}`,
		[]string{"assistant: So"}, "never ran",
	},
	"a rollback of Codex's": {
		codexTurn("a") + codexTurn("b") + codexTurn("c") +
			codex("event_msg", `{"type":"thread_rolled_back","num_turns":2}`) + codexTurn("d"),
		[]string{"user: a", "assistant: re a", "user: d", "assistant: re d"}, "last branch",
	},
	"Codex's other tools": {
		codex("session_meta", `{"id":"s","base_instructions":{"text":"Be brief."}}`) +
			codex("response_item", `{"type":"custom_tool_call","call_id":"a","name":"patch","input":"+x"}`) +
			codex("response_item", `{"type":"local_shell_call","call_id":"b","action":{"command":["ls"]}}`) +
			codex("response_item", `{"type":"function_call_output","call_id":"b","output":{"code":0}}`) +
			codex("response_item", `{"type":"custom_tool_call_output","call_id":"a","output":"ok"}`),
		[]string{"system: Be brief.", `assistant: patch {"input":"+x"}` + "\n" + `local_shell {"command":["ls"]}`,
			"tool a: ok", `tool b: {"code":0}`}, "",
	},
}

func TestAwkwardLogs(t *testing.T) {
	for name, test := range awkwardLogs {
		t.Run(name, func(t *testing.T) {
			c, err := Parse("log", []byte(test.log))
			require.NoError(t, err)
			assert.Equal(t, test.want, outline(c.Messages))
			assert.Contains(t, c.Note(1), test.note)
			assert.Equal(t, test.note == "", c.Note(1) == "", c.Note(1))
			requireAccepted(t, c.History(2*c.Len()-Head(c.Messages)))
		})
	}
}

func TestABrokenLogIsRefusedAtItsLine(t *testing.T) {
	good := claude("1", "", "", `"go"`, "")
	for log, want := range map[string]string{
		good + "\n" + good[:30] + "\n" + good:       "log:3:1: not a whole JSON object",
		good + claude("2", "1", "", "\"\xff\"", ""): "log:2:",
		`{"type":"summary","leafUuid":"1"}`:         "log:1:1: no messages in this log from Claude Code",
	} {
		_, err := Parse("log", []byte(log))
		assert.ErrorContains(t, err, want)
	}
}

func TestRealLogs(t *testing.T) {
	requireAccepted(t, load(t, realdata.Path(t, "sessions/codex.jsonl")).Messages)

	// The reference transcript was made from this log. It has "example" for names that the log hides otherwise.
	got := load(t, realdata.Path(t, "sessions/pi.jsonl")).Messages
	want := load(t, realdata.Path(t, "transcripts/coding-899.chat.json")).Messages
	require.Len(t, got, len(want))
	for i, m := range want {
		require.Equal(t, m.Role+m.ToolCallID, got[i].Role+got[i].ToolCallID, i)
		require.Len(t, got[i].ToolCalls, len(m.ToolCalls), i)
		if !strings.Contains(m.Text(), "example") {
			require.Equal(t, m.Text(), got[i].Text(), i)
		}
	}
}

func FuzzLog(f *testing.F) {
	for _, test := range awkwardLogs {
		f.Add([]byte(test.log))
	}
	paths, _ := filepath.Glob("../agentlog/testdata/*.jsonl")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := Parse("log", text); err == nil && agentlog.Recognize(text) != "" {
			requireAccepted(t, c.Messages)
		}
	})
}
