// Package jsonl is the "jsonl" observer, which appends events to a file as they are stored.
package jsonl

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

type settings struct {
	Path  string        `json:"path" jsonschema:"The file to append to."`
	Types []events.Type `json:"types,omitzero" jsonschema:"The types of event to keep. The default is all."`
}

// Factory makes jsonl observers.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "jsonl", Version: "1", Kind: plugin.KindObserver, Subscribes: []events.Type{protocol.AllEvents},
		Summary: "Appends events to a JSON Lines file",
	}, newSink)
}

type sink settings

func newSink(env plugin.Env, s settings) (*sink, error) {
	switch err := protocol.CheckSubscriptions(s.Types); {
	case err != nil:
		return nil, &plugin.SettingError{Key: "types", Problem: err.Error()}
	case s.Types != nil && len(s.Types) == 0:
		return nil, &plugin.SettingError{Key: "types", Problem: "name at least one type, or leave the key out for all"}
	case s.Path == "":
		return nil, &plugin.SettingError{Key: "path", Problem: "must name a file"}
	case !filepath.IsAbs(s.Path):
		s.Path = filepath.Join(env.Dir, s.Path)
	}
	return (*sink)(&s), nil
}

func (s *sink) Subscribes() []events.Type { return s.Types }

// Observe opens the file for each batch, so that it can be rotated by renaming it.
func (s *sink) Observe(_ context.Context, batch []events.Record) (err error) {
	dir := filepath.Dir(s.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.Path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size == 0 {
		err = syncDir(dir)
	} else {
		err = endLine(file, size)
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	for i := range batch {
		_, _ = out.Write(batch[i].Line) // Flush returns the error
		_ = out.WriteByte('\n')
	}
	return errors.Join(out.Flush(), file.Sync())
}

// syncDir makes a new file's name outlast a power cut.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	_ = dir.Sync() // some file systems have no such thing
	return dir.Close()
}

// endLine makes the file end with a whole line. An event that a crash cut short was never acknowledged
// and will come again, so it is dropped. Any other text is kept.
func endLine(file *os.File, size int64) error {
	for reach := int64(1); ; reach = min(16*reach, size) {
		tail := make([]byte, reach)
		if _, err := file.ReadAt(tail, size-reach); err != nil {
			return err
		}
		newline := bytes.LastIndexByte(tail, '\n')
		if newline < 0 && reach < size {
			continue
		}
		line, opening := tail[newline+1:], []byte(`{"v":`)
		switch ours := bytes.HasPrefix(line, opening) || bytes.HasPrefix(opening, line); {
		case len(line) == 0:
			return nil
		case ours && !jsontext.Value(line).IsValid():
			return file.Truncate(size - int64(len(line)))
		}
		_, err := file.WriteString("\n")
		return err
	}
}
