// Package tokens sets tokencount beside the other Go tokenizers. It is apart
// from its parent so that it compiles without the providers' SDKs.
//
//	go test ./tokens -run '^$' -bench . -benchtime 250ms -count 6 > tokens.txt
//	benchstat -col '/impl@(tiktoken-go pkoukk tokencount)' tokens.txt
//
// No counter here remembers text from one call to the next, so every pass is a
// first pass. The processor's caches are warm, though, and the East Asian texts
// are short: -text adds a file of your own.
package tokens
