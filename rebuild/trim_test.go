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
		if rapid.Bool().Draw(t, "steady") {
			budget.TrimTo = rapid.IntRange(0, budget.Limit).Draw(t, "trim to")
		}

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
		"Budget.TrimTo is -1":          {Limit: 9, TrimTo: -1, Cost: budgetOf(0, 0).Cost},
		"Budget.TrimTo is 10":          {Limit: 9, TrimTo: 10, Cost: budgetOf(0, 0).Cost},
	} {
		_, err := Trim(history, budget)
		assert.ErrorContains(t, err, want)
	}
	_, err := Trim([]message{{cost: math.MaxInt}, {cost: math.MaxInt}}, budgetOf(10, 1))
	assert.ErrorIs(t, err, ErrOverBudget)
}

func TestTheCutStaysUntilTheLimitIsPassed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := budgetOf(rapid.IntRange(1, 60).Draw(t, "limit"), rapid.IntRange(0, 3).Draw(t, "head"))
		budget.TrimTo = rapid.IntRange(1, budget.Limit).Draw(t, "trim to")
		costs := rapid.OneOf(rapid.IntRange(-1, 9), rapid.IntRange(0, 9), rapid.SampledFrom([]int{0, 1, 2, 30, math.MaxInt}))
		// sent is the last prompt and what was added since. own is the history of a
		// caller who trims it only now and then, and keeps the result.
		var whole, sent, own []message
		for range rapid.IntRange(0, 50).Draw(t, "turns") {
			for i := range rapid.IntRange(1, 3).Draw(t, "messages") {
				m := message{len(whole), costs.Draw(t, "cost"), i > 0}
				whole, sent, own = append(whole, m), append(sent, m), append(own, m)
			}
			got, err := Trim(whole, budget)
			twin, twinErr := TrimQuadratic(whole, budget)
			require.Equal(t, twinErr, err)
			require.Equal(t, twin, got)
			if err != nil {
				continue
			}
			if budget.add(0, sent) <= budget.Limit {
				require.Equal(t, sent, got, "the cut moved early")
			} else if most, err := Trim(sent, budgetOf(budget.TrimTo, budget.PinnedHead)); err == nil {
				require.Equal(t, most, got, "a cut keeps all that fits in TrimTo")
			}
			sent = got
			if rapid.Bool().Draw(t, "trims") {
				own, err = Trim(own, budget)
				require.NoError(t, err)
				require.Equal(t, got, own)
			}
		}
	})
}

func TestTrimToAsksEachCostOnce(t *testing.T) {
	asked := 0
	kept, err := Trim(make([]int, 1000), Budget[int]{Limit: 10, TrimTo: 5, Cost: func(int) int { asked++; return 1 }})
	require.NoError(t, err)
	assert.Len(t, kept, 10)
	assert.Equal(t, 1000, asked)
}
