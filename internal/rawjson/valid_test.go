package rawjson

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

const sampleJSON = `{"a\"\\":["\u00e9\n\/ é",-1.5e3,null,{"":""}],"b":"\\"}`

func TestValidJSONAgreesWithJSONValid(t *testing.T) {
	const awkward = "\"\\u/nxgF0 ,:[]{}\x00\x1f\x7f\xff"
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		doc := []byte(sampleJSON)
		for range random.IntN(3) {
			doc[random.IntN(len(doc))] = awkward[random.IntN(len(awkward))]
		}
		if random.IntN(4) == 0 {
			doc = doc[:random.IntN(len(doc))]
		}
		if got := Valid(doc); got != json.Valid(doc) {
			t.Fatalf("Valid(%q) = %t", doc, got)
		} else if got {
			valid++
		}
	}
	require.InDelta(t, 10_000, valid, 8000, "the sample must have both kinds")
}

func FuzzValid(f *testing.F) {
	for _, seed := range []string{sampleJSON, ``, `"`, `"\`, `"\u123"`, `"\u1234"`, `"""`, `"a" "b"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, doc []byte) { require.Equal(t, json.Valid(doc), Valid(doc)) })
}
