// Package provenance says what produced a result: the version and commit of this
// program, and the processor that it ran on. Commands copy these into their reports.
package provenance

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

// release is set by the linker in release archives.
var release string

// develVersion is the version that Go gives a build from a checkout.
const develVersion = "(devel)"

// Version returns the release or module version of this program.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return develVersion
}

// Commit returns the revision that this program was built from, or its
// version if that is not known.
func Commit(ctx context.Context) string {
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			settings[s.Key] = s.Value
		}
	}
	switch revision := settings["vcs.revision"]; {
	case revision == "":
		return cmp.Or(checkoutCommit(ctx), Version())
	case settings["vcs.modified"] == "true":
		return fmt.Sprintf("%.12s, modified", revision)
	default:
		return fmt.Sprintf("%.12s", revision)
	}
}

// checkoutCommit asks git for the revision of the source, because "go run" does
// not record it. It returns "" for an installed program, whose source may have
// changed since it was built.
func checkoutCommit(ctx context.Context) string {
	_, source, _, _ := runtime.Caller(0)
	if !filepath.IsAbs(source) || !strings.Contains(os.Args[0], "go-build") || Version() != develVersion {
		return ""
	}
	out, _ := exec.CommandContext(ctx, "git", "-C", filepath.Dir(source),
		"describe", "--always", "--abbrev=12", "--exclude=*", "--dirty=, modified").Output()
	return strings.TrimSpace(string(out))
}
