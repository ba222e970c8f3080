package tokens

import (
	"testing"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer"

	"github.com/loopbench/loopbench/tokencount"
)

const (
	o200k  = "o200k_base"
	cl100k = "cl100k_base"
)

// A library loads an encoding, and returns its quickest way to count a text.
type library struct {
	name string
	load func(encoding string) (count func(string) int, err error)
}

var ours = library{"tokencount", func(encoding string) (func(string) int, error) {
	enc, err := tokencount.Load(encoding)
	return enc.Count, err
}}

var libraries = []library{
	{"tiktoken-go", func(encoding string) (func(string) int, error) {
		codec, err := tokenizer.Get(tokenizer.Encoding(encoding))
		return func(text string) int {
			n, err := codec.Count(text)
			if err != nil {
				panic(err)
			}
			return n
		}, err
	}},
	{"pkoukk", func(encoding string) (func(string) int, error) {
		// Without this it would download the vocabulary.
		tiktoken.SetBpeLoader(loader.NewOfflineLoader())
		enc, err := tiktoken.GetEncoding(encoding)
		return func(text string) int { return len(enc.EncodeOrdinary(text)) }, err
	}},
	ours,
}

var loaded = map[[2]string]func(string) int{}

func (l library) counter(tb testing.TB, encoding string) func(string) int {
	key := [2]string{l.name, encoding}
	if loaded[key] == nil {
		count, err := l.load(encoding)
		require.NoError(tb, err)
		loaded[key] = count
	}
	return loaded[key]
}

func countAll(count func(string) int, texts []string) (tokens int) {
	for _, text := range texts {
		tokens += count(text)
	}
	return tokens
}

// The peers differ from tiktoken on a few awkward strings, so this shows only
// that all three do the same job.
func TestLibrariesAgree(t *testing.T) {
	for _, in := range inputs() {
		t.Run(in.name, func(t *testing.T) {
			texts := in.read(t)
			texts = texts[:1+len(texts)/8]
			want := countAll(ours.counter(t, o200k), texts)
			for _, l := range libraries {
				assert.InEpsilon(t, want, countAll(l.counter(t, o200k), texts), 0.01, l.name)
			}
		})
	}
}
