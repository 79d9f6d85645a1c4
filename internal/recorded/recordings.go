package recorded

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/reel/reel/internal/collate"
	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/pkg/recording"
	"github.com/reel/reel/pkg/rolling"
)

// Recordings is files of the jsonl observer, read as one. Only the sessions' ids are in memory.
type Recordings struct {
	// Notes is what a reader should be told of the files.
	Notes []string

	// table has a copy of each session's lines, since the files may be pipes, or be rewritten meanwhile.
	// Each is its part, its number and its size, as varints, and then its text.
	table  *collate.Table
	finish func() error
	parts  []part
}

// part is what follows one header: a file, unless several were joined into one.
type part struct {
	path string
	tier recording.Tier
}

// Join adds a recording, and returns the sessions that no earlier one has. Read them after the last Join.
func (r *Recordings) Join(path string, file io.Reader) (ids []string, err error) {
	if r.table == nil {
		if r.table, err = collate.New(); err != nil {
			return nil, err
		}
		r.finish = sync.OnceValue(r.table.Finish)
	}
	known := len(r.table.Keys)
	var id string
	var data []byte
	for l, err := range rolling.Lines(jsonl.Text(file)) {
		switch {
		case err != nil:
		case l.Torn:
			r.Notes = append(r.Notes, path+" ends in an unfinished line, which is passed over: its writer was at work, or crashed")
		case recording.IsHeader(l.Text):
			err = r.begin(path, l)
		default:
			// A line too damaged to name its session is blamed on that of the line before.
			if id = cmp.Or(recording.SessionOf(l.Text), id); id == "" || len(r.parts) == 0 {
				err = fmt.Errorf("line %d is not a reel event", l.Number)
				break
			}
			data = data[:0]
			for _, n := range []int{len(r.parts) - 1, l.Number, len(l.Text)} {
				data = binary.AppendUvarint(data, uint64(n))
			}
			data = append(data, l.Text...)
			err = r.table.Add(id, data)
		}
		if err != nil {
			return nil, &logfile.Error{Path: path, Err: err}
		}
	}
	return slices.Clip(r.table.Keys[known:]), nil
}

func (r *Recordings) begin(path string, header rolling.Line) error {
	tier, err := recording.ParseHeader(header.Text)
	if err != nil {
		return fmt.Errorf("line %d: %w", header.Number, err)
	}
	r.parts = append(r.parts, part{path, tier})
	if note := "the recording is partial: it keeps " + tier.String(); tier.Partial() && !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
	return nil
}

// Close frees the copy.
func (r *Recordings) Close() {
	if r.table != nil {
		r.table.Close()
	}
}
