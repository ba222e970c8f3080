package suite

import (
	"bytes"
	"context"
	"strings"

	"github.com/loopbench/loopbench/internal/provider"
)

// In this family the messages are those of a stream, and an op is one turn. Both
// forms decode each event, so the results show when gathering starts to matter
// beside that.
var decodeFamily = &Family{
	Name: "Decode", About: "gathering a streamed reply", Baseline: "concat", Fast: "builder",
	SizeUnit: "deltas", sizeKey: messagesKey, variants: oneVariant,
	forms: []form{
		{name: "concat", prepare: gathering(gatherByConcat)},
		{name: "builder", prepare: gathering(gatherInBuilder)},
	},
}

func gatherByConcat(events [][]byte) (string, error) {
	reply := ""
	for _, event := range events {
		delta, err := provider.ChatDelta(event)
		if err != nil {
			return "", err
		}
		reply += delta
	}
	return reply, nil
}

func gatherInBuilder(events [][]byte) (string, error) {
	var reply strings.Builder
	for _, event := range events {
		delta, err := provider.ChatDelta(event)
		if err != nil {
			return "", err
		}
		reply.WriteString(delta)
	}
	return reply.String(), nil
}

func gathering(gather func(events [][]byte) (string, error)) func(Case) (workload, error) {
	return func(c Case) (workload, error) {
		const longestDelta = 12
		answer := provider.Answer{ID: "0123456789abcdefghijklmn", Model: c.corpus.Model, Text: corpusText(c.corpus, c.Size*longestDelta)[:c.Size*longestDelta]}
		var events [][]byte
		for _, frame := range provider.ChatEndpoint.Frames(&answer, false) {
			if frame.Generated > 0 && len(events) < c.Size {
				events = append(events, bytes.TrimPrefix(frame.Bytes, []byte("data: ")))
			}
		}
		return workload{turns: 1, op: func(ctx context.Context, out *output) error {
			reply, err := gather(events)
			if err != nil {
				return err
			}
			if err := out.text(reply); err != nil {
				return err
			}
			return ctx.Err()
		}}, nil
	}
}
