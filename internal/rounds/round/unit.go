package round

import (
	"fmt"
	"strings"
)

// A Unit is a unit of time, as how many of it make a second. Zero means that
// none was stated.
type Unit float64

// The units that inputs use.
const (
	Minute      Unit = 1.0 / 60
	Second      Unit = 1
	Millisecond Unit = 1e3
	Microsecond Unit = 1e6
	Nanosecond  Unit = 1e9
)

// UnitNamed returns the unit that a lower-case word names, or zero.
func UnitNamed(word string) Unit {
	switch word {
	case "min", "mins", "minute", "minutes":
		return Minute
	case "s", "sec", "secs", "second", "seconds":
		return Second
	case "ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds":
		return Millisecond
	case "us", "µs", "μs", "usec", "usecs", "micro", "micros", "microsecond", "microseconds":
		return Microsecond
	case "ns", "nsec", "nsecs", "nano", "nanos", "nanosecond", "nanoseconds":
		return Nanosecond
	}
	return 0
}

// ParseUnit returns the unit that a user names.
func ParseUnit(word string) (Unit, error) {
	if u := UnitNamed(strings.ToLower(strings.TrimSpace(word))); u != 0 {
		return u, nil
	}
	return 0, fmt.Errorf("%s is not a unit of time: use s, ms, us, ns or min", Quote(word))
}

// Seconds converts n of the unit.
func (u Unit) Seconds(n float64) float64 { return n / float64(u) }

func (u Unit) String() string {
	return map[Unit]string{
		Minute: "minutes", Second: "seconds", Millisecond: "milliseconds",
		Microsecond: "microseconds", Nanosecond: "nanoseconds",
	}[u]
}
