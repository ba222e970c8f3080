package report

import (
	"embed"
	"html/template"
	"io"
	"net/url"

	"github.com/loopbench/loopbench/internal/escape"
)

//go:embed pages
var pageFiles embed.FS

// A page is one HTML file that needs no other: it has no script, and its
// security policy lets it load nothing.
type page[Body any] struct {
	Command         string
	Finding         string
	Warnings, Notes []string
	Body            Body
	Files           []string // beside the page, with forward slashes
	Facts           []fact
}

// A fact stands at the foot of a page.
type fact struct{ Name, Value string }

// write fills the layout with the body template in pages/COMMAND.html.
func (p page[Body]) write(w io.Writer, funcs template.FuncMap) error {
	t, err := template.New("layout.html").
		Funcs(template.FuncMap{"text": escape.Line, "lines": escape.Lines, "href": relativeLink}).
		Funcs(funcs).
		ParseFS(pageFiles, "pages/layout.html", "pages/style.css", "pages/"+p.Command+".html")
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// relativeLink returns a link to the file called name, which no name can turn
// into one to another host.
func relativeLink(name string) string {
	return (&url.URL{Path: "./" + name}).EscapedPath()
}
