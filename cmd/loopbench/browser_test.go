package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A browser drives one tab of headless Chromium through its DevTools pipe. The
// few calls here spare go test from compiling bindings for the whole protocol.
type browser struct {
	t        *testing.T
	to, from *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
	// problems holds each console error, exception and network request.
	problems []string
}

type devtoolsParams map[string]any

type devtoolsMessage struct {
	ID     int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  json.RawMessage
}

// startBrowser skips the test unless Chromium is on the PATH, or named by $CHROMIUM.
func startBrowser(t *testing.T) *browser {
	program := os.Getenv("CHROMIUM")
	for _, name := range []string{"chromium", "google-chrome", "chromium-browser"} {
		if program == "" {
			program, _ = exec.LookPath(name)
		}
	}
	if program == "" || runtime.GOOS == "windows" {
		t.Skip("needs Chromium on a Unix system: put it on the PATH, or name it in $CHROMIUM")
	}
	profile, err := os.MkdirTemp("", "loopbench-browser")
	require.NoError(t, err)
	args := []string{
		"--headless", "--hide-scrollbars", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-first-run", "--disable-gpu", "--disable-quic",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	theirIn, to, err := os.Pipe()
	require.NoError(t, err)
	from, theirOut, err := os.Pipe()
	require.NoError(t, err)
	cmd := exec.Command(program, args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	require.NoError(t, cmd.Start())
	require.NoError(t, theirIn.Close())
	require.NoError(t, theirOut.Close())
	t.Cleanup(func() {
		_ = to.Close() // Chromium quits when its pipe closes.
		stuck := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		stuck.Stop()
		_ = from.Close()
		_ = os.RemoveAll(profile)
	})

	b := &browser{t: t, to: to, from: from, replies: bufio.NewReader(from)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", devtoolsParams{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", devtoolsParams{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", nil, nil)
	}
	return b
}

func (b *browser) call(method string, params devtoolsParams, result any) {
	b.lastID++
	request, err := json.Marshal(struct {
		ID      int            `json:"id"`
		Session string         `json:"sessionId,omitempty"`
		Method  string         `json:"method"`
		Params  devtoolsParams `json:"params,omitempty"`
	}{b.lastID, b.session, method, params})
	require.NoError(b.t, err)
	_, err = b.to.Write(append(request, 0))
	require.NoError(b.t, err)
	reply := b.receive()
	for reply.ID != b.lastID {
		reply = b.receive()
	}
	require.Empty(b.t, string(reply.Error), method)
	if result != nil {
		require.NoError(b.t, json.Unmarshal(reply.Result, result))
	}
}

// receive returns the next message, and takes note of it if it is an event.
func (b *browser) receive() (m devtoolsMessage) {
	require.NoError(b.t, b.from.SetReadDeadline(time.Now().Add(2*time.Minute)))
	data, err := b.replies.ReadBytes(0)
	require.NoError(b.t, err, "Chromium stopped answering")
	require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening":
		b.problems = append(b.problems, m.Method+string(m.Params))
	case "Network.requestWillBeSent":
		var event struct {
			Type    string
			Request struct{ URL string }
		}
		require.NoError(b.t, json.Unmarshal(m.Params, &event))
		isPage := event.Type == "Document" && strings.HasPrefix(event.Request.URL, "file:")
		if !isPage && !strings.HasPrefix(event.Request.URL, "data:") {
			b.problems = append(b.problems, "request for "+event.Request.URL)
		}
	}
	return m
}

// open loads a file in a window of the given width.
func (b *browser) open(path string, width int) {
	b.call("Emulation.setDeviceMetricsOverride", devtoolsParams{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.loaded, b.problems = false, nil
	b.call("Page.navigate", devtoolsParams{"url": (&url.URL{Scheme: "file", Path: path}).String()}, nil)
	for !b.loaded {
		b.receive()
	}
}

// evaluate returns the value of a JavaScript expression.
func evaluate[T any](b *browser, expression string) T {
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", devtoolsParams{"expression": expression, "returnByValue": true}, &reply)
	require.Empty(b.t, string(reply.ExceptionDetails), expression)
	return reply.Result.Value
}

func (b *browser) click(x, y float64) {
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", devtoolsParams{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

// screenshot saves a picture of the whole page, if go test was given -artifacts.
func (b *browser) screenshot(name string) {
	if !wantsArtifacts() {
		return
	}
	var picture struct{ Data []byte }
	b.call("Page.captureScreenshot", devtoolsParams{"captureBeyondViewport": true}, &picture)
	require.NoError(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), picture.Data, 0o666))
}

func wantsArtifacts() bool { return flag.Lookup("test.artifacts").Value.String() == "true" }
