// Package logfile reads exported logs: JSON Lines that may hold many sessions, in any order.
package logfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/pkg/events"
)

// Error means that a file is not a log at all.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Path, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// File is an open log file. Only an index is in memory; each session is read when it is asked for.
type File struct {
	// Sessions lists the ids in the order in which they first appear.
	Sessions []string

	text  *os.File
	lines map[string][]line
}

// line locates one event, or what is left of it.
type line struct {
	seq    uint64 // 0 if it cannot be told
	number int
	offset int64
	size   int
}

// Open indexes a file, which may be a pipe.
func Open(path string) (*File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, &Error{path, errors.Unwrap(err)}
	}
	defer source.Close()
	return Read(path, source)
}

// Read is Open for a file that is open already.
func Read(path string, source io.Reader) (_ *File, err error) {
	// The decoded text is kept in a nameless file, to be read again by offset.
	f := &File{lines: map[string][]line{}}
	if f.text, err = os.CreateTemp("", "reel"); err != nil {
		return nil, err
	}
	_ = os.Remove(f.text.Name())
	if err := f.index(io.TeeReader(jsonl.Text(source), f.text)); err != nil {
		f.Close()
		return nil, &Error{path, err}
	}
	return f, nil
}

// Close frees the file.
func (f *File) Close() {
	_ = f.text.Close()
	_ = os.Remove(f.text.Name()) // where an open file cannot be removed
}

func (f *File) index(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), jsonl.MaxLine)
	var offset, next int64
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		offset, next = next, next+int64(advance)
		return advance, token, err
	})
	var id string
	var strays []line // damaged lines ahead of the first event
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		// A line too damaged to name its session is blamed on that of the line before.
		named, seq := identify(lines.Bytes())
		strays = append(strays, line{seq, number, offset, len(lines.Bytes())})
		if id = cmp.Or(named, id); id == "" {
			if len(strays) > 2 {
				break
			}
			continue
		}
		if f.lines[id] == nil {
			f.Sessions = append(f.Sessions, id)
		}
		f.lines[id], strays = append(f.lines[id], strays...), strays[:0]
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("a line is longer than %d MiB", jsonl.MaxLine>>20)
	case lines.Err() != nil:
		return lines.Err()
	case len(strays) > 0:
		return fmt.Errorf("line %d is not a reel event: a log has one JSON event on each line, as reel export writes it", strays[0].number)
	case len(f.Sessions) == 0:
		return errors.New("it holds no events")
	}
	return nil
}

var stored = regexp.MustCompile(`^\{"v":\d+,"session_id":"([\w-]{1,128})","seq":(\d+),`)

// IsEvent reports whether a line looks like an event of a log.
func IsEvent(text []byte) bool {
	id, seq := identify(text)
	return id != "" && seq != 0
}

// identify finds a line's session and seq, as far as the line can be read.
func identify(text []byte) (id string, seq uint64) {
	if match := stored.FindSubmatch(text[:min(len(text), 200)]); match != nil {
		seq, _ = strconv.ParseUint(string(match[2]), 10, 64)
		return string(match[1]), seq
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return "", 0
	}
	for id == "" || seq == 0 {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() != '"' {
			break
		}
		name := token.String()
		value, _ := dec.ReadValue()
		switch text := string(bytes.Trim(value, `"`)); {
		case name == "session_id" && events.CheckSessionID(text) == nil:
			id = text
		case name == "seq" && dec.PeekKind() != 0: // a number at the very end may be cut
			seq, _ = strconv.ParseUint(text, 10, 64)
		}
	}
	return id, seq
}

// Events returns a session's events in order, without checking their hashes.
// If some are missing or unreadable, it returns those before them with an *events.CorruptError.
func (f *File) Events(id string) (records []events.Record, err error) {
	lines := slices.Clone(f.lines[id])
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.seq-1, b.seq-1) }) // an unknown seq wraps round to last
	var last uint64
	for _, l := range lines {
		record := events.Record{Line: make([]byte, l.size)}
		if _, err := f.text.ReadAt(record.Line, l.offset); err != nil {
			return records, err
		}
		record.Line = bytes.TrimSpace(record.Line)
		if last > 0 && bytes.Equal(record.Line, records[len(records)-1].Line) {
			continue // exports that overlap, joined into one file
		}
		if record.Event, err = events.Decode(record.Line); err != nil {
			return records, &events.CorruptError{SessionID: id, Seq: last + 1, Reason: fmt.Sprintf("line %d cannot be read: %v", l.number, err)}
		}
		if err := events.CheckSeq(last, &record.Event); err != nil {
			return records, err
		}
		records, last = append(records, record), record.Seq
	}
	if last > 0 {
		err = events.CheckEnd(&records[len(records)-1].Event)
	}
	return records, err
}
