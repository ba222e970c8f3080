package stubmodel

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/realdata"
)

const (
	mark       = `,"cache_control":{"type":"ephemeral"}`
	markLong   = `,"cache_control":{"type":"ephemeral","ttl":"1h"}`
	breakpoint = `,"prompt_cache_breakpoint":{"mode":"explicit"}`
	sonnet     = "claude-sonnet-4-5"
)

func cachingStub(tb testing.TB) http.Handler {
	return newStub(tb, Config{Delay: NoDelay, PromptCache: true})
}

// textBlock returns a block of n tokens, with any other members.
func textBlock(n int, members string) string {
	return `{"type":"text","text":"` + strings.Repeat(" the", n) + `"` + members + "}"
}

func turn(role string, blocks ...string) string {
	return `{"role":"` + role + `","content":[` + strings.Join(blocks, ",") + "]}"
}

// requestTo is like request, for a model. Each of members starts with a comma.
func requestTo(path, model, members string, history ...string) string {
	return strings.Replace(request(path, strings.Join(history, ",")), `"gpt-4o"`, `"`+model+`"`+members, 1)
}

// A bill is the usage of a reply in any API's shape.
type bill struct{ prompt, read, written, writtenLong int }

// billOf sends a request, and reads the last usage in the reply.
func billOf(t *testing.T, stub http.Handler, path, body string) bill {
	t.Helper()
	reply := post(stub, path, body)
	require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
	type details struct {
		Read    int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	}
	var u struct {
		Prompt    int     `json:"prompt_tokens"`
		Input     int     `json:"input_tokens"`
		Chat      details `json:"prompt_tokens_details"`
		Responses details `json:"input_tokens_details"`
		Read      int     `json:"cache_read_input_tokens"`
		Written   int     `json:"cache_creation_input_tokens"`
		Creation  struct {
			Short int `json:"ephemeral_5m_input_tokens"`
			Long  int `json:"ephemeral_1h_input_tokens"`
		} `json:"cache_creation"`
	}
	parts := strings.Split(reply.Body.String(), `"usage":`)
	require.NoError(t, json.NewDecoder(strings.NewReader(parts[len(parts)-1])).Decode(&u))
	require.Equal(t, u.Written, u.Creation.Short+u.Creation.Long)
	require.Positive(t, u.Prompt+u.Input)
	return bill{
		u.Prompt + u.Input + u.Read + u.Written, u.Read + u.Chat.Read + u.Responses.Read,
		u.Written + u.Chat.Written + u.Responses.Written, u.Creation.Long,
	}
}

func TestEachAPIReportsWhatIsReadAndWritten(t *testing.T) {
	const streamed = `,"stream":true,"stream_options":{"include_usage":true}`
	for _, c := range []struct {
		path, model, marker string
		steps               bool
	}{
		{messagesPath, sonnet, mark, false},
		{chatPath, "anthropic/" + sonnet, mark, false},
		{chatPath, "gpt-5.6", "", false},
		{responsesPath, "gpt-5.6", breakpoint, false},
		{chatPath, "gpt-4o", "", true},
		{chatPath, sonnet, "", true},
		{responsesPath, "unknown", "", true},
	} {
		for _, members := range []string{"", streamed} {
			stub := cachingStub(t)
			one := requestTo(c.path, c.model, members, turn("user", textBlock(2000, c.marker)))
			two := requestTo(c.path, c.model, members,
				turn("user", textBlock(2000, "")), turn("assistant", textBlock(100, "")), turn("user", textBlock(400, c.marker)))
			first, second := billOf(t, stub, c.path, one), billOf(t, stub, c.path, two)
			plain := newStub(t, Config{Delay: NoDelay})
			billOf(t, plain, c.path, two)
			assert.Equal(t, bill{prompt: second.prompt}, billOf(t, plain, c.path, two), c)
			if c.steps {
				assert.Equal(t, []bill{{prompt: first.prompt}, {prompt: second.prompt, read: 1920}}, []bill{first, second}, c)
				continue
			}
			assert.Equal(t, bill{first.prompt, 0, first.prompt - 3, 0}, first, c)
			assert.Equal(t, bill{second.prompt, first.written, second.prompt - first.prompt, 0}, second, c)
		}
	}
}

func TestWhatASecondRequestReads(t *testing.T) {
	const (
		image    = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AAAA"}}`
		thinking = `{"type":"thinking","thinking":"hm","signature":"c2ln"}`
		call     = `{"type":"tool_use","id":"c","name":"f","input":{}}`
		result   = `{"type":"tool_result","tool_use_id":"c","content":"r"`
		explicit = `,"prompt_cache_options":{"mode":"explicit"}`
	)
	long, marked, end := turn("user", textBlock(2000, "")), turn("user", textBlock(2000, mark)), turn("user", textBlock(1, mark))
	many := func(role, block string, n int) string {
		return turn(role, strings.TrimSuffix(strings.Repeat(block+",", n), ","))
	}
	claude := func(members string, history ...string) string {
		return requestTo(messagesPath, sonnet, members, history...)
	}
	// levels has 2,000 tokens and a marker in each of its tools, system prompt and messages.
	levels := func(moreTools, members string, more ...string) string {
		return claude(`,"tools":[{"name":"f","description":"`+strings.Repeat(" the", 2000)+`"`+mark+"}"+moreTools+
			`],"system":[`+textBlock(2000, mark)+"]"+members, append([]string{marked}, more...)...)
	}
	thought := func(model string, more ...string) string {
		return requestTo(messagesPath, model, mark, append([]string{
			marked, turn("assistant", thinking, call), turn("user", result+"}"),
			turn("assistant", textBlock(1000, ""), call), turn("user", result+"}"),
		}, more...)...)
	}
	sized := func(model string, n int) string {
		return requestTo(messagesPath, model, "", turn("user", textBlock(n, mark)))
	}
	gpt := func(members string, history ...string) string {
		return requestTo(chatPath, "gpt-4o", members, history...)
	}
	newGPT := func(members string, history ...string) string {
		return requestTo(chatPath, "gpt-5.6", members, history...)
	}
	for _, c := range []struct {
		name, path    string
		first, second string // second is first if it is empty
		read          int
	}{
		{"no marker", messagesPath, claude("", long), "", 0},
		{"no marker to read with", messagesPath, claude("", marked), claude("", long), 0},
		{"automatic", messagesPath, claude(mark, long), claude(mark, long, hello), 2000},
		{"a marker on what changes", messagesPath, claude(mark, long, hello), claude(mark, long, end), 0},
		{"20 blocks back", messagesPath, claude("", marked), claude("", long, many("assistant", textBlock(1, ""), 18), end), 2000},
		{"21 blocks back", messagesPath, claude("", marked), claude("", long, many("assistant", textBlock(1, ""), 19), end), 0},
		{"parallel calls", messagesPath, claude("", marked), claude(mark, long, many("assistant", call, 30), many("user", result+"}", 30)), 2000},
		{"too short", messagesPath, sized(sonnet, 900), "", 0},
		{"too short for Haiku", messagesPath, sized("claude-haiku-4-5", 3500), "", 0},
		{"long enough for Opus 5", messagesPath, sized("claude-opus-5", 600), "", 600},
		{"long enough in finer tokens", messagesPath, sized("claude-opus-4-8", 900), "", 900},
		{"another model", messagesPath, sized(sonnet, 2000), sized("claude-sonnet-4-6", 2000), 0},
		{"temperature", messagesPath, levels("", ""), levels("", `,"temperature":0`), 6000},
		{"a deferred tool", messagesPath, levels("", ""), levels(`,{"name":"g","defer_loading":true}`, ""), 6000},
		{"another tool", messagesPath, levels("", ""), levels(`,{"name":"g"}`, ""), 2000},
		{"speed", messagesPath, levels("", ""), levels("", `,"speed":"fast"`), 2000},
		{"tool_choice", messagesPath, levels("", ""), levels("", `,"tool_choice":{"type":"any"}`), 4000},
		{"thinking", messagesPath, levels("", ""), levels("", `,"thinking":{"type":"adaptive"}`), 4000},
		{"effort", messagesPath, levels("", ""), levels("", `,"output_config":{"effort":"low"}`), 4000},
		{"a first image", messagesPath, levels("", ""), levels("", "", turn("user", image)), 4000},
		{"a file", messagesPath, claude(mark, turn("user", `{"type":"document","source":{"type":"url","url":"u"}}`)), "", 1500},
		{"a file of text", messagesPath, claude(mark, turn("user", `{"type":"document","source":{"type":"text","data":"`+strings.Repeat(" the", 3000)+`"}}`)), "", 3000},
		{"thinking dropped", messagesPath, thought(sonnet), thought(sonnet, hello), 2000},
		{"thinking kept", messagesPath, thought("claude-sonnet-4-6"), thought("claude-sonnet-4-6", hello), 3000},

		{"under 1,024 tokens", chatPath, gpt("", turn("user", textBlock(1000, ""))), "", 0},
		{"a change within a message", chatPath, gpt("", long), gpt("", turn("user", textBlock(1500, ""))), 1408},
		{"a change at the start", chatPath, gpt("", long), gpt("", hello, long), 0},
		{"another key", chatPath, gpt(`,"prompt_cache_key":"a"`, long), gpt(`,"prompt_cache_key":"b"`, long), 0},
		{"reasoning effort", chatPath, gpt("", long), gpt(`,"reasoning_effort":"low"`, long), 0},
		{"a tool choice", chatPath, gpt("", long), gpt(`,"tool_choice":"none"`, long), 1920},
		{"Claude's effort at a gateway", chatPath, claude(mark, long), claude(mark+`,"reasoning_effort":"low"`, long), 0},
		{"Claude's tool choice at a gateway", chatPath, claude("", long), claude(`,"tool_choice":"none"`, long), 0},
		{"a response format", chatPath, gpt("", long), gpt(`,"response_format":{"type":"json_object"}`, long), 0},
		{"a shared start with no breakpoint", chatPath, newGPT("", long, hello), newGPT("", long, end), 0},
		{"one with a breakpoint", chatPath, newGPT("", turn("user", textBlock(2000, breakpoint)), hello), newGPT("", long, end), 2000},
		{"explicit with no breakpoint", chatPath, newGPT(explicit, long), "", 0},
		{"explicit", chatPath, newGPT(explicit, turn("user", textBlock(2000, breakpoint), textBlock(500, ""))), "", 2000},
	} {
		stub := cachingStub(t)
		billOf(t, stub, c.path, c.first)
		if c.second == "" {
			c.second = c.first
		}
		assert.InDelta(t, c.read, billOf(t, stub, c.path, c.second).read, float64(c.read)/25, c.name)
	}
}

func TestMarkersThatAnthropicRefuses(t *testing.T) {
	one := textBlock(1, mark)
	four := turn("user", one, one, one, one)
	billOf(t, cachingStub(t), messagesPath, requestTo(messagesPath, sonnet, mark, four))
	for body, want := range map[string]string{
		requestTo(messagesPath, sonnet, "", four, turn("user", one)):                   "in 5 places, and the limit is 4",
		requestTo(messagesPath, sonnet, mark, four, hello):                             "in 5 places",
		requestTo(messagesPath, sonnet, "", turn("user", one, textBlock(1, markLong))): "messages: cache_control has a shorter ttl",
	} {
		reply := post(cachingStub(t), messagesPath, body)
		assert.Equal(t, http.StatusBadRequest, reply.Code)
		assert.Contains(t, reply.Body.String(), want)
		assert.Equal(t, http.StatusOK, post(newStub(t, Config{Delay: NoDelay}), messagesPath, body).Code)
	}
	_, err := New(Config{DrainOnly: true, PromptCache: true})
	assert.ErrorContains(t, err, "cannot have a prompt cache")
}

func TestAReadRenewsTheLifetime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := turn("user", textBlock(2000, ""))
		for _, c := range []struct {
			path, model, members string
			lifetime             time.Duration
		}{
			{messagesPath, sonnet, mark, 5 * time.Minute},
			{messagesPath, sonnet, markLong, time.Hour},
			{chatPath, "gpt-4o", "", 5 * time.Minute},
			{chatPath, "gpt-5", `,"prompt_cache_retention":"24h"`, 24 * time.Hour},
			{responsesPath, "gpt-5.6", "", 30 * time.Minute},
		} {
			stub, body := cachingStub(t), requestTo(c.path, c.model, c.members, long)
			var hits []bool
			for _, idle := range []time.Duration{0, c.lifetime - time.Second, c.lifetime - time.Second, c.lifetime + time.Second} {
				time.Sleep(idle)
				hits = append(hits, billOf(t, stub, c.path, body).read > 0)
			}
			assert.Equal(t, []bool{false, true, true, false}, hits, c)
		}

		stub := cachingStub(t)
		mixed := requestTo(messagesPath, sonnet, "", turn("user", textBlock(2000, markLong), textBlock(500, mark)))
		first := billOf(t, stub, messagesPath, mixed)
		assert.InDelta(t, 2000, first.writtenLong, 10)
		time.Sleep(10 * time.Minute)
		assert.Equal(t, bill{first.prompt, first.writtenLong, first.written - first.writtenLong, 0}, billOf(t, stub, messagesPath, mixed))
	})
}

func TestOnlyUncachedTokensArePrefilled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stub := newStub(t, Config{Delay: NoDelay, PromptTokenDelay: time.Millisecond, PromptCache: true})
		body := requestTo(messagesPath, sonnet, mark, turn("user", textBlock(2000, "")))
		// Nothing can be read before the first reply starts.
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() {
				assert.Contains(t, post(stub, messagesPath, body).Body.String(), `"cache_read_input_tokens":0`)
			})
		}
		start := time.Now()
		calls.Wait()
		cold := time.Since(start)
		b := billOf(t, stub, messagesPath, body)
		assert.Equal(t, time.Duration(b.prompt)*time.Millisecond, cold)
		assert.Equal(t, 3*time.Millisecond, time.Since(start)-cold)
	})
}

func TestAFailedRequestWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stub := newStub(t, Config{PromptCache: true, Faults: []Fault{RateLimit, ServerError, CutReply, NoFault, NoFault, NoFault}})
		body := request(chatPath, turn("user", textBlock(2000, "")))
		for range 3 {
			post(stub, chatPath, body)
		}
		gone, leave := context.WithCancel(t.Context())
		leave()
		stub.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(gone, http.MethodPost, chatPath, strings.NewReader(body)))
		assert.Zero(t, billOf(t, stub, chatPath, body).read)
		assert.Positive(t, billOf(t, stub, chatPath, body).read)
	})
}

func TestAChatStreamWithoutUsageHasTheCacheInItsHeaders(t *testing.T) {
	stub, body := cachingStub(t), requestTo(chatPath, "gpt-5.6", `,"stream":true`, turn("user", textBlock(2000, "")))
	first, second := post(stub, chatPath, body).Header(), post(stub, chatPath, body).Header()
	assert.Equal(t, "2003", first.Get(provider.CacheWriteTokensHeader))
	assert.Equal(t, "2003", second.Get(provider.CachedTokensHeader))
}

func TestRealRequestsAreCached(t *testing.T) {
	for name, path := range map[string]string{
		"coding-899.chat.json": chatPath, "real-tools.chat.json": chatPath, "reasoning.responses.json": responsesPath,
		"image.anthropic.json": messagesPath, "thinking.anthropic.json": messagesPath,
	} {
		file, err := os.ReadFile(realdata.Path(t, "transcripts/"+name))
		require.NoError(t, err)
		body := string(file)
		if path == messagesPath {
			body = fmt.Sprintf(`{"system":[%s]%s,%s`, textBlock(1100, ""), mark, strings.Replace(body[1:], `"system"`, `"unused"`, 1))
		}
		stub := cachingStub(t)
		first, second := billOf(t, stub, path, body), billOf(t, stub, path, body)
		t.Log(name, first, second)
		assert.Zero(t, first.read, name)
		assert.Greater(t, second.read, second.prompt*8/10, name)
	}
}

func FuzzPromptCache(f *testing.F) {
	f.Add(requestTo(messagesPath, sonnet, mark+`,"system":"s","tools":[{"name":"f"}]`, hello, turn("user", `{"type":"document","source":{}}`)))
	f.Add(`{"model":"gpt-5.6","instructions":"","input":[{"type":"reasoning","encrypted_content":"x"},{"role":"user","content":[]}]}`)
	stub := cachingStub(f)
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range paths {
			reply := post(stub, path, body)
			require.Contains(t, []int{http.StatusOK, http.StatusBadRequest}, reply.Code)
			require.NotRegexp(t, `_tokens":-`, reply.Body.String())
		}
	})
}
