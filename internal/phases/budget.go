package phases

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/internal/rounds/round"
	"github.com/loopbench/loopbench/internal/view"
)

// A BudgetResult says whether one budget held.
type BudgetResult struct {
	// Budget is as the user gave it, such as "--max-share build=20%".
	Budget string       `json:"budget"`
	Status BudgetStatus `json:"status"`
	// Detail gives the measured value, or why there is none.
	Detail string   `json:"detail"`
	Limit  float64  `json:"limit"`
	Actual *float64 `json:"actual"`
}

// A BudgetStatus is the outcome of one budget.
type BudgetStatus string

// The outcomes of a budget.
const (
	Kept       BudgetStatus = "kept"
	Broken     BudgetStatus = "broken"
	Unmeasured BudgetStatus = "not measured"
)

// A Budget is a limit on one figure of a [Summary].
type Budget struct {
	text  string
	limit float64
	// measure returns the figure, or an error that says why there is none.
	measure func(*Summary) (float64, error)
	format  func(float64) string
}

// ShareBudget parses the value of --max-share, such as build=20%.
func ShareBudget(text string) (Budget, error) {
	name, value := cutBudget(text)
	limit, ok := parseShare(value)
	if name == "" || !ok {
		return Budget{}, fmt.Errorf(
			"--max-share %s: want a phase and a share from 0%% to 100%%, such as build=20%%", text)
	}
	return Budget{"--max-share " + text, limit, func(s *Summary) (float64, error) {
		if f, ok := map[string]Figure{"non-inference": s.NonInference, "rebuild-proper": s.Rebuild}[name]; ok {
			if f.Share == nil {
				return 0, errors.New(f.Note)
			}
			return *f.Share, nil
		}
		p, err := s.phaseForBudget(name)
		return p.Share, err
	}, view.Percent}, nil
}

// P95Budget parses the value of --max-p95, such as encode=5ms.
func P95Budget(text string) (Budget, error) {
	name, value := cutBudget(text)
	limit, err := time.ParseDuration(strings.ReplaceAll(value, " ", ""))
	if name == "" || err != nil || limit < 0 {
		return Budget{}, fmt.Errorf("--max-p95 %s: want a phase and a time with its unit, such as encode=5ms", text)
	}
	return Budget{"--max-p95 " + text, limit.Seconds(), func(s *Summary) (float64, error) {
		p, err := s.phaseForBudget(name)
		return p.P95, err
	}, view.Duration}, nil
}

// PrefixBreakBudget returns the budget of --max-prefix-breaks.
func PrefixBreakBudget(limit int) (Budget, error) {
	if limit < 0 {
		return Budget{}, fmt.Errorf("--max-prefix-breaks %d: want a count of zero or more", limit)
	}
	return Budget{"--max-prefix-breaks " + strconv.Itoa(limit), float64(limit), func(s *Summary) (float64, error) {
		if s.Prompts.PrefixBreaks == nil {
			return 0, errors.New("requests were not compared: " +
				"record them with the span package's Transport, or with stub --record")
		}
		if n := s.Prompts.Uncompared; n > 0 && *s.Prompts.PrefixBreaks <= int64(limit) {
			return 0, fmt.Errorf("the requests of %s were not compared, so more breaks may hide there",
				view.Count(n, "round"))
		}
		return float64(*s.Prompts.PrefixBreaks), nil
	}, func(n float64) string { return view.Count(int(n), "prefix break") }}, nil
}

// LostShareBudget parses the value of --max-lost-share, such as 10%.
func LostShareBudget(text string) (Budget, error) {
	limit, ok := parseShare(strings.TrimSpace(text))
	if !ok {
		return Budget{}, fmt.Errorf("--max-lost-share %q: want a share from 0%% to 100%%, such as 10%%", text)
	}
	return Budget{"--max-lost-share " + text, limit, func(s *Summary) (float64, error) {
		switch c := &s.Cache; {
		case c.Read == nil:
			return 0, errors.New("the input does not say how many tokens were read from the provider's cache: " +
				"record calls with the span package's Transport, or with stub --prompt-cache --record")
		case c.LostShare == nil:
			return 0, errors.New("no call could be set against the one before it in its conversation: " +
				"give each call a round of its own, and each conversation a run")
		case !over(*c.LostShare, limit) && over(c.mostLostShare, limit):
			return 0, fmt.Errorf("%s is known to be lost, but with the %s that could not be checked it may be up to %s",
				view.Percent(*c.LostShare), view.Count(int(c.Unchecked), "call"), view.Percent(c.mostLostShare))
		default:
			return *c.LostShare, nil
		}
	}, func(share float64) string {
		if share > 0 && share < 0.0005 { // As 0.0%, it would seem to keep a limit of 0%.
			return view.Decimal(100*share) + "%"
		}
		return view.Percent(share)
	}}, nil
}

// parseShare reads 20% or 0.2.
func parseShare(text string) (share float64, ok bool) {
	digits, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if isPercent {
		share /= 100
	}
	return share, err == nil && share >= 0 && share <= 1
}

// over allows for the rounding error of a figure that is exactly at its limit.
func over(figure, limit float64) bool { return figure > limit*(1+1e-9) }

// cutBudget splits at the last equals sign, since a phase's name may have one.
func cutBudget(text string) (name, value string) {
	i := strings.LastIndexByte(text, '=')
	if i < 0 {
		return "", ""
	}
	return strings.TrimSpace(text[:i]), strings.TrimSpace(text[i+1:])
}

// phaseForBudget finds the phase that a budget names, by any of its spellings.
func (s *Summary) phaseForBudget(name string) (Phase, error) {
	for _, spelling := range []string{name, strings.ToLower(name), rounds.PhaseOfColumn(name)} {
		if p := s.Phase(spelling); p != nil {
			return *p, nil
		}
	}
	if name == round.Unaccounted && s.hasWall {
		return Phase{}, nil
	}
	if len(s.Phases) == 0 {
		return Phase{}, errors.New("the input gives no time above zero")
	}
	var names []string
	for _, p := range s.Phases {
		names = append(names, p.Name)
	}
	return Phase{}, fmt.Errorf("the input has no phase %q; it has %s", name, round.Clip(strings.Join(names, ", ")))
}

// Check measures each budget, and records the results in s.Budgets.
func (s *Summary) Check(budgets []Budget) {
	for _, b := range budgets {
		result := BudgetResult{Budget: b.text, Limit: b.limit, Status: Kept}
		actual, err := b.measure(s)
		if err != nil {
			result.Status, result.Detail = Unmeasured, err.Error()
		} else {
			result.Actual, result.Detail = &actual, b.format(actual)
			if over(actual, b.limit) {
				result.Status = Broken
			}
		}
		s.Budgets = append(s.Budgets, result)
	}
}
