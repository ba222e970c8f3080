package encode

import (
	"bytes"
	"fmt"
)

// check compares array with a fresh encoding of every message.
func (e *Incremental[M]) check(messages []M, array Array) error {
	want, err := e.full(messages)
	if err != nil {
		return err
	}
	got := array.bytes()
	if bytes.Equal(got, want) {
		return nil
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	// A message's text has a comma before it, where the first has the bracket.
	index, end := 0, 0
	for i, en := range e.entries {
		if index, end = i, end+len(en.text.bytes()); at <= end {
			break
		}
	}
	// The messages are not quoted: errors get logged, and prompts hold secrets.
	return messageError(index, fmt.Errorf("check failed: encoding it again changes byte %d of the array; "+
		"its JSON must follow from its value alone, not from a global, the clock, an address or map order", at))
}

func (e *Incremental[M]) full(messages []M) ([]byte, error) {
	if e.marshal == nil {
		return Full(messages)
	}
	return join(messages, e.marshalOne)
}
