// Package page writes the frame that every HTML report shares, and draws the
// cost curves in it.
//
// A page is one file that needs no other: it has no script, and its security
// policy lets it load nothing.
package page

import (
	"embed"
	"html/template"
	"io"
	"net/url"

	"github.com/loopbench/loopbench/internal/escape"
)

//go:embed layout.html style.css
var frame embed.FS

// A Page is the content of one report.
type Page[Body any] struct {
	Command         string
	Finding         string // the headline
	Warnings, Notes []string
	Body            Body
	Files           []string // beside the page, with forward slashes
	Facts           []Fact
}

// A Fact is a line of a page's footer, such as the Go version.
type Fact struct{ Name, Value string }

// Write writes the page. body is the source of a template that defines "body".
// That template is given p.Body, and may call funcs as well as text, lines and href.
func (p Page[Body]) Write(w io.Writer, body string, funcs template.FuncMap) error {
	t, err := template.New("layout.html").
		Funcs(template.FuncMap{"text": escape.Line, "lines": escape.Lines, "href": relativeLink}).
		Funcs(funcs).
		ParseFS(frame, "layout.html", "style.css")
	if err != nil {
		return err
	}
	if _, err := t.New(p.Command).Parse(body); err != nil {
		return err
	}
	return t.Execute(w, p)
}

// relativeLink returns a link to the file called name, which no name can turn
// into one to another host.
func relativeLink(name string) string {
	return (&url.URL{Path: "./" + name}).EscapedPath()
}
