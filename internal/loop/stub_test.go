package loop

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/stubmodel"
)

func TestEachRunStartsWithAnEmptyPromptCache(t *testing.T) {
	script, err := FromPayload(10_000, 3)
	require.NoError(t, err)
	l, err := NewWithStub(script, Target{}, stubmodel.Config{Delay: stubmodel.NoDelay, PromptCache: true}, io.Discard)
	require.NoError(t, err)
	defer l.Close()
	recorded, err := l.record(t.Context(), Tuned, 2, func() {})
	require.NoError(t, err)
	assert.Positive(t, recorded.runs[0][2].CachedTokens)
	for i, round := range recorded.runs[1] {
		assert.Equal(t, recorded.runs[0][i].CachedTokens, round.CachedTokens)
	}
}
