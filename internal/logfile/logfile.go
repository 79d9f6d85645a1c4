// Package logfile reads exported logs: JSON Lines that may hold many sessions, in any order.
package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/reel/reel/internal/collate"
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

// File is an open log file. Only its sessions' ids are in memory; each session is read when it is asked for.
type File struct {
	// Sessions lists the ids in the order in which they first appear.
	Sessions []string

	text text
	// spans holds where each session's lines are in the text.
	spans *collate.Table
}

type text interface {
	io.ReaderAt
	io.Closer
}

// Open indexes a file, which may be compressed or a pipe.
func Open(path string) (*File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, &Error{path, errors.Unwrap(err)}
	}
	// A file that can be read by offset, and is neither compressed nor has a BOM, needs no copy.
	if first := []byte{0}; isRegular(source) {
		if _, err := source.ReadAt(first, 0); err == nil && first[0] == '{' {
			return newFile(path, io.NewSectionReader(source, 0, math.MaxInt64), source)
		}
	}
	defer source.Close()
	return Read(path, Plain(source))
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// Read is Open for a plain stream, which it copies to a temporary file.
func Read(path string, source io.Reader) (*File, error) {
	temp, err := collate.NewTemp()
	if err != nil {
		return nil, err
	}
	return newFile(path, io.TeeReader(jsonl.Text(source), temp), temp)
}

// newFile indexes a stream, whose bytes are then to be found in text.
func newFile(path string, stream io.Reader, text text) (*File, error) {
	spans, err := collate.New()
	if err != nil {
		return nil, errors.Join(err, text.Close())
	}
	f := &File{text: text, spans: spans}
	if err := index(stream, spans); err != nil {
		f.Close()
		return nil, &Error{path, err}
	}
	f.Sessions = spans.Keys
	return f, nil
}

// Close frees the file.
func (f *File) Close() {
	_ = f.text.Close()
	f.spans.Close()
}

// line is one event, or what is left of it.
type line struct {
	seq    uint64 // 0 if it cannot be told
	number int64
	text   []byte
}

// lines returns a session's lines in the order of the file.
func (f *File) lines(id string) (lines []line, _ error) {
	encoded, err := f.spans.Get(id)
	if err != nil {
		return nil, err
	}
	for s := range decodeSpans(encoded) {
		data := make([]byte, s.end-s.start)
		if _, err := f.text.ReadAt(data, s.start); err != nil {
			return nil, fmt.Errorf("cannot read line %d again: %w", s.number, err)
		}
		for text := range bytes.Lines(data) {
			if text = bytes.TrimSpace(text); len(text) > 0 {
				_, seq := identify(text)
				lines = append(lines, line{seq, s.number, text})
			}
			s.number++
		}
	}
	return lines, nil
}

// Events returns a session's events in order, without checking their hashes.
// If some are missing or unreadable, it returns those before them with an *events.CorruptError.
func (f *File) Events(id string) (records []events.Record, err error) {
	lines, err := f.lines(id)
	if err != nil {
		return nil, err
	}
	records = make([]events.Record, 0, len(lines))
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.seq-1, b.seq-1) }) // an unknown seq wraps round to last
	var last uint64
	for _, l := range lines {
		record := events.Record{Line: l.text}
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
