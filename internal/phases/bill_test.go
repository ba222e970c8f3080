package phases

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/span"
)

func TestMoneyFromPrices(t *testing.T) {
	const big, small = "big-20260102", "big-mini"
	both := recorded(3e6, 1e6, span.CacheMiss{LostTokens: 1e6, Cause: "expired", Model: big})
	both.Model, both.CacheWriteTokens, both.GeneratedTokens = "", 1e6, 2e6
	both.UsageByModel = map[string]span.Usage{
		big:   {PromptTokens: 2e6, CachedTokens: 1e6, CacheWriteTokens: 1e6, GeneratedTokens: 1e6},
		small: {PromptTokens: 1e6, GeneratedTokens: 1e6},
	}
	log := spanLines(t, both)
	const ofBig, ofSmall = "big:input=4,read=1,write=6,output=20", small + ":input=$1, read=0, output=2"
	for _, c := range []struct {
		prices     []string
		cost, lost *float64
		says       string
	}{
		{nil, nil, nil, "a read is assumed"},
		{[]string{ofBig, ofSmall}, new(30.0), new(5.0), ""},
		{[]string{ofBig, "input=1,read=0,output=2"}, new(30.0), new(5.0), ""},
		{[]string{ofBig}, nil, new(5.0), "there is no price for big-mini. The known part is $27.00"},
		{[]string{ofSmall}, nil, nil, "there is no price for big-20260102"},
		{[]string{"big:input=4", ofSmall}, nil, new(4.6), "no write= for big-20260102, so 1.25 times"},
		{[]string{"input=4,read=1,write=6,output=20"}, new(51.0), new(5.0), "one --price is used for several models"},
		{[]string{"bigg:input=4"}, nil, nil, `--price names "bigg"`},
	} {
		s := readPriced(t, log, c.prices...)
		assert.Equal(t, c.cost, s.Cache.Cost, c.prices)
		assert.Equal(t, c.lost, s.Cache.LostCost, c.prices)
		assert.Contains(t, fmt.Sprint(s.Cache.Notes, s.Warnings), c.says, c.prices)
	}
	assert.InDelta(t, 5.0/8, *readPriced(t, log, ofBig, ofSmall).Cache.LostBillShare, 1e-12)

	s := readPriced(t, spanLines(t, recorded(9000, 0), span.Round{ModelCalls: 1}), "input=1,output=1")
	assert.Nil(t, s.Cache.Cost, "a call has no tokens")
}

func TestBadPrices(t *testing.T) {
	for text, want := range map[string]string{
		"": "does not start with input=", "3": "does not start with input=", "big=3": `"big=3" does not start`,
		":input=3": "no model", "output=3": "input is missing", "input=1,input=2": "given twice",
		"input=-1": "not a number", "input=NaN": "not a number", "input=0,3": `"3" does not start`,
	} {
		_, err := ParsePrices([]string{text})
		assert.ErrorContains(t, err, want, text)
	}
	_, err := ParsePrices([]string{"a:v1:input=1", "A:v1:input=2"})
	assert.ErrorContains(t, err, "the same model")
}

func TestMoneyFromALog(t *testing.T) {
	log := `{"type":"session","id":"s","timestamp":"2026-01-02T00:00:00Z","cwd":"/"}` + "\n"
	for i, tokens := range [][2]float64{{0, 1e6}, {1e6, 1e6}, {0, 3e6}} {
		read, write := 0.5*tokens[0]/1e6, 6*tokens[1]/1e6
		log += fmt.Sprintf(`{"type":"message","timestamp":"2026-01-02T00:00:%[1]d0Z","message":{"role":"user","content":"go"}}
{"type":"message","timestamp":"2026-01-02T00:00:%[1]d5Z","message":{"role":"assistant","content":[],"model":"m","usage":`+
			`{"input":0,"output":5,"cacheRead":%.0f,"cacheWrite":%.0f,"cost":{"output":1,"cacheRead":%v,"cacheWrite":%v,"total":%v}}}}
`, i, tokens[0], tokens[1], read, write, read+write+1)
	}
	s := read(t, log)
	assert.Equal(t, []float64{33.5, 11}, []float64{*s.Cache.Cost, *s.Cache.LostCost})
	assert.Contains(t, s.Finding, "about $11.00 of a $33.50 bill")
	assert.Equal(t, 5.0, *readPriced(t, log, "input=1,read=0,write=1,output=0").Cache.Cost, "--price outranks the log")
}

func TestTheReferenceSessionsBill(t *testing.T) {
	s, err := Analyze(t.Context(), []string{realdata.Path(t, "sessions/pi.jsonl")}, rounds.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int64{439, 37}, []int64{s.ModelCalls, *s.Cache.LostCalls})
	assert.Contains(t, s.Finding, "about $14.21 of a $30.33 bill")
}
