package stubserver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/stubmodel"
)

func TestParseFaults(t *testing.T) {
	faults, err := ParseFaults("ok:2, 429,500,CUT")
	require.NoError(t, err)
	assert.Equal(t, []stubmodel.Fault{
		stubmodel.NoFault, stubmodel.NoFault, stubmodel.RateLimit, stubmodel.ServerError, stubmodel.CutReply,
	}, faults)
}

func FuzzParseFaults(f *testing.F) {
	for _, seed := range []string{"ok:9,429", "cut:-1", "500:99999999999999999999", ",,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		if faults, err := ParseFaults(list); err == nil {
			_, err := stubmodel.New(stubmodel.Config{Faults: faults, DrainOnly: true})
			require.NoError(t, err)
		}
	})
}
