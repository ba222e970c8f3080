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
	digits, isPercent := strings.CutSuffix(value, "%")
	limit, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if isPercent {
		limit /= 100
	}
	if name == "" || err != nil || !(limit >= 0 && limit <= 1) {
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
		if n := s.Prompts.uncompared; n > 0 && *s.Prompts.PrefixBreaks <= int64(limit) {
			return 0, fmt.Errorf("the requests of %s were not compared, so more breaks may hide there",
				view.Count(n, "round"))
		}
		return float64(*s.Prompts.PrefixBreaks), nil
	}, func(n float64) string { return view.Count(int(n), "prefix break") }}, nil
}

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
			// A figure that is exactly at its limit may be a rounding error above it.
			if actual > b.limit*(1+1e-9) {
				result.Status = Broken
			}
		}
		s.Budgets = append(s.Budgets, result)
	}
}
