package suite

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/corpus"
)

const (
	inMessages  = "messages"
	messagesKey = "msgs"
)

// The edits: what a loop does to its history each turn, besides adding to it.
const (
	editAppend   = "append"   // nothing else
	editLast     = "last"     // changes, in place, the message that was last
	editDrop     = "drop"     // removes the oldest message
	editRerender = "rerender" // passes equal copies of all messages
	editTrim     = "trim"     // trims to a limit, behind a pinned head
	editTrimTo   = "trimto"   // does so with Budget.TrimTo
)

var edits = []variant{
	{name: editAppend, sizes: allSizes},
	{name: editLast, sizes: []int{256}},
	{name: editDrop, sizes: []int{256}},
	{name: editRerender, sizes: []int{256, 1024}},
}

// A step does one turn's work on the whole history.
type step[T any] func(history []T, out *output) error

// historyWorkload returns the workload that passes a growing history to a step, turn
// by turn, with the case's edit. convert turns a message into what the step takes.
// start is called at the start of each op, and returns a step with empty caches.
func historyWorkload[T any](
	c Case, messages []chat.Message, convert func(chat.Message) T, start func() step[T],
) workload {
	converted := func(change func(chat.Message) chat.Message) []T {
		items := make([]T, len(messages))
		for i, m := range messages {
			items[i] = convert(change(m))
		}
		return items
	}
	items, ends := converted(func(m chat.Message) chat.Message { return m }), corpus.Turns(messages)

	// at returns the history of a turn. The turns of an op come in order.
	at := func(turn int) []T { return items[:ends[turn]] }
	switch c.variant.name {
	case editLast:
		at = movingMark(items, converted(func(m chat.Message) chat.Message { return m.Marked("newest") }), ends)
	case editDrop:
		at = func(turn int) []T { return items[turn:ends[turn]] }
	case editRerender:
		at = alternatingCopies(items, [2][]T{converted(chat.Message.Clone), converted(chat.Message.Clone)}, ends)
	}
	return workload{turns: len(ends), op: func(ctx context.Context, out *output) error {
		step := start()
		for turn := range ends {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := step(at(turn), out); err != nil {
				return err
			}
		}
		return nil
	}}
}

// movingMark keeps a mark on the newest message, as a loop does that moves a
// cache marker. So each turn changes a message that was already passed.
func movingMark[T any](items, marked []T, ends []int) func(turn int) []T {
	history, mark := slices.Clone(items), 0
	return func(turn int) []T {
		history[mark] = items[mark]
		mark = ends[turn] - 1
		history[mark] = marked[mark]
		return history[:mark+1]
	}
}

// alternatingCopies never passes a message at the address that it had in the turn
// before, or when it was added. The copies are made beforehand, because making
// them is the loop's cost whichever form it uses.
func alternatingCopies[T any](items []T, copies [2][]T, ends []int) func(turn int) []T {
	histories := [2][]T{slices.Clone(copies[0]), slices.Clone(copies[1])}
	var side, from, to int // where the previous turn put its new messages
	return func(turn int) []T {
		copy(histories[side][from:to], copies[side][from:to])
		if turn == 0 {
			to = 0
		}
		side, from, to = turn%2, to, ends[turn]
		copy(histories[side][from:to], items[from:to])
		return histories[side][:to]
	}
}

// rendered returns a message as a part of a prompt. No token can span the line
// end after one part and the role that starts the next, so the counts of the
// parts add up to the count of the prompt.
func rendered(m chat.Message) string { return m.Role + ": " + m.Text() + "\n" }

// onParts returns the prepare function of a form that works on rendered messages.
func onParts(start func() step[string]) preparer {
	return func(c Case) (workload, error) {
		if c.variant.name == editTrim || c.variant.name == editTrimTo {
			return trimmedWorkload(c, start)
		}
		return historyWorkload(c, c.corpus.History(c.Size), rendered, start), nil
	}
}

// corpusText returns at least size bytes of the corpus's text. It repeats a short
// transcript itself, because [corpus.Corpus.History] would also copy its images.
func corpusText(source *corpus.Corpus, size int) string {
	var text strings.Builder
	for pass, done := 1, 0; text.Len() < size; pass++ {
		if source.Len() == 0 {
			history := source.History((16 + size/1000) * pass)
			for _, m := range history[done:] {
				text.WriteString(rendered(m))
			}
			done = len(history)
			continue
		}
		for _, m := range source.History(source.Len()) {
			text.WriteString(rendered(m))
			if pass > 1 {
				text.WriteString(strconv.Itoa(pass))
			}
		}
	}
	return text.String()
}
