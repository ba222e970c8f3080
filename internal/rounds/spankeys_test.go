package rounds

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/loopbench/loopbench/internal/rounds/record"
)

func TestRememberedKeysAgreeWithALookUp(t *testing.T) {
	keys := rapid.SampledFrom([]string{"", "version", " Wall_ns", "run", "build_ns", "x", strings.Repeat("_", 200) + "run"})
	rapid.Check(t, func(t *rapid.T) {
		var s spanFileReader
		for range 50 {
			name, position := keys.Draw(t, "name"), rapid.SampledFrom([]int{0, 1, 64, 65}).Draw(t, "position")
			require.Equal(t, spanKeys[record.Fold(strings.TrimSpace(name))], *s.key(position, name))
		}
	})
}
