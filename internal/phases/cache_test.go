package phases

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/span"
)

const sonnet = "claude-sonnet-4-5"

// recorded returns a call whose loss was measured. All that it did not read, it wrote.
func recorded(prompt, read int64, misses ...span.CacheMiss) span.Round {
	r := span.Round{
		Model: sonnet, ModelCalls: 1, Compared: 1, CacheChecked: 1, CacheMisses: misses,
		Usage: span.Usage{PromptTokens: prompt, CachedTokens: read, CacheWriteTokens: prompt - read, GeneratedTokens: 100},
	}
	for _, miss := range misses {
		r.LostTokens += miss.LostTokens
	}
	return r
}

// spanLines writes calls as one run. A call starts a second after the one before, unless it has a start.
func spanLines(t *testing.T, calls ...span.Round) string {
	var lines strings.Builder
	for i, r := range calls {
		r.Version, r.Run, r.Round, r.Wall = span.Version, "a", i+1, time.Second
		r.Phases = map[string]time.Duration{span.Model: 600 * time.Millisecond, span.Build: 400 * time.Millisecond}
		if r.Start.IsZero() {
			r.Start = after(time.Duration(i) * time.Second)
		}
		require.NoError(t, json.NewEncoder(&lines).Encode(r))
	}
	return lines.String()
}

func after(d time.Duration) time.Time { return time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC).Add(d) }

func readPriced(t *testing.T, text string, flags ...string) *Summary {
	t.Helper()
	prices, err := ParsePrices(flags)
	require.NoError(t, err)
	s, err := Analyze(t.Context(), []string{"-"}, rounds.Options{Stdin: strings.NewReader(text)}, prices...)
	require.NoError(t, err)
	return s
}

func causesOf(s *Summary) []string {
	causes := []string{}
	for _, c := range s.Cache.Causes {
		causes = append(causes, fmt.Sprint(c.Lost, " ", c))
	}
	return causes
}

func TestManyHarmlessBreaksStayQuietAndAFewCostlyOnesLead(t *testing.T) {
	harmless, costly := []span.Round{recorded(50_000, 0)}, []span.Round{recorded(50_000, 0)}
	for i := range int64(200) {
		before := 50_000 + 200*i
		reminder := recorded(before+200, before-20)
		reminder.PrefixBreaks = []string{fmt.Sprintf("messages[%d].content", i)}
		stamped := recorded(before+200, before)
		if i%6 == 0 {
			stamped = recorded(before+200, 0,
				span.CacheMiss{LostTokens: before, Cause: "prefix_changed", Path: "system", Change: "timestamp"})
			stamped.PrefixBreaks = []string{"system"}
		}
		harmless, costly = append(harmless, reminder), append(costly, stamped)
	}
	quiet := read(t, spanLines(t, harmless...))
	assert.Greater(t, *quiet.Cache.CachedShare, 0.99)
	assert.Contains(t, quiet.Finding, "model time")
	assert.Equal(t, new(int64(0)), quiet.Prompts.CostlyBreaks)
	assert.NotContains(t, fmt.Sprint(quiet.Remarks), "break")
	assert.NotRegexp(t, "(?i)trim|bloated|fewer tokens", fmt.Sprint(quiet.Advice, quiet.Remarks))

	loud := read(t, spanLines(t, costly...))
	assert.Equal(t, loud.Prompts.PrefixBreaks, loud.Prompts.CostlyBreaks)
	assert.Contains(t, loud.Cache.Notes, "To see the loss in dollars, give --price for "+sonnet+".")
	assert.Less(t, *loud.Prompts.PrefixBreaks, *quiet.Prompts.PrefixBreaks)
	assert.Contains(t, loud.Finding, "the largest cause is a changed prefix at system (a timestamp)")
	assert.NotRegexp(t, "(?i)trim|bloated|fewer tokens", fmt.Sprint(loud.Advice, loud.Remarks))

	require.NoError(t, quiet.Compare(loud))
	assert.Contains(t, quiet.Base.Cache, CacheChange{
		"lost_tokens.prefix_changed", "lost: a changed prefix", "tokens",
		new(float64(*loud.Cache.Lost)), new(0.0), new(-float64(*loud.Cache.Lost)),
	})
}

func TestMovingBreaksOfUnknownCostDrawNoAdvice(t *testing.T) {
	var calls []span.Round
	for i := range int64(30) {
		calls = append(calls, sized(9000+i, 0, 8900, fmt.Sprintf("messages[%d].role", 2*i)))
	}
	s := read(t, spanLines(t, calls...))
	assert.Nil(t, s.Prompts.CostlyBreaks)
	assert.Contains(t, fmt.Sprint(s.Remarks), "harmless if")
	assert.NotContains(t, fmt.Sprint(s.Remarks), "keep that place")
}

func TestZeroCachedTokensAreAShareOnlyIfTheInputSaysSo(t *testing.T) {
	const timers = "round,model_ms,prompt_tokens,cached_tokens\n"
	onlyLoss := span.Round{ModelCalls: 1, LostTokens: 5000, Usage: span.Usage{PromptTokens: 9000}}
	unwritten := recorded(9000, 0)
	unwritten.CacheWriteTokens = 0
	for _, log := range []string{
		spanLines(t, unwritten), spanLines(t, onlyLoss), traced(1, 9, 0, "chat", 9000, 0), claudeTurn(0, 9000, 0),
		timers + "1,5,9000,0",
	} {
		s := read(t, log)
		assert.Equal(t, []*float64{new(0.0), new(0.0)}, []*float64{s.Cache.CachedShare, s.Prompts.Cached}, log)
		log = strings.NewReplacer("cache", "x", "lost", "x").Replace(log)
		s = read(t, log)
		assert.Equal(t, []*float64{nil, nil}, []*float64{s.Cache.CachedShare, s.Prompts.Cached}, log)
	}
	assert.Contains(t, fmt.Sprint(read(t, timers+"1,5,9000,\n2,5,9000,9000").Cache.Notes), "of 1 call are unknown")
}

func TestCausesAreRankedByTokens(t *testing.T) {
	miss := func(tokens int64, cause, path string) span.Round {
		return recorded(10_000, 0, span.CacheMiss{LostTokens: tokens, Cause: cause, Path: path})
	}
	bare := recorded(10_000, 0)
	bare.LostTokens = 5
	s := read(t, spanLines(t, miss(3000, "trimmed", "messages[1].role"), miss(5000, "moon_phase", ""), bare,
		miss(4000, "trimmed", "messages[3]"), miss(6000, "setting_changed", "thinking"),
		miss(20, "prefix_changed", "tools[1].name"), miss(10, "prefix_changed", "tools[2].name"), miss(9, "prefix_changed", "system")))
	assert.Equal(t, []string{
		"7000 trimming at messages[3] and 1 similar place", "6000 a changed setting at thinking",
		"5000 moon_phase", "30 a changed prefix at tools[1].name and 1 similar place", "9 a changed prefix at system",
		"5 unexplained",
	}, causesOf(s))
	assert.Contains(t, s.Cache.Causes[0].Remedy, "rebuild.Budget.TrimTo")
	assert.Equal(t, int64(18_044), *s.Cache.Lost)
	assert.Equal(t, 0.0, *s.Prompts.Cached, "0% is a share")
	assert.InDelta(t, 18_044/80_000.0, *s.Cache.PossibleShare, 1e-12)
	assert.InDelta(t, 18_044*1.15/(80_000*1.25), *s.Cache.LostBillShare, 1e-12)
	assert.True(t, s.Cache.FromMultiples)
	assert.Nil(t, s.Cache.LostCost)
	assert.Equal(t, TokenParts{Written: 7000, Lost: 3000}, s.ByRound[0].Tokens)
}

func TestRemediesThatCostMoneyMustPay(t *testing.T) {
	unmarked := func(prompt, lost int64) span.Round {
		r := recorded(prompt, 0, span.CacheMiss{LostTokens: lost, Cause: string(promptcache.NoMarker)})
		r.CacheWriteTokens = 0
		return r
	}
	expired := func(at time.Duration, prompt, lost int64) span.Round {
		r := recorded(prompt, 0, span.CacheMiss{LostTokens: lost, Cause: string(promptcache.Expired)})
		r.Start = after(at)
		return r
	}
	for name, c := range map[string]struct {
		calls  []span.Round
		remedy string
	}{
		"most is sent again":   {[]span.Round{unmarked(9000, 0), unmarked(10_000, 9000)}, "put a cache marker"},
		"little is sent again": {[]span.Round{unmarked(2000, 0), unmarked(50_000, 2000)}, "leave it"},
		"a change of model": {
			[]span.Round{recorded(9000, 0, span.CacheMiss{LostTokens: 9000, Cause: "setting_changed", Path: "model"})},
			"a cheaper choice",
		},
		"an edit of the history": {
			[]span.Round{recorded(9000, 0, span.CacheMiss{LostTokens: 9000, Cause: "prefix_changed"})}, "to shorten the prompt",
		},
		"frequent pauses": {
			[]span.Round{recorded(9000, 0), expired(10*time.Minute, 9500, 9000), expired(20*time.Minute, 9900, 9500)},
			"longer lifetime",
		},
		"one early pause": {
			[]span.Round{recorded(9000, 0), expired(10*time.Minute, 90_000, 9000)}, "accept the loss",
		},
		"pauses past the longer lifetime too": {
			[]span.Round{recorded(9000, 0), expired(2*time.Hour, 9500, 9000), expired(4*time.Hour, 9900, 9500)},
			"accept the loss",
		},
	} {
		assert.Contains(t, read(t, spanLines(t, c.calls...)).Cache.Causes[0].Remedy, c.remedy, name)
	}
}

func TestBudgetsPassOnlyWhatWasChecked(t *testing.T) {
	miss := recorded(10_000, 9000, span.CacheMiss{LostTokens: 1000, Cause: "unexplained"})
	evicted, half := recorded(10_000, 6000), recorded(10_000, 6000)
	evicted.Compared, evicted.CacheChecked, half.ModelCalls = 0, 0, 2
	const timers = "round,model_ms,prompt_tokens,cached_tokens\n"
	for _, c := range []struct {
		log, limit string
		want       BudgetStatus
	}{
		{spanLines(t, recorded(10_000, 0), recorded(10_000, 10_000)), "0%", Kept},
		{spanLines(t, recorded(10_000, 0), miss), "0%", Broken},
		{spanLines(t, recorded(10_000, 0), miss), "5%", Kept},
		{spanLines(t, miss, evicted), "4%", Broken},
		{spanLines(t, miss, evicted), "24%", Unmeasured},
		{spanLines(t, miss, evicted), "25%", Kept},
		{spanLines(t, miss, half), "24%", Unmeasured},
		{spanLines(t, miss, span.Round{ModelCalls: 1}), "90%", Unmeasured},
		{timers + "1,5,9000,0\n2,5,9000,0", "10%", Broken},
		{timers + "1,5,9000,0\n2,5,9000,9000\n3,5,9000,\n", "10%", Unmeasured},
		{"round,model_ms,prompt_tokens\n1,5,9000\n2,5,9000", "100%", Unmeasured},
		{"model_ms,prompt_tokens,cached_tokens\n5,9000,0\n5,9000,0", "10%", Unmeasured},
	} {
		budget, err := LostShareBudget(c.limit)
		require.NoError(t, err)
		s := read(t, c.log)
		s.Check([]Budget{budget})
		assert.Equal(t, c.want, s.Budgets[0].Status, "%s of %s", c.limit, c.log)
	}
	breaks, err := PrefixBreakBudget(0)
	require.NoError(t, err)
	s := read(t, spanLines(t, half))
	s.Check([]Budget{breaks})
	assert.Equal(t, Unmeasured, s.Budgets[0].Status, "one of the round's two calls was not compared")
}

func TestManyCausesAndModelsLoseNoTokens(t *testing.T) {
	r := recorded(1e6, 0)
	for i := range 2*maxCountedPaths + 10 {
		name := fmt.Sprint("x", i)
		r.CacheMisses = append(r.CacheMisses, span.CacheMiss{LostTokens: 1, Cause: name, Model: name})
	}
	c := read(t, spanLines(t, r)).Cache
	assert.Equal(t, int64(len(r.CacheMisses)), *c.Lost)
	assert.Less(t, len(c.Causes), len(r.CacheMisses))
}
