// Package reeltest turns recorded sessions into Go tests. Export one, commit the file, and replay it:
//
//	reel export ann > testdata/refund.jsonl
//
//	func TestRefund(t *testing.T) { reeltest.Against(t, "testdata/refund.jsonl", "reel.yaml") }
//
// Nothing here needs a server or runs a tool, and only Eval asks a model.
// The built-in plugins are always there: factories are for one's own.
package reeltest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reel/reel/internal/backtest"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/plugins"
	"github.com/reel/reel/services/replayer"
)

// T is the part of testing.TB that this package uses.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Context() context.Context
}

// Replay fails the test unless each session of a file is decided again as it was, under its
// recorded definition. That holds one's own strategies and hooks to what they once did.
func Replay(t T, file string, factories ...plugin.Factory) {
	t.Helper()
	known, err := withBuiltIns(factories)
	if err != nil {
		report(t, err)
		return
	}
	machine := session.NewMachine(known)
	eachSession(t, file, func(records []events.Record) error {
		return diverged(replayer.Replay(machine, &replayer.Recording{Events: records}), nil)
	})
}

// Against fails the test if a config would change a session of a file: a decision, or what the model sees.
func Against(t T, file, configFile string, factories ...plugin.Factory) {
	t.Helper()
	cfg, known, err := load(configFile, factories)
	if err != nil {
		report(t, err)
		return
	}
	b := &backtest.Backtest{Machine: session.NewMachine(known), Candidate: backtest.NewCandidate(configFile, cfg)}
	eachSession(t, file, func(records []events.Record) error { return diverged(b.Session(t.Context(), records, nil)) })
}

// withBuiltIns adds the built-ins that factories does not replace.
func withBuiltIns(factories []plugin.Factory) (*registry.Registry, error) {
	return registry.New(append(slices.DeleteFunc(plugins.BuiltIn(), func(builtIn plugin.Factory) bool {
		return slices.ContainsFunc(factories, func(own plugin.Factory) bool { return own.Manifest.Name == builtIn.Manifest.Name })
	}), factories...)...)
}

func load(configFile string, factories []plugin.Factory) (*config.Config, *registry.Registry, error) {
	known, err := withBuiltIns(factories)
	if err != nil {
		return nil, nil, err
	}
	cfg, err := config.Load([]string{configFile}, known)
	return cfg, known, err
}

// eachSession reports each session that is damaged or fails the check.
func eachSession(t T, path string, check func([]events.Record) error) {
	t.Helper()
	var files recorded.Files
	defer files.Close()
	file, ids, err := files.Add(path)
	if err == nil && len(ids) == 0 {
		err = fmt.Errorf("%s holds no events", path)
	}
	if err != nil {
		report(t, err)
		return
	}
	for _, id := range ids {
		records, err := file.Events(id)
		if err == nil {
			err = check(records)
		}
		report(t, err)
	}
}

func diverged(d *protocol.Divergence, err error) error {
	if d == nil || err != nil {
		return err
	}
	text := fmt.Sprintf("session %s diverges at seq %d (%s): %s", d.SessionID, d.Seq, d.Kind, d.Reason)
	if d.Recorded != "" {
		text += "\n  recorded: " + d.Recorded + "\n  decided:  " + d.Decided
	}
	return errors.New(text)
}

func report(t T, err error) {
	if t.Helper(); err != nil {
		t.Errorf("%v", err)
	}
}
