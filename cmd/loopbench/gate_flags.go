package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/gate"
)

// verdictFlags are the flags that gate and compare share.
type verdictFlags struct {
	thresholds    gate.Thresholds
	allow, ignore []string
	strict, json  bool
	out           string
}

func (v *verdictFlags) addTo(cmd *cobra.Command) {
	v.thresholds = gate.DefaultThresholds()
	t, flags := &v.thresholds, cmd.Flags()
	flags.Var((*percentFlag)(&t.Time), "threshold", "least rise in time that fails")
	flags.Var((*percentFlag)(&t.Wall), "wall-threshold", "the same for the gate's wall-time samples; never under --threshold unless given")
	flags.Var((*percentFlag)(&t.Bytes), "bytes-threshold", "least rise in B/op that fails")
	flags.Var((*percentFlag)(&t.Allocs), "allocs-threshold", "least rise in allocs/op that fails")
	flags.Float64Var(&t.MinBytes, "min-bytes", t.MinBytes, "B/op must also rise by this `many`")
	flags.Float64Var(&t.MinAllocs, "min-allocs", t.MinAllocs, "allocs/op must also rise by this `many`")
	flags.Float64Var(&t.Growth, "growth-threshold", t.Growth, "a greater `rise` in the exponent of cost against size fails")
	flags.StringArrayVar(&v.allow, "allow", nil, "accept, and still show, regressions in benchmarks that match this `regexp` (repeatable)")
	flags.StringSliceVar(&v.ignore, "ignore", nil, "let the sides differ in these configuration `lines`: corpus, cpu")
	flags.BoolVar(&v.strict, "strict", false, "exit 1 if the verdict is inconclusive")
	flags.BoolVar(&v.json, "json", false, "print the result as JSON")
	addOutFlag(cmd, &v.out)
}

func (v *verdictFlags) policy(cmd *cobra.Command) (gate.Policy, error) {
	p := gate.Policy{Thresholds: v.thresholds, Strict: v.strict}
	if !cmd.Flags().Changed("wall-threshold") {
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

// A percentFlag is a fraction that is written as a percentage.
type percentFlag float64

func (p *percentFlag) Type() string   { return "percent" }
func (p *percentFlag) String() string { return fmt.Sprintf("%.6g%%", 100*float64(*p)) }

func (p *percentFlag) Set(text string) error {
	number, marked := strings.CutSuffix(text, "%")
	v, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil || v <= 0:
		return errors.New("want a percentage above zero, such as 10%")
	case v < 1 && !marked:
		return fmt.Errorf("write %.6g%% or %s%%, whichever is meant", 100*v, number)
	}
	*p = percentFlag(v / 100)
	return nil
}
