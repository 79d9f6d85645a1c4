package logfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/reel/reel/internal/collate"
	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/pkg/events"
)

// span locates neighbouring lines of one session. In an export, that is all of them.
type span struct {
	start, end int64
	// number is the first line's.
	number int64
}

func (s span) encode() []byte {
	data := make([]byte, 0, 24)
	for _, n := range []int64{s.start, s.end, s.number} {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	return data
}

func decodeSpans(data []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		for encoded := range slices.Chunk(data, 24) {
			field := func(i int) int64 { return int64(binary.LittleEndian.Uint64(encoded[8*i:])) }
			if !yield(span{field(0), field(1), field(2)}) {
				return
			}
		}
	}
}

// maxStrays is how many damaged lines may come ahead of the first event.
const maxStrays = 2

// index adds each session's spans to a table.
func index(r io.Reader, spans *collate.Table) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), jsonl.MaxLine)
	var start, end int64
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		start, end = end, end+int64(advance)
		return advance, token, err
	})
	var id string
	var current span
	var stray error
	for number, strays := int64(1), 0; strays <= maxStrays && lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		if current.number == 0 {
			current = span{start: start, number: number}
		}
		// A line too damaged to name its session is blamed on that of the line before.
		switch named, _ := identify(text); {
		case named == nil && id == "":
			if strays++; stray == nil {
				stray = whyNoEvent(text)
			}
		case id == "":
			id = string(named)
		case named != nil && string(named) != id:
			if err := spans.Add(id, current.encode()); err != nil {
				return err
			}
			id, current = string(named), span{start: start, number: number}
		}
		current.end = end
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fmt.Errorf("a line is longer than %d MiB", jsonl.MaxLine>>20)
	case lines.Err() != nil:
		return lines.Err()
	case current.number == 0:
		return errors.New("it holds no events")
	case id == "":
		return fmt.Errorf("line %d is not a reel event: %w", current.number, stray)
	}
	return errors.Join(spans.Add(id, current.encode()), spans.Finish())
}

// whyNoEvent says what a file is instead, by its first line.
func whyNoEvent(first []byte) error {
	var transcript struct {
		Messages []struct{} `json:"messages"`
	}
	if json.Unmarshal(first, &transcript) == nil && transcript.Messages != nil {
		return errors.New("it looks like a transcript, which reel import turns into a session")
	}
	return cmp.Or(jsonl.CheckStart(first), errors.New("a log has one JSON event on each line, as reel export writes it"))
}

// IsEvent reports whether a line looks like an event of a log.
func IsEvent(text []byte) bool {
	id, seq := identify(text)
	return id != nil && seq != 0
}

// identify finds a line's session and seq, as far as the line can be read.
func identify(text []byte) (id []byte, seq uint64) {
	if id, seq = events.Identify(text); id != nil {
		return id, seq
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, 0
	}
	for id == nil || seq == 0 {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() != '"' {
			break
		}
		name := token.String()
		value, _ := dec.ReadValue()
		switch text := string(bytes.Trim(value, `"`)); {
		case name == "session_id" && events.CheckSessionID(text) == nil:
			id = []byte(text)
		case name == "seq" && dec.PeekKind() != 0: // a number at the very end may be cut
			seq, _ = strconv.ParseUint(text, 10, 64)
		}
	}
	return id, seq
}
