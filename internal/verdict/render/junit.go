package render

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strconv"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/verdict"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Suite   struct {
		Name     string       `xml:"name,attr"`
		Tests    int          `xml:"tests,attr"`
		Failures int          `xml:"failures,attr"`
		Errors   int          `xml:"errors,attr"`
		Skipped  int          `xml:"skipped,attr"`
		Cases    []*junitCase `xml:"testcase"`
		Output   string       `xml:"system-out"`
	} `xml:"testsuite"`
}

// A junitCase is one benchmark. GitLab ignores a second case of the same class and name.
type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Seconds string        `xml:"time,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junit returns r as a JUnit XML report. It has a failure exactly if r fails the build.
// What was not compared, or is inconclusive without failing, is skipped and not passed.
func junit(r *verdict.Result) ([]byte, error) {
	var report junitReport
	suite := &report.Suite
	suite.Name, suite.Output = "loopbench gate", escape.Line(Headline(r))
	for _, sentence := range r.Loosened {
		suite.Output += "\n" + loosenedHeading + ": " + escape.Line(sentence)
	}
	suite.Cases = junitCases(r)
	for _, c := range suite.Cases {
		suite.Tests++
		if c.Failure != nil {
			c.Skipped = nil
			suite.Failures++
		} else if c.Skipped != nil {
			suite.Skipped++
		}
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return slices.Concat([]byte(xml.Header), text, []byte("\n")), err
}

func junitCases(r *verdict.Result) (cases []*junitCase) {
	byID := map[verdict.ID]*junitCase{}
	caseOf := func(id verdict.ID) *junitCase {
		if byID[id] == nil {
			class, name := cmp.Or(id.Package, "benchmarks"), cmp.Or(id.Benchmark, "(package)")
			byID[id] = &junitCase{Class: escape.Line(class), Name: escape.Line(name)}
			cases = append(cases, byID[id])
		}
		return byID[id]
	}
	add := func(outcome **junitOutcome, f verdict.Finding) {
		*outcome = cmp.Or(*outcome, &junitOutcome{Message: escape.Line(describeChange(f))})
		(*outcome).Text += describeGroup([]verdict.Finding{f})
	}
	for _, b := range r.Benchmarks {
		if c := caseOf(b.ID); b.Seconds > 0 {
			c.Seconds = strconv.FormatFloat(b.Seconds, 'f', 3, 64)
		}
	}
	for _, f := range r.Findings {
		c := caseOf(f.ID)
		c.File = cmp.Or(c.File, escape.Line(f.File))
		add(&c.Failure, f)
	}
	for _, f := range r.Inconclusive {
		if c := caseOf(f.ID); r.Strict || c.Failure != nil {
			add(&c.Failure, f)
		} else {
			add(&c.Skipped, f)
		}
	}
	for _, f := range r.Allowed {
		caseOf(f.ID).Output += "allowed as deliberate: " + describeGroup([]verdict.Finding{f})
	}
	for _, f := range r.Improvements {
		caseOf(f.ID).Output += "improved: " + describeGroup([]verdict.Finding{f})
	}
	skip := func(id verdict.ID, reason string) {
		c := caseOf(id)
		c.Skipped = cmp.Or(c.Skipped, &junitOutcome{Message: escape.Line(reason)})
	}
	for _, o := range r.NotCompared {
		skip(o.ID, o.Reason)
	}
	for _, id := range r.New {
		if byID[id] == nil { // It was not compared, and a result of an earlier release does not say so.
			skip(id, "is new")
		}
	}
	for _, pkg := range r.Unchanged {
		skip(verdict.ID{Package: pkg}, "the change cannot reach this package")
	}
	return cases
}
