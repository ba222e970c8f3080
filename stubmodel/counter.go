package stubmodel

// A counter gives the usage of a request. It reports none.
type counter struct{}

func newCounter() (*counter, error) { return &counter{}, nil }

func (*counter) prompt([]byte) int { return 0 }

func (*counter) text(string) func(string) int { return func(string) int { return 0 } }
