package page

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLinksStayInTheFolder(t *testing.T) {
	assert.Equal(t, ".///example.com/a%3Fb%23c", relativeLink("//example.com/a?b#c"))
	assert.Equal(t, "./javascript:x", relativeLink("javascript:x"))
}
