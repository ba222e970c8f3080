package trace

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopbench/loopbench/internal/phases/jsonscan"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// A stamp is an instant or a duration as JSON, with the unit that its key states.
type stamp struct {
	value string
	unit  round.Unit
}

// A reading is a stamp's number. Nanoseconds since 1970 do not fit a float64,
// so the whole part is kept apart.
type reading struct {
	whole    int64
	fraction float64
	unit     round.Unit // zero if the stamp does not say
	calendar bool       // it was written as a date
}

// dateLayouts accept a fraction of a second, too. A date without a zone is taken as UTC.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 -0700 MST", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 MST",
}

func (st stamp) read() (reading, error) {
	text := strings.TrimSpace(jsonscan.Text(st.value))
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 {
		return reading{whole: n, unit: st.unit}, nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		if !(f >= 0 && f < math.MaxInt64) {
			return reading{}, fmt.Errorf("the time %s is negative or out of range", round.Clip(text))
		}
		whole, fraction := math.Modf(f)
		if digits, decimals, ok := strings.Cut(text, "."); ok && !strings.ContainsAny(decimals, "eEpP") {
			n, wholeErr := strconv.ParseInt(digits, 10, 64)
			if exact, err := strconv.ParseFloat("0."+decimals, 64); err == nil && wholeErr == nil {
				return reading{whole: n, fraction: exact, unit: st.unit}, nil
			}
		}
		return reading{whole: int64(whole), fraction: fraction, unit: st.unit}, nil
	}
	if n, ok := pairedNanos(st.value); ok {
		return reading{whole: n, unit: round.Nanosecond}, nil
	}
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			if t.Year() < 1970 || t.Year() > 2200 {
				return reading{}, fmt.Errorf("%s is not a real time: export the trace with timestamps", text)
			}
			return reading{whole: t.UnixNano(), unit: round.Nanosecond, calendar: true}, nil
		}
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return reading{whole: int64(d), unit: round.Nanosecond}, nil
	}
	return reading{}, fmt.Errorf("%s is not a time: want a number since 1970, or a date such as 2026-01-02T15:04:05.123Z", round.Quote(text))
}

// pairedNanos reads JavaScript's [seconds, nanoseconds] and {low, high}, and
// protobuf's {seconds, nanos}.
func pairedNanos(value string) (int64, bool) {
	parts := map[string]int64{}
	set := func(key, value string) {
		if n, err := strconv.ParseInt(jsonscan.Text(value), 10, 64); err == nil && n >= math.MinInt32 && n <= math.MaxUint32 {
			parts[key] = n
		}
	}
	if jsonscan.IsArray(value) && len(value) < 200 {
		if pair := slices.Collect(jsonscan.Elements(value)); len(pair) == 2 {
			set("seconds", pair[0])
			set("nanos", pair[1])
		}
	} else if len(value) < 200 {
		for key, member := range jsonscan.Members(value) {
			set(key, member)
		}
	}
	n := parts["seconds"]*1e9 + parts["nanos"] + parts["high"]<<32 + int64(uint32(parts["low"]))
	_, hasSeconds := parts["seconds"]
	_, hasHigh := parts["high"]
	return n, (hasSeconds || hasHigh) && n >= 0
}

// epochUnit returns the unit in which n is a date between 2001 and 2128, or zero.
func epochUnit(n int64) round.Unit {
	for _, unit := range []round.Unit{round.Second, round.Millisecond, round.Microsecond, round.Nanosecond} {
		if seconds := unit.Seconds(float64(n)); seconds >= 1e9 && seconds < 5e9 {
			return unit
		}
	}
	return 0
}

var errOutOfRange = errors.New("its times are years apart or out of range: give their unit with --unit")

func (r reading) nanos(otherwise round.Unit) (int64, error) {
	if r.unit == 0 {
		r.unit = otherwise
	}
	each := int64(math.Round(r.unit.Seconds(1e9)))
	if r.whole >= math.MaxInt64/each-1 {
		return 0, errOutOfRange
	}
	return r.whole*each + int64(math.Round(r.fraction*float64(each))), nil
}

// interval returns when a span started and ended, in nanoseconds.
func (s *Set) interval(p *parts, at round.Place) (start, end int64, err error) {
	from, err := p.start.read()
	if err != nil {
		return 0, 0, err
	}
	unit := s.unitOf(from, p)
	if start, err = from.nanos(unit); err != nil {
		return 0, 0, err
	}
	switch {
	case p.end.value != "":
		to, err := p.end.read()
		if err != nil {
			return 0, 0, err
		}
		if end, err = to.nanos(unit); err != nil {
			return 0, 0, err
		}
		if end == 0 && start > 0 {
			s.Log.Warn(at, "a span never ended, so it counts as taking no time")
			end = start
		}
	case p.duration.value != "":
		length, err := p.duration.read()
		if err != nil {
			return 0, 0, err
		}
		if from.calendar && length.unit == 0 {
			if unit = s.Unit; unit == 0 {
				return 0, 0, fmt.Errorf("the duration %s has no unit: give it with --unit", round.Clip(p.duration.value))
			}
		}
		if end, err = length.nanos(unit); err != nil || end > math.MaxInt64-start {
			return 0, 0, errOutOfRange
		}
		end += start
	default:
		end = start
	}
	if round.Nanosecond.Seconds(float64(end-start)) >= round.MaxSeconds {
		return 0, 0, errOutOfRange
	}
	return start, end, nil
}

// unitOf returns the unit of a span's bare numbers, going by its start.
func (s *Set) unitOf(start reading, p *parts) round.Unit {
	switch unit := epochUnit(start.whole); {
	case start.unit != 0 && !start.calendar:
		return start.unit
	case p.format == "Jaeger trace" && !start.calendar:
		return round.Microsecond
	case unit != 0 && (unit != round.Second || s.Unit == 0):
		return unit
	case s.Unit != 0:
		return s.Unit
	}
	s.Log.Note("Numbers without a unit are read as seconds; --unit changes that.")
	return round.Second
}
