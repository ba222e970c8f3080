package gate

import (
	"hash/crc32"
	"maps"
	"slices"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/verdict"
)

// shardFilter returns a function that reports whether a benchmark belongs to shard s.
// If s is nil, all do.
//
// Each shard works this out on its own machine, and all must agree. So the base's
// benchmarks are assigned round-robin in order of name, with a family of sizes
// counting as one, and any other benchmark by the hash of its name. A benchmark that
// fails on head on one machine then moves no other.
func shardFilter(s *verdict.Shard, functions []*function) func(verdict.ID) bool {
	if s == nil {
		return func(verdict.ID) bool { return true }
	}
	keys := map[verdict.ID]string{}
	for _, f := range functions {
		for name, key := range familyKeys(f.dryRuns[base].Names) {
			keys[f.id(name)] = f.pkg.path + " " + key
		}
	}
	order := slices.Compact(slices.Sorted(maps.Values(keys)))
	return func(id verdict.ID) bool {
		position := int(crc32.ChecksumIEEE([]byte(id.Package+" "+id.Benchmark)) >> 1)
		if key, ok := keys[id]; ok {
			position, _ = slices.BinarySearch(order, key)
		}
		return position%s.Count == s.Index-1
	}
}

// familyKeys maps each name to the alphabetically first name of its family. A name
// with two sizes is in two families, which then count as one.
func familyKeys(names []string) map[string]string {
	keys := map[string]string{}
	for _, name := range names {
		keys[name] = name
	}
	families := benchfile.Group(names)
	for changed := true; changed; {
		changed = false
		for _, family := range families {
			least := keys[family.Points[0].Name]
			for _, p := range family.Points {
				least = min(least, keys[p.Name])
			}
			for _, p := range family.Points {
				changed = changed || keys[p.Name] != least
				keys[p.Name] = least
			}
		}
	}
	return keys
}
