package encode_test

import (
	"encoding/json"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/encode"
)

type byValue string

func (v byValue) MarshalJSON() ([]byte, error) { return []byte(v), nil }

type byPointer struct{ text string }

func (p *byPointer) MarshalJSON() ([]byte, error) { return []byte(p.text), nil }

func bothGive[M any](t *testing.T, want string, messages []M) {
	t.Helper()
	_, got := encodeLikeFull(t, new(encode.Incremental[M]), messages)
	require.Equal(t, want, got)
}

func TestHowMessagesAreWritten(t *testing.T) {
	bothGive(t, `[]`, []string(nil))
	bothGive(t, `[]`, []string{})
	bothGive(t, `["\u003c",""]`, []string{"<", ""})
	bothGive(t, `[1,2]`, []byte{1, 2})
	bothGive(t, `[{},{}]`, []struct{}{{}, {}})
	bothGive(t, `["<",{ }]`, []byValue{`"<"`, `{ }`})
	bothGive(t, `["<"]`, []byPointer{{`"<"`}})
	bothGive(t, `["<",null]`, []*byPointer{{`"<"`}, nil})
	bothGive(t, `["<",null]`, []json.RawMessage{[]byte(`"<"`), nil})
	bothGive(t, `["<",null,null]`, []json.Marshaler{byValue(`"<"`), nil, (*byValue)(nil)})
	bothGive(t, `["<","\u003c",null,{}]`, []any{byValue(`"<"`), "<", nil, byPointer{"not addressable"}})
	bothGive(t, `[{"a":1,"b":2}]`, []map[string]int{{"b": 2, "a": 1}})
	require.Equal(t, "[]", textOf(t, encode.Array{}))
}

var errRefused = errors.New("refused")

type refusing struct{}

func (refusing) MarshalJSON() ([]byte, error) { return nil, errRefused }

func bothFail[M any](t *testing.T, want string, messages []M) {
	t.Helper()
	_, err := encode.Full(messages)
	require.ErrorContains(t, err, want)
	_, err = new(encode.Incremental[M]).Encode(messages)
	require.ErrorContains(t, err, want)
}

func TestErrorsNameTheMessage(t *testing.T) {
	bothFail(t, "message 1: json: unsupported value: NaN", []float64{1, math.NaN()})
	bothFail(t, "message 0: json: unsupported type", []any{func() {}})
	bothFail(t, "invalid JSON", []byValue{`1`, `{"cut":`})
	bothFail(t, "invalid JSON", []byValue{``})
	bothFail(t, "invalid JSON", []byValue{`1,2`})

	_, err := new(encode.Incremental[refusing]).Encode([]refusing{{}})
	require.ErrorIs(t, err, errRefused)
}
