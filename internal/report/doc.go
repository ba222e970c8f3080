// Package report turns finished results into text, Markdown, CSV, JSON and
// HTML. It measures and decides nothing.
//
// Names and paths come from users' files, so each passes through package escape
// or html/template on its way out.
package report
