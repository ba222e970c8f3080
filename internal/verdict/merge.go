package verdict

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A Shard is one part of a suite that is split over several runs: part Index of
// Count, counted from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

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

// String returns "i/n".
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Merge joins the results of all the shards of one run, and may modify shards. It
// fails unless each shard is there once, all compared the same two commits, and every
// benchmark that one of them saw is accounted for. A verdict on part of a suite would
// pass benchmarks that never ran.
func Merge(shards []*Result) (*Result, error) {
	if len(shards) == 0 {
		return nil, errors.New("no shard's result to merge")
	}
	for _, s := range shards {
		s.Shard = cmp.Or(s.Shard, &Shard{Index: 1, Count: 1})
	}
	slices.SortStableFunc(shards, func(a, b *Result) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	if err := checkShardSet(shards); err != nil {
		return nil, err
	}
	first := shards[0]
	all := &Result{Method: first.Method, Thresholds: first.Thresholds, Flames: map[string][]byte{}}
	for _, s := range shards {
		if err := checkShardMatches(first, s); err != nil {
			return nil, fmt.Errorf("shard %v %w: run all shards again, with the same flags", s.Shard, err)
		}
		all.addShard(s)
	}
	all.Warnings, all.Notes = unique(all.Warnings), unique(all.Notes)
	all.New, all.Loosened = unique(all.New), first.Loosened
	all.NotCompared, all.Unchanged = unique(all.NotCompared), unique(all.Unchanged)
	if err := checkCoverage(all, shards); err != nil {
		return nil, err
	}
	if len(shards) > 1 {
		all.Notef("Merged from %d shards. Both sides of each benchmark ran on one machine.", len(shards))
	}
	all.Settle()
	return all, nil
}

// checkShardSet checks that shards, which are sorted by index, are 1/n to n/n.
func checkShardSet(shards []*Result) error {
	count := shards[0].Shard.Count
	present := map[int]bool{}
	for _, s := range shards {
		if s.Shard.Count != count {
			return fmt.Errorf("shards %v and %v are from different runs: merge the results of one run only",
				shards[0].Shard, s.Shard)
		}
		if present[s.Shard.Index] {
			return fmt.Errorf("shard %v is given twice: give each job its own --shard, and name each result once",
				s.Shard)
		}
		present[s.Shard.Index] = true
	}
	const mostNamed = 10
	var absent []string
	for i := 1; i <= count && len(absent) < mostNamed; i++ {
		if !present[i] {
			absent = append(absent, Shard{i, count}.String())
		}
	}
	if len(absent) > 0 {
		return fmt.Errorf("no verdict, since only %d of %d shards have a result (absent: %s): "+
			"see the logs of their jobs, and run them again", len(shards), count, strings.Join(absent, ", "))
	}
	return nil
}

func checkShardMatches(first, s *Result) error {
	switch {
	case s.Base.Commit != first.Base.Commit:
		return fmt.Errorf("has base commit %.12s, and shard 1 has %.12s", s.Base.Commit, first.Base.Commit)
	case s.Head.Commit != first.Head.Commit:
		return fmt.Errorf("has head commit %.12s, and shard 1 has %.12s", s.Head.Commit, first.Head.Commit)
	case s.Thresholds != first.Thresholds:
		return errors.New("has other thresholds than shard 1")
	}
	return nil
}

func (r *Result) addShard(s *Result) {
	// Two shards may have given their flame graphs the same name.
	renamed := map[string]string{}
	for _, f := range s.withFlames() {
		if renamed[f.Flame] == "" {
			name := f.Flame
			for r.Flames[name] != nil {
				name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, path.Ext(name)), s.Shard.Index, path.Ext(name))
			}
			renamed[f.Flame], r.Flames[name] = name, s.Flames[f.Flame]
		}
		f.Flame = renamed[f.Flame]
	}
	r.Findings = append(r.Findings, s.Findings...)
	r.Allowed = append(r.Allowed, s.Allowed...)
	r.Inconclusive = append(r.Inconclusive, s.Inconclusive...)
	r.Improvements = append(r.Improvements, s.Improvements...)
	r.New = append(r.New, s.New...)
	r.NotCompared = append(r.NotCompared, s.NotCompared...)
	r.Unchanged = append(r.Unchanged, s.Unchanged...)
	r.Benchmarks = append(r.Benchmarks, s.Benchmarks...)
	r.Growth = append(r.Growth, s.Growth...)
	r.Warnings = append(r.Warnings, s.Warnings...)
	r.Notes = append(r.Notes, s.Notes...)
	r.Strict = r.Strict || s.Strict
	r.BuildSeconds += s.BuildSeconds
	r.MeasureSeconds += s.MeasureSeconds
	strongestFirst := []Method{MethodCPUAndWall, MethodWall, MethodUnpaired}
	if slices.Index(strongestFirst, s.Method) > slices.Index(strongestFirst, r.Method) {
		r.Method = s.Method
	}
	r.Base.addShard(s.Base)
	r.Head.addShard(s.Head)
}

func (s *Side) addShard(from Side) {
	s.Name, s.Commit, s.Dirty = cmp.Or(s.Name, from.Name), from.Commit, s.Dirty || from.Dirty
	// The shards may have run on different machines, and each package may have its
	// own corpus, so these fields list every value.
	add := func(list *string, value string) {
		if value != "" && !slices.Contains(strings.Split(*list, "; "), value) {
			*list = strings.TrimPrefix(*list+"; "+value, "; ")
		}
	}
	add(&s.Corpus, from.Corpus)
	add(&s.Go, from.Go)
	add(&s.OS, from.OS)
	add(&s.Arch, from.Arch)
	add(&s.CPU, from.CPU)
	if len(s.Samples) > 0 && !bytes.HasSuffix(s.Samples, []byte("\n")) {
		s.Samples = append(s.Samples, '\n')
	}
	s.Samples = append(s.Samples, from.Samples...)
}

// unique removes repeated values in place, and keeps the order.
func unique[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}
