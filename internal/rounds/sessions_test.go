package rounds_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/internal/rounds/round"
)

var logEpoch = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// logLine returns a line that was written the given number of seconds into a session.
func logLine(at int, kind, members string, args ...any) string {
	stamp := logEpoch.Add(time.Duration(at) * time.Second).Format(time.RFC3339)
	return fmt.Sprintf(`{"timestamp":%q,"type":%q,`, stamp, kind) + fmt.Sprintf(members, args...) + "}\n"
}

// In the lines of Claude Code, the uuid is the time. A parent of -1 is one that the log does not have.
func claudeUser(at, parent int, content string) string {
	return logLine(at, "user", `"sessionId":"s","uuid":"%d","parentUuid":"%d","message":{"role":"user","content":%s}`,
		at, parent, content)
}

func claudeResult(at, parent int, id, text string) string {
	return claudeUser(at, parent, fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%q}]`, id, text))
}

// claudeReply has a call of the tool, whose name is also the call's id.
func claudeReply(at, parent int, id, tool string, read, output int) string {
	return logLine(at, "assistant", `"sessionId":"s","uuid":"%d","parentUuid":"%d","message":{"role":"assistant",`+
		`"id":%q,"model":"m","content":[{"type":"tool_use","id":%q,"name":%[4]q}],"usage":{"input_tokens":1,`+
		`"cache_creation_input_tokens":9,"cache_read_input_tokens":%d,"output_tokens":%d}}`, at, parent, id, tool, read, output)
}

// withMembers adds members to each line.
func withMembers(members string, lines ...string) string {
	return strings.ReplaceAll(strings.Join(lines, ""), "}\n", ","+members+"}\n")
}

func codexItem(at int, item string) string { return logLine(at, "response_item", `"payload":%s`, item) }
func codexHeader(at int, members string) string {
	return logLine(at, "session_meta", `"payload":{%s}`, members)
}

func codexCount(at, last, total int) string {
	const usage = `{"input_tokens":%d,"cached_input_tokens":0,"output_tokens":1}`
	return logLine(at, "event_msg",
		`"payload":{"type":"token_count","info":{"last_token_usage":`+usage+`,"total_token_usage":`+usage+`}}`, last, total)
}

func codexRecord(at, prompt int) string {
	return logLine(at, "token_usage_record",
		`"payload":{"usage":{"input_tokens":%d,"cached_input_tokens":0,"output_tokens":1}}`, prompt)
}

const (
	codexAsk    = `{"type":"message","role":"user","content":"go"}`
	codexAnswer = `{"type":"message","role":"assistant","content":"done"}`
	codexCall   = `{"type":"function_call","call_id":"c","name":"sh","arguments":"{}"}`
	codexOutput = `{"type":"function_call_output","call_id":"c","output":"ok"}`
)

func piReply(sent, at int, stop, usage string) string {
	return logLine(at, "message", `"message":{"role":"assistant","model":"m","content":[],"timestamp":%d,`+
		`"stopReason":%q,"usage":{%s}}`, logEpoch.UnixMilli()+1000*int64(sent), stop, usage)
}

var (
	piHeader = logLine(0, "session", `"id":"p","cwd":"/"`)
	piAsk    = logLine(0, "message", `"message":{"role":"user","content":"go"}`)

	claudeStart = claudeUser(0, -1, `"go"`) + claudeReply(2, 0, "m1", "a", 0, 5) + claudeResult(3, 2, "a", "ok")
	claudeNext  = claudeReply(7, 3, "m2", "b", 10, 6)
	codexStart  = codexHeader(0, `"id":"x"`) + codexItem(0, codexAsk)
	codexRounds = []string{"x: model 2 tool 3, 100/0/0/1", "x: model 4, 200/0/0/1 idle 5"}
)

// describe gives a round's run, its times, its prompt, read, written and generated tokens, and what else is set.
func describe(r *round.Round) string {
	text := r.Run + ":"
	for _, t := range r.Times {
		text += fmt.Sprint(" ", t.Phase, " ", t.Seconds)
	}
	text += fmt.Sprintf(", %d/%d/%d/%d", r.PromptTokens, r.CachedTokens, r.CacheWriteTokens, r.CompletionTokens)
	for _, field := range []struct {
		isSet bool
		text  string
	}{
		{r.Idle > 0, fmt.Sprint(" idle ", r.Idle)}, {r.Compacted, " cut"}, {!r.CacheKnown, " cache unknown"},
		{r.ThinkingChanged, " other thinking"}, {r.LongLived, " long-lived"},
		{r.HasCost, fmt.Sprint(" $", r.Cost)}, {r.File > 0, fmt.Sprint(" file ", r.File)},
	} {
		if field.isSet {
			text += field.text
		}
	}
	return text
}

func readLogs(t *testing.T, texts ...string) (described []string, warnings string, err error) {
	var paths []string
	dir := t.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, string(rune('a'+i))))
		require.NoError(t, os.WriteFile(paths[i], []byte(text), 0o666))
	}
	var log round.Log
	_, err = rounds.Read(t.Context(), paths, rounds.Options{}, &log, func(r *round.Round) {
		described = append(described, describe(r))
	})
	return described, strings.Join(log.Warnings(), "\n"), err
}

var sessionTests = map[string]struct {
	files, want []string
	warning     string
}{
	"pi: costs, a retry, an abort, a compaction and the user's pause": {
		files: []string{piHeader + piAsk + piReply(1, 2, "error", `"input":0`) +
			piReply(4, 7, "stop", `"input":1,"cacheRead":2,"cacheWrite":3,"output":4,`+
				`"cost":{"total":10,"input":1,"cacheRead":2,"cacheWrite":3,"output":4}`) +
			logLine(9, "compaction", `"summary":"so far","usage":{"input":7}`) +
			piReply(10, 11, "aborted", "") + piAsk + piReply(604, 606, "aborted", `"input":5,"cacheRead":0`)},
		want: []string{
			"p, line 5:, 7/0/0/0 cache unknown", "p: model 3 retry 1, 6/2/3/4 ${10 1 2 3}",
			"p: model 2, 5/0/0/0 idle 600 cut",
		},
	},
	"pi: a fork, and a format from the future": {
		files: []string{
			piHeader + piReply(0, 1, "stop", `"input":1,"cacheRead":0`),
			logLine(5, "session", `"id":"q","cwd":"/","version":9`) + piReply(0, 1, "stop", `"input":1,"cacheRead":0`) +
				piReply(6, 8, "stop", `"input":2,"cacheRead":0`),
		},
		want:    []string{"p: model 1, 1/0/0/0", "p: model 2, 2/0/0/0 idle 6"},
		warning: "b:1: pi's format 9 is newer",
	},
	"Claude Code: a reply over several lines, with a result in between": {
		files: []string{claudeStart + claudeReply(4, 3, "m1", "b", 0, 50) + claudeResult(9, 4, "b", "ok")},
		want:  []string{"s: model 4 tool 5, 10/0/9/50"},
	},
	"Claude Code: waiting for the user is no phase": {
		files: []string{claudeUser(0, -1, `"go"`) +
			claudeReply(1, 0, "m1", "AskUserQuestion", 0, 1) + claudeResult(100, 1, "AskUserQuestion", "yes") +
			claudeReply(102, 100, "m2", "a", 0, 1) + claudeResult(200, 102, "a", "The user doesn't want to proceed") +
			claudeUser(300, 200, `"again"`) + claudeReply(303, 300, "m3", "b", 0, 1) +
			withMembers(`"toolUseResult":{"durationMs":4000}`, claudeResult(900, 303, "b", "ok"))},
		want: []string{"s: model 1, 10/0/9/1", "s: model 2, 10/0/9/1 idle 100", "s: model 3 tool 4, 10/0/9/1 idle 200"},
	},
	"Claude Code: a retry, a notice and a compaction": {
		files: []string{claudeStart + logLine(4, "system", `"subtype":"compact_boundary"`) +
			logLine(5, "system", `"subtype":"api_error","retryInMs":1000`) + claudeNext +
			logLine(8, "assistant", `"message":{"role":"assistant","model":"<synthetic>","content":"No response."}`)},
		want: []string{"s: model 2 tool 1, 10/0/9/5", "s: model 1 retry 2, 20/10/9/6 idle 6 cut"},
	},
	"Claude Code: a rewind": {
		files: []string{claudeStart + claudeNext + claudeUser(20, 3, `"no"`) + claudeReply(21, 20, "m3", "c", 10, 1)},
		want:  []string{"s: model 2 tool 1, 10/0/9/5", "s: model 4, 20/10/9/6 idle 3", "s: model 1, 20/10/9/1 idle 17 cut"},
	},
	"Claude Code: sub-agents at once in the session's file": {
		files: []string{claudeStart + withMembers(`"isSidechain":true`,
			claudeUser(10, -1, `"one"`), claudeUser(11, -1, `"two"`),
			claudeReply(12, 10, "x", "c", 0, 1), claudeReply(13, 11, "y", "d", 0, 1), claudeReply(14, 12, "x", "e", 0, 2))},
		want: []string{"s: model 2 tool 1, 10/0/9/5", "agent-10: model 4, 10/0/9/2", "agent-11: model 2, 10/0/9/1"},
	},
	"Claude Code: sub-agents in other files, of which one is missing": {
		files: []string{
			withMembers(`"toolUseResult":{"agentId":"here"}`, claudeStart) +
				withMembers(`"toolUseResult":{"agentId":"gone"}`, claudeResult(4, 3, "z", "ok")),
			withMembers(`"isSidechain":true,"agentId":"here"`, claudeUser(10, -1, `"one"`), claudeReply(12, 10, "x", "c", 0, 1)),
		},
		want:    []string{"s: model 2 tool 1, 10/0/9/5", "agent-here: model 2, 10/0/9/1 file 1"},
		warning: "a:4: the calls of a sub-agent are not counted",
	},
	"Claude Code: a session that is resumed twice, and an empty file": {
		files: []string{claudeStart, "", claudeStart + claudeNext, claudeStart + claudeReply(9, 3, "m3", "c", 10, 1)},
		want: []string{
			"s: model 2 tool 1, 10/0/9/5", "s: model 4, 20/10/9/6 idle 3", "s: model 6, 20/10/9/1 file 2",
		},
		warning: "b: skipped an empty file",
	},
	"Claude Code: repeated, unknown and unfinished lines": {
		files: []string{claudeStart + claudeStart + `{"type":"mood"}` + "\n" + claudeNext[:90]},
		want:  []string{"s: model 2 tool 1, 10/0/9/5"}, warning: "a:8: the last line is cut short",
	},
	"an unknown line that holds a bill": {
		files: []string{claudeStart + `{"type":"advisor","usage":{}}`},
		want:  []string{"s: model 2 tool 1, 10/0/9/5"}, warning: `a:4: skipped a line of type "advisor"`,
	},
	"Codex: usage after the items, and repeated": {
		files: []string{codexStart + codexItem(2, codexCall) + codexCount(2, 100, 100) + codexItem(5, codexOutput) +
			codexCount(6, 100, 100) + codexItem(9, codexAnswer) + codexCount(9, 200, 300) + codexCount(99, 0, 300)},
		want: codexRounds,
	},
	"Codex: usage after the results": {
		files: []string{codexStart + codexItem(2, codexCall) + codexItem(5, codexOutput) + codexCount(5, 100, 100) +
			codexItem(9, codexAnswer) + codexCount(9, 200, 300)},
		want: codexRounds,
	},
	"Codex: usage before the items": {
		files: []string{codexStart + codexCount(2, 100, 100) + codexItem(5, codexCall) + codexItem(5, codexOutput) +
			codexCount(9, 200, 300) + codexItem(9, codexAnswer)},
		want: codexRounds,
	},
	"Codex: usage in both a record and an event": {
		files: []string{codexStart + codexItem(2, codexCall) + codexRecord(2, 100) + codexItem(5, codexOutput) +
			codexCount(5, 100, 100) + codexItem(9, codexAnswer) + codexCount(9, 200, 300) + codexRecord(9, 200)},
		want: codexRounds,
	},
	"Codex: a fork before its source, and a command that waited for permission": {
		files: []string{
			codexHeader(50, `"id":"y","forked_from_id":"x"`) + codexHeader(50, `"id":"x"`) + codexItem(50, codexAsk) +
				codexItem(50, codexAnswer) + codexCount(50, 100, 100) +
				codexItem(60, codexAsk) + codexItem(61, codexCall) + codexCount(61, 200, 300) +
				codexItem(99, strings.Replace(codexOutput, "ok", `Wall time: 0.5 seconds\nOutput:\n`, 1)),
			codexStart + codexItem(2, codexAnswer) + codexCount(2, 100, 100),
		},
		want: []string{"y: model 1 tool 0.5, 200/0/0/1", "x: model 2, 100/0/0/1 file 1"},
	},
	"Codex: another effort": {
		files: []string{codexStart + logLine(0, "turn_context", `"payload":{"effort":"low"}`) + codexCount(2, 100, 100) +
			logLine(5, "turn_context", `"payload":{"effort":"high"}`) + codexItem(5, codexAsk) + codexCount(9, 200, 300)},
		want: []string{"x: model 2, 100/0/0/1", "x: model 4, 200/0/0/1 idle 5 other thinking"},
	},
	"Claude Code: another level of thinking": {
		files: []string{withMembers(`"thinkingMetadata":{"level":"none"}`, claudeStart) +
			withMembers(`"thinkingMetadata":{"level":"high"}`, claudeUser(5, 3, `"think"`)) + claudeReply(7, 5, "m2", "b", 10, 6)},
		want: []string{"s: model 2 tool 1, 10/0/9/5", "s: model 2, 20/10/9/6 idle 5 other thinking"},
	},
	"Codex: a reply that is still streaming": {
		files: []string{codexStart + codexItem(2, codexAnswer) + codexCount(2, 100, 100) + codexItem(3, codexCall)},
		want:  []string{"x: model 2, 100/0/0/1"}, warning: "a:5: skipped a reply that has no usage",
	},
	"Codex: no usage at all": {
		files: []string{codexStart + codexItem(2, codexAnswer)},
		want:  []string{"x: model 2, 0/0/0/0 cache unknown"}, warning: "a:3: the log gives no usage",
	},
}

func TestSessionLogs(t *testing.T) {
	for name, test := range sessionTests {
		t.Run(name, func(t *testing.T) {
			got, warnings, err := readLogs(t, test.files...)
			require.NoError(t, err)
			assert.Equal(t, test.want, got)
			assert.Contains(t, warnings, test.warning)
			assert.Equal(t, test.warning == "", warnings == "", warnings)
			assert.NotContains(t, warnings, "\n")
		})
	}
}

func TestSessionLogsHoweverTheyAreSaved(t *testing.T) {
	long := strings.Replace(claudeStart, `"go"`, `"`+strings.Repeat("x", 200<<10)+`"`, 1)
	long = strings.Replace(long, "{", `{"parentUuid":null,"isSidechain":false,`, 1)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, claudeStart)
	require.NoError(t, w.Close())
	for _, text := range []string{long, packed.String(), "\ufeff" + strings.ReplaceAll(claudeStart, "\n", "\r\n\r\n")} {
		got, warnings, err := readLogs(t, text)
		require.NoError(t, err)
		assert.Equal(t, []string{"s: model 2 tool 1, 10/0/9/5"}, got)
		assert.Empty(t, warnings)
	}
}

func TestSessionLogsThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		claudeStart + claudeNext[:90] + "\n" + claudeNext:   "a:4: not a whole JSON object",
		"[" + strings.TrimSpace(claudeNext) + "]":           "a:1: not a whole JSON object",
		claudeStart + piHeader:                              "a:4: found a line from pi in a log from Claude Code",
		claudeStart + claudeReply(5, 3, "m", "a", -1, 1):    `a:4: "cache_read_input_tokens" is -1`,
		piHeader + piReply(0, 1, "stop", `"input":"many"`):  `a:2: "input" is "many"`,
		piHeader + `{"type":"message","timestamp":"noon"}`:  `a:2: "timestamp" is "noon"`,
		piHeader + piAsk + piReply(0, 1, "aborted", ""):     "a: found no billed model call",
		codexStart + `{"type":"response_item","payload":1}`: `a:3: "payload" is 1; want an object`,
	} {
		_, _, err := readLogs(t, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestRealSessionLogs(t *testing.T) {
	type totals struct{ calls, prompt, cached, generated, cents int64 }
	for name, want := range map[string]totals{
		"pi":    {439, 47_526_750, 43_229_469, 83_156, 3033},
		"codex": {5, 71_213, 57_088, 1_627, 0},
	} {
		var got totals
		var log round.Log
		dollars, paths := 0.0, []string{realdata.Path(t, "sessions/"+name+".jsonl")}
		_, err := rounds.Read(t.Context(), paths, rounds.Options{}, &log, func(r *round.Round) {
			dollars += r.Cost.Total
			got = totals{got.calls + r.ModelCalls, got.prompt + r.PromptTokens, got.cached + r.CachedTokens,
				got.generated + r.CompletionTokens, int64(100*dollars + 0.5)}
		})
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
		assert.Empty(t, log.Warnings())
	}
}

func FuzzSessionLog(f *testing.F) {
	var seeds []string
	for _, test := range sessionTests {
		seeds = append(seeds, strings.Join(test.files, ""))
	}
	fuzzRead(f, seeds...)
}
