//go:build !unix

package proc

import (
	"os"
	"os/exec"
	"strconv"
)

func ownGroup(*exec.Cmd) {}

func killGroup(p *os.Process) error {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() == nil {
		return nil
	}
	return p.Kill()
}

// killLeftovers does nothing: the id of an ended process may be another's now.
func killLeftovers(*os.Process) {}

// There is no janitor here, so the next run's sweep does the removing.
type janitor struct{}

func startJanitor(string) *janitor { return nil }
func (*janitor) watch(int)         {}
func (*janitor) forget(int)        {}
func (*janitor) dismiss()          {}
