package agentlog

import (
	"bytes"

	"github.com/loopbench/loopbench/internal/rawjson"
)

// A Format names the agent that wrote a log.
type Format string

// The formats.
const (
	Pi         Format = "pi"
	ClaudeCode Format = "Claude Code"
	Codex      Format = "Codex"
)

// How much of a file is searched for a line that shows its format.
const (
	headBytes = 64 << 10
	headLines = 50
)

// Recognize returns the format of the log that starts with head, or "" if it is
// not a log. The head may end in the middle of a line.
func Recognize(head []byte) Format {
	// A log that was reformatted as an array is recognised too, so that it is refused and not misread.
	head = bytes.TrimLeft(head[:min(len(head), headBytes)], "[ \t\r\n")
	for range headLines {
		if bytes.HasPrefix(head, []byte("{")) {
			if format := formatOf(rawjson.ObjectOf(head)); format != "" {
				return format
			}
		}
		_, head, _ = bytes.Cut(head, []byte("\n"))
	}
	return ""
}

// formatOf returns the only format that can have a line with these members, or "".
func formatOf(o rawjson.Object) Format {
	switch {
	case o["role"] != nil: // A bare message is a transcript, whatever else it carries.
		return ""
	case isPi(o):
		return Pi
	case isCodex(o):
		return Codex
	case isClaudeCode(o):
		return ClaudeCode
	}
	return ""
}

// A parser fills in the entry of each line of one log, in order.
type parser interface{ parse(l *line) }

func (f Format) newParser() parser {
	switch f {
	case Pi:
		return &piParser{}
	case Codex:
		return &codexParser{}
	}
	return &claudeParser{}
}
