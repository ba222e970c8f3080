//go:build !darwin && !windows

package provenance

import (
	"os"
	"strings"
)

// CPU returns the processor's name, or "" if it is unknown.
func CPU() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return ""
}
