package benchfile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Series is a set of sub-benchmarks whose names differ only in a size.
type Series struct {
	Name   string  // with N for the size: "BenchmarkJoin/msgs=N"
	Points []Point // two or more, by rising size
}

// A Point is one member of a [Series].
type Point struct {
	Name string
	Size float64
}

// Group finds the series among the names of one package's benchmarks, in order
// of first appearance. A name with two sizes can be in two series.
func Group(names []string) []Series {
	var all []Series
	index := map[[2]string]int{}
	for _, name := range names {
		for _, s := range sizes(name) {
			around := [2]string{name[:s.start], name[s.end:]}
			i, ok := index[around]
			if !ok {
				i = len(all)
				index[around] = i
				all = append(all, Series{Name: around[0] + "N" + around[1]})
			}
			all[i].Points = append(all[i].Points, Point{name, s.value})
		}
	}
	for i := range all {
		slices.SortStableFunc(all[i].Points, func(a, b Point) int { return cmp.Compare(a.Size, b.Size) })
		all[i].Points = slices.CompactFunc(all[i].Points, func(a, b Point) bool { return a.Size == b.Size })
	}
	return slices.DeleteFunc(all, func(s Series) bool { return len(s.Points) < 2 })
}

// WithoutSizes returns a text that is the same for all the names of a series, and of any
// series that shares a name with it.
func WithoutSizes(name string) string {
	for _, s := range slices.Backward(sizes(name)) {
		name = name[:s.start] + "N" + name[s.end:]
	}
	return name
}

type size struct {
	start, end int // in the name
	value      float64
}

const maxSizesInName = 8

var (
	// nameWord matches a number with digit separators, or else a run without punctuation.
	nameWord = lazyRegexp(`\d{1,3}(?:[_,]\d{3})+\b|[^/=_,:()-]+`)
	// sizeWord matches a size, with an optional word for it before and a unit after.
	// Only these words count, since the number in "sha256" is not a size.
	sizeWord = lazyRegexp(`^(?i)(` + strings.Join(sizeKeys, "|") + `)?` +
		`(\d[\d_,]*(?:\.\d+)?(?:e\+?\d+)?)(?:(\^|<<)(\d+))?(?:([kmg])(ib?|b)?|b)?` +
		`(bytes?|items?|elems?|elements?|entries|keys?|rows?|lines?|messages?|msgs?|nodes?|tokens?|turns?)?$`)

	// A number after one of these keys is a setting, and cost does not grow with it.
	notSizes = strings.Fields(`align alignment offset seed case id v version level quality mode
		cpu cpus procs gomaxprocs workers worker goroutines threads concurrency parallel parallelism shards
		hit hits hitrate rate ratio pct percent sha aes rsa utf`)
	sizeKeys = strings.Fields("n len length size count depth items msgs")
)

// sizes returns the sizes in the sub-benchmark part of a name: 64 for "/msgs=64",
// 1000 for "/n=1k", 1024 for "/1024" and 4096 for "/size=4KB".
func sizes(name string) []size {
	sub := strings.IndexByte(name, '/')
	if sub < 0 {
		return nil
	}
	var found []size
	bare, _ := cutProcs(name)
	key := ""
	for _, at := range nameWord().FindAllStringIndex(name[sub:], -1) {
		start, end := sub+at[0], sub+at[1]
		if name[start-1] == '/' {
			key = ""
		}
		// A last "-8" is GOMAXPROCS, except in a name like "size-8".
		isProcs := start > len(bare) && !slices.Contains(sizeKeys, key)
		m := sizeWord().FindStringSubmatch(name[start:end])
		if m != nil && !isProcs && !slices.Contains(notSizes, key) && len(found) < maxSizesInName {
			if value := sizeValue(m[2], m[3], m[4], m[5], m[6]); value > 0 && !math.IsInf(value, 0) {
				found = append(found, size{start + len(m[1]), end - len(m[7]), value})
			}
		}
		key = strings.ToLower(name[start:end])
	}
	return found
}

// sizeValue reads "k" as 1000, and "KB" and "Ki" as 1024, as Go programmers write them.
func sizeValue(digits, operator, operand, prefix, binary string) float64 {
	value, _ := strconv.ParseFloat(strings.NewReplacer("_", "", ",", "").Replace(digits), 64)
	power, _ := strconv.ParseFloat(operand, 64)
	switch operator {
	case "^":
		value = math.Pow(value, power)
	case "<<":
		value *= math.Exp2(power)
	}
	if prefix == "" {
		return value
	}
	step := 1000.0
	if binary != "" {
		step = 1024
	}
	return value * math.Pow(step, float64(1+strings.Index("kmg", strings.ToLower(prefix))))
}
