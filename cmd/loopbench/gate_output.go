package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/gate"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/verdict/render"
)

// finishGate saves a settled result in out, prints it, and returns
// errCheckFailed if it should fail the build. The caller opens out before it
// measures, and closes it.
func finishGate(cmd *cobra.Command, out *outdir.Dir, r *gate.Result, asJSON bool) error {
	stored, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return fmt.Errorf("cannot encode the result: %w", err)
	}
	stored = append(stored, '\n')
	files := map[string][]byte{
		gate.ResultFile: stored,
		gate.BaseFile:   r.Base.Samples,
		gate.HeadFile:   r.Head.Samples,
		"gate.md":       []byte(render.GateMarkdown(r)),
	}
	var page bytes.Buffer
	if err := render.GateHTML(&page, r, slices.Sorted(maps.Keys(files))); err != nil {
		return fmt.Errorf("cannot draw the result: %w", err)
	}
	files["gate.html"] = page.Bytes()
	maps.Copy(files, r.Flames)
	// A full disk should not cost the user a verdict that took minutes.
	saveErr := saveGateFiles(out, files)
	switch {
	case asJSON:
		fmt.Fprintf(cmd.OutOrStdout(), "%s", stored)
		if r.Verdict == gate.Inconclusive {
			fmt.Fprintln(cmd.ErrOrStderr(), render.GateSentence(r))
		}
	case saveErr != nil:
		render.GateText(cmd.OutOrStdout(), r, func(string) string { return "(not saved)" })
	default:
		render.GateText(cmd.OutOrStdout(), r, out.Path)
	}
	if saveErr == nil && r.Failed() {
		return errCheckFailed
	}
	return saveErr
}

func saveGateFiles(out *outdir.Dir, files map[string][]byte) error {
	for name, data := range files {
		if err := out.Write(name, data); err != nil {
			return err
		}
	}
	return out.Commit()
}
