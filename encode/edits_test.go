package encode_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A message has every kind of part that can change behind an encoder's back.
type message struct {
	Role    string            `json:"role"`
	Content *string           `json:"content,omitempty"`
	Calls   []call            `json:"calls"`
	Raw     json.RawMessage   `json:"raw,omitempty"`
	Blob    []byte            `json:"blob"`
	Extra   map[string]any    `json:"extra"`
	Counts  map[int]*int      `json:"counts"`
	Labels  map[string]string `json:"labels"`
	Any     any               `json:"any"`
	Score   float64           `json:"score"`
	At      time.Time         `json:"at"`
	Pair    [2]*call          `json:"pair"`
	Sealed  sealed            `json:"sealed"`
	Next    *message          `json:"next,omitempty"`
}

type call struct {
	Done  bool
	Name  string
	Cache *marker
	// Mostly zero, as the SDKs' options are.
	Options [40]int64 `json:",omitzero"`
}

type marker struct{ TTL int8 }

// sealed shows its unexported fields only through a pointer method.
type sealed struct {
	n     int
	words [2]string
}

func (s *sealed) MarshalJSON() ([]byte, error) { return json.Marshal([]any{s.n, s.words}) }

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// text comes from a small set, so that equal messages turn up, but never shares memory.
func (d dice) text() string {
	return strings.Clone(pick(d, "", "a", "b", "<&>", "é\n\"", strings.Repeat("long ", 300)))
}

func (d dice) value(depth int) any {
	switch d.IntN(8 + 2*min(depth, 1)) {
	case 0:
		return nil
	case 1:
		return d.IntN(1000)
	case 2:
		return pick[any](d, true, int8(1), uint8(1), 0.0, math.Copysign(0, -1), struct{}{}, (*marker)(nil))
	case 3:
		return &marker{int8(d.IntN(3))}
	case 4:
		return call{Name: d.text(), Cache: &marker{}}
	case 5:
		return json.RawMessage(fmt.Sprint(1 + d.IntN(9)))
	case 8:
		return []any{d.value(depth - 1), d.value(depth - 1)}
	case 9:
		return map[string]any{d.text(): d.value(depth - 1), "k": d.value(depth - 1)}
	}
	return d.text()
}

func (d dice) message() message {
	m := message{Role: d.text()}
	for range d.IntN(12) {
		d.edit(&m)
	}
	return m
}

// edit changes one thing, in place wherever there is a place.
func (d dice) edit(m *message) {
	switch d.IntN(17) {
	case 0:
		m.Role = d.text()
	case 1:
		if m.Content == nil {
			m.Content = new(string)
		}
		*m.Content = d.text()
	case 2:
		m.Calls = pick(d, nil, []call{}, append(m.Calls, call{Name: d.text()}), m.Calls[:len(m.Calls)/2])
	case 3, 4:
		if len(m.Calls) > 0 {
			d.editCall(&m.Calls[d.IntN(len(m.Calls))])
		}
	case 5:
		if m.Raw == nil {
			m.Raw = json.RawMessage(`{"n":0}`)
		}
		m.Raw[5] = byte('0' + d.IntN(10))
	case 6:
		if len(m.Blob) == 0 {
			m.Blob = make([]byte, d.IntN(100))
		} else {
			m.Blob[d.IntN(len(m.Blob))]++
		}
	case 7, 8:
		if m.Extra == nil {
			m.Extra = map[string]any{}
		} else {
			d.editValue(m.Extra)
		}
	case 9:
		if m.Counts == nil {
			m.Counts = map[int]*int{}
		} else if key := d.IntN(3); m.Counts[key] == nil {
			m.Counts[key] = new(int)
		} else {
			*m.Counts[key]++
		}
	case 10:
		if m.Labels == nil {
			m.Labels = map[string]string{}
		}
		delete(m.Labels, d.text())
		m.Labels[d.text()] = d.text()
	case 11:
		m.Any = d.editValue(m.Any)
	case 12:
		m.Score = pick(d, 0, math.Copysign(0, -1), 1.5)
		m.At = time.Unix(int64(d.IntN(2)), 0).In(pick(d, time.UTC, time.Local, time.FixedZone("", 3600*d.IntN(3))))
	case 13:
		if i := d.IntN(2); m.Pair[i] == nil {
			m.Pair[i] = &call{}
		} else {
			d.editCall(m.Pair[i])
		}
	case 14:
		m.Sealed.n, m.Sealed.words[d.IntN(2)] = d.IntN(3), d.text()
	default:
		if m.Next == nil {
			m.Next = &message{}
		}
		d.edit(m.Next)
	}
}

func (d dice) editCall(c *call) {
	switch d.IntN(4) {
	case 0:
		c.Done = !c.Done
	case 1:
		c.Name = d.text()
	case 2:
		c.Options[d.IntN(len(c.Options))] ^= 1
	default:
		if c.Cache == nil {
			c.Cache = &marker{}
		}
		c.Cache.TTL++
	}
}

func (d dice) editValue(v any) any {
	switch v := v.(type) {
	case map[string]any:
		if key := pick(d, "k", "a", ""); d.IntN(4) == 0 {
			delete(v, key)
			v["b"] = nil
		} else {
			v[key] = d.editValue(v[key])
		}
	case []any:
		i := d.IntN(len(v))
		v[i] = d.editValue(v[i])
	case call:
		v.Cache.TTL++
	case json.RawMessage:
		v[0] = byte('1' + d.IntN(9))
	case *marker:
		if v == nil {
			return d.value(2)
		}
		v.TTL++
	default:
		return d.value(2)
	}
	return v
}

// editHistory does one of the things that loops do to a history.
func (d dice) editHistory(h []message) []message {
	if len(h) == 0 {
		return append(h, d.message(), d.message())
	}
	i, j := d.IntN(len(h)), d.IntN(len(h))
	switch d.IntN(16) {
	case 0, 1, 2:
		return append(h, d.message())
	case 3:
		return slices.Insert(h, i, d.message())
	case 4:
		return slices.Insert(h, i, h[j]) // shares all that h[j] points to
	case 5:
		return slices.Delete(h, i, min(len(h), i+1+d.IntN(6)))
	case 6:
		return h[1:]
	case 7:
		h[i], h[j] = h[j], h[i]
	case 8:
		d.Shuffle(len(h), func(i, j int) { h[i], h[j] = h[j], h[i] })
	case 9:
		return cloneEach(h, message.clone)
	default:
		d.edit(&h[i])
	}
	return h
}

// clone returns an equal message that shares no memory with m.
func (m message) clone() message {
	m.Role = strings.Clone(m.Role)
	m.Content = clonePointer(m.Content, strings.Clone)
	m.Calls = cloneEach(m.Calls, call.clone)
	m.Raw, m.Blob, m.Labels = slices.Clone(m.Raw), slices.Clone(m.Blob), maps.Clone(m.Labels)
	m.Extra, m.Any = cloneValue(m.Extra).(map[string]any), cloneValue(m.Any)
	m.Counts = maps.Clone(m.Counts)
	for key, n := range m.Counts {
		m.Counts[key] = new(*n)
	}
	m.Pair = [2]*call{clonePointer(m.Pair[0], call.clone), clonePointer(m.Pair[1], call.clone)}
	m.Sealed.words = [2]string(cloneEach(m.Sealed.words[:], strings.Clone))
	m.Next = clonePointer(m.Next, message.clone)
	return m
}

func (c call) clone() call {
	c.Name, c.Cache = strings.Clone(c.Name), cloneValue(c.Cache).(*marker)
	return c
}

func cloneValue(v any) any {
	switch v := v.(type) {
	case map[string]any:
		v = maps.Clone(v)
		for key, value := range v {
			v[key] = cloneValue(value)
		}
		return v
	case []any:
		return cloneEach(v, cloneValue)
	case call:
		return v.clone()
	case json.RawMessage:
		return slices.Clone(v)
	case *marker:
		return clonePointer(v, func(m marker) marker { return m })
	case string:
		return strings.Clone(v)
	}
	return v
}

func cloneEach[T any](s []T, clone func(T) T) []T {
	s = slices.Clone(s)
	for i := range s {
		s[i] = clone(s[i])
	}
	return s
}

func clonePointer[T any](p *T, clone func(T) T) *T {
	if p == nil {
		return nil
	}
	return new(clone(*p))
}
