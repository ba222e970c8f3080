package corpus

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/loopbench/loopbench/internal/agentlog"
	"github.com/loopbench/loopbench/internal/chat"
)

// readLog reads the session log of a coding agent.
func (c *Corpus) readLog(text []byte, format agentlog.Format) error {
	var entries []*agentlog.Entry
	var warnings []string
	seen := map[string]bool{}
	in := agentlog.NewReader(bytes.NewReader(text), format, func(line int, warning string) {
		if !seen[warning] && len(warnings) < maxWarnings {
			seen[warning], warnings = true, append(warnings, fmt.Sprintf("line %d: %s", line, warning))
		}
	})
	for {
		e, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return errorAt(startOfLine(text, in.Line()), "%w", err)
		}
		entries = append(entries, e)
	}
	// An unfinished last line may end in the middle of a character.
	if err := checkText(text[:bytes.LastIndexByte(text, '}')+1]); err != nil {
		return err
	}
	c.Transcript = chat.FromLog(entries)
	if c.Notes = append(c.Notes, warnings...); len(c.Messages) == 0 {
		return fmt.Errorf("no messages in this log from %s", format)
	}
	return nil
}

// maxWarnings bounds the kinds of warning that the notes of a log have.
const maxWarnings = 10

func startOfLine(text []byte, line int) (offset int) {
	for range line - 1 {
		offset += bytes.IndexByte(text[offset:], '\n') + 1
	}
	return offset
}
