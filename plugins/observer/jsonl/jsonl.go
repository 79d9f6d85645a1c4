// Package jsonl is the "jsonl" observer, which records events in a folder of daily files:
// all of them, some types, a sample of the sessions, or a snapshot and a tail of each.
package jsonl

import (
	"context"
	"log/slog"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/recording"
	"github.com/reel/reel/pkg/rolling"
)

type settings struct {
	Dir    string        `json:"dir" jsonschema:"The folder for its files."`
	Types  []events.Type `json:"types,omitzero" jsonschema:"The types of event to keep. The default is all."`
	Sample *float64      `json:"sample,omitzero" jsonschema:"The share of sessions to keep, such as 0.1. The default is all."`
	Tail   *int          `json:"tail,omitzero" jsonschema:"Keep this many of each session's last events, and a snapshot in place of the rest."`
}

func (s settings) tier() (tier recording.Tier, _ error) {
	switch err := protocol.CheckSubscriptions(s.Types); {
	case err != nil:
		return tier, &plugin.SettingError{Key: "types", Problem: err.Error()}
	case s.Types != nil && len(s.Types) == 0:
		return tier, &plugin.SettingError{Key: "types", Problem: "name at least one type, or leave the key out for all"}
	case s.Sample != nil && (*s.Sample <= 0 || *s.Sample > 1):
		return tier, &plugin.SettingError{Key: "sample", Problem: "must be more than 0 and at most 1, as in 0.1 for a tenth of the sessions"}
	case s.Tail != nil && *s.Tail < 1:
		return tier, &plugin.SettingError{Key: "tail", Problem: "must be at least 1"}
	case s.Tail != nil && s.Types != nil:
		return tier, &plugin.SettingError{Key: "tail", Problem: "a snapshot needs every type of event, so it cannot go with types"}
	}
	if !slices.Contains(s.Types, protocol.AllEvents) {
		tier.Types = s.Types
	}
	if s.Sample != nil && *s.Sample < 1 {
		tier.Sample = *s.Sample
	}
	if s.Tail != nil {
		tier.Tail = *s.Tail
	}
	return tier, nil
}

// Factory makes jsonl observers.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "jsonl", Version: "2", Kind: plugin.KindObserver, Subscribes: []events.Type{protocol.AllEvents}, Erases: true,
		Summary: "Records events in daily JSON Lines files",
	}, newSink)
}

// sink's folder lock guards its other fields too.
type sink struct {
	folder *rolling.Folder
	tier   recording.Tier
	header []byte
	log    *slog.Logger
	// erased holds the sessions that it has taken out of the folder. If that outlasts a batch's timeout, the repeat finds it done.
	erased map[string]bool
	// folded is the file that it folded last, and foldedSize what that came to.
	folded     string
	foldedSize int64
}

func newSink(env plugin.Env, s settings) (_ *sink, err error) {
	made := &sink{log: env.Log, erased: map[string]bool{}}
	if made.tier, err = s.tier(); err != nil {
		return nil, err
	}
	if made.header, err = made.tier.Header(); err != nil {
		return nil, err
	}
	made.folder, err = rolling.New(env, s.Dir, recording.Ext)
	return made, err
}

// Subscribes adds tombstones to any allowlist, since they must be acted on.
func (s *sink) Subscribes() []events.Type {
	if s.tier.Types == nil {
		return nil
	}
	return append(slices.Clone(s.tier.Types), events.TypeSessionErased)
}

func (s *sink) Observe(ctx context.Context, batch []events.Record) error {
	return s.folder.Locked(ctx, func() error {
		if err := s.erase(batch); err != nil {
			return err
		}
		var lines [][]byte
		for i := range batch {
			if e := &batch[i]; s.tier.Samples(e.SessionID) && (!s.erased[e.SessionID] || e.IsTombstone()) {
				lines = append(lines, e.Line)
			}
		}
		if len(lines) == 0 {
			return nil
		}
		closed, err := s.folder.Append(s.header, lines...)
		if err == nil {
			s.keepFolded(closed)
		}
		return err
	})
}

// Stop leaves the last file as its tier describes it.
func (s *sink) Stop(ctx context.Context) error {
	if s.tier.Tail == 0 {
		return nil
	}
	return s.folder.Locked(ctx, func() error {
		if current := s.folder.Current(); current != "" {
			s.tryFold(current)
		}
		return nil
	})
}
