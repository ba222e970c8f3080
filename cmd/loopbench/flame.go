package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/profiles"
	"github.com/loopbench/loopbench/internal/textfile"
)

type flameOptions struct {
	base, sample, out string
	ops, baseOps      float64
	asJSON            bool
}

func newFlameCommand() *cobra.Command {
	var o flameOptions
	cmd := &cobra.Command{
		Use:   "flame PROFILE",
		Short: "Draw a pprof profile as a flame graph that opens offline",
		Long: `Draw any pprof profile as a flame graph, in one HTML file that opens offline.
With --base, draw the difference between two. The command prints the file's path.

A benchmark that got slower runs fewer times, so its profile is no larger. Give
each side's iteration count as --ops and --base-ops to compare cost per op.`,
		Example: `  loopbench flame cpu.pprof
  loopbench flame mem.pprof --sample alloc_objects --out allocs.html
  loopbench flame new.pprof --ops 800 --base old.pprof --base-ops 1000`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one profile: loopbench flame cpu.pprof (a second one goes in --base)")
			}
			page, err := o.draw(args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			if o.out == "-" {
				_, err := cmd.OutOrStdout().Write(page)
				return err
			}
			path, err := o.save(args[0], page)
			if err != nil {
				return err
			}
			if !o.asJSON {
				fmt.Fprintln(cmd.OutOrStdout(), escape.Line(path))
				return nil
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
				Version int    `json:"version"`
				File    string `json:"file"`
			}{1, path})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.base, "base", "", "draw the change from this `profile`")
	flags.StringVar(&o.sample, "sample", "", "sample `type`, such as alloc_space or inuse_objects (default: the profile's own)")
	flags.Float64Var(&o.ops, "ops", 0, "`number` of ops that PROFILE covers")
	flags.Float64Var(&o.baseOps, "base-ops", 0, "`number` of ops that the base covers")
	flags.BoolVar(&o.asJSON, "json", false, "print the path as JSON")
	flags.StringVarP(&o.out, "out", "o", outdir.Default, "`folder` for the page, or a file whose name ends in .html, or - for stdout")
	return cmd
}

func (o flameOptions) draw(path string, stdin io.Reader) ([]byte, error) {
	perOp := o.ops != 0 || o.baseOps != 0
	switch {
	case perOp && (o.base == "" || !(o.ops > 0 && o.baseOps > 0) || math.IsInf(o.ops+o.baseOps, 0)):
		return nil, errors.New("--ops and --base-ops go together, above zero and with --base")
	case path == "-" && o.base == "-":
		return nil, errors.New("only one profile can come from stdin")
	case o.asJSON && o.out == "-":
		return nil, errors.New("--json and --out - both want stdout: choose one")
	}
	head, err := profiles.Read(path, stdin)
	if err != nil {
		return nil, err
	}
	view := profiles.View{Title: filepath.Base(textfile.Name(path)), SampleType: o.sample}
	var page []byte
	if o.base == "" {
		page, err = profiles.Flame(head, view)
	} else {
		var base *profiles.Profile
		if base, err = profiles.Read(o.base, stdin); err != nil {
			return nil, err
		}
		view.Title += " against " + filepath.Base(textfile.Name(o.base))
		page, err = profiles.DiffFlame(profiles.Side{Profile: base, Ops: o.baseOps}, profiles.Side{Profile: head, Ops: o.ops}, view)
	}
	if errors.Is(err, profiles.ErrNoSamples) {
		err = fmt.Errorf("%w: profile a longer run, or try --sample with another of %s", err, strings.Join(profiles.SampleTypes(head), ", "))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", textfile.Name(path), err)
	}
	return page, nil
}

func (o flameOptions) save(profilePath string, page []byte) (string, error) {
	if strings.EqualFold(filepath.Ext(o.out), ".html") {
		return o.out, outdir.WriteFile(o.out, page)
	}
	name := filepath.Base(textfile.Name(profilePath))
	for _, ext := range []string{".gz", ".pb", ".pprof", ".prof", ".out"} {
		name = cmp.Or(strings.TrimSuffix(name, ext), name)
	}
	if o.sample != "" {
		name += "." + filepath.Base(o.sample)
	}
	if o.base != "" {
		name += ".diff"
	}
	// The ending keeps a profile called "gate" or "run" from replacing that command's page.
	name += ".flame.html"
	out, err := outdir.Open(o.out)
	if err != nil {
		return "", err
	}
	defer out.Close()
	if err := out.Write(name, page); err != nil {
		return "", err
	}
	return out.Path(name), out.Commit()
}
