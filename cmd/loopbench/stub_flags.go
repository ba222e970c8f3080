package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/stubmodel"
)

// stubDelayFlags are the names that addStubDelayFlags defines.
var stubDelayFlags = []string{"delay", "prompt-token-delay", "output-token-delay", "jitter", "seed"}

func addStubDelayFlags(cmd *cobra.Command, c *stubmodel.Config) {
	flags := cmd.Flags()
	flags.DurationVar(&c.Delay, "delay", stubmodel.DefaultDelay, "the stub's fixed time to the first token")
	flags.DurationVar(&c.PromptTokenDelay, "prompt-token-delay", 0, "the stub's prefill time for each prompt token, such as 20us")
	flags.DurationVar(&c.OutputTokenDelay, "output-token-delay", 0, "the stub's time for each generated token, such as 10ms")
	flags.Float64Var(&c.Jitter, "jitter", 0, "vary the stub's delays by up to this `fraction`, from 0 to 1")
	flags.Uint64Var(&c.Seed, "seed", 0, "seed of the stub's jitter and generated text")
}

// withStubDelayFlags returns c as the stub reads it: on the command line, a
// delay of zero is none.
func withStubDelayFlags(cmd *cobra.Command, c stubmodel.Config) stubmodel.Config {
	switch {
	case !cmd.Flags().Changed("delay"):
		c.Delay = 0
	case c.Delay == 0:
		c.Delay = stubmodel.NoDelay
	}
	return c
}

// newStub is stubmodel.New, without the package's name in its errors.
func newStub(c stubmodel.Config) (http.Handler, error) {
	handler, err := stubmodel.New(c)
	return handler, cmp.Or(errors.Unwrap(err), err)
}

var stubFaultNames = map[string]stubmodel.Fault{
	"ok": stubmodel.NoFault, "429": stubmodel.RateLimit, "500": stubmodel.ServerError, "cut": stubmodel.CutReply,
}

// parseStubFaults reads a list such as "ok:9,429".
func parseStubFaults(list string) ([]stubmodel.Fault, error) {
	const longest = 1_000_000
	var faults []stubmodel.Fault
	for _, item := range strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, countText, counted := strings.Cut(item, ":")
		fault, known := stubFaultNames[name]
		if !known {
			return nil, fmt.Errorf("%q is not ok, 429, 500 or cut", name)
		}
		count := 1
		if counted {
			count, _ = strconv.Atoi(countText) // Anything else is out of range.
		}
		if count < 1 || count > longest-len(faults) {
			return nil, fmt.Errorf("%q: a count must be at least 1, and all of them at most %d", item, longest)
		}
		faults = append(faults, slices.Repeat([]stubmodel.Fault{fault}, count)...)
	}
	return faults, nil
}
