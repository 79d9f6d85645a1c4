package memory

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/services/replayer"
)

func TestSaveRecallForgetAndReplay(t *testing.T) {
	eachBackend(t, func(s *site, backend string) {
		stop := s.replica(backend)
		s.expect(s.ask("ann", "hook", "Where do I live?"), nothing)
		s.save("ann", "home", "Lives in Lisbon")
		s.save("ann", "drink", "Likes green tea")
		s.expect(s.ask("ann", "hook", "Where do I live?"), "Lisbon", "!tea")
		s.expect(s.ask("ann", "tools", `read {"key":"drink"}`), "green tea", "!Lisbon")
		s.expect(s.ask("ann", "tools", `search {"query":"tea"}`), "green tea", "!Lisbon")
		s.expect(s.ask("ann", "tools", `search {"limit":1}`), "green tea", "!Lisbon")

		s.save("ann", "home", "Lives in Porto")
		s.expect(s.ask("ann", "hook", "Where do I live?"), "Porto", "!Lisbon")
		s.expect(s.ask("ann", "tools", `forget {"key":"home"}`), "Forgotten")
		s.expect(s.ask("ann", "hook", "Where do I live?"), nothing)
		s.expect(s.ask("ann", "tools", `read {"key":"home"}`), "no memory")

		stop()
		s.embeddings.Take()
		for _, session := range s.sessions {
			s.Check(session)
			recording, err := s.front.Replayer().Read(s.Context(), session, false)
			if err != nil {
				t.Fatal(err)
			}
			if divergence := replayer.Replay(s.front.Machine, recording); divergence != nil {
				s.t.Errorf("replay of %s: %+v, %v", session, divergence, err)
			}
		}
		if texts := s.embeddings.Take(); texts != nil {
			s.t.Errorf("replay embedded %q", texts)
		}
	})
}

func TestOneUsersMemoriesNeverReachAnother(t *testing.T) {
	eachBackend(t, func(s *site, backend string) {
		s.replica(backend)
		s.save("ann", "drink", "green tea")
		s.expect(s.in("task", "ann", "tools", `save {"key":"drink","text":"mint tea","scope":"session"}`), "Saved")
		s.expect(s.in("guest", "", "tools", `save {"key":"drink","text":"iced tea","scope":"user"}`), `"scope":"session"`)

		for _, user := range []string{"bob", "Ann", "", "task", "guest"} {
			s.expect(s.ask(user, "hook", "What tea do I drink?"), nothing)
			for _, call := range []string{`read {"key":"drink"}`, `search {}`, `forget {"key":"drink"}`, `read {"key":"drink","user":"ann"}`} {
				s.expect(s.ask(user, "tools", call), "!green", "!mint", "!iced", "!Forgotten")
			}
		}
		s.expect(s.in("ann", "", "tools", `search {}`), "No memory") // a session with her name is not she
		s.expect(s.ask("ann", "tools", `search {"query":"tea"}`), "green", "!mint", "!iced")
		s.expect(s.in("task", "ann", "tools", `search {"query":"tea"}`), "green", "mint", "!iced")
		s.expect(s.in("guest", "", "tools", `search {"query":"tea"}`), "!green", "!mint", "iced")
	})
}

// NATS picks a replica for each call at random, so some of these saves are recalled by the other.
func TestEveryReplicaSeesTheLastSave(t *testing.T) {
	eachBackend(t, func(s *site, backend string) {
		stopFirst := s.replica(backend)
		s.replica(backend)
		for i := range 12 {
			text := fmt.Sprintf("tea number %d.", i)
			s.save("ann", "drink", text)
			s.expect(s.ask("ann", "hook", "Which tea?"), text)
		}
		stopFirst()
		s.expect(s.ask("ann", "hook", "Which tea?"), "number 11.")
	})
}

func TestARecallOutlivesTheWindow(t *testing.T) {
	s := newSite(t, t.TempDir())
	s.replica(backends["memory"])
	for _, drink := range []string{"green tea", "black tea"} {
		s.expect(s.in("chat", "ann", "windowed", `save {"key":"drink","text":"`+drink+`"}`), "Saved")
		for range 3 { // the window drops the save, and then each earlier recall
			s.expect(s.in("chat", "ann", "windowed", "tea?"), drink)
		}
		s.expect(s.ask("ann", "tools", `forget {"key":"drink"}`), "Forgotten")
	}
}

func TestLimits(t *testing.T) {
	s := newSite(t, t.TempDir())
	s.replica("use: memory, max_entries: 1")
	for arguments, want := range map[string]string{
		`"key":" ","text":"a"`:                                 "1 to 128 characters",
		`"text":"a","key":"` + strings.Repeat("k", 129) + `"`:  "1 to 128 characters",
		`"key":"k","text":" "`:                                 "notes_forget",
		`"key":"k","text":"` + strings.Repeat("t", 8001) + `"`: "the limit is 8000",
	} {
		s.expect(s.ask("ann", "tools", "save {"+arguments+"}"), want)
	}
	s.save("ann", "drink", "green tea")
	s.expect(s.ask("ann", "tools", `save {"key":"pet","text":"a cat"}`), "full")
	s.save("ann", "drink", "black tea")
	s.save("bob", "pet", "a cat")
	s.expect(s.ask("ann", "hook", strings.Repeat("长文 ", 100_000)+"tea?"), "black tea")
}

// ledger is a team's back end, which keeps its entries itself.
type ledger struct{ entries sync.Map }

func (l *ledger) Save(_ context.Context, entry *plugin.Entry) error {
	l.entries.Store(fmt.Sprint(entry.Owner, entry.Key), entry)
	return nil
}

func (l *ledger) Read(_ context.Context, owner plugin.Owner, key string) (*plugin.Entry, error) {
	stored, _ := l.entries.Load(fmt.Sprint(owner, key))
	entry, _ := stored.(*plugin.Entry)
	return entry, nil
}

func (*ledger) Search(context.Context, []plugin.Owner, string, int) ([]plugin.Entry, error) {
	return nil, plugin.MemoryRefusal("The ledger has no index.")
}

func TestATeamsBackEndIsServedAndLogged(t *testing.T) {
	s := newSite(t, t.TempDir(), plugin.Define(plugin.Manifest{Name: "ledger", Version: "1", Kind: plugin.KindMemory},
		func(plugin.Env, struct{}) (*ledger, error) { return &ledger{}, nil }))
	stop := s.replica("use: ledger")
	s.save("ann", "drink", "green tea")
	s.expect(s.ask("ann", "tools", `read {"key":"drink"}`), "green tea")
	s.expect(s.ask("ann", "tools", `search {}`), "no index")
	stop()
	s.replica(backends["memory"])
	s.expect(s.ask("ann", "hook", "tea?"), "green tea")
}
