package profiles

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/google/pprof/driver"
)

// driverMu guards the settings that pprof's driver keeps in package variables.
var driverMu sync.Mutex

// serveFlame returns the page that "pprof -http" would serve at /flamegraph. The
// driver hands its handlers to us in place of listening, so no socket is opened.
func serveFlame(p *Profile, divideBy float64) (string, error) {
	driverMu.Lock()
	defer driverMu.Unlock()
	defer ensureConfigDir()()
	reply := httptest.NewRecorder()
	// Given no port, the driver would listen to find a free one.
	args := []string{"-http", "localhost:1", "-divide_by", fmt.Sprint(divideBy), "profile"}
	err := driver.PProf(&driver.Options{
		Flagset: commandLine{flag.NewFlagSet("pprof", flag.PanicOnError), args},
		Fetch:   memorySource{p},
		Sym:     memorySource{},
		Obj:     memorySource{},
		UI:      silentUI{},
		HTTPServer: func(server *driver.HTTPServerArgs) error {
			server.Handlers["/flamegraph"].ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/flamegraph", nil))
			return nil
		},
	})
	if err == nil && reply.Code != http.StatusOK {
		err = errors.New(reply.Body.String())
	}
	if err != nil {
		return "", fmt.Errorf("pprof cannot draw the flame graph: %w", err)
	}
	return reply.Body.String(), nil
}

// ensureConfigDir lets the driver start where the user has no home, as in some
// containers. It reads that folder only for a menu, which [standAlone] removes.
func ensureConfigDir() (restore func()) {
	if _, err := os.UserConfigDir(); err == nil {
		return func() {}
	}
	key := cmp.Or(map[string]string{"windows": "AppData", "darwin": "HOME"}[runtime.GOOS], "XDG_CONFIG_HOME")
	old := os.Getenv(key)
	_ = os.Setenv(key, os.DevNull) // If this fails, the driver says what it lacks.
	return func() { _ = os.Setenv(key, old) }
}

// A commandLine gives the driver our arguments in place of the process's.
type commandLine struct {
	*flag.FlagSet
	args []string
}

func (commandLine) StringList(_, _, _ string) *[]*string { return new([]*string) }
func (commandLine) ExtraUsage() string                   { return "" }
func (commandLine) AddExtraUsage(string)                 {}

func (c commandLine) Parse(func()) []string {
	_ = c.FlagSet.Parse(c.args) // The flags are fixed, and pprof defines them.
	return c.Args()
}

// memorySource gives the driver a profile from memory, and keeps it from opening
// files or using the network.
type memorySource struct{ p *Profile }

func (s memorySource) Fetch(string, time.Duration, time.Duration) (*Profile, string, error) {
	return s.p, "", nil
}

func (memorySource) Symbolize(string, driver.MappingSources, *Profile) error { return nil }

func (memorySource) Open(string, uint64, uint64, uint64, string) (driver.ObjFile, error) {
	return nil, errors.ErrUnsupported
}

func (memorySource) Disasm(string, uint64, uint64, bool) ([]driver.Inst, error) {
	return nil, errors.ErrUnsupported
}

// silentUI discards what the driver prints, and gives it no input.
type silentUI struct{}

func (silentUI) ReadLine(string) (string, error)     { return "", io.EOF }
func (silentUI) Print(...any)                        {}
func (silentUI) PrintErr(...any)                     {}
func (silentUI) IsTerminal() bool                    { return false }
func (silentUI) WantBrowser() bool                   { return false }
func (silentUI) SetAutoComplete(func(string) string) {}
