package jsonl

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/recording"
	"github.com/reel/reel/pkg/rolling"
)

// erase takes the sessions that have a tombstone in the batch out of every recording in the folder,
// whoever wrote it and in whatever tier. After a crash the batch comes again, and the rest is done.
func (s *sink) erase(batch []events.Record) error {
	doomed := map[string]bool{}
	for i := range batch {
		if batch[i].IsTombstone() && !s.erased[batch[i].SessionID] {
			doomed[batch[i].SessionID] = true
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	entries, err := os.ReadDir(s.folder.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != recording.Ext {
			continue
		}
		path := filepath.Join(s.folder.Dir, entry.Name())
		if err := s.eraseFrom(path, doomed); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot erase a session from %s: %w", path, err)
		}
	}
	if err := s.folder.Settle(); err != nil {
		return err
	}
	maps.Copy(s.erased, doomed)
	return nil
}

// eraseFrom rewrites a file if it is a recording that holds anything of those sessions but their tombstones.
func (s *sink) eraseFrom(path string, doomed map[string]bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	goes := func(line rolling.Line) bool {
		if !doomed[recording.SessionOf(line.Text)] {
			return false
		}
		event, err := events.Decode(line.Text)
		return err != nil || !event.IsTombstone()
	}
	ours := false
	for line, err := range rolling.Lines(file) {
		if ours = ours || recording.IsHeader(line.Text); err != nil || !ours {
			return err
		}
		if goes(line) {
			return s.copyWithout(file, goes)
		}
	}
	return nil
}

func (s *sink) copyWithout(file *os.File, goes func(rolling.Line) bool) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return s.folder.Replace(file.Name(), func(out *bufio.Writer) error {
		for line, err := range rolling.Lines(file) {
			if err != nil {
				return err
			}
			if !line.Torn && !goes(line) {
				rolling.WriteLine(out, line.Text)
			}
		}
		return nil
	})
}
