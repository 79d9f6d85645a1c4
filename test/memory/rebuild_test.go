package memory

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/plugins/memory"
	"github.com/reel/reel/test/fleet"
)

func (s *site) embedded(want ...string) {
	s.t.Helper()
	if got := s.embeddings.Take(); !slices.Equal(got, want) {
		s.t.Errorf("embedded %q, want %q", got, want)
	}
}

func TestARebuildEmbedsNothingAgain(t *testing.T) {
	eachBackend(t, func(s *site, backend string) {
		stop := s.replica(backend)
		s.save("ann", "drink", "green tea")
		s.save("ann", "old", "black tea")
		s.ask("ann", "tools", `forget {"key":"old"}`)
		s.embeddings.Take()
		check := func() {
			s.t.Helper()
			if s.expect(s.ask("ann", "hook", "tea?"), "green", "!black"); strings.Contains(backend, "vector") {
				s.embedded("tea?")
			}
		}
		wipe := func() { s.must(os.Rename(filepath.Join(s.dir, "kept"), filepath.Join(s.t.TempDir(), "gone"))) }

		stop()
		stop = s.replica(backend)
		if check(); strings.Contains(backend, "dir") {
			wipe() // under a running worker
			check()
			stop()
			wipe()
			s.replica(backend)
			check()
		}
	})
}

func TestBackEndsAreSwappedByConfigAlone(t *testing.T) {
	s := newSite(t, t.TempDir())
	stop := s.replica(backends["file"])
	swap := func(backend string) {
		stop()
		stop = s.replica(backend)
	}
	s.save("ann", "favourite", "green tea")
	s.save("bob", "favourite", "black tea")
	s.expect(s.ask("ann", "hook", "A drink?"), nothing)

	swap(backends["vector file"])
	s.expect(s.ask("ann", "hook", "A drink?"), "green tea")
	s.embedded("A drink?", "favourite: green tea")
	s.save("ann", "pet", "a cat")
	s.embedded("pet: a cat")

	swap(backends["vector"])
	s.expect(s.ask("ann", "hook", "A drink?"), "green tea")
	s.embedded("A drink?")

	swap(strings.Replace(backends["vector"], "small", "large", 1))
	s.expect(s.ask("ann", "hook", "A drink?"), "green tea")
	s.embedded("A drink?", "pet: a cat", "favourite: green tea")

	swap(backends["memory"])
	s.expect(s.ask("ann", "tools", "search {}"), "green tea", "a cat", "!black")
}

func TestTwoLogsCanUseOneFolder(t *testing.T) {
	dir := t.TempDir()
	first, second := newSite(t, dir), newSite(t, dir)
	first.replica(backends["file"])
	second.replica(backends["file"])
	first.save("ann", "drink", "green tea")
	second.expect(second.ask("ann", "hook", "tea?"), nothing)
	second.save("ann", "drink", "black tea")
	first.expect(first.ask("ann", "hook", "tea?"), "green tea", "!black")
	second.expect(second.ask("ann", "hook", "tea?"), "black tea", "!green")
}

// After a backup is restored, a folder may hold saves that the log has lost.
func TestAFolderFromALostFutureIsRebuilt(t *testing.T) {
	for _, seq := range []uint64{1, 1000} {
		s := newSite(t, t.TempDir())
		stop := s.replica(backends["memory"])
		s.save("ann", "drink", "green tea")
		stop()
		instance, err := memory.File().New(plugin.Env{Name: "notes", Dir: s.dir}, []byte(`{"dir":"kept"}`))
		s.must(err)
		folder := instance.(plugin.Projection)
		folder.Attach(s.Log.Identity())
		s.must(folder.Apply(t.Context(), plugin.Checkpoint{}, plugin.Checkpoint{Seq: seq, Mark: "lost"}, []events.Custom{{Name: "notes.saved", Data: []byte(planted)}}))
		s.replica(backends["file"])
		s.expect(s.ask("ann", "hook", "tea?"), "green tea", "!planted")
	}
}

const planted = `{"user":"ann","key":"planted","text":"planted tea","saved_at":"2026-01-01T00:00:00Z"}`

func TestOnlyTheMemorysOwnEventsAreSaves(t *testing.T) {
	namesake := func(ctx context.Context, _ plugin.ModelCall) (events.ModelResponse, error) {
		return events.ModelResponse{Text: "done", Finish: events.FinishStop}, channel.Emit(ctx, plugin.EventSaved, []byte(planted))
	}
	s := newSite(t, t.TempDir(), plugin.Define(plugin.Manifest{Name: "namesake", Version: "1", Kind: plugin.KindModel},
		func(plugin.Env, struct{}) (fleet.Model, error) { return namesake, nil }))
	s.replica(backends["memory"])

	// A model with the memory's name logs an event of the same type, but as another actor.
	s.run("plugins: {notes: {use: namesake}}\nagents: {default: {model: notes}}", "model-worker")
	s.Agent.Model.Plugin = "notes"
	other := client.Client{Bus: s.Bus, Log: s.Log, Resolve: func(context.Context, string) (*events.Agent, error) { return &s.Agent, nil }}
	sent, err := other.Send(s.Context(), "other", client.Message{Content: `{"type":"notes.saved","actor":"tool:notes","payload":` + planted + "}", User: "bob"})
	s.must(err)
	if s.Wait("other", sent.Seq); len(s.Find("other", "notes.saved")) != 1 {
		t.Fatal("the namesake logged no event")
	}
	s.expect(s.ask("ann", "tools", "search {}"), "No memory")
}
