package encode_test

import (
	"bytes"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/loopbench/loopbench/encode"
)

// The benchmarks here are the cases in which Incremental can save nothing. One op is one turn.

const lossMessages = 500

// BenchmarkUncacheable has messages that lead to much more than they write.
func BenchmarkUncacheable(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(linkings)) {
		plain, withMethod := linkedHistory(lossMessages, linkings[name])
		benchTurns(b, "link="+name+"/by=method", withMethod, nil, nil)
		benchTurns(b, "link="+name+"/by=func", plain, marshalText, nil)
	}
	benchTurns(b, "link=map/by=method", privatelyLinked(newSession()), nil, nil)
	benchTurns(b, "link=logger/by=method", privatelyLinked(slog.Default()), nil, nil)
}

func privatelyLinked[L any](link L) (history []withPrivate[L]) {
	for _, m := range chats(lossMessages) {
		history = append(history, withPrivate[L]{m.Content, link})
	}
	return history
}

// BenchmarkAllChanged has a history in which every message changes on every turn.
func BenchmarkAllChanged(b *testing.B) {
	structs, objects := chats(lossMessages), make([]map[string]any, lossMessages)
	for i, m := range structs {
		objects[i] = map[string]any{"role": m.Role, "content": m.Content}
	}
	benchTurns(b, "type=struct", structs, nil, func(m *chat, stamp string) { m.Role = stamp })
	benchTurns(b, "type=map", objects, nil, func(m *map[string]any, stamp string) { (*m)["role"] = stamp })
	short := make([]chat, lossMessages)
	for i := range short {
		short[i].Content = strconv.Itoa(i)
	}
	benchTurns(b, "type=short-struct", short, nil, func(m *chat, stamp string) { m.Role = stamp })
}

func benchTurns[M any](b *testing.B, name string, history []M, marshal func(any) ([]byte, error), edit func(*M, string)) {
	run := func(impl string, turn func() error) {
		b.Run(name+"/impl="+impl, func(b *testing.B) {
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				if edit != nil {
					stamp := strconv.Itoa(n)
					for i := range history {
						edit(&history[i], stamp)
					}
				}
				if err := turn(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("full", func() error { return fullWith(history, marshal) })
	e := encode.Incremental[M]{Marshal: marshal}
	run("incremental", func() error {
		_, err := e.Encode(history)
		return err
	})
}

// fullWith does the work of Full, with marshal for each message if that is set.
func fullWith[M any](history []M, marshal func(any) ([]byte, error)) (err error) {
	if marshal == nil {
		_, err = encode.Full(history)
		return err
	}
	texts := make([][]byte, len(history))
	for i := range history {
		if texts[i], err = marshal(&history[i]); err != nil {
			return err
		}
	}
	_ = bytes.Join(texts, []byte(","))
	return nil
}
