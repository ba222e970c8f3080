package peers

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/bytedance/sonic"
	sonicencoder "github.com/bytedance/sonic/encoder"
	jsonv2 "github.com/go-json-experiment/json"
	goccy "github.com/goccy/go-json"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/loopbench/loopbench/encode"
	"github.com/loopbench/loopbench/internal/chat"
	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/rawjson"
)

type marshalFunc = func(any) ([]byte, error)

// Each library has its default settings, which for sonic and json/v2 escape
// less than encoding/json does and leave maps unsorted.
var libraries = []struct {
	name    string
	marshal marshalFunc
}{
	{"encoding-json", json.Marshal},
	{"json-v2", func(v any) ([]byte, error) { return jsonv2.Marshal(v) }},
	{"goccy", goccy.Marshal},
	{"sonic", sonic.Marshal},
	{"sonic-reused", sonicIntoOneBuffer()},
	{"msgpack", marshalMsgpack},
}

// sonicIntoOneBuffer is sonic at its best. A loop could not send from such a
// buffer, since net/http may still be reading one body when the next is written.
func sonicIntoOneBuffer() marshalFunc {
	var buffer []byte
	return func(v any) ([]byte, error) {
		buffer = buffer[:0]
		err := sonicencoder.EncodeInto(&buffer, v, 0)
		return buffer, err
	}
}

// marshalMsgpack is for comparison only: no provider accepts MessagePack.
func marshalMsgpack(v any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := msgpack.NewEncoder(&buffer)
	encoder.SetCustomStructTag("json")
	err := encoder.Encode(v)
	return buffer.Bytes(), err
}

// BenchmarkLibraries encodes a history of plain structs on every turn of a run.
// With edit=rerender no turn has the strings of the turn before.
func BenchmarkLibraries(b *testing.B) {
	copies := [2][]chat.Message{history}
	for _, m := range history {
		copies[1] = append(copies[1], m.Clone())
	}
	for _, edit := range []struct {
		name   string
		copies int
	}{{"append", 1}, {"rerender", 2}} {
		run := func(impl string, start func() func([]chat.Message) error) {
			bench(b, "edit="+edit.name+"/impl="+impl, func(b *testing.B) {
				must(b, start()(history)) // sonic and goccy compile a type on first use
				timeRuns(b, func() {
					encodeTurn := start()
					for turn, n := range turns {
						must(b, encodeTurn(copies[turn%edit.copies][:n]))
					}
				})
			})
		}
		run("incremental", incrementalWith(nil))
		run("incremental-sonic", incrementalWith(sonic.ConfigStd.Marshal))
		for _, library := range libraries {
			run(library.name, func() func([]chat.Message) error {
				return func(messages []chat.Message) error {
					_, err := library.marshal(messages)
					return err
				}
			})
		}
		array, ends := encodeWithEnds(b, history)
		target := make([]byte, len(array))
		run("memcpy", func() func([]chat.Message) error {
			return func(messages []chat.Message) error {
				copy(target, array[:ends[len(messages)-1]])
				return nil
			}
		})
	}
}

func incrementalWith(marshal marshalFunc) func() func([]chat.Message) error {
	return func() func([]chat.Message) error {
		encoder := encode.Incremental[chat.Message]{Marshal: marshal}
		return func(messages []chat.Message) error {
			_, err := encoder.Encode(messages)
			return err
		}
	}
}

// encodeWithEnds returns the JSON array, and where each message ends in it.
func encodeWithEnds[M any](tb testing.TB, messages []M) (array []byte, ends []int) {
	array, err := encode.Full(messages)
	require.NoError(tb, err)
	return array, elementEnds(tb, array, 0)
}

func elementEnds(tb testing.TB, doc []byte, at int) (ends []int) {
	_, err := rawjson.Elements(doc, at, func(value rawjson.Extent) { ends = append(ends, value.End) })
	require.NoError(tb, err)
	return ends
}

func TestLibrariesDoTheSameJob(t *testing.T) {
	messages := corpus.Generated().History(40)
	want, err := encode.Full(messages)
	require.NoError(t, err)
	for _, library := range libraries {
		got, err := library.marshal(messages)
		require.NoError(t, err)
		if library.name == "msgpack" {
			var decoded any
			require.NoError(t, msgpack.Unmarshal(got, &decoded))
			got, err = json.Marshal(decoded)
			require.NoError(t, err)
		}
		require.JSONEq(t, string(want), string(got), library.name)
	}
}

// The settings that the manual recommends keep maps in order, and the defaults
// that it warns of do not.
func TestMapOrderOfMarshalFunctions(t *testing.T) {
	messages := []map[string]any{{"a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "f": 6}}
	check := func(encoder *encode.Incremental[map[string]any]) (err error) {
		encoder.Check = true
		for i := 0; i < 200 && err == nil; i++ {
			_, err = encoder.Encode(messages)
		}
		return err
	}
	encoder := encode.Incremental[map[string]any]{Marshal: sonic.ConfigStd.Marshal}
	require.NoError(t, check(&encoder))
	encoder.Marshal = func(v any) ([]byte, error) { return jsonv2.Marshal(v, jsonv2.Deterministic(true)) }
	require.NoError(t, check(&encoder))

	encoder.Marshal = func(v any) ([]byte, error) { return jsonv2.Marshal(v) }
	require.ErrorContains(t, check(&encoder), "map order")
}
