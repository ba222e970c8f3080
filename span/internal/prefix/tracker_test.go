package prefix

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
)

// observe returns, for each body, its conversation's number and its verdict.
func observe(bodies ...string) (got []string) {
	var tracker Tracker[int]
	conversations := 0
	for _, body := range bodies {
		c, change := tracker.Observe(Parse([]byte(body)), false)
		if c.Value == 0 {
			conversations++
			c.Value = conversations
		}
		tracker.Release(c, fmt.Sprint("reply", len(got)))
		got = append(got, strings.TrimSpace(fmt.Sprint(c.Value, " ", verdict(change))))
	}
	return got
}

func numbered(word string, n int) (text string) {
	for i := range n {
		text += fmt.Sprint(word, i, " ")
	}
	return text
}

func TestConversations(t *testing.T) {
	sys, a, b, ok := says("system", "be brief"), user("task a"), user("task b"), agent("ok")
	long := numbered("file", 200)
	for name, c := range map[string]struct{ bodies, want []string }{
		"sub-agents with one system prompt": {
			[]string{chat(sys, a), chat(sys, b), chat(sys, a, ok, user("1")), chat(sys, b, ok, user("1")), chat(sys, a, ok, user("x"), ok, user("2"))},
			[]string{"1", "2", "1", "2", "1 messages[3].content"},
		},
		"sub-agents with one preamble": {
			[]string{chat(user(long), a), chat(user(long), b), chat(user(long), a, ok), chat(user(long), b, ok)},
			[]string{"1", "2", "1", "2"},
		},
		"tasks from one template": {[]string{chat(user(long + "a")), chat(user(long + "b"))}, []string{"1", "2"}},
		"one question to two agents": {
			[]string{chat(says("system", long), a), chat(says("system", numbered("rule", 99)), a), chat(says("system", long), a, ok)},
			[]string{"1", "2", "1"},
		},
		"timestamp in the system prompt": {
			[]string{chat(says("system", "at 9"), a), chat(says("system", "at 10"), a), chat(says("system", "at 11"), a, ok)},
			[]string{"1", "1 messages[0].content", "1 messages[0].content"},
		},
		"a time at one end of the system prompt and an id at the other": {
			[]string{chat(says("system", "9:59 "+long+"id=a7f"), a), chat(says("system", "10:00 "+long+"id=c0e"), a)},
			[]string{"1", "1 messages[0].content"},
		},
		"a system prompt that is only a time": {
			[]string{with(`"system":"09:59:58"`, hello), with(`"system":"10:00:01"`, hello)},
			[]string{"1", "1 system"},
		},
		"one question to two agents of as many words": {
			[]string{chat(says("system", long), a), chat(says("system", numbered("rule", 200)), a)},
			[]string{"1", "2"},
		},
		"timestamp in the first message": {[]string{chat(user("at 9: go")), chat(user("at 10: go"), ok, b)}, []string{"1", "1 messages[0].content"}},
		"history in one message": {
			[]string{chat(user("at 9 " + long)), chat(user("at 9 " + long + "more")), chat(user("at 10 " + long + "more still"))},
			[]string{"1", "1", "1 messages[0].content"},
		},
		"oldest turns dropped": {
			[]string{chat(sys, a, agent("1"), user("2"), agent("3")), chat(sys, user("2"), agent("3"), user("4"))},
			[]string{"1", "1 messages[1].content"},
		},
		"marker moved off the only message": {[]string{chat(blocks(marked("task a"))), chat(a, ok, blocks(marked("1")))}, []string{"1", "1"}},
		"the same task run again":           {[]string{chat(a), chat(a, ok, b), chat(a), chat(a, ok, b)}, []string{"1", "1", "2", "2"}},
		"another model":                     {[]string{with(`"model":"x"`, hello), with(`"model":"y"`, hello)}, []string{"1", "2"}},
		"history inFlight by the provider": {
			[]string{`{"input":"a","instructions":"i"}`, `{"input":"b"}`, `{"input":"c","instructions":"j","previous_response_id":"reply0"}`},
			[]string{"1", "2", "1 instructions"},
		},
	} {
		require.Equal(t, c.want, observe(c.bodies...), name)
	}
}

func TestSameRequestInFlightIsAnotherClient(t *testing.T) {
	var tracker Tracker[int]
	first, _ := tracker.Observe(Parse([]byte(hello)), true)
	second, change := tracker.Observe(Parse([]byte(hello)), true)
	require.NotSame(t, first, second)
	require.Zero(t, change)
	tracker.Release(first, "")
	next, _ := tracker.Observe(Parse([]byte(chat(user("hi"), agent("a")))), true)
	require.Same(t, first, next)
}

func TestTrackerIsBounded(t *testing.T) {
	var tracker Tracker[int]
	first, _ := tracker.Observe(Parse([]byte(hello)), false)
	for i := range maxConversations {
		tracker.Observe(Parse([]byte(chat(user(fmt.Sprint(i))))), false)
	}
	require.Len(t, tracker.all, maxConversations)
	require.Nil(t, first.last)

	room := make([]byte, 0, maxBytes/8)
	for i := range 20 {
		p := Parse([]byte(chat(user(fmt.Sprint("large", i)))))
		p.body = room
		tracker.Observe(p, false)
	}
	require.Len(t, tracker.all, 7)
}

// growing returns the requests of a loop that only appends, up to a limit.
func growing(messages []string, limit int) (bodies []string) {
	for i := 1; i < len(messages) && len(bodies) < limit; i++ {
		if strings.Contains(messages[i], `"assistant"`) {
			bodies = append(bodies, chat(messages[:i]...))
		}
	}
	return bodies
}

// requireNoBreaks plays all the loops in turn through one tracker.
func requireNoBreaks(t *testing.T, loops [][]string) {
	var bodies, want []string
	for turn := range len(slices.MaxFunc(loops, func(a, b []string) int { return len(a) - len(b) })) {
		for i, loop := range loops {
			if turn < len(loop) {
				bodies, want = append(bodies, loop[turn]), append(want, fmt.Sprint(i+1))
			}
		}
	}
	require.Equal(t, want, observe(bodies...))
}

func generated(task string, turns int) []string {
	messages := []string{says("system", "be brief"), user(task)}
	for i := range turns {
		messages = append(messages, agent(numbered(fmt.Sprint("step", i), 40)), user(numbered(fmt.Sprint(task, i%3), 90)))
	}
	return messages
}

func TestInterleavedLoops(t *testing.T) {
	requireNoBreaks(t, [][]string{growing(generated("a", 9), 99), growing(generated("b", 4), 99), growing(generated("c", 12), 99)})
}

func TestInterleavedRealTranscripts(t *testing.T) {
	files, err := filepath.Glob(realdata.Path(t, "transcripts/*.json"))
	require.NoError(t, err)
	var loops [][]string
	for _, name := range files {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		var body struct{ Messages, Input []json.RawMessage }
		if json.Unmarshal(data, &body) != nil {
			require.NoError(t, json.Unmarshal(data, &body.Messages))
		}
		var messages []string
		for _, m := range append(body.Messages, body.Input...) {
			messages = append(messages, string(m))
		}
		if loop := growing(messages, 60); len(loop) > 0 {
			loops = append(loops, loop)
		}
	}
	require.NotEmpty(t, loops)
	requireNoBreaks(t, loops)
}

// BenchmarkObserve is the cost of comparing one request with the one before.
func BenchmarkObserve(b *testing.B) {
	messages := generated("task", 450)
	old, body := Parse([]byte(chat(messages[:len(messages)-2]...))), []byte(chat(messages...))
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		var tracker Tracker[int]
		tracker.Observe(old, false)
		tracker.Observe(Parse(body), false)
	}
}
