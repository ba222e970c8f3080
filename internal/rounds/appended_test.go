package rounds_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpanCSVWithMoreColumnsAppended(t *testing.T) {
	s := read(t, fileText(t, "../../span/testdata/v1.csv")+fileText(t, "../../span/testdata/v1-cache.csv"))
	assert.Equal(t, 8, s.Inputs[0].Records)
}
