package escape

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEscapes(t *testing.T) {
	for _, c := range []struct {
		escape     func(string) string
		text, want string
	}{
		{Line, "naïve 日本", "naïve 日本"},
		{Line, "a\x1b[2Jb\n", `a\x1b[2Jb\n`},
		{Line, "a\u202eb\u009b\xff", `a\u202eb\u009b\xff`},
		{Lines, "a\r\n\tb\rc", "a\n\tb\\rc"},
		{Code, "@user <b>", "`@user <b>`"},
		{Code, "a``b", "```a``b```"},
		{Code, "`a", "`` `a ``"},
		{Code, "", ""},
		{Cell, "a|b\nc", "`a\\|b\\nc`"},
		{Block, "```\n# out\n", "````text\n```\n# out\n````\n"},
		{CSV, "=1+1", "'=1+1"},
		{CSV, " @SUM(A1)", "' @SUM(A1)"},
		{CSV, "\t=1", `\t=1`},
		{CSV, "a=b", "a=b"},
	} {
		assert.Equal(t, c.want, c.escape(c.text), "%q", c.text)
	}
}
