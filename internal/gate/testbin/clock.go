package testbin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// profileVariable, in the environment, asks a patched binary for a finer CPU profile.
const profileVariable = "LOOPBENCH_FINE_PROFILE"

// clockSource is added to package testing. Clock 2 is Linux's
// CLOCK_PROCESS_CPUTIME_ID. A profile rate that is set in init overrides pprof's
// 100 Hz, at which it takes many seconds to see a difference of 10%.
const clockSource = `package testing

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

func init() {
	if os.Getenv("` + profileVariable + `") != "" {
		os.Unsetenv("` + profileVariable + `")
		runtime.SetCPUProfileRate(1000)
	}
}

func loopbenchNow() int64 {
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, 2, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

func (b *B) loopbenchReport() {
	if b.N > 0 && b.extra != nil {
		b.extra["cpu-ns/op"] = float64(b.loopbenchCPU) / float64(b.N)
	}
}
`

// timerEdits patch testing's benchmark.go to start, stop and reset a CPU clock wherever
// it does so with its wall clock. Each must match exactly as many times as it says, or
// this Go version is not patched. None adds a line, so line numbers stay true.
var timerEdits = []struct {
	find    *regexp.Regexp
	times   int
	replace string
}{
	{regexp.MustCompile(`(?m)^\ttimerOn +bool`), 1, `loopbenchStart, loopbenchCPU int64; $0`},
	{regexp.MustCompile(`(?m)^\t+b\.start = `), 2, `b.loopbenchStart = loopbenchNow(); $0`},
	{regexp.MustCompile(`(?m)^\t+b\.duration \+= \S+\(b\.start\)`), 1,
		`$0; b.loopbenchCPU += loopbenchNow() - b.loopbenchStart`},
	{regexp.MustCompile(`(?m)^\tb\.duration = 0`), 1, `$0; b.loopbenchCPU = 0`},
	{regexp.MustCompile(`(?m)^\tb\.result = BenchmarkResult\{b\.N,`), 1, `b.loopbenchReport(); $0`},
}

func patchTimer(source []byte) ([]byte, bool) {
	for _, edit := range timerEdits {
		if len(edit.find.FindAllIndex(source, -1)) != edit.times {
			return nil, false
		}
		source = edit.find.ReplaceAll(source, []byte(edit.replace))
	}
	return source, true
}

// AddCPUClock makes the binaries that are linked from now on report the CPU
// time of the timed region, as cpu-ns/op. It changes no file of the Go
// installation. The error is a clause that says why it cannot be done.
func (t *Tree) AddCPUClock(ctx context.Context) error {
	if t.Go.GOMODCACHE != "" && strings.HasPrefix(t.Go.GOROOT, t.Go.GOMODCACHE+string(filepath.Separator)) {
		return fmt.Errorf("%s is a downloaded toolchain, for which Go refuses overlays "+
			"(install that version instead)", t.Go.GOVERSION)
	}
	if t.goFlag("overlay") != "" {
		return errors.New("GOFLAGS has an overlay of its own")
	}
	dir := filepath.Join(t.Go.GOROOT, "src", "testing")
	source, err := os.ReadFile(filepath.Join(dir, "benchmark.go"))
	if err != nil {
		return err
	}
	unsupported := fmt.Errorf("package testing of %s cannot be patched to report CPU time", t.Go.GOVERSION)
	source, ok := patchTimer(source)
	if !ok {
		return unsupported
	}
	patched, clock := t.scratch.Path(t.Name+".benchmark.go"), t.scratch.Path(t.Name+".loopbench.go")
	err = cmp.Or(os.WriteFile(patched, source, 0o666), os.WriteFile(clock, []byte(clockSource), 0o666))
	if err != nil {
		return err
	}
	t.clock = map[string]string{filepath.Join(dir, "benchmark.go"): patched, filepath.Join(dir, "loopbench.go"): clock}
	// Check that the patched package compiles, whatever the user's module and flags say.
	goTool := filepath.Join(t.Go.GOROOT, "bin", "go")
	env := append(slices.Clip(t.env), "GOWORK=off", "GOTOOLCHAIN=local", "GOFLAGS=-mod=vendor")
	overlay, err := t.overlayFlag(nil)
	if err == nil {
		_, err = t.scratch.Output(ctx, dir, env, goTool, "build", overlay, "testing")
	}
	if err != nil {
		t.RemoveCPUClock()
		return unsupported
	}
	return nil
}

// RemoveCPUClock undoes [Tree.AddCPUClock].
func (t *Tree) RemoveCPUClock() { t.clock = nil }
