package provider

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

var byteOrderMark = []byte("\uFEFF")

// event is a server-sent event. Its data lasts until the next one is read.
type event struct {
	name string
	data []byte
	// unended says that the stream stopped before the event's blank line, so it may have been cut.
	unended bool
}

// eventReader reads a text/event-stream.
type eventReader struct {
	lines *bufio.Scanner
	limit int
	data  []byte
	begun bool
	// searched is how much of the coming line is known to hold no line ending.
	searched int
	afterCR  bool
}

// newEventReader reads events of up to limit bytes from r.
func newEventReader(r io.Reader, limit int) *eventReader {
	reader := &eventReader{lines: bufio.NewScanner(r), limit: limit}
	reader.lines.Buffer(nil, limit)
	reader.lines.Split(reader.splitLine)
	return reader
}

// next returns the next event that has data, or io.EOF.
func (r *eventReader) next() (event, error) {
	name := ""
	r.data = r.data[:0]
	for r.lines.Scan() {
		line := r.lines.Bytes()
		if !r.begun {
			line, r.begun = bytes.TrimPrefix(line, byteOrderMark), true
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0 && len(r.data) > 0:
			return event{name: name, data: r.data[:len(r.data)-1]}, nil
		case len(line) == 0:
			name = ""
		case string(field) == "event":
			name = string(value)
		case string(field) == "data":
			if r.data = append(append(r.data, value...), '\n'); len(r.data) > r.limit {
				return event{}, errTooLarge
			}
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return event{}, errTooLarge
	case err != nil:
		return event{}, err
	case len(r.data) > 0:
		return event{name: name, data: r.data[:len(r.data)-1], unended: true}, nil
	}
	return event{}, io.EOF
}

// splitLine ends a line at LF, CRLF or CR, without waiting to see what follows a CR.
func (r *eventReader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, r.searched)
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		end := from + i
		r.searched, r.afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
	if atEOF && len(data) > start {
		r.searched = 0
		return len(data), data[start:], nil
	}
	r.searched = len(data)
	return 0, nil, nil
}
