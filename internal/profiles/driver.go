package profiles

import (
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
	defer lendConfigDir()()
	reply := httptest.NewRecorder()
	err := driver.PProf(&driver.Options{
		Flagset: flags{divideBy},
		Fetch:   source{p},
		Sym:     source{},
		Obj:     source{},
		UI:      silence{},
		// Without a transport of ours, the driver makes one and reads its flags.
		HTTPTransport: source{},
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

// lendConfigDir lets the driver start where the user has no home, as in some
// containers. It only looks there for a menu, which [standAlone] removes.
func lendConfigDir() (restore func()) {
	if _, err := os.UserConfigDir(); err == nil {
		return func() {}
	}
	key := "XDG_CONFIG_HOME"
	switch runtime.GOOS {
	case "windows":
		key = "AppData"
	case "darwin":
		key = "HOME"
	}
	old, wasSet := os.LookupEnv(key)
	_ = os.Setenv(key, os.DevNull) // If this fails, the driver says what it lacks.
	return func() {
		if _ = os.Unsetenv(key); wasSet {
			_ = os.Setenv(key, old)
		}
	}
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

// source gives the driver a profile from memory, and nothing from anywhere else.
type source struct{ p *Profile }

func (s source) Fetch(string, time.Duration, time.Duration) (*Profile, string, error) {
	return s.p, "", nil
}

func (source) Symbolize(string, driver.MappingSources, *Profile) error { return nil }
func (source) RoundTrip(*http.Request) (*http.Response, error)         { return nil, errors.ErrUnsupported }

func (source) Open(string, uint64, uint64, uint64, string) (driver.ObjFile, error) {
	return nil, errors.ErrUnsupported
}

func (source) Disasm(string, uint64, uint64, bool) ([]driver.Inst, error) {
	return nil, errors.ErrUnsupported
}

// silence is a terminal that nobody is at.
type silence struct{}

func (silence) ReadLine(string) (string, error)     { return "", io.EOF }
func (silence) Print(...any)                        {}
func (silence) PrintErr(...any)                     {}
func (silence) IsTerminal() bool                    { return false }
func (silence) WantBrowser() bool                   { return false }
func (silence) SetAutoComplete(func(string) string) {}
