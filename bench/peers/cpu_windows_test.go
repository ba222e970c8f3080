package peers

import (
	"syscall"
	"testing"
	"time"
)

func cpuTime(tb testing.TB) time.Duration {
	process, err := syscall.GetCurrentProcess()
	must(tb, err)
	var created, exited, kernel, user syscall.Filetime
	must(tb, syscall.GetProcessTimes(process, &created, &exited, &kernel, &user))
	// Both times count from the same epoch, which cancels out of a difference.
	return time.Duration(kernel.Nanoseconds() + user.Nanoseconds())
}
