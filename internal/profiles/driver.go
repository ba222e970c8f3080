package profiles

import (
	"cmp"
	"errors"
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
	err := driver.PProf(&driver.Options{
		Flagset: flags{divideBy},
		Fetch:   memorySource{p},
		Sym:     memorySource{},
		Obj:     memorySource{},
		UI:      silentUI{},
		// Without a transport of ours, the driver makes one and reads its flags.
		HTTPTransport: memorySource{},
		HTTPServer: func(args *driver.HTTPServerArgs) error {
			args.Handlers["/flamegraph"].ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/flamegraph", nil))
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

// flags is the command line "pprof -http localhost:1 -divide_by X profile".
type flags struct{ divideBy float64 }

func (flags) Bool(_ string, value bool, _ string) *bool { return &value }
func (flags) Int(_ string, value int, _ string) *int    { return &value }
func (flags) StringList(_, _, _ string) *[]*string      { return new([]*string) }
func (flags) ExtraUsage() string                        { return "" }
func (flags) AddExtraUsage(string)                      {}
func (flags) Parse(func()) []string                     { return []string{"profile"} }

func (f flags) Float64(name string, value float64, _ string) *float64 {
	if name == "divide_by" {
		value = f.divideBy
	}
	return &value
}

func (flags) String(name, value, _ string) *string {
	if name == "http" {
		value = "localhost:1" // Given no port, the driver would listen to find a free one.
	}
	return &value
}

// memorySource gives the driver a profile from memory, and keeps it from opening
// files or using the network.
type memorySource struct{ p *Profile }

func (s memorySource) Fetch(string, time.Duration, time.Duration) (*Profile, string, error) {
	return s.p, "", nil
}

func (memorySource) Symbolize(string, driver.MappingSources, *Profile) error { return nil }
func (memorySource) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.ErrUnsupported
}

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
