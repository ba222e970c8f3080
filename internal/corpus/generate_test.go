package corpus

import (
	"encoding/json"
	"slices"
	"sync"
	"testing"

	"github.com/loopbench/loopbench/internal/chat"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var generated = sync.OnceValue(func() []chat.Message { return Generated().History(4096) })

func encoded(t testing.TB, m chat.Message) string {
	text, err := json.Marshal(chat.Verbatim(m))
	require.NoError(t, err)
	return string(text)
}

func TestAShortHistoryStartsALongOne(t *testing.T) {
	for _, n := range []int{0, 1, 2, 3, 17, 300} {
		assert.Equal(t, generated()[:n], Generated().History(n))
	}
}

func TestGeneratedSizesAreThoseOfRealAgents(t *testing.T) {
	sizes := map[string][]int{}
	for _, m := range generated() {
		sizes[m.Role] = append(sizes[m.Role], len(encoded(t, m)))
	}
	for role, want := range map[string]struct{ share, median, p95 float64 }{
		"assistant": {0.51, 367, 3631}, "tool": {0.41, 290, 8427}, "user": {0.08, 102, 721},
	} {
		got := slices.Sorted(slices.Values(sizes[role]))
		assert.InEpsilon(t, want.share, float64(len(got))/4096, 0.1, role)
		assert.InEpsilon(t, want.median, got[len(got)/2], 0.1, role)
		assert.InEpsilon(t, want.p95, got[len(got)*95/100], 0.1, role)
	}
}

func TestGeneratedBytesGrowInStepWithMessages(t *testing.T) {
	total := []int{0}
	for i, m := range generated() {
		total = append(total, total[i]+len(encoded(t, m)))
	}
	assert.InEpsilon(t, total[4096], Generated().Bytes(4096), 0.1)
	for n := 16; n < 4096; n *= 2 {
		assert.InEpsilon(t, total[4096]/4096, total[n]/n, 0.1, "bytes a message at %d", n)
	}
}

func TestGeneratedHistoryIsAValidConversation(t *testing.T) {
	require.True(t, json.Valid(Generated().Tools))
	var open []string
	for i, m := range generated() {
		if m.Role == "tool" {
			require.Equal(t, open[0], m.ToolCallID, "message %d", i)
			open = open[1:]
			continue
		}
		require.Empty(t, open, "calls unanswered at message %d", i)
		for _, call := range m.ToolCalls {
			require.True(t, json.Valid([]byte(call.Function.Arguments)), call.Function.Arguments)
			open = append(open, call.ID)
		}
	}
}

// A change here makes all earlier results incomparable. The hash that results
// carry covers only the start of the history, so the two must change together.
func TestGeneratedCorpusIsPinned(t *testing.T) {
	assert.Equal(t, "5db9a465f247836a", Generated().Hash())
	assert.Equal(t, "2520abcea535ffed", hash(Generated().Tools, generated()))
}

func TestGeneratedTextsDoNotRepeat(t *testing.T) {
	seen, repeated, total := map[string]bool{}, 0, 0
	for _, m := range generated() {
		text := m.Text()
		if total += len(text); seen[text] {
			repeated += len(text)
		}
		seen[text] = true
	}
	assert.Less(t, repeated, total/1000, "bytes that a cache would never have to count")
}
