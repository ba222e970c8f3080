package phases

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/internal/view"
)

// A Calculation is what can be said from two times and two token counts.
type Calculation struct {
	Version   int     `json:"version"`
	Total     float64 `json:"total_s"`
	Inference float64 `json:"inference_s"`
	// NonInference always has a share.
	NonInference Figure `json:"non_inference"`
	// A count is nil if it was not given.
	PromptTokens     *int64   `json:"prompt_tokens"`
	CompletionTokens *int64   `json:"completion_tokens"`
	TokenRatio       *float64 `json:"token_ratio"`
	Advice           []Advice `json:"advice"`
	Remarks          []string `json:"remarks"`
}

// NonInferenceTime returns the part of the total that is not inference.
func (c *Calculation) NonInferenceTime() float64 { return max(0, c.Total-c.Inference) }

var tokenCount = regexp.MustCompile(`^(\d{1,15}|\d{1,3}(,\d{3}){1,4})$`)

// ParseTokens reads a count such as 4500 or 4,500. It returns nil for "".
func ParseTokens(text string) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	if !tokenCount.MatchString(text) {
		return nil, fmt.Errorf("%q is not a whole number of zero or more", text)
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64)
	return &n, err
}

// ParseSeconds reads a time such as 800ms or 1m30s. A bare number is seconds.
func ParseSeconds(text string) (float64, error) {
	plain := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	digits, unit := strings.TrimRight(plain, "abcdefghijklmnopqrstuvwxyzµμ"), round.Second
	if digits != plain {
		unit = round.UnitNamed(plain[len(digits):])
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || unit == 0 {
		d, err := time.ParseDuration(plain)
		if err != nil {
			return 0, fmt.Errorf("%q is not a time: want seconds, or a number with a unit, such as 1.5 or 800ms",
				text)
		}
		n, unit = d.Seconds(), round.Second
	}
	if n < 0 || unit.Seconds(n) >= round.MaxSeconds {
		return 0, fmt.Errorf("%q is negative or too long for a time", text)
	}
	return unit.Seconds(n), nil
}

// Calculate works out the non-inference fraction and the token ratio. Times are
// in seconds, nothing is negative, and either count may be nil.
func Calculate(total, inference float64, promptTokens, generatedTokens *int64) (*Calculation, error) {
	switch {
	case total == 0:
		return nil, errors.New("the total is zero, so it has no fractions: give the time of a whole round or run")
	case inference > total*(1+1e-12):
		return nil, fmt.Errorf("inference (%s) is more than the total (%s), of which it is a part: check their units",
			view.Duration(inference), view.Duration(total))
	}
	c := &Calculation{
		Version: version, Total: total, Inference: inference, NonInference: nonInferenceFigure(),
		PromptTokens: promptTokens, CompletionTokens: generatedTokens, Advice: []Advice{},
	}
	share := c.NonInferenceTime() / total
	c.NonInference.Share = &share
	c.NonInference.Note = "this is the rebuild fraction when tools are left out of the total, " +
		"and otherwise its upper bound"
	if promptTokens != nil && generatedTokens != nil {
		c.TokenRatio = tokenRatio(*promptTokens, *generatedTokens)
	}
	remark := "If tools are left out of the total, rebuild is " + judgeRebuild(share)
	switch {
	case total < negligibleRound:
		remark = "The whole loop takes " + view.Duration(total) + ": " + notWorthOptimising
	case share > worthOptimising:
		c.Advice = []Advice{rebuildRemedy.advice(roundToNanos(c.NonInferenceTime()), share)}
	default:
		c.Advice = []Advice{modelRemedy.advice(inference, 1-share)}
	}
	c.Remarks = append([]string{remark}, judgeRatio(c.TokenRatio)...)
	return c, nil
}
