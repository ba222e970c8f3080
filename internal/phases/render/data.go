package render

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/phases"
)

// JSON writes a summary or a calculation as one JSON object.
func JSON[T phases.Summary | phases.Calculation](w io.Writer, v *T) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(v)
}

// CSV writes one table, with a row for each phase, and then for each
// phase of the cold runs. A comparison adds columns.
func CSV(w io.Writer, s *phases.Summary) error {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	row := func(p phases.Phase, cold bool) []string {
		return []string{
			escape.CSV(p.Name), strconv.Itoa(p.Count), number(p.Total), number(p.Mean), number(p.P50), number(p.P95),
			strconv.FormatFloat(p.Share, 'f', 6, 64), strconv.FormatBool(cold),
		}
	}
	rows := [][]string{{"phase", "count", "total_s", "mean_s", "p50_s", "p95_s", "share", "cold"}}
	if s.Base == nil {
		for _, p := range s.Phases {
			rows = append(rows, row(p, false))
		}
	} else {
		rows[0] = append(rows[0], "base_p95_s", "verdict")
		for _, c := range s.Base.Phases {
			cells := []string{escape.CSV(c.Name), "0", "", "", "", "", "", "false"}
			if p := s.Phase(c.Name); p != nil {
				cells = row(*p, false)
			}
			before := ""
			if c.Before != nil {
				before = number(*c.Before)
			}
			rows = append(rows, append(cells, before, c.Verdict))
		}
	}
	if s.Cold != nil {
		for _, p := range s.Cold.Phases {
			cells := row(p, true)
			rows = append(rows, append(cells, make([]string, len(rows[0])-len(cells))...))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
