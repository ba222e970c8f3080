package suite

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/benchfile"
	"github.com/loopbench/loopbench/internal/corpus"
)

// maxSize is far past any model's context. One op of a join takes minutes there.
const maxSize = 65536

// ParseSizes reads a list such as "16,64,256", and returns it in rising order.
func ParseSizes(list string) ([]int, error) {
	var sizes []int
	for _, field := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		size, err := strconv.Atoi(field)
		if err != nil || size < 1 || size > maxSize {
			return nil, fmt.Errorf("%q is not a size: want whole numbers from 1 to %d, such as 16,64,256",
				field, maxSize)
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes), nil
}

// literalCase finds a form and a size that a pattern names literally.
var literalCase = regexp.MustCompile(`impl=(\w+)\$?/\^?(?:msgs|bytes)=(\d+)\$?(?:$|\|)`)

// Cases lists the benchmarks. If sizes are given, every form runs at exactly those.
// Otherwise each runs at its default sizes up to its cap, and at any size that
// pattern names for it, as in "impl=quadratic/msgs=1024". Selecting by the pattern
// is left to "go test" or [Select].
func Cases(source *corpus.Corpus, sizes []int, pattern string) []Case {
	named := map[string][]int{}
	for _, match := range literalCase.FindAllStringSubmatch(pattern, -1) {
		size, _ := ParseSizes(match[2]) // A size out of range selects nothing.
		named[match[1]] = append(named[match[1]], size...)
	}
	var cases []Case
	for _, family := range Families {
		for _, v := range family.variants {
			for _, f := range family.forms {
				if f.appendOnly && v.name != editAppend {
					continue
				}
				chosen := sizes
				if len(chosen) == 0 {
					overCap := func(size int) bool { return f.limit > 0 && size > f.limit }
					chosen = slices.DeleteFunc(slices.Clone(v.sizes), overCap)
					chosen = slices.Compact(slices.Sorted(slices.Values(append(chosen, named[f.name]...))))
				}
				for _, size := range chosen {
					cases = append(cases, Case{Family: family, Size: size, variant: v, form: f, corpus: source})
				}
			}
		}
	}
	return cases
}

// Select returns the cases that "go test -bench pattern" would run.
func Select(cases []Case, pattern string) ([]Case, error) {
	p, err := benchfile.ParsePattern(pattern)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !p.Matches(c.Name()) }), nil
}

// Search returns what [Select] does or, if that is nothing, the cases whose
// whole name matches pattern in any letter case: "impl=cached" is then enough.
func Search(cases []Case, pattern string) ([]Case, error) {
	found, err := Select(cases, pattern)
	if err != nil || len(found) > 0 {
		return found, err
	}
	anywhere, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return !anywhere.MatchString(c.Name()) })
	if len(found) == 0 {
		var names []string
		for _, family := range Families {
			names = append(names, family.Name)
		}
		return nil, fmt.Errorf("no benchmark matches %q; names look like %s, and the families are %s",
			pattern, cases[0].Name(), strings.Join(names, ", "))
	}
	return found, nil
}

// An op takes time in proportion to its history's bytes, at the least. The
// generated history of 4096 messages has about 5 MB.
const (
	slowHistory = 25 << 20
	maxHistory  = 256 << 20
)

// Check refuses cases whose history is past the limit, and returns a warning if
// it is so large that they will be slow.
func Check(cases []Case) (warning string, err error) {
	c := longest(cases)
	if c.Size == 0 {
		return "", nil
	}
	size := c.corpus.Bytes(c.Size)
	grows := fmt.Sprintf("%s: %d messages come to %d MB", c.corpus.Name, c.Size, size>>20)
	const remedy = "choose smaller sizes, such as --sizes 16,64"
	switch {
	case size > maxHistory:
		return "", fmt.Errorf("%s, and the limit is %d MB; %s", grows, maxHistory>>20, remedy)
	case size > slowHistory:
		return fmt.Sprintf("%s, which can take many minutes; to be quicker, %s", grows, remedy), nil
	}
	return "", nil
}

// longest returns the case with the longest history, or the zero Case if none has a history.
func longest(cases []Case) (found Case) {
	for _, c := range cases {
		if c.Family.SizeUnit == inMessages && c.Size > found.Size {
			found = c
		}
	}
	return found
}
