package gate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Merge joins the results of all the shards of one run, and takes them over. It
// fails unless each shard is there once and all compared the same two things,
// since a verdict on part of a suite would pass what it never ran.
func Merge(shards []*Result) (*Result, error) {
	if len(shards) == 0 {
		return nil, errors.New("no shard's result to merge")
	}
	shards = slices.Clone(shards)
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
			return nil, fmt.Errorf("shard %d/%d %w: run all shards again, with the same flags", s.Shard.Index, s.Shard.Count, err)
		}
		all.takeShard(s)
	}
	all.Warnings, all.Notes = withoutRepeats(all.Warnings), withoutRepeats(all.Notes)
	all.New = withoutRepeats(all.New)
	if len(shards) > 1 {
		all.Notes = append(all.Notes, fmt.Sprintf("Merged from %d shards. Both sides of each benchmark ran on one machine.", len(shards)))
	}
	all.Settle()
	return all, nil
}

// checkShardSet takes shards in order of index.
func checkShardSet(shards []*Result) error {
	count := shards[0].Shard.Count
	present := map[int]bool{}
	for _, s := range shards {
		if s.Shard.Count != count {
			return fmt.Errorf("shards %d/%d and %d/%d are from different runs: merge the results of one run only",
				shards[0].Shard.Index, count, s.Shard.Index, s.Shard.Count)
		}
		if present[s.Shard.Index] {
			return fmt.Errorf("shard %d/%d is given twice: give each job its own --shard, and name each result once", s.Shard.Index, count)
		}
		present[s.Shard.Index] = true
	}
	const mostNamed = 10
	var absent []string
	for i := 1; i <= count && len(absent) < mostNamed; i++ {
		if !present[i] {
			absent = append(absent, fmt.Sprintf("%d/%d", i, count))
		}
	}
	if len(absent) > 0 {
		return fmt.Errorf("no verdict, since only %d of %d shards have a result (absent: %s): see the logs of their jobs, and run them again",
			len(shards), count, strings.Join(absent, ", "))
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

func (r *Result) takeShard(s *Result) {
	// Each shard names its flame graphs without knowing of the others.
	renamed := map[string]string{}
	for f := range s.storedFindings {
		if f.Flame == "" {
			continue
		}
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
	r.Base.takeShard(s.Base)
	r.Head.takeShard(s.Head)
}

func (s *Side) takeShard(from Side) {
	s.Name, s.Commit, s.Dirty = cmp.Or(s.Name, from.Name), from.Commit, s.Dirty || from.Dirty
	// Runners of one pool differ, and each package may have its own corpus.
	for field, value := range map[*string]string{&s.Corpus: from.Corpus, &s.Go: from.Go, &s.OS: from.OS, &s.Arch: from.Arch, &s.CPU: from.CPU} {
		if value != "" && !slices.Contains(strings.Split(*field, "; "), value) {
			*field = strings.TrimPrefix(*field+"; "+value, "; ")
		}
	}
	if len(s.Samples) > 0 && !bytes.HasSuffix(s.Samples, []byte("\n")) {
		s.Samples = append(s.Samples, '\n')
	}
	s.Samples = append(s.Samples, from.Samples...)
}

func withoutRepeats[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}
