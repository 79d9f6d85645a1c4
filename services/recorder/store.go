package recorder

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
)

// mark says what the directory holds. It is written with every batch.
type mark struct {
	Layout     int
	Log        string
	Checkpoint uint64
	Tail       tail
	// Stale lists keys whose old values were an erased session's, and may still be in files.
	Stale []keyRange `json:",omitempty"`
}

// store is the Pebble database. It has no write-ahead log, because the session log is one:
// after a crash it opens at an earlier checkpoint, and the recorder goes on from there.
type store struct {
	*pebble.DB
	lock *flock.Flock
	// mark is the latest written, and opened the checkpoint that was on disk at the start.
	mark   mark
	opened uint64
	// dear says that to record the same commits again would take an archive, or a rewriting of files.
	dear bool
	// reading is held by whoever could keep an erased session's values alive: Pebble drops none that an open snapshot sees.
	reading sync.RWMutex
	// sieve is room for the one being made.
	sieve []uint64
}

func openStore(ctx context.Context, opts Options) (*store, error) {
	if err := os.MkdirAll(filepath.Dir(opts.Dir), 0o700); err != nil {
		return nil, err
	}
	s := &store{lock: flock.New(opts.Dir + ".lock"), mark: mark{Layout: layout, Log: opts.Log.Identity()}}
	if won, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !won {
		return nil, ErrLocked
	}
	end, err := opts.Log.End(ctx)
	if err == nil {
		if err = s.open(opts, end); err != nil {
			opts.Logger.Info("rebuilding the recorder's directory from the log", "reason", err)
			if err = os.RemoveAll(opts.Dir); err == nil {
				err = s.open(opts, end)
			}
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

func (s *store) open(opts Options, end uint64) (err error) {
	if s.DB, err = pebble.Open(opts.Dir, pebbleOptions(opts.Logger)); err != nil {
		return err
	}
	found := s.mark
	if _, err = get(s, keyMark, &found); err == nil && (found.Layout != layout || found.Log != s.mark.Log || found.Checkpoint > end) {
		err = errors.New("it was made by another version, or from another log")
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	s.mark, s.opened = found, found.Checkpoint
	return nil
}

func pebbleOptions(logger *slog.Logger) *pebble.Options {
	// With no FS, Pebble starts a goroutine that a failed Open leaves behind. Its memtables count against the cache.
	return &pebble.Options{FS: vfs.Default, DisableWAL: true, MemTableSize: 8 << 20, CacheSize: 32 << 20, Logger: pebbleLog{logger}}
}

func get(db pebble.Reader, key []byte, value any) (found bool, err error) {
	data, closer, err := db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer closer.Close()
	return true, json.Unmarshal(data, value)
}

func set(batch *pebble.Batch, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return batch.Set(key, data, nil)
}

// commit writes a batch with the mark that describes it.
func (s *store) commit(batch *pebble.Batch, m mark) error {
	err := set(batch, keyMark, m)
	if err == nil {
		err = batch.Commit(pebble.NoSync)
	}
	if err == nil {
		s.mark = m
	}
	return err
}

func (s *store) close() {
	// A few commits are quicker to read again than to flush.
	if s.mark.Checkpoint-s.opened >= 100 || s.dear {
		if flushed, err := s.AsyncFlush(); err == nil {
			select {
			case <-flushed:
			case <-time.After(5 * time.Second): // as on a full disk
			}
		}
	}
	_ = s.Close()
	_ = s.lock.Unlock()
}

type pebbleLog struct{ log *slog.Logger }

func (l pebbleLog) Infof(string, ...any) {}
func (l pebbleLog) Errorf(format string, v ...any) {
	l.log.Debug("pebble: " + fmt.Sprintf(format, v...))
}

// Fatalf must not return.
func (l pebbleLog) Fatalf(format string, v ...any) {
	l.log.Error("the recorder cannot write to its directory: " + fmt.Sprintf(format, v...))
	os.Exit(1)
}
