package main

// A kernel is the work of one benchmark: statements that take text, a string of
// about a kilobyte, and add to sum.
type kernel struct {
	name      string
	body      string
	allocates bool
	setup     string // runs before the timer starts
}

var kernels = []kernel{
	{name: "Hash", body: `h := uint32(2166136261)
		for j := range len(text) {
			h = (h ^ uint32(text[j])) * 16777619
		}
		sum += int(h)`},
	{name: "Digest", body: `var block [2048]byte
		digest := sha256.Sum256(block[:copy(block[:], text)])
		sum += int(digest[0])`},
	{name: "Sort", body: `var keys [128]int
		for j := range keys {
			keys[j] = int(text[j])<<8 | int(text[j+128])
		}
		slices.Sort(keys[:])
		sum += keys[64]`},
	{name: "Lookup", body: `for j := 0; j+4 < len(text); j += 4 {
			sum += index[text[j:j+4]]
		}`, setup: `clear(index)
	for _, text := range texts {
		for j := 0; j+4 < len(text); j++ {
			index[text[j:j+4]] = j
		}
	}`},
	{name: "Search", body: `for _, word := range words {
			sum += strings.Count(text, word)
		}`},
	{name: "Match", body: `if address.MatchString(text[:256]) {
			sum++
		}`},
	{name: "Format", body: `var digits [32]byte
		for j := range 48 {
			sum += len(strconv.AppendFloat(digits[:0], float64(text[j])/7, 'g', -1, 64))
		}`},
	{name: "Split", allocates: true, body: `sum += len(strings.Join(strings.Fields(text), ","))`},
	{name: "Marshal", allocates: true,
		body: `encoded, _ := json.Marshal(map[string]string{"role": "user", "content": text})
		sum += len(encoded)`},
	{name: "List", allocates: true, body: `var list *node
		for j := range 128 {
			list = &node{list, int(text[j])}
		}
		for ; list != nil; list = list.next {
			sum += list.value
		}`},
}

// Each op gives 100 texts to its kernel, through three functions. So each further
// text is 1% more work whatever the kernel, and there are two wrong culprits.
var stages = []struct {
	suffix string
	texts  int
}{{"Most", 50}, {"Some", 30}, {"Rest", 20}}

const libraryHeader = `package work

import (
	"crypto/sha256"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type node struct {
	next  *node
	value int
}

var (
	words   = strings.Fields("the agent sends its whole history to a model on every turn and pays for it 42 times")
	address = regexp.MustCompile("[a-z]+@[a-z]+")
	index   = map[string]int{}
	texts   [20]string
	kept    []byte
	pause   = 300 * time.Microsecond
	hooks   []func(int) int
)

func init() {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range texts {
		for len(texts[i]) < 1024 {
			texts[i] += words[random.IntN(len(words))] + " "
		}
	}
}
`

const linearDistinct = `
func Distinct(ids []int) (n int) {
	seen := make([]bool, len(ids))
	for _, id := range ids {
		if !seen[id] {
			seen[id] = true
			n++
		}
	}
	return n
}
`

const quadraticDistinct = `
func Distinct(ids []int) (n int) {
	for i, id := range ids {
		if !slices.Contains(ids[:i], id) {
			n++
		}
	}
	return n
}
`

// shortOp takes about a fifth of a microsecond with 100 steps, so that reading a clock
// costs more than the op does.
const shortOp = `
func Paused(x int) int {
	for i := range %d {
		x = x*x + i
	}
	return x
}
`

const benchmarkHeader = `package work

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

var sink int

func BenchmarkPaused(b *testing.B) {
	for range b.N {
		b.StopTimer()
		x := rand.Int()
		b.StartTimer()
		sink += Paused(x)
	}
}

func BenchmarkDistinct(b *testing.B) {
	for _, n := range []int{64, 256, 1024} {
		ids := rand.New(rand.NewPCG(3, 4)).Perm(n)
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			for b.Loop() {
				Distinct(ids)
			}
		})
	}
}
`
