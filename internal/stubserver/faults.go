package stubserver

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/stubmodel"
)

var faultNames = map[string]stubmodel.Fault{
	"ok": stubmodel.NoFault, "429": stubmodel.RateLimit, "500": stubmodel.ServerError, "cut": stubmodel.CutReply,
}

// ParseFaults reads a list such as "ok:9,429", in which a name may be followed by
// the number of times that it occurs.
func ParseFaults(list string) ([]stubmodel.Fault, error) {
	const maxFaults = 1_000_000
	var faults []stubmodel.Fault
	for _, item := range strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, countText, counted := strings.Cut(item, ":")
		fault, known := faultNames[name]
		if !known {
			return nil, fmt.Errorf("%q is not ok, 429, 500 or cut", name)
		}
		count := 1
		if counted {
			count, _ = strconv.Atoi(countText) // If it is not a number, the 0 is refused below.
		}
		if count < 1 || count > maxFaults-len(faults) {
			return nil, fmt.Errorf("%q: a count must be at least 1, and their sum at most %d", item, maxFaults)
		}
		faults = append(faults, slices.Repeat([]stubmodel.Fault{fault}, count)...)
	}
	return faults, nil
}
