package corpus

import (
	"encoding/json"
	"strings"

	"github.com/loopbench/loopbench/internal/chat"
)

// Generated returns the default corpus: a coding agent's session, made from a
// fixed seed by integer arithmetic alone, and so the same on every platform.
func Generated() *Corpus {
	return &Corpus{Name: "generated", Transcript: chat.Transcript{
		Format: chat.ChatTranscript, Model: "gpt-4o", Tools: generateTools(),
	}}
}

// A quantile says that a share of messages, in thousandths, are no longer than
// size bytes as compact JSON.
type quantile struct{ share, size int }

// The medians, 95th percentiles and largest sizes are those of 2,778 messages
// of real coding agents. The points between give each its long tail.
var (
	assistantSizes = []quantile{
		{0, 150}, {250, 240}, {500, 367}, {750, 800}, {900, 2000}, {950, 3631},
		{990, 8000}, {999, 20000}, {1000, 57159},
	}
	toolSizes = []quantile{
		{0, 85}, {250, 140}, {500, 290}, {750, 1200}, {900, 4200}, {950, 8427},
		{990, 17000}, {999, 36000}, {1000, 57975},
	}
	userSizes = []quantile{{0, 36}, {250, 62}, {500, 102}, {750, 200}, {950, 721}, {995, 2500}, {1000, 10699}}
)

// generatedMeanSize is the mean that those sizes give, rounded.
const generatedMeanSize = 1300

// A sequence is a low-discrepancy sequence: it steps through [0, 1) by the golden
// ratio, so its points are evenly spread however few are taken. With random sizes,
// one long message could bend the growth curve of a short history.
type sequence uint32

// millionths returns the next point, in millionths.
func (q *sequence) millionths() int {
	*q += 0x9e3779b9
	return int(uint64(*q) * 1e6 >> 32)
}

// size draws a message size, by linear interpolation between the quantiles.
func (q *sequence) size(table []quantile) int {
	at := q.millionths()
	i := 1
	for table[i].share*1000 <= at {
		i++
	}
	low, high := table[i-1], table[i]
	return low.size + int(int64(high.size-low.size)*int64(at-low.share*1000)/int64((high.share-low.share)*1000))
}

// The bytes of JSON around the text of each kind of message.
const (
	userFrame      = len(`{"role":"user","content":""}`)
	assistantFrame = len(`{"role":"assistant","content":""}`)
	callFrame      = idLength +
		len(`,"tool_calls":[{"id":"","type":"function","function":{"name":"read","arguments":"{}"}}]`)
	toolFrame  = len(`{"role":"tool","content":"","tool_call_id":""}`) + idLength
	idLength   = len("call_") + 24
	systemSize = 1800
)

// A session is a generated history in the making. The order in which it draws
// numbers is part of the corpus: changing it changes the hash.
type session struct {
	*textGenerator
	assistant, tool, user, calls sequence
	messages                     []chat.Message
}

func generate(n int) []chat.Message {
	// The sequences start where histories of 16, 64, 256, 1024 and 4096 messages
	// have nearly the same mean size.
	s := session{textGenerator: newTextGenerator(1), assistant: 0x83 << 24, tool: 0x4c << 24, calls: 0xbf << 24}
	s.messages = make([]chat.Message, 0, n+2)
	s.add("system", s.text(prose, systemSize))
	s.addUserMessage()
	for len(s.messages) < n {
		s.turn()
	}
	return s.messages[:n]
}

func (s *session) add(role, text string) {
	s.messages = append(s.messages, chat.Message{Role: role, Content: &text})
}

func (s *session) addUserMessage() {
	s.add("user", s.text(requests, s.user.size(userSizes)-userFrame))
}

// turn adds a reply, and the tool results or the user's message that answer it.
func (s *session) turn() {
	size := s.assistant.size(assistantSizes) - assistantFrame
	calls := 1
	// Of the replies, 16% call no tool, 3% call two, and the rest call one.
	switch at := s.calls.millionths(); {
	case at < 160_000:
		s.add("assistant", s.text(prose, size))
		s.addUserMessage()
		return
	case at < 190_000:
		calls = 2
	}
	size -= calls * callFrame
	reply := chat.Message{Role: "assistant"}
	if size > 100 && s.intn(3) > 0 {
		textSize := min(size/2, 60+s.intn(400))
		reply.Content = new(s.text(prose, textSize))
		size -= textSize
	}
	for range calls {
		call := chat.ToolCall{ID: s.id(), Type: "function", Function: s.call(size / calls)}
		reply.ToolCalls = append(reply.ToolCalls, call)
	}
	s.messages = append(s.messages, reply)
	for _, call := range reply.ToolCalls {
		output := outputs[s.intn(len(outputs))]
		s.messages = append(s.messages, chat.Message{
			Role: "tool", ToolCallID: call.ID, Content: new(s.text(output, s.tool.size(toolSizes)-toolFrame)),
		})
	}
}

// call returns a tool call whose arguments take about size bytes.
func (s *session) call(size int) chat.FunctionCall {
	switch {
	case size < 70:
		return chat.FunctionCall{Name: "read", Arguments: object("path", s.expand("%p"))}
	case size < 200:
		return chat.FunctionCall{Name: "bash", Arguments: object("command", s.text(commands, size-20))}
	}
	// Code in arguments is escaped twice, and grows by it.
	size = (size - 80) * 5 / 6
	if s.intn(4) == 0 {
		arguments := object("path", s.expand("%p"), "content", s.text(code, size))
		return chat.FunctionCall{Name: "write", Arguments: arguments}
	}
	arguments := object("path", s.expand("%p"), "old", s.text(code, size*2/5), "new", s.text(code, size*3/5))
	return chat.FunctionCall{Name: "edit", Arguments: arguments}
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)

// object returns the JSON object of keys and values, as a model writes it.
func object(pairs ...string) string {
	members := make([]string, 0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, `"`+pairs[i]+`":"`+quoter.Replace(pairs[i+1])+`"`)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// generateTools returns the schemas of the tools that the session calls.
func generateTools() json.RawMessage {
	w := newTextGenerator(2)
	describe := func(size int) string { return `"description":"` + quoter.Replace(w.text(prose, size)) + `"` }
	var tools []string
	for _, tool := range [][]string{
		{"read", "path"}, {"bash", "command"}, {"write", "path", "content"}, {"edit", "path", "old", "new"},
	} {
		var properties []string
		for _, name := range tool[1:] {
			properties = append(properties, `"`+name+`":{"type":"string",`+describe(120)+`}`)
		}
		tools = append(tools, `{"type":"function","function":{"name":"`+tool[0]+`",`+describe(900)+
			`,"parameters":{"type":"object","properties":{`+strings.Join(properties, ",")+
			`},"required":["`+strings.Join(tool[1:], `","`)+`"]}}}`)
	}
	return json.RawMessage("[" + strings.Join(tools, ",") + "]")
}
