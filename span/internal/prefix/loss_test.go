package prefix

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/provider"
)

// prose returns a text of 4,000 bytes, or 1,000 tokens, that no other topic has.
func prose(topic string) string { return numbered(topic+" ", 1000)[:4000] }

// lossOf returns the loss of cur after old, if a token is four bytes and the given number were read.
func lossOf(old, cur string, read int64, idle time.Duration) (Loss, bool) {
	var tracker Tracker[int]
	first := tracker.Observe(parse(old), 0, false)
	tracker.Release(&first, provider.Reply{PromptTokens: int64(len(old) / 4)}, false)
	reply := provider.Reply{PromptTokens: int64(len(cur) / 4), CachedTokens: read, CacheReported: true}
	return tracker.Observe(parse(cur), idle, false).Change.Loss(reply)
}

func TestLoss(t *testing.T) {
	rules := prose("rule") + prose("law")
	sys, note := says("system", rules), user(prose("note")[:2000])
	u1, a1, u2, a2, u3 := user(prose("one")), agent(prose("two")), user(prose("three")), agent(prose("four")), user(prose("five"))
	before, after := chat(sys, u1, a1, u2), chat(sys, u1, a1, u2, a2, u3)
	withSystem := func(text string) string { return strings.Replace(after, sys, says("system", text), 1) }
	automatic := func(body string) string { return with(claude+","+marker, body) }
	hour := func(body string) string { return with(claude+`,"cache_control":{"ttl":"1h"}`, body) }
	systemMarked := func(body string) string { return with(claude, strings.Replace(body, sys, blocks(marked(rules)), 1)) }
	const explicit = `"model":"gpt-5.6","prompt_cache_options":{"mode":"explicit"}`
	many := slices.Concat([]string{sys, u1, a1, u2}, slices.Repeat([]string{agent("a"), user("b")}, 10))

	for _, c := range []struct {
		name, old, cur string
		read           int64
		idle           time.Duration
		lost           int64
		why            string
	}{
		{"all read, in steps", before, after, 4992, 0, 0, ""},
		{"nothing read", before, after, 0, 0, 5000, "unexplained"},
		{"too short to be cached", chat(note), chat(note, a1, u2), 0, 0, 0, ""},
		{"idle", before, after, 0, 11 * time.Minute, 5000, "expired"},
		{"idle and still read", before, after, 4992, time.Hour, 0, ""},
		{"idle within a longer lifetime", hour(before), hour(after), 0, 11 * time.Minute, 5000, "unexplained"},
		{"timestamp", strings.Replace(before, "rule 0", "09:59", 1), withSystem("10:00" + rules[6:]), 0, 0, 5000, "prefix_changed messages[0].content timestamp"},
		{"the end of the system prompt edited", before, withSystem(rules + "Be kind."), 1920, 0, 3050, "prefix_changed messages[0].content"},
		{"the system prompt replaced", before, withSystem(prose("other")), 0, 0, 3000, "prefix_changed messages[0].content"},
		{"a result blanked", after, chat(sys, u1, a1, user("gone"), a2, u3, agent("a")), 3968, 0, 2050, "prefix_changed messages[3].content"},
		{"trimmed", after, chat(sys, u2, a2, u3, agent("a")), 1920, 0, 3100, "trimmed messages[1].content"},
		{"summarised", after, chat(sys, user("So far"), a2, u3, agent("a")), 1920, 0, 2100, "trimmed messages[1].content"},
		{"a reminder moved", chat(sys, u1, a1, u2, note), chat(sys, u1, a1, u2, a2, u3, note), 4992, 0, 0, ""},
		{"a reminder is not why nothing was read", chat(sys, u1, a1, u2, note), chat(sys, u1, a1, u2, a2, u3, note), 0, 0, 5000, "unexplained"},
		{"a reminder had the marker", automatic(chat(sys, u1, a1, u2, note)), automatic(after), 0, 0, 5000, "prefix_changed messages[4].role"},
		{"setting", before, with(`"reasoning_effort":"low"`, after), 0, 0, 5000, "setting_changed reasoning_effort"},
		{"a random cache key", with(`"prompt_cache_key":"5f3a9c01"`, before), with(`"prompt_cache_key":"77b0e2aa"`, after), 0, 0, 5000, "setting_changed prompt_cache_key id"},
		{"model", before, with(`"model":"gpt-5"`, after), 0, 0, 5000, "setting_changed model"},
		{"first image", automatic(before), automatic(chat(sys, u1, a1, u2, a2, blocks(`{"type":"image"}`))), 2000, 0, 3000, "setting_changed images"},
		{"no marker", with(claude, before), with(claude, after), 0, 0, 5000, "no_marker"},
		{"no marker, and a gateway that caches in steps", with(claude, before), with(claude, after), 4860, 0, 0, ""},
		{"idle with nothing cached", with(explicit, before), with(explicit, after), 0, time.Hour, 5000, "no_marker"},
		{"a marker only at the start", systemMarked(before), systemMarked(after), 2000, 0, 3000, "no_marker"},
		{"a marker out of reach", automatic(before), automatic(chat(many...)), 0, 0, 5000, "no_marker"},
	} {
		loss, known := lossOf(c.old, c.cur, c.read, c.idle)
		require.True(t, known, c.name)
		require.Equal(t, c.why, strings.TrimSpace(fmt.Sprint(loss.Cause, " ", loss.Path, " ", loss.Change)), c.name)
		require.InDelta(t, c.lost, loss.Tokens, 0.03*float64(c.lost), c.name)
	}
}

func TestLossWithAStoredHistoryOrAFailure(t *testing.T) {
	var tracker Tracker[int]
	call := func(body string, reply provider.Reply, failed bool) string {
		o := tracker.Observe(parse(body), 0, false)
		tracker.Release(&o, reply, failed)
		return fmt.Sprint(o.Change.Loss(reply))
	}
	billed := func(id string, tokens int64) provider.Reply {
		return provider.Reply{ID: id, PromptTokens: tokens, CacheReported: true}
	}
	require.Equal(t, "{0   } true", call(`{"input":"a"}`, billed("1", 2000), false))
	require.Equal(t, "{2000 unexplained  } true", call(`{"input":"b","previous_response_id":"1"}`, billed("2", 3000), false))
	require.Equal(t, "{0   } false", call(`{"input":"c","previous_response_id":"2"}`, provider.Reply{PromptTokens: 4000}, false))

	call(hello, provider.Reply{}, true)
	require.Equal(t, "{0   } false", call(chat(user("hi"), agent("a")), billed("3", 2000), false))
}

func TestWhatASearchFoundWasNotSent(t *testing.T) {
	var searched provider.ReplyReader
	_, _ = searched.Write([]byte(`{"usage":{"input_tokens":30000,"server_tool_use":{"web_search_requests":1}}}`))
	question := user(prose("one") + prose("two"))
	var tracker Tracker[int]
	first := tracker.Observe(parse(chat(question)), 0, false)
	tracker.Release(&first, searched.Reply(), false)
	second := tracker.Observe(parse(chat(question, agent(prose("found")), user(prose("more")))), 0, false)
	loss, known := second.Change.Loss(provider.Reply{PromptTokens: 4000, CachedTokens: 2000, CacheReported: true})
	require.True(t, known)
	require.Zero(t, loss)
}

func TestKindOfChange(t *testing.T) {
	for _, c := range []struct {
		old, cur string
		want     promptcache.Change
	}{
		{"Now: 2026-12-25T09:59:58.1Z.", "Now: 2026-12-25T10:00:01.25Z.", promptcache.Timestamp},
		{"Date:\n9/30/2026 at 9:59 am", "Date:\n10/1/2026 at 12:03 pm", promptcache.Timestamp},
		{"It is Friday, 31st July 2026", "It is Saturday, 1st August 2026", promptcache.Timestamp},
		{"December 25, 2026", "December 26, 2026", promptcache.Timestamp},
		{"t=1798213748123", "t=1798213799000", promptcache.Timestamp},
		{"at 12:30", "at 12:03", promptcache.Timestamp},
		{"Session 3f2b8c1e-abcd-4e21-9a77-0c5d1e2f3a4b ok", "Session 00912345-1234-4fff-b001-aa5d1e2f3a4c ok", promptcache.ID},
		{"request req_8Hq2LmZ0x", "request req_Yt71bbQpa", promptcache.ID},
		{`{"a":1,"b":{"c":2}}`, `{"b":{"c":2},"a":1}`, promptcache.KeyOrder},
		{"Use: read, write, grep", "Use: grep, read, write", promptcache.ItemOrder},
		{"12 files", "21 files", ""},
		{"Be brief at 10:00", "Be kind at 10:01", ""},
		{"a b", "a  b", ""},
	} {
		system := func(text string) *Prompt { return parse(chat(says("system", text), user("hi"))) }
		require.Equal(t, c.want, changeOf(system(c.old), system(c.cur)).kind, c.cur)
	}
	tools := func(list string) *Prompt { return parse(with(`"tools":[`+list+"]", hello)) }
	require.Equal(t, promptcache.ItemOrder, changeOf(tools(`{"name":"f"},{"name":"g"}`), tools(`{"name":"g"},{"name":"f"}`)).kind)
	require.Equal(t, promptcache.KeyOrder, changeOf(parse(schema(`{"a":1,"b":2}`)), parse(schema(`{"b":2,"a":1}`))).kind)
	require.Equal(t, promptcache.ID, changeOf(parse(chat(`{"tool_call_id":"a"}`)), parse(chat(`{"tool_call_id":"b"}`))).kind)
}

// The plain twin reads every block afresh.
func TestADigestDoesNotDependOnTheOneBefore(t *testing.T) {
	pool := []string{user("a"), user("at 10:00"), agent(prose("b")), blocks(block("a"), marked("c")), `{"tool_calls":[{"id":"x"}]}`}
	prompts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pool), 1, 6), func(messages []string) string { return chat(messages...) })
	rapid.Check(t, func(t *rapid.T) {
		old, cur := prompts.Draw(t, "old"), prompts.Draw(t, "cur")
		require.Equal(t, newDigest(parse(cur), nil), newDigest(parse(cur), newDigest(parse(old), nil)))
	})
}

// The plain twin of the index is to know which loop sent each request. All loops have
// the same turns at their ends, which are the ones that the index lists.
func TestIndexFindsEachOfManySimilarConversations(t *testing.T) {
	var loops [][]string
	for i := range 5 * maxCandidates {
		messages := []string{says("system", "be brief"), user(fmt.Sprint("task ", i))}
		loops = append(loops, growing(append(messages, slices.Repeat([]string{agent("ok"), user("go on")}, 5)...), 99))
	}
	requireNoBreaks(t, loops)
}
