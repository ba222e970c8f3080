package encode_test

import (
	"container/list"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

// seesEach fails unless every edit changes the JSON of m, and the encoder with it.
func seesEach[M any](t *testing.T, m M, edits ...func(*M)) {
	t.Helper()
	var e encode.Incremental[M]
	history := []M{m}
	_, before := encodeLikeFull(t, &e, history)
	for i, edit := range edits {
		edit(&history[0])
		_, after := encodeLikeFull(t, &e, history)
		require.NotEqual(t, before, after, "edit %d shows nothing", i)
		before = after
	}
}

func becomes[M any](value M) func(*M) { return func(m *M) { *m = value } }

type textKey struct{ name *string }

func (k textKey) MarshalText() ([]byte, error) { return []byte(*k.name), nil }

type zeroable struct{ off *bool }

func (z zeroable) IsZero() bool { return *z.off }

type promoted struct{ Name string }

type zoned struct{ at time.Time }

func (z zoned) MarshalJSON() ([]byte, error) {
	return json.Marshal(z.at.String() + z.at.Location().String())
}

func TestEditsThatLookLikeNone(t *testing.T) {
	seesEach(t, 0.0, becomes(math.Copysign(0, -1)))
	seesEach(t, []int(nil), becomes([]int{}), becomes([]int{0}), becomes([]int(nil)))
	seesEach(t, map[string]any(nil), becomes(map[string]any{}), becomes(map[string]any{"a": nil}),
		func(m *map[string]any) { delete(*m, "a"); (*m)["b"] = nil })
	seesEach(t, [2]string{"a", ""}, becomes([2]string{"", "a"}), becomes([2]string{"ab", "c"}), becomes([2]string{"a", "bc"}))
	seesEach(t, [][]byte{{1}, {2, 3}}, becomes([][]byte{{1, 2}, {3}}))
	seesEach(t, any(int8(-1)), becomes(any(uint8(255))), becomes(any("1")), becomes(any(json.Number("1"))))
	seesEach(t, []struct{}{{}}, becomes([]struct{}{{}, {}}))
	seesEach(t, (*struct{})(nil), becomes(&struct{}{}))
	seesEach(t, big.NewInt(5), func(n **big.Int) { (*n).SetInt64(6) })

	name := "a"
	seesEach(t, map[textKey]int{{&name}: 1}, func(*map[textKey]int) { name = "b" })
	seesEach(t, any([1]*string{&name}), func(*any) { name = "c" })
	seesEach(t, any(struct{ P *string }{&name}), func(*any) { name = "d" })
	seesEach(t, encoding.TextMarshaler(textKey{&name}), func(*encoding.TextMarshaler) { name = "e" })

	type omitting struct {
		ByMethod zeroable        `json:",omitzero"`
		ByBits   struct{ n int } `json:",omitzero"`
		Dash     int             `json:"-,"` //nolint:staticcheck // the key is a dash
		*promoted
	}
	seesEach(t, omitting{ByMethod: zeroable{new(bool)}, promoted: &promoted{}},
		func(o *omitting) { *o.ByMethod.off = true },
		func(o *omitting) { o.ByBits.n++ },
		func(o *omitting) { o.Dash++ },
		func(o *omitting) { o.Name = "a" })

	now, zone := time.Now(), time.FixedZone("a", 60)
	seesEach(t, zoned{now}, becomes(zoned{now.Round(0)}), becomes(zoned{now.In(time.FixedZone("b", 60))}),
		becomes(zoned{now.In(zone)}), func(*zoned) { *zone = *time.FixedZone("a", 120) })
}

func TestErrorLeavesEncoderUsable(t *testing.T) {
	d := newDice(1)
	var e encode.Incremental[message]
	var history []message
	for range 200 {
		history = append(d.editHistory(history), d.message())
		history = history[max(len(history)-8, 0):]
		broken := cloneEach(d.editHistory(slices.Clone(history)), message.clone)
		broken = slices.Insert(broken, d.IntN(len(broken)+1), message{Score: math.NaN()})
		_, err := e.Encode(broken)
		require.Error(t, err)
		for i := range broken {
			d.edit(&broken[i]) // the encoder may have come to watch these
		}
		encodeLikeFull(t, &e, history)
	}
}

type panicking struct{ Now bool }

func (p panicking) MarshalJSON() ([]byte, error) {
	if p.Now {
		panic("marshaling")
	}
	return []byte("0"), nil
}

func TestPanicLeavesEncoderUsable(t *testing.T) {
	var e encode.Incremental[any]
	encodeLikeFull(t, &e, []any{1, 2, 3})
	require.Panics(t, func() { _, _ = e.Encode([]any{3, 4, panicking{true}}) })
	encodeLikeFull(t, &e, []any{1, 3, 4, panicking{}})
}

func TestCyclesAreErrors(t *testing.T) {
	pointer, object, slice, typed := &message{}, map[string]any{}, []any{nil}, map[int]any{}
	pointer.Next, object["self"], slice[0], typed[0] = pointer, object, slice, typed
	ring := make([]message, 100)
	for i := range 99 {
		ring[i].Next = &ring[i+1]
	}
	ring[99].Next = &ring[50]

	var e encode.Incremental[any]
	for _, cyclic := range []any{pointer, object, slice, typed, &ring[0]} {
		_, err := e.Encode([]any{"fine", cyclic})
		require.ErrorContains(t, err, "message 1: a cycle")
	}
	ring[99].Next = nil
	shared := &marker{}
	encodeLikeFull(t, &e, []any{"fine", &ring[0], []*marker{shared, shared}})
}

// What encoding/json never reads may be anything, and costs nothing.
func TestIgnoredFieldsAreIgnored(t *testing.T) {
	type plain struct {
		Body    tallied
		Skipped func() `json:"-"`
		mu      sync.Mutex
		self    *plain
		done    chan int
	}
	m := &plain{Skipped: func() {}, done: make(chan int)}
	m.self = m
	var e encode.Incremental[*plain]
	_, err := e.Encode([]*plain{m})
	require.NoError(t, err)
	m.mu.Lock()
	defer m.mu.Unlock()
	before := tally
	_, err = e.Encode([]*plain{m})
	require.NoError(t, err)
	require.Equal(t, before, tally)
}

var tally int

// A tallied marshals differently each time, from outside its value.
type tallied struct{}

func (tallied) MarshalJSON() ([]byte, error) {
	tally++
	return json.Marshal(tally)
}

type lazy struct{ text func() string }

func (l lazy) MarshalJSON() ([]byte, error) { return json.Marshal(l.text()) }

type locked struct{ state *sync.Map }

func (l locked) MarshalJSON() ([]byte, error) {
	value, _ := l.state.Load("key")
	return json.Marshal(value)
}

type linked struct {
	name     string
	previous *linked
}

func (l *linked) MarshalJSON() ([]byte, error) {
	for range 100 {
		if l.previous != nil {
			l = l.previous
		}
	}
	return json.Marshal(l.name)
}

func TestWhatCannotBeWatchedIsEncodedAgain(t *testing.T) {
	text := "a"
	seesEach(t, lazy{func() string { return text }}, func(*lazy) { text = "b" })
	seesEach(t, locked{new(sync.Map)}, func(l *locked) { l.state.Store("key", 1) }, func(l *locked) { l.state.Store("key", 2) })

	loop := &linked{}
	loop.previous = loop
	seesEach(t, loop, func(**linked) { loop.name = "b" })

	first := &linked{}
	last := first
	for range 100 {
		last = &linked{previous: last}
	}
	seesEach(t, last, func(**linked) { first.name = "b" })
}

// An ordered is a map that keeps its order in a linked list, as those of JSON
// Schema libraries do.
type ordered struct {
	keys   *list.List
	byName map[string]*list.Element
}

func newOrdered(n int) ordered {
	o := ordered{list.New(), map[string]*list.Element{}}
	for i := range n {
		o.byName[fmt.Sprint(i)] = o.keys.PushBack(i)
	}
	return o
}

func (o ordered) MarshalJSON() ([]byte, error) {
	var values []any
	for e := o.keys.Front(); e != nil; e = e.Next() {
		values = append(values, e.Value)
	}
	return json.Marshal(values)
}

func TestAnOrderedMapIsNeverStale(t *testing.T) {
	seesEach(t, newOrdered(100),
		func(o *ordered) { o.byName["70"].Value = "changed" },
		func(o *ordered) { o.keys.MoveToFront(o.byName["50"]) },
		func(o *ordered) { o.keys.MoveAfter(o.byName["3"], o.byName["4"]) })
}

type member struct{ history *[]*member }

func (m *member) MarshalJSON() ([]byte, error) { return json.Marshal(len(*m.history)) }

func TestBackPointerToTheHistory(t *testing.T) {
	var e encode.Incremental[*member]
	var history []*member
	for range 50 {
		history = append(history, &member{&history})
		encodeLikeFull(t, &e, history)
	}
}

type stamping struct{ n int }

func (s *stamping) MarshalJSON() ([]byte, error) {
	s.n++
	return json.Marshal(s.n)
}

func TestMarshalerThatChangesItsMessage(t *testing.T) {
	var e encode.Incremental[stamping]
	history := []stamping{{}}
	for turn := range 3 {
		array, err := e.Encode(history)
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf("[%d]", turn+1), textOf(t, array))
	}
}

func TestCheckFindsStaleOutput(t *testing.T) {
	e := encode.Incremental[any]{Check: true}
	encodeLikeFull(t, &e, []any{"a", "b"})
	_, err := e.Encode([]any{"a", "b", tallied{}, "c"})
	require.ErrorContains(t, err, "message 2: check failed")
	encodeLikeFull(t, &e, []any{"a", "c"})
}

func TestChoiceOfMarshal(t *testing.T) {
	type secretive struct{ hidden int }
	var reused []byte
	e := encode.Incremental[secretive]{Check: true}
	history := []secretive{{1}, {2}}
	encodeLikeFull(t, &e, history)

	e.Marshal = func(m any) ([]byte, error) {
		reused = fmt.Append(reused[:0], m.(*secretive).hidden)
		return reused, nil
	}
	for _, want := range []string{"[1,2]", "[1,3]"} {
		array, err := e.Encode(history)
		require.NoError(t, err)
		require.Equal(t, want, textOf(t, array))
		history[1].hidden++
	}

	e.Marshal = func(any) ([]byte, error) { return nil, nil }
	_, err := e.Encode(history)
	require.ErrorContains(t, err, "returned no JSON")
}

func TestUseAfterCopyPanics(t *testing.T) {
	var e, copied encode.Incremental[int]
	encodeLikeFull(t, &e, []int{1})
	reflect.ValueOf(&copied).Elem().Set(reflect.ValueOf(&e).Elem())
	require.PanicsWithValue(t, "encode: an Incremental was copied after its first use", func() { _, _ = copied.Encode(nil) })
}

// A waiting blocks in its MarshalJSON until it is released.
type waiting struct{ entered, release chan struct{} }

func (w waiting) MarshalJSON() ([]byte, error) {
	close(w.entered)
	<-w.release
	return []byte(`"first"`), nil
}

func TestOverlappingCallFails(t *testing.T) {
	var e encode.Incremental[any]
	w := waiting{make(chan struct{}), make(chan struct{})}
	var first sync.WaitGroup
	first.Go(func() {
		array, err := e.Encode([]any{w})
		assert.NoError(t, err)
		assert.Equal(t, `["first"]`, textOf(t, array))
	})
	<-w.entered
	array, err := e.Encode([]any{"second"})
	assert.ErrorContains(t, err, "while another call")
	assert.Zero(t, array)
	close(w.release)
	first.Wait()
	encodeLikeFull(t, &e, []any{"second"})
}

func TestGoroutinesNeverGetEachOthersConversation(t *testing.T) {
	var e encode.Incremental[string]
	var callers sync.WaitGroup
	for _, name := range []string{"alice", "bob"} {
		callers.Go(func() {
			for range 10_000 {
				array, err := e.Encode([]string{name, name})
				if err == nil && !assert.Equal(t, fmt.Sprintf("[%q,%[1]q]", name), textOf(t, array)) {
					return
				}
			}
		})
	}
	callers.Wait()
}

func TestAnArrayMarshalsAsItself(t *testing.T) {
	got, err := json.Marshal(struct {
		Messages, Empty encode.Array
		Tools           *encode.Array
	}{Messages: arrayOf(t, "a", "b"), Tools: new(arrayOf(t, 1))})
	require.NoError(t, err)
	require.Equal(t, `{"Messages":["a","b"],"Empty":[],"Tools":[1]}`, string(got))
}

func TestStats(t *testing.T) {
	var e encode.Incremental[any]
	history := []any{"a", "b", &linked{previous: &linked{}}, lazy{func() string { return "secret" }}}
	encodeLikeFull(t, &e, history)
	history[1] = "c"
	encodeLikeFull(t, &e, append(history, "d"))
	require.Equal(t, encode.Stats{
		Reused: 1, Changed: 2, Uncacheable: 2,
		Reason: "message 2: field previous of encode_test.linked is a *encode_test.linked, " +
			"and the marshaling of encode_test.linked is not known to write all that it refers to",
	}, e.Stats())

	encodeLikeFull(t, &e, history[:2])
	require.Equal(t, encode.Stats{Reused: 2}, e.Stats())
	_, err := e.Encode([]any{"a", math.NaN()})
	require.Error(t, err)
	require.Zero(t, e.Stats())
}

func TestManyEqualMessages(t *testing.T) {
	calls := 0
	e := encode.Incremental[int]{Marshal: counting(&calls)}
	history := append(slices.Repeat([]int{1}, 5000), slices.Repeat([]int{2}, 5000)...)
	encodeLikeFull(t, &e, history)
	for i := range history {
		history[i] = 1 + i%2
	}
	calls = 0
	encodeLikeFull(t, &e, history)
	require.Zero(t, calls)
}

func TestArraysAreReadWhileEncodingGoesOn(t *testing.T) {
	d := newDice(2)
	var e encode.Incremental[message]
	var history []message
	var readers sync.WaitGroup
	for range 100 {
		history = d.editHistory(history)
		array, want := encodeLikeFull(t, &e, history)
		readers.Go(func() {
			var got strings.Builder
			_, err := array.WriteTo(&got)
			assert.NoError(t, err)
			assert.Equal(t, want, got.String())
		})
	}
	readers.Wait()
}
