package rebuild

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type message struct {
	id, cost int
	tied     bool
}

func budgetOf(limit, head int) Budget[message] {
	return Budget[message]{
		Limit: limit, PinnedHead: head,
		Cost:           func(m message) int { return m.cost },
		TiedToPrevious: func(m message) bool { return m.tied },
	}
}

func TestTrimEqualsItsTwinAndKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		history := make([]message, rapid.IntRange(0, 20).Draw(t, "length"))
		for i := range history {
			history[i] = message{i, rapid.IntRange(0, 9).Draw(t, "cost"), rapid.Bool().Draw(t, "tied")}
		}
		before := slices.Clone(history)
		budget := budgetOf(rapid.IntRange(0, 60).Draw(t, "limit"), rapid.IntRange(0, 3).Draw(t, "head"))

		want, wantErr := TrimQuadratic(history, budget)
		got, err := Trim(history, budget)
		require.Equal(t, wantErr, err)
		require.Equal(t, want, got)
		require.Equal(t, before, history)
		if err != nil {
			require.ErrorIs(t, err, ErrOverBudget)
			return
		}
		spent := 0
		for i, m := range history {
			kept := slices.Contains(got, m)
			if kept {
				spent += m.cost
			}
			if i < budget.PinnedHead || i == len(history)-1 {
				require.True(t, kept, "message %d", i)
			}
			if m.tied && i > 0 {
				require.Equal(t, slices.Contains(got, history[i-1]), kept, "message %d is tied", i)
			}
		}
		require.LessOrEqual(t, spent, budget.Limit)
	})
}

func TestTrimAsksOnlyAboutWhatItMayKeep(t *testing.T) {
	asked := 0
	kept, err := Trim(make([]int, 10_000), Budget[int]{Limit: 10, PinnedHead: 1, Cost: func(int) int { asked++; return 1 }})
	require.NoError(t, err)
	assert.Len(t, kept, 10)
	assert.Equal(t, 11, asked)
}

func TestTrimRefuses(t *testing.T) {
	history := []message{{cost: 5}, {cost: 1}, {cost: 4}, {cost: 3, tied: true}}
	for want, budget := range map[string]Budget[message]{
		"cost 12, and the limit is 11": budgetOf(11, 1),
		"Budget.Cost is nil":           {Limit: 1},
		"Budget.Limit is -1":           budgetOf(-1, 0),
		"Budget.PinnedHead is -1":      budgetOf(1, -1),
	} {
		_, err := Trim(history, budget)
		assert.ErrorContains(t, err, want)
	}
	_, err := Trim([]message{{cost: math.MaxInt}, {cost: math.MaxInt}}, budgetOf(10, 1))
	assert.ErrorIs(t, err, ErrOverBudget)
}
