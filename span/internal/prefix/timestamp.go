package prefix

import (
	"bytes"
	"strings"
)

// timeSize returns the size of the date or time, or of the part of one, that text starts
// with, or 0. The first word of text has wordSize bytes, and afterTime says whether
// the word before it was such a part, or leads up to one.
func timeSize(text []byte, wordSize int, afterTime bool) int {
	word := text[:wordSize]
	switch first := word[0]; {
	case 'A' <= first && first <= 'Z' && isCalendarName(word):
		return wordSize
	case afterTime && (string(word) == "am" || string(word) == "pm"):
		return wordSize
	case classes[first] != digit:
		return 0
	}
	if n := numericTimeSize(text); n >= wordSize {
		return n
	}
	// A small number beside the name of a month is a day or a year, as in "1st May 2026".
	if wordSize <= len("2026") {
		start, end, _, _ := nextWord(text[:min(len(text), wordSize+len(", September"))], wordSize)
		if afterTime || isCalendarName(text[start:end]) {
			return wordSize
		}
	}
	return 0
}

func isCalendarName(word []byte) bool {
	switch string(word) {
	case "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
		"November", "December", "Jan", "Feb", "Mar", "Apr", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
		"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
		"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "AM", "PM":
		return true
	}
	return false
}

// timeLayouts are the ways in which a date or a time starts, with 0 for any digit.
var timeLayouts = [...]string{
	"0:00", "00:00", "0000-00-00", "0000/00/00", "00000000T00", "00-00-0000", "00.00.0000",
	"0/0/00", "0/00/00", "00/0/00", "00/00/00",
}

// numericTimeSize returns the size of the date or time in digits that text starts with, or 0.
func numericTimeSize(text []byte) int {
	var buffer [48]byte
	layout := buffer[:0]
	for _, c := range text[:min(len(text), len(buffer))] {
		if classes[c] == digit {
			c = '0'
		} else if strings.IndexByte(":-/.+TZ", c) < 0 {
			break
		}
		layout = append(layout, c)
	}
	if len(layout) < len("0:00") {
		return 0
	}
	for _, want := range timeLayouts {
		if bytes.HasPrefix(layout, []byte(want)) {
			return len(layout)
		}
	}
	// These are seconds since 1970, or thousandths, millionths or billionths of them.
	digits := len(layout) - len(bytes.TrimLeft(layout, "0"))
	if digits >= 10 && digits <= 19 && digits%3 == 1 && (text[0] == '1' && text[1] >= '5' || text[0] == '2') {
		return len(layout)
	}
	return 0
}
