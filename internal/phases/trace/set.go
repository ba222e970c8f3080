// Package trace reads the spans of distributed traces, and turns each trace
// into a run of rounds.
//
// Trace formats differ mostly in spelling, so there is one reader, which folds
// the case and separators of every key. Only a few numbers of each span are
// kept, since a trace's spans may come in any order and from several files.
package trace

import (
	"encoding/base64"
	"encoding/hex"
	"hash/maphash"
	"strings"

	"github.com/loopbench/loopbench/internal/phases/chunked"
	"github.com/loopbench/loopbench/internal/phases/round"
)

// A Set collects spans.
type Set struct {
	// Unit is that of times which neither their key nor their size explains.
	// Zero means seconds.
	Unit round.Unit
	Log  *round.Log
	// PhaseNamed returns the phase that a span's name stands for, or "".
	PhaseNamed func(name string) string

	seed    maphash.Seed
	spans   chunked.List[record]
	traces  chunked.List[traceInfo]
	byID    map[uint64]int32
	byName  map[string]kind
	scratch []byte
}

// A record is what is kept of a span. IDs and the name are hashes, and an ID of
// zero means none.
type record struct {
	id, parent                 uint64
	start, end                 int64 // nanoseconds
	prompt, completion, cached uint32
	name                       uint32
	trace                      int32
	kind                       kind
	// byName says that nothing but the span's name gave its kind.
	byName bool
}

type traceInfo struct {
	label [12]byte // the start of its ID
	spans int32
}

// Len returns how many spans were added.
func (s *Set) Len() int { return s.spans.Len() }

func (s *Set) init() {
	if s.byID == nil {
		s.seed, s.byID, s.byName = maphash.MakeSeed(), map[uint64]int32{}, map[string]kind{}
	}
}

// plainID returns an ID in lower-case hexadecimal, if it is that or base64.
func plainID(id string) string {
	if (len(id) == 12 || len(id) == 24) && strings.HasSuffix(id, "=") {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			if raw, err := encoding.DecodeString(id); err == nil {
				return hex.EncodeToString(raw)
			}
		}
	}
	if digits := strings.TrimPrefix(id, "0x"); len(digits) >= 8 && strings.Trim(digits, "0123456789abcdefABCDEF") == "" {
		return strings.ToLower(digits)
	}
	return id
}

// hashID hashes a plain ID. Jaeger drops leading zeros, and several exporters
// write all zeros for no ID.
func (s *Set) hashID(id string) uint64 {
	if len(id) >= 8 {
		id = strings.TrimLeft(id, "0")
	}
	if id == "" {
		return 0
	}
	return maphash.String(s.seed, id) | 1
}

// traceNumber returns the number of the trace with the given plain ID. Spans
// that have none are one trace in each file.
func (s *Set) traceNumber(id, file string) int32 {
	key := s.hashID(id)
	if key == 0 {
		key = maphash.String(s.seed, file) &^ 1
	}
	n, ok := s.byID[key]
	if !ok {
		n = int32(s.traces.Len())
		s.byID[key] = n
		var info traceInfo
		copy(info.label[:], id)
		s.traces.Append(info)
	}
	s.traces.At(int(n)).spans++
	return n
}
