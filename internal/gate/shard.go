package gate

import (
	"hash/crc32"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/verdict"
)

// inShard reports whether a benchmark belongs to shard s. If s is nil, all do.
//
// Each shard works this out on its own machine, and all must agree, whatever skips or
// fails there. So it depends only on the source and on the benchmark's own name. The
// functions are dealt in turn, and a hash of the rest of the name spreads a function's
// sub-benchmarks. The hash ignores sizes, which keeps a family of sizes together.
func inShard(s *verdict.Shard, m member) bool {
	if s == nil {
		return true
	}
	offset := crc32.ChecksumIEEE([]byte(benchfile.WithoutSizes(m.subName()))) >> 2
	return (m.position+int(offset))%s.Count == s.Index-1
}
