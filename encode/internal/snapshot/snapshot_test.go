package snapshot

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLayouts(t *testing.T) {
	slice := make([]int, 2, 3)
	require.Equal(t, sliceHeader{firstOf(reflect.ValueOf(slice)), 2, 3}, load[sliceHeader](addressOf(&slice)))

	n := 7
	type oneField struct{ P *int }
	type padded struct {
		_ struct{}
		P *int
	}
	for _, value := range []any{n, &n, "text", uintptr(0), oneField{&n}, padded{P: &n}, [1]*int{&n}, [2]*int{&n}, map[int]int{1: 2}, slice} {
		typ := reflect.TypeOf(value)
		at := load[interfaceHeader](addressOf(&value)).data
		if storedInline(typ) {
			at = addressOf(&value).plus(interfaceDataOffset)
		}
		require.Equal(t, value, at.value(typ).Interface())
	}

	var withMethods fmt.Stringer = reflect.Struct
	require.Equal(t, reflect.Struct, load[reflect.Kind](load[interfaceHeader](addressOf(&withMethods)).data))
}

// Blocks are saved whole, without their zero words, or in several pieces,
// according to their size and content. Each way must see every byte.
func TestEveryByteOfABlockIsWatched(t *testing.T) {
	for _, size := range []int{1, 8, 63, 64, 72, 256, 264, 600} {
		for _, stride := range []int{1, 9, 100, 1000} {
			memory := make([]byte, size)
			for i := stride - 1; i < size; i += stride {
				memory[i] = byte(i) | 1
			}
			var s Snapshot
			s.blocks, s.data = appendBlocks(nil, nil, addressOf(&memory[0]), size)
			for i := range memory {
				require.True(t, s.Intact())
				memory[i] ^= 0x80
				require.False(t, s.Intact(), "byte %d of %d", i, size)
				memory[i] ^= 0x80
			}
		}
	}
}

func TestRebindMovesTheWatch(t *testing.T) {
	first, second := &[]string{"a"}, &[]string{"a"}
	r := NewRecorder[*[]string](false)
	require.NoError(t, r.Record(&first))
	s := r.Save()
	require.NoError(t, r.Record(&second))
	require.True(t, r.Equal(&s))
	require.Equal(t, s.Hash(), r.Hash())

	r.Rebind(&s)
	(*first)[0] = "b"
	require.True(t, s.Intact())
	(*second)[0] = "b"
	require.False(t, s.Intact())
}
