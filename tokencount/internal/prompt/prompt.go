// Package prompt counts a chat request the way OpenAI bills it.
//
// OpenAI does not publish the text that it builds from a request. These rules
// rebuild it closely enough to match the bills of recorded requests: exactly
// for plain messages, and within a few tokens for tools and response formats.
//
// [Parse] reduces a body to a [Request]. The [Dialect] of the request's model then
// writes its tools and response format as text, and adds up that text, the
// messages and their framing.
package prompt

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	perMessage = 3 // the marks before the role, after it, and after the content
	perName    = 1

	// Several calls in one message are one call of this tool, which is also
	// where their results come from.
	parallelTool = "multi_tool_use.parallel"

	// An image's size is not read. These are GPT-4o's prices for low detail,
	// and for a large square image at any other.
	lowDetailImage = 85
	otherImage     = 765
)

// Count returns the tokens of the request's prompt, given a counter for text.
// plain is true if it has only text messages, for which the rule is exact.
func (d *Dialect) Count(request *Request, count func(string) int) (tokens int, plain bool) {
	messages, framing := d.withDeclarations(request)
	tokens = d.reply + framing
	plain = !request.Opaque && request.Functions == nil && request.Format == nil && len(messages) > 0
	callee := map[string]string{} // by the call's ID
	for _, m := range messages {
		if len(m.Calls) > 0 {
			tokens += d.countCalls(m, callee, count)
		}
		// A call takes the place of empty content, and otherwise follows it.
		if len(m.Calls) == 0 || len(m.Images) > 0 || slices.ContainsFunc(m.Texts, notEmpty) {
			tokens += perMessage + countSpeaker(m, callee, count) + countContent(m, count)
		}
		plain = plain && d.isPlain(m)
	}
	return tokens, plain
}

func notEmpty(s string) bool { return s != "" }

func isInstruction(role string) bool { return role == "system" || role == "developer" }

func (d *Dialect) isPlain(m message) bool {
	return (isInstruction(m.Role) || m.Role == "user" || m.Role == "assistant" && d.answers) &&
		(m.Name == "" || d.names) && m.Calls == nil && m.Texts != nil
}

// withDeclarations returns the messages with the functions and the response
// format added to the leading system message, and the framing that they bring.
func (d *Dialect) withDeclarations(request *Request) (messages []message, framing int) {
	var sections []string
	if request.Functions != nil {
		sections, framing = append(sections, d.declareFunctions(request.Functions)), d.tools
	} else if request.Format != nil {
		framing = d.format
	}
	if request.Format != nil {
		sections = append(sections, declareFormat(request.Format))
	}
	if sections == nil {
		return request.Messages, 0
	}
	system, rest := message{Role: "system"}, request.Messages
	if len(rest) > 0 && isInstruction(rest[0].Role) {
		system, rest = rest[0], rest[1:]
		sections = slices.Insert(sections, 0, strings.Join(system.Texts, ""))
		if request.Functions != nil {
			framing += d.instructions
		}
	}
	system.Texts = []string{strings.Join(sections, "\n\n")}
	return append([]message{system}, rest...), framing
}

// countSpeaker counts who a message is from. A result is from its tool.
func countSpeaker(m message, callee map[string]string, count func(string) int) int {
	isResult := m.Role == "tool" || m.Role == "function"
	switch name, called := callee[m.CallID]; {
	case isResult && called:
		return count(name)
	case m.Name == "":
		return count(m.Role)
	case isResult:
		return count(m.Name)
	}
	return count(m.Role) + perName + count(m.Name)
}

func countContent(m message, count func(string) int) (tokens int) {
	for _, text := range m.Texts {
		tokens += count(text)
	}
	for _, detail := range m.Images {
		if detail == "low" {
			tokens += lowDetailImage
		} else {
			tokens += otherImage
		}
	}
	return tokens
}

// countCalls counts a message's tool calls, and notes who will answer each.
func (d *Dialect) countCalls(m message, callee map[string]string, count func(string) int) int {
	header := perMessage + count(m.Role) + d.call
	if len(m.Calls) == 1 {
		call := m.Calls[0]
		callee[call.ID] = call.Name
		return header + count(" to=functions."+call.Name) + count(call.Arguments)
	}
	uses := make([]string, len(m.Calls))
	for i, call := range m.Calls {
		callee[call.ID] = parallelTool
		arguments := strings.TrimSpace(call.Arguments)
		if json.Valid([]byte(arguments)) {
			arguments = parseValue([]byte(arguments), 0).compact()
		}
		uses[i] = `{"recipient_name":"functions.` + call.Name + `","parameters":` + arguments + "}"
	}
	// Recorded bills show that parallel calls have less framing than a single call.
	return header - perMessage + count(" to="+parallelTool) + count(`{"tool_uses":[`+strings.Join(uses, ",")+"]}")
}
