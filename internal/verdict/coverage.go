package verdict

// Coverage is what a verdict does not rest on.
type Coverage struct {
	// NotCompared are the selected benchmarks of head that are not among the result's
	// Benchmarks. The two lists together are the "62" of "compared 40 of 62".
	NotCompared []Omission `json:"not_compared,omitempty"`
	// Unchanged are the packages with benchmarks that were not run, because the change
	// cannot reach them.
	Unchanged []string `json:"unchanged_packages,omitempty"`
}

// An Omission is a benchmark that was not compared.
type Omission struct {
	ID
	// Reason completes a sentence that starts with the benchmark's name: "fails on the base".
	Reason string `json:"reason"`
}
