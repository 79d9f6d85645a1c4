// Package signer is the "signer" observer, which signs the heads of sessions and keeps them outside the log.
//
// It remembers nothing of sessions, and only ever adds to its chain. Fed a rewritten log, it signs the new
// heads too, but the old ones stand, and "reel verify" holds a log to every head that was ever signed.
package signer

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/heads"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/rolling"
)

type settings struct {
	Dir     string `json:"dir" jsonschema:"The folder for the signed heads."`
	KeyFile string `json:"key_file,omitzero" jsonschema:"The file of an Ed25519 private key, in PEM."`
	Key     string `json:"key,omitzero" secret:"true" jsonschema:"The key itself, in place of key_file."`
}

func (s settings) key(dir string) (key ed25519.PrivateKey, err error) {
	if (s.Key == "") == (s.KeyFile == "") {
		return nil, &plugin.SettingError{Key: "key_file", Problem: `give either key_file or key: "reel keygen" makes one`}
	}
	setting, text := "key", []byte(s.Key)
	if s.KeyFile != "" {
		if setting = "key_file"; !filepath.IsAbs(s.KeyFile) {
			s.KeyFile = filepath.Join(dir, s.KeyFile)
		}
		text, err = os.ReadFile(s.KeyFile)
	}
	if err == nil {
		key, err = heads.ParsePrivateKey(text)
	}
	if err != nil {
		return nil, &plugin.SettingError{Key: setting, Problem: err.Error()}
	}
	return key, nil
}

// Factory makes signers.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "signer", Version: "1", Kind: plugin.KindObserver, Subscribes: []events.Type{protocol.AllEvents},
		Summary: "Signs each session's latest hash, for reel verify",
	}, newSigner)
}

type signer struct {
	folder *rolling.Folder
	key    ed25519.PrivateKey
	now    func() time.Time
	// last is the batch that this process wrote last. The folder's lock guards it.
	last *heads.Batch
}

func newSigner(env plugin.Env, s settings) (*signer, error) {
	key, err := s.key(env.Dir)
	if err != nil {
		return nil, err
	}
	folder, err := rolling.New(env, s.Dir, heads.Ext)
	return &signer{folder: folder, key: key, now: env.Now}, err
}

// Observe costs one signature and one sync, however many events there are.
func (s *signer) Observe(ctx context.Context, records []events.Record) error {
	return s.folder.Locked(ctx, func() (err error) {
		if s.folder.Current() == "" {
			if s.last, err = s.findLast(); err != nil {
				return err
			}
		}
		batch := &heads.Batch{Chain: s.last.Chain, Number: s.last.Number + 1, Previous: s.last.Digest, Time: s.now().UTC(), Heads: headsOf(records)}
		line, err := batch.Sign(s.key)
		if err != nil {
			return err
		}
		s.last = batch
		_, err = s.folder.Append(nil, line)
		return err
	})
}

// headsOf returns each session's last event.
func headsOf(records []events.Record) (found []heads.Head) {
	index := map[string]int{}
	for i := range records {
		e := &records[i]
		head := heads.Head{SessionID: e.SessionID, Seq: e.Seq, Hash: e.Hash, Erased: e.IsTombstone()}
		if at, seen := index[e.SessionID]; seen {
			found[at] = head
		} else {
			index[e.SessionID], found = len(found), append(found, head)
		}
	}
	return found
}

// findLast returns the folder's last batch, whoever wrote it, or else the empty start of a new chain.
func (s *signer) findLast() (*heads.Batch, error) {
	files, err := s.folder.Files()
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Backward(files) {
		last, err := lastIn(path)
		if err != nil {
			return nil, fmt.Errorf("cannot go on from the last line of %s: %w", path, err)
		}
		if last != nil {
			return last, nil
		}
	}
	return &heads.Batch{Chain: rand.Text()}, nil
}

// lastIn returns nil for a file with no whole line.
func lastIn(path string) (*heads.Batch, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var last []byte
	for line, err := range rolling.Lines(file) {
		if err != nil {
			return nil, err
		}
		if !line.Torn {
			last = append(last[:0], line.Text...)
		}
	}
	if last == nil {
		return nil, nil
	}
	_ = file.Sync() // its writer may have died before it did, and the next batch must not outlast this one
	return heads.Parse(last)
}
