package provider

import "bytes"

// An eventSplitter reads server-sent events in pieces of any size. It passes
// each event's data on as it arrives, and keeps none of it.
type eventSplitter struct {
	state   eventState
	name    []byte // of the field being read, cut at maxFieldName
	afterCR bool
	hasData bool // the event so far has a data line
}

type eventState int

const (
	inName      eventState = iota
	beforeData             // one space here is not part of the data
	inData                 // the value of a data field
	inOtherLine            // a comment, or a field that is not data
)

// maxFieldName is longer than "data" with a byte order mark before it.
const maxFieldName = 8

// write calls data with each piece of an event's data, whose lines it joins
// with a line feed, and end after the last piece.
func (s *eventSplitter) write(p []byte, data func([]byte), end func()) {
	for len(p) > 0 {
		c := p[0]
		crlf := s.afterCR && c == '\n'
		s.afterCR = c == '\r'
		n := 1
		switch {
		case crlf:
		case c == '\n' || c == '\r':
			s.endLine(data, end)
		case s.state == inName && c == ':':
			s.endName(data)
		case s.state == inName:
			if len(s.name) < maxFieldName {
				s.name = append(s.name, c)
			}
		case s.state == beforeData:
			s.state = inData
			if c != ' ' {
				n = 0
			}
		default:
			if n = bytes.IndexAny(p, "\r\n"); n < 0 {
				n = len(p)
			}
			if s.state == inData {
				data(p[:n])
			}
		}
		p = p[n:]
	}
}

func (s *eventSplitter) endName(data func([]byte)) {
	s.state = inOtherLine
	if name := string(s.name); name == "data" || name == "\ufeffdata" {
		if s.hasData {
			data([]byte{'\n'})
		}
		s.state, s.hasData = beforeData, true
	}
}

func (s *eventSplitter) endLine(data func([]byte), end func()) {
	switch {
	case s.state != inName:
	case len(s.name) > 0:
		s.endName(data)
	case s.hasData:
		s.hasData = false
		end()
	}
	s.state, s.name = inName, s.name[:0]
}
