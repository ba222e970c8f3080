//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(p *os.Process) error {
	if err := syscall.Kill(-p.Pid, syscall.SIGKILL); err != nil {
		return os.ErrProcessDone
	}
	return nil
}

// killLeftovers ends the group of a process that has been waited for. Its id
// cannot have gone to another process while the group has a member.
func killLeftovers(p *os.Process) { _ = killGroup(p) }

// janitorScript reads the live process groups, a whole list to a line. Its
// input ends only when the gate has died. It removes twice, since a process
// that is being killed can still finish a write.
const janitorScript = `trap '' HUP INT TERM
while read -r line; do live=$line; done
for group in $live; do kill -9 "-$group"; done
rm -rf -- "$1" || { chmod -R u+w -- "$1"; rm -rf -- "$1"; }`

// A janitor is a shell that cleans up if the gate dies without doing so. The
// nil janitor does nothing.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.Writer

	mu   sync.Mutex
	live []int
}

// startJanitor returns nil where there is no shell. The next run's sweep then
// does the removing.
func startJanitor(dir string) *janitor {
	cmd := exec.Command("/bin/sh", "-c", janitorScript, "loopbench-janitor", dir)
	cmd.Dir = "/"
	ownGroup(cmd)
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return nil
	}
	return &janitor{cmd: cmd, pipe: pipe}
}

func (j *janitor) watch(group int) {
	j.update(func() { j.live = append(j.live, group) })
}

func (j *janitor) forget(group int) {
	j.update(func() { j.live = slices.DeleteFunc(j.live, func(g int) bool { return g == group }) })
}

func (j *janitor) update(change func()) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
	fmt.Fprintln(j.pipe, strings.Trim(fmt.Sprint(j.live), "[]"))
}

func (j *janitor) dismiss() {
	if j != nil {
		_ = j.cmd.Process.Kill()
		_ = j.cmd.Wait() // It reports the kill.
	}
}
