package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/profiles"
)

type flameOptions struct {
	profiles.Request
	out    string
	asJSON bool
}

func newFlameCommand() *cobra.Command {
	var o flameOptions
	cmd := &cobra.Command{
		Use:   "flame PROFILE",
		Short: "Draw a pprof profile as a flame graph that opens offline",
		Long: `Draw any pprof profile as a flame graph, in one HTML file that opens offline.
With --base, draw the difference between two. The command prints the file's path.

go test runs a slower benchmark fewer times, so its profile does not grow. To
compare cost per iteration, give the two iteration counts as --ops and --base-ops.`,
		Example: `  loopbench flame cpu.pprof
  loopbench flame mem.pprof --sample alloc_objects --out allocs.html
  loopbench flame new.pprof --ops 800 --base old.pprof --base-ops 1000`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one profile: loopbench flame cpu.pprof (a second one goes in --base)")
			}
			o.Path = args[0]
			return o.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.BasePath, "base", "", "draw the change from this earlier `profile` to PROFILE")
	flags.StringVar(&o.SampleType, "sample", "",
		"draw this sample `type`, such as alloc_space or inuse_objects (default: the profile's default)")
	flags.Float64Var(&o.Ops, "ops", 0, "`number` of benchmark iterations in PROFILE; needs --base and --base-ops")
	flags.Float64Var(&o.BaseOps, "base-ops", 0, "`number` of benchmark iterations in the --base profile; needs --ops")
	flags.BoolVar(&o.asJSON, "json", false, "print the page's path as JSON")
	flags.StringVarP(&o.out, "out", "o", outdir.Default,
		"`folder` for the page, or a file whose name ends in .html, or - for stdout")
	return cmd
}

func (o flameOptions) run(cmd *cobra.Command) error {
	validOps := o.BasePath != "" && o.Ops > 0 && o.BaseOps > 0 && !math.IsInf(o.Ops+o.BaseOps, 0)
	switch {
	case (o.Ops != 0 || o.BaseOps != 0) && !validOps:
		return errors.New("--ops and --base-ops go together, must be above zero, and need --base")
	case o.Path == "-" && o.BasePath == "-":
		return errors.New("only one profile can come from stdin")
	case o.asJSON && o.out == "-":
		return errors.New("--json and --out - both write to stdout: choose one")
	}
	page, err := o.Draw(cmd.InOrStdin())
	if err != nil {
		return err
	}
	if o.out == "-" {
		_, err := cmd.OutOrStdout().Write(page)
		return err
	}
	path, err := o.save(page)
	if err != nil {
		return err
	}
	if o.asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
			Version int    `json:"version"`
			File    string `json:"file"`
		}{1, path})
	}
	fmt.Fprintln(cmd.OutOrStdout(), escape.Line(path))
	return nil
}

// save writes the page where --out says, and returns its path.
func (o flameOptions) save(page []byte) (string, error) {
	if strings.EqualFold(filepath.Ext(o.out), ".html") {
		return o.out, outdir.WriteFile(o.out, page)
	}
	out, err := outdir.Open(o.out)
	if err != nil {
		return "", err
	}
	defer out.Close()
	return out.Path(o.FileName()), out.Save(map[string][]byte{o.FileName(): page})
}
