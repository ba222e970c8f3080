// Package peers sets loopbench's libraries beside other libraries, and tests
// them with the providers' own SDKs. It is a module of its own so that none of
// those reach a program that imports loopbench.
//
// scripts/peers.sh runs the benchmarks and prints the tables.
package peers
