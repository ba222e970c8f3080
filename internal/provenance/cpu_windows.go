package provenance

import (
	"strings"

	"golang.org/x/sys/windows/registry"
)

// CPU returns the processor's name, or "" if it is unknown.
func CPU() string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DESCRIPTION\System\CentralProcessor\0`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	name, _, _ := key.GetStringValue("ProcessorNameString")
	return strings.TrimSpace(name)
}
