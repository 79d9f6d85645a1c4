// Package recorded reads the files that a command is given: exports, and the jsonl observer's recordings.
// Each export stands alone. Recordings are read as one, since a session may run through several.
package recorded

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/reel/reel/internal/jsonl"
	"github.com/reel/reel/internal/logfile"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/recording"
)

// Log is where sessions are read from: a *logfile.File, or *Recordings.
type Log interface {
	// Events returns a session's events in order, without checking their hashes. With an
	// *events.CorruptError it returns those before the damage, and with a *Partial those that there are.
	Events(id string) ([]events.Record, error)
}

// Files is some open files. The zero value has none.
type Files struct {
	Recordings
	exports []*logfile.File
}

// Add opens a file or a folder of recordings, and returns the sessions that it brings. Read them after the last Add.
func (f *Files) Add(path string) (_ Log, ids []string, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		ids, err = f.JoinFolder(path)
		return &f.Recordings, ids, err
	}
	var export *logfile.File
	ids, err = f.joinFile(path, func(stream io.Reader) (err error) {
		export, err = OpenExport(path, stream)
		return err
	})
	if export == nil {
		return &f.Recordings, ids, err
	}
	f.exports = append(f.exports, export)
	return export, export.Sessions, nil
}

// JoinFolder is Join for each recording in a folder.
func (r *Recordings) JoinFolder(dir string) (ids []string, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, &logfile.Error{Path: dir, Err: errors.Unwrap(err)}
	}
	before := len(r.parts)
	for _, entry := range entries {
		if entry.IsDir() || filepath.Ext(entry.Name()) != recording.Ext {
			continue
		}
		more, err := r.joinFile(filepath.Join(dir, entry.Name()), func(io.Reader) error { return nil })
		if err != nil {
			return nil, err
		}
		ids = append(ids, more...)
	}
	if len(r.parts) == before {
		return nil, &logfile.Error{Path: dir, Err: errors.New("it is a folder that holds no files of a jsonl observer; name exports and archives one by one, as in FOLDER/*")}
	}
	return ids, nil
}

// joinFile is Join if the file is a recording, and hands any other to otherwise.
func (r *Recordings) joinFile(path string, otherwise func(io.Reader) error) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &logfile.Error{Path: path, Err: errors.Unwrap(err)}
	}
	defer file.Close()
	first, whole, _ := jsonl.Peek(logfile.Plain(file)) // an error comes again
	if !recording.IsHeader(first) {
		return nil, otherwise(whole)
	}
	return r.Join(path, whole)
}

// OpenExport reads an export whose stream is open already. A regular file is opened again, which saves copying it.
func OpenExport(path string, stream io.Reader) (*logfile.File, error) {
	if info, err := os.Stat(path); err == nil && path != "-" && info.Mode().IsRegular() {
		return logfile.Open(path)
	}
	return logfile.Read(path, stream)
}

// Close frees the files.
func (f *Files) Close() {
	for _, export := range f.exports {
		export.Close()
	}
	f.Recordings.Close()
}
