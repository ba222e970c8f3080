package provenance

import "syscall"

// CPU returns the processor's name, or "" if it is unknown.
func CPU() string {
	name, _ := syscall.Sysctl("machdep.cpu.brand_string")
	return name
}
