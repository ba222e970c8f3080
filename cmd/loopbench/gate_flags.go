package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/loopbench/loopbench/internal/verdict"
)

// verdictFlags are the flags that gate and compare share.
type verdictFlags struct {
	verdictOutput
	thresholds    verdict.Thresholds
	allow, ignore []string
}

// addTo takes the help of the two time thresholds, since what they apply to differs
// between the commands.
func (v *verdictFlags) addTo(cmd *cobra.Command, timeHelp, wallHelp string) {
	v.thresholds = verdict.DefaultThresholds()
	t, flags := &v.thresholds, cmd.Flags()
	flags.Var((*percentFlag)(&t.Time), "threshold", timeHelp)
	flags.Var((*percentFlag)(&t.Wall), "wall-threshold",
		wallHelp+"; if not set, it is raised to match a larger --threshold")
	flags.Var((*percentFlag)(&t.Bytes), "bytes-threshold",
		"fail if B/op rises by at least this percentage, and by at least --min-bytes")
	flags.Var((*percentFlag)(&t.Allocs), "allocs-threshold",
		"fail if allocs/op rises by at least this percentage, and by at least --min-allocs")
	flags.Float64Var(&t.MinBytes, "min-bytes", t.MinBytes, "ignore a rise in B/op of fewer than `n` bytes")
	flags.Float64Var(&t.MinAllocs, "min-allocs", t.MinAllocs,
		"ignore a rise in allocs/op of fewer than `n` allocations")
	flags.Float64Var(&t.Growth, "growth-threshold", t.Growth,
		"fail if the exponent of cost against size rises by more than this `amount`; linear to quadratic is 1")
	flags.StringArrayVar(&v.allow, "allow", nil,
		"report regressions in the benchmarks that match this `regexp`, but do not fail for them (repeatable)")
	flags.StringSliceVar(&v.ignore, "ignore", nil,
		"compare even if the two sides print different values for these configuration `keys`: corpus, cpu")
	v.verdictOutput.addTo(cmd)
}

func (v *verdictFlags) policy(cmd *cobra.Command) (verdict.Policy, error) {
	p := verdict.Policy{Thresholds: v.thresholds, Strict: v.strict}
	if p.FixedWall = cmd.Flags().Changed(verdict.WallThreshold); !p.FixedWall {
		p.Thresholds.Wall = max(p.Thresholds.Wall, p.Thresholds.Time)
	}
	for _, text := range v.allow {
		if text == "" { // An unset variable in a script must not allow everything.
			continue
		}
		re, err := regexp.Compile(text)
		if err != nil {
			return p, fmt.Errorf("--allow: %w", err)
		}
		p.Allow = append(p.Allow, re)
	}
	for _, key := range v.ignore {
		switch strings.ToLower(strings.TrimSpace(key)) {
		case "corpus":
			p.IgnoreCorpus = true
		case "cpu":
			p.IgnoreCPU = true
		default:
			return p, fmt.Errorf("--ignore %q: want corpus or cpu", key)
		}
	}
	return p, nil
}

// givenFlags returns the names of the flags on the command line, which win over the policy file.
func givenFlags(cmd *cobra.Command) (names []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

// A percentFlag is a fraction that is written as a percentage.
type percentFlag float64

func (p *percentFlag) Type() string   { return "percent" }
func (p *percentFlag) String() string { return verdict.FormatPercent(float64(*p)) }

func (p *percentFlag) Set(text string) error {
	fraction, err := verdict.ParsePercent(text)
	*p = percentFlag(fraction)
	return err
}

// A benchtimeFlag is the length of a sample, written as for go test -benchtime.
type benchtimeFlag struct{ verdict.Benchtime }

func (b *benchtimeFlag) Type() string { return "length" }

func (b *benchtimeFlag) Set(text string) (err error) {
	b.Benchtime, err = verdict.ParseBenchtime(text)
	return err
}
