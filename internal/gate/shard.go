package gate

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/benchfile"
)

// ParseShard reads "i/n".
func ParseShard(text string) (*Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(i)
	count, countErr := strconv.Atoi(n)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return nil, fmt.Errorf("--shard %q: want i/n with i from 1 to n, such as 2/4", text)
	}
	return &Shard{index, count}, nil
}

// selector returns the test for whether a benchmark is this shard's. The nil
// shard has them all.
//
// Every shard works it out alone, and all must agree. So the base's benchmarks
// are dealt out in order of name, a family of sizes as one, and any other goes
// by its name's hash: a head that fails on one runner moves nothing.
func (s *Shard) selector(functions []*function) func(ID) bool {
	if s == nil {
		return func(ID) bool { return true }
	}
	leaders := map[ID]string{}
	for _, f := range functions {
		for name, leader := range familyLeaders(f.base.Names) {
			leaders[ID{name, f.pkg.path}] = f.pkg.path + " " + leader
		}
	}
	order := slices.Compact(slices.Sorted(maps.Values(leaders)))
	return func(id ID) bool {
		turn := int(crc32.ChecksumIEEE([]byte(id.Package+" "+id.Benchmark)) >> 1)
		if leader, ok := leaders[id]; ok {
			turn, _ = slices.BinarySearch(order, leader)
		}
		return turn%s.Count == s.Index-1
	}
}

// familyLeaders maps each name to the least name that it is tied to. A name
// with two sizes ties two families together.
func familyLeaders(names []string) map[string]string {
	leaders := map[string]string{}
	for _, name := range names {
		leaders[name] = name
	}
	families := benchfile.Group(names)
	for changed := true; changed; {
		changed = false
		for _, family := range families {
			least := leaders[family.Points[0].Name]
			for _, p := range family.Points {
				least = min(least, leaders[p.Name])
			}
			for _, p := range family.Points {
				changed = changed || leaders[p.Name] != least
				leaders[p.Name] = least
			}
		}
	}
	return leaders
}
