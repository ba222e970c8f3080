package prefix

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const marker = `"cache_control":{"type":"ephemeral"}`

func says(role, text string) string { return fmt.Sprintf(`{"role":%q,"content":%q}`, role, text) }
func user(text string) string       { return says("user", text) }
func agent(text string) string      { return says("assistant", text) }
func blocks(list ...string) string {
	return `{"role":"user","content":[` + strings.Join(list, ",") + `]}`
}
func block(text string) string  { return fmt.Sprintf(`{"type":"text","text":%q}`, text) }
func marked(text string) string { return fmt.Sprintf(`{"text":%q,%s,"type":"text"}`, text, marker) }

func chat(messages ...string) string { return `{"messages":[` + strings.Join(messages, ",") + `]}` }
func with(members, body string) string {
	return "{" + members + "," + body[1:]
}

var hello = chat(user("hi"))

func schema(parameters string) string {
	return with(`"tools":[{},{},{"type":"function","function":{"name":"f","parameters":`+parameters+`}}]`, hello)
}

const identical = "(identical)"

var comparisons = []struct{ name, old, cur, want string }{
	{"append", hello, chat(user("hi"), agent("a")), ""},
	{"rewind", chat(user("hi"), agent("a")), hello, ""},
	{"other settings", with(`"temperature":1`, hello), with(`"max_tokens":5,"tools":[]`, hello), identical},
	{"other spelling", chat(user("<é/>")), `{ "messages" : [ {"role": "user", "content": "\u003c\u00e9\/>"} ] }`, identical},
	{"timestamp", chat(says("system", "at 9"), user("hi")), chat(says("system", "at 10"), user("hi")), "messages[0].content"},
	{"shuffled schema", schema(`{"a":1,"b":2}`), schema(`{"b":2,"a":1}`), "tools[2].function.parameters"},
	{"a property named like the marker", schema(`{"cache_control":1}`), schema(`{"cache_control":2}`), "tools[2].function.parameters"},
	{"shuffled message", hello, chat(`{"content":"hi","role":"user"}`), "messages[0]"},
	{"tool added", with(`"tools":[{}]`, hello), with(`"tools":[{},{}]`, hello), "tools[1]"},
	{"tools removed", with(`"tools":[{}]`, hello), hello, "tools[0]"},
	{"tools come first", `{"messages":["a"],"system":"a","tools":[{"name":"a"}]}`, `{"messages":["b"],"system":"b","tools":[{"name":"b"}]}`, "tools[0].name"},
	{"then the system", `{"messages":["a"],"system":"a"}`, `{"messages":["b"],"system":"ab"}`, "system"},
	{"system block", with(`"system":[`+block("a")+","+block("b")+"]", hello), with(`"system":[`+block("a")+"]", hello), "system[1]"},
	{"system marked", with(`"system":"a"`, hello), with(`"system":[`+marked("a")+"]", hello), identical},
	{"tool marked", with(`"tools":[{"name":"f",`+marker+`}]`, hello), with(`"tools":[{"name":"f"}]`, hello), identical},
	{"marker moved", chat(blocks(marked("hi"))), chat(user("hi"), agent("a"), blocks(marked("more"))), ""},
	{"marked and changed", chat(user("hi"), agent("a")), chat(blocks(marked("ho")), agent("a")), "messages[0].content"},
	{"block changed", chat(blocks(block("a"), block("b"))), chat(blocks(block("a"), block("c"))), "messages[0].content[1].text"},
	{"last text grows", hello, chat(user("hi there")), ""},
	{"last message gains a block", hello, chat(blocks(block("hi"), marked("more"))), ""},
	{"earlier text grows", hello, chat(user("hi there"), agent("a")), "messages[0].content"},
	{"earlier message gains a block", chat(blocks(block("a")), "1"), chat(blocks(block("a"), block("b")), "1"), "messages[0].content[1]"},
	{"key added", chat(`{"role":"user"}`), chat(`{"role":"user","name":"n"}`), "messages[0].name"},
	{"key removed", chat(`{"id":"x","role":"user"}`), chat(`{"role":"user"}`), "messages[0].id"},
	{"a user's keys", chat(blocks(`{"input":{"text":1}}`)), chat(blocks(`{"input":{"text":2}}`)), "messages[0].content[0].input"},
	{"string input", `{"input":"abc"}`, `{"input":"xbc"}`, "input"},
	{"history inFlight by the provider", `{"input":"a"}`, `{"input":"b","previous_response_id":"r"}`, ""},
}

func verdict(c Change) string {
	if c.Identical {
		return identical + c.Break
	}
	return c.Break
}

func TestCompare(t *testing.T) {
	for _, c := range comparisons {
		require.Equal(t, c.want, verdict(compare(Parse([]byte(c.old)), Parse([]byte(c.cur)))), c.name)
	}
}

func TestResentCountsMessagesThatMoved(t *testing.T) {
	old := with(`"system":"s"`, chat(user("1"), agent("2"), user("3"), agent("4")))
	cur := with(`"system":"s"`, chat(user("3"), agent("4"), user("5")))
	want := Change{Resent: len(`"s"` + user("3") + agent("4")), Break: "messages[0].content"}
	require.Equal(t, want, compare(Parse([]byte(old)), Parse([]byte(cur))))
}

func TestResentCountsToolsThatMoved(t *testing.T) {
	const f, g = `{"name":"f"}`, `{"name":"g"}`
	old, cur := with(`"tools":[`+f+","+g+"]", hello), with(`"tools":[`+g+","+f+"]", hello)
	require.Equal(t, Change{Resent: len(f + g + user("hi")), Break: "tools[0].name"}, compare(Parse([]byte(old)), Parse([]byte(cur))))
}

// The plain twin compares what the messages say. Each request then spells them
// in a way of its own, which must not matter.
func TestCompareMatchesPlainComparison(t *testing.T) {
	texts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "<", "\"\\", "é\n", "cache_control"}), 1, 5)
	spell := func(t *rapid.T, said []string) *Prompt {
		var messages []string
		for _, text := range said {
			forms := []string{user(text), blocks(block(text)), blocks(block(text)[:len(block(text))-1] + "," + marker + "}")}
			messages = append(messages, rapid.SampledFrom(forms).Draw(t, "form"))
		}
		body := []byte(chat(messages...))
		var buf bytes.Buffer
		switch rapid.IntRange(0, 2).Draw(t, "style") {
		case 0:
			require.NoError(t, json.Indent(&buf, body, "", " "))
		case 1:
			json.HTMLEscape(&buf, body)
		default:
			buf.Write(body)
		}
		return Parse(buf.Bytes())
	}
	plain := func(old, cur []string) string {
		for i := range min(len(old), len(cur)) {
			if i == len(old)-1 && i == len(cur)-1 && old[i] != cur[i] && strings.HasPrefix(cur[i], old[i]) {
				return ""
			}
			if old[i] != cur[i] {
				return fmt.Sprintf("messages[%d].content", i)
			}
		}
		if len(old) == len(cur) {
			return identical
		}
		return ""
	}
	rapid.Check(t, func(t *rapid.T) {
		old := texts.Draw(t, "old")
		kept := rapid.IntRange(0, len(old)).Draw(t, "kept")
		cur := append(old[:kept:kept], texts.Draw(t, "added")...)
		cur = cur[:rapid.IntRange(max(kept, 1), len(cur)).Draw(t, "length")]
		got := verdict(compare(spell(t, old), spell(t, cur)))
		require.Equal(t, plain(old, cur), strings.TrimSuffix(got, "[0].text"))
	})
}

func FuzzCompare(f *testing.F) {
	for _, c := range comparisons {
		f.Add([]byte(c.old), []byte(c.cur))
	}
	f.Fuzz(func(t *testing.T, a, b []byte) {
		old, cur := Parse(a), Parse(b)
		if old == nil || cur == nil {
			return
		}
		var tracker Tracker[int]
		tracker.Observe(old, false)
		tracker.Observe(cur, false)
		c := compare(old, cur)
		require.LessOrEqual(t, c.Resent, len(b))
		require.Regexp(t, `^[a-z_]*(\[\d+\]|\.[a-z_]+)*$`, c.Break)
		if old.Continues+cur.Continues == "" {
			require.Equal(t, c.Identical, compare(cur, old).Identical)
		}

		var spaced bytes.Buffer
		if json.Indent(&spaced, b, "", " ") == nil {
			require.Equal(t, c.Break, compare(old, Parse(spaced.Bytes())).Break, "white space changes nothing")
		}
	})
}
