// Package collate sorts interleaved pieces of data out by key, in a temporary file.
// Memory holds each key and one buffer, however much data there is.
package collate

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"os"
	"slices"
)

// A buffer is written out once it holds this many bytes or pieces.
const (
	bufferSize   = 8 << 20
	bufferPieces = 1 << 16
)

// Table holds each key's data. Add to it, then Finish it; after that, Get is safe for concurrent use.
//
// The pieces of one key in one buffer are written as one run, which starts with the place of that key's run before it.
type Table struct {
	// Keys lists the keys in the order in which they first came.
	Keys []string

	numbers map[string]int // of the keys in Keys
	latest  []run          // of each key, by number

	file    *Temp
	out     *bufio.Writer
	written int64
	buffer  []byte
	pieces  []piece
}

// run is a place in the file. The zero run is none.
type run struct{ offset, size int64 }

const linkSize = 16

// piece is a place in the buffer.
type piece struct{ key, start, end int }

// New returns an empty table.
func New() (*Table, error) {
	file, err := NewTemp()
	if err != nil {
		return nil, err
	}
	return &Table{numbers: map[string]int{}, file: file, out: bufio.NewWriterSize(file, 1<<18)}, nil
}

// Add appends to a key's data. A failure to write is reported by Finish too.
func (t *Table) Add(key string, data []byte) error {
	number, known := t.numbers[key]
	if !known {
		number = len(t.Keys)
		t.numbers[key], t.Keys, t.latest = number, append(t.Keys, key), append(t.latest, run{})
	}
	if len(t.buffer) > bufferSize/64 { // there is much more to come, so spare the copies of growing by steps
		t.buffer = slices.Grow(t.buffer, bufferSize-len(t.buffer))
	}
	t.pieces = append(t.pieces, piece{number, len(t.buffer), len(t.buffer) + len(data)})
	if t.buffer = append(t.buffer, data...); len(t.buffer) < bufferSize && len(t.pieces) < bufferPieces {
		return nil
	}
	return t.flush()
}

func (t *Table) flush() error {
	slices.SortStableFunc(t.pieces, func(a, b piece) int { return cmp.Compare(a.key, b.key) })
	for i, p := range t.pieces {
		latest := &t.latest[p.key]
		if i == 0 || p.key != t.pieces[i-1].key {
			link := binary.LittleEndian.AppendUint64(t.out.AvailableBuffer(), uint64(latest.offset))
			link = binary.LittleEndian.AppendUint64(link, uint64(latest.size))
			*latest = run{offset: t.written}
			t.extend(latest, link)
		}
		t.extend(latest, t.buffer[p.start:p.end])
	}
	t.buffer, t.pieces = t.buffer[:0], t.pieces[:0]
	return t.out.Flush()
}

func (t *Table) extend(r *run, data []byte) {
	_, _ = t.out.Write(data) // it keeps its error for Flush
	r.size += int64(len(data))
	t.written += int64(len(data))
}

// Finish ends the adding.
func (t *Table) Finish() error {
	err := t.flush()
	t.buffer, t.pieces = nil, nil
	return err
}

// Get returns all that was added to a key, in order.
func (t *Table) Get(key string) ([]byte, error) {
	number, known := t.numbers[key]
	if !known {
		return nil, nil
	}
	var parts [][]byte
	for r := t.latest[number]; r.size > 0; {
		data := make([]byte, r.size)
		if _, err := t.file.ReadAt(data, r.offset); err != nil {
			return nil, err
		}
		parts = append(parts, data[linkSize:])
		r = run{int64(binary.LittleEndian.Uint64(data)), int64(binary.LittleEndian.Uint64(data[8:]))}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	slices.Reverse(parts)
	return slices.Concat(parts...), nil
}

// Close frees the file.
func (t *Table) Close() { _ = t.file.Close() }

// Temp is a temporary file that has no name, and so cannot outlast the process.
type Temp struct{ *os.File }

// NewTemp creates a Temp in the system's temporary directory.
func NewTemp() (*Temp, error) {
	file, err := os.CreateTemp("", "reel")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return &Temp{file}, nil
}

// Close frees the file.
func (t *Temp) Close() error {
	defer os.Remove(t.Name()) // where an open file cannot be removed
	return t.File.Close()
}
