// Package promptcache models the providers' prompt caches. A provider keeps the
// start of a prompt for a while, and charges much less when a later request
// starts in exactly the same way.
//
// The providers' [Rules] are one dated table, in rules.go. The stub model
// simulates them, package span uses them to find the [Cause] of a miss, and the
// report uses them to price it. The table holds no prices, only their ratios.
//
// [ReadPrompt] cuts a request into the blocks that a provider caches. To simulate
// a call, [Cache.ReadRequest] turns those into prefixes, [Cache.Lookup] says how
// many tokens are read and written, and [Lookup.Commit] stores them.
//
// The rules are what a provider documents. A real cache may also miss for
// reasons of its own, such as routing, so a simulation is the best case.
package promptcache
