package loop

// An Estimate is what a replay would send to a live endpoint, not counting retries.
type Estimate struct {
	Address, Model     string
	Requests           int
	PromptTokens       int64 // approximately
	MaxGeneratedTokens int64
	HasKey, Encrypted  bool
}

// Estimate returns what playing the script runs times would send.
func (l *Loop) Estimate(runs int) Estimate {
	const framing = 4 // the tokens of a message's role and delimiters
	var perRun int64
	prompt, counted := l.encoding.Count(string(l.script.Tools)), 0
	for _, end := range l.script.Ends {
		for _, m := range l.script.History[counted:end] {
			prompt += framing + l.encoding.Count(m.Text())
		}
		counted = end
		perRun += int64(prompt)
	}
	requests := runs * len(l.script.Ends)
	return Estimate{
		Address: l.Address(), Model: l.endpoint.Model, Requests: requests,
		PromptTokens: int64(runs) * perRun, MaxGeneratedTokens: int64(requests) * int64(l.endpoint.MaxTokens),
		HasKey: l.endpoint.Key != "", Encrypted: l.endpoint.url.Scheme == "https",
	}
}
