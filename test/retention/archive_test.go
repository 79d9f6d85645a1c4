package retention_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/retention"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/kernel"
	"github.com/reel/reel/test/fleet"
)

func TestASessionIsArchivedResumedAndArchivedAgain(t *testing.T) {
	s := newShop(t).obeying()
	for round := range 3 {
		s.Ask("a", "hello"+large)
		before := text(s.Records("a"))
		file := s.archive("a").File
		if commits, chunks := s.stored(sessionlog.Stream, "a"), s.stored(sessionlog.ChunkStream, "a"); commits != 1 || chunks != 0 || s.busy() {
			t.Fatalf("round %d leaves %d commits and %d chunks", round, commits, chunks)
		}
		data, err := os.ReadFile(file)
		must(t, err)
		if text(s.Records("a")) != before || string(decompress(t, data)) != before || !slices.Equal(files(t, s.folder), []string{file}) {
			t.Fatalf("round %d does not leave one file that is the session's export: %v", round, files(t, s.folder))
		}
		if again := s.archive("a").File; again != file {
			t.Errorf("a repeat wrote %s", again)
		}
	}
	if turns := len(s.Check("a").Ended); turns != 3 {
		t.Errorf("it has %d turns", turns)
	}
}

func TestAMessageThatRacesTheArchiverIsKept(t *testing.T) {
	t.Parallel()
	// The racer goes to the log from another connection, just ahead of one of the archiver's requests.
	for _, race := range []struct {
		name, aheadOf    string
		overwrite, stays bool
	}{
		{name: "the stub", aheadOf: "reel.job.a", stays: true},
		{name: "the purge", aheadOf: "$JS.API.STREAM.PURGE." + sessionlog.Stream},
		{name: "the overwriting", aheadOf: "$JS.API.STREAM.MSG.DELETE." + sessionlog.Stream, overwrite: true},
	} {
		t.Run(race.name, func(t *testing.T) {
			s := newShop(t).obeying()
			s.Ask("a", "first"+large)
			var once sync.Once
			s.core.Tap(func(subject string, _ []byte) natstest.Fate {
				if subject == race.aheadOf {
					once.Do(func() { s.appendFeedback("a") })
				}
				return natstest.Pass
			})
			result, err := s.Archive(s.Context(), "a", api.ArchiveOrder{Overwrite: race.overwrite})
			if must(t, err); (result.Stays != "") != race.stays || (len(files(t, s.folder)) == 0) != race.stays || s.busy() {
				t.Fatalf("the archiver said %+v, and left %v", result, files(t, s.folder))
			}
			if s.Ask("a", "second"); len(s.Find("a", events.TypeFeedback)) != 1 || len(s.Check("a").Ended) != 2 {
				t.Error("the racer or a turn is lost")
			}
		})
	}
}

// appendFeedback commits an input with chunks, as another kernel would. It may be called from any goroutine.
func (s *shop) appendFeedback(id string) {
	var at sessionlog.Position
	_, err := s.Log.Read(s.t.Context(), id, &at)
	if err == nil {
		_, err = s.Log.Append(s.t.Context(), at, sessionlog.Standing{Status: events.Completed}, []events.Event{
			{SessionID: id, Seq: at.Seq + 1, Input: true, Cause: 1, Payload: &events.Feedback{Comment: "racer" + large, Key: "k"}},
		})
	}
	if err != nil {
		s.t.Error(err)
	}
}

func TestASessionMovesToTheFolderAboveItsOwn(t *testing.T) {
	s := newShop(t).obeying()
	s.Ask("a", "hello")
	s.core.Stop()
	s.Process().Kernel(func(o *kernel.Options) { o.Retention = retention.Policy{To: s.folder, Anywhere: true} })
	_, err := s.Archive(s.Context(), "a", api.ArchiveOrder{To: filepath.Join(s.folder, "below")})
	must(t, err)
	if file := s.archive("a").File; filepath.Dir(filepath.Dir(file)) != s.folder || !slices.Equal(files(t, s.folder), []string{file}) {
		t.Errorf("it is in %s, and the folder has %v", file, files(t, s.folder))
	}
}

func TestWhatIsInFlightStays(t *testing.T) {
	held := fleet.Unsafe("refund")
	held.Approve = true
	s := newShop(t, held, fleet.Unsafe("slow")).obeying()
	gate := fleet.NewGate()
	worker := s.Process().Tool(fleet.Unsafe("slow"), gate.Run)
	stays := func(id string, order api.ArchiveOrder, reason string) {
		t.Helper()
		if result, err := s.Archive(s.Context(), id, order); err != nil || !strings.Contains(result.Stays, reason) {
			t.Errorf("%s: got %+v and %v, want %q", id, result, err, reason)
		}
	}
	s.Ask("waiting", "call refund")
	stays("waiting", api.ArchiveOrder{}, "waiting")
	message := s.Post("slow", "call slow")
	natstest.Receive(t, gate.Entered)
	stays("slow", api.ArchiveOrder{}, "running")
	worker.Stop()
	s.Wait("slow", message)
	stays("slow", api.ArchiveOrder{}, "unknown")
	s.Ask("fresh", "hello")
	stays("fresh", api.ArchiveOrder{IdleSince: time.Now().Add(-time.Hour)}, "idle")
	if _, err := s.Archive(s.Context(), "fresh", api.ArchiveOrder{To: t.TempDir()}); !protocol.Is(err, protocol.CodeInvalid) {
		t.Errorf("a fleet's kernel was told to write elsewhere, and said %v", err)
	}
	if _, err := s.Archive(s.Context(), "nobody", api.ArchiveOrder{}); !protocol.Is(err, protocol.CodeNotFound) {
		t.Errorf("a session that does not exist: %v", err)
	}
}

// follow reads a cursor to the end of the log, as an observer's pump does.
func (s *shop) follow(cursor *sessionlog.Cursor, pages int) (all []events.Record) {
	s.t.Helper()
	for more := true; more && pages != 0; pages-- {
		last := cursor.After
		commits, ahead, err := cursor.Next(s.Context())
		must(s.t, err)
		for _, commit := range commits {
			if commit.Stream != last+1 && !commit.AfterRemoval {
				s.t.Errorf("the gap between commits %d and %d passes for damage", last, commit.Stream)
			}
			last = commit.Stream
			at, err := s.Log.Preceding(s.Context(), commit)
			must(s.t, err)
			records, err := s.Log.Records(s.Context(), commit, &at)
			must(s.t, err)
			all = append(all, records...)
		}
		more = ahead
	}
	return all
}

func (s *shop) followAll() []events.Record {
	cursor := s.Log.Follow(0)
	defer cursor.Close()
	return s.follow(cursor, -1)
}

func TestFollowersReadTheLogAsIfNothingHadLeftIt(t *testing.T) {
	s := newShop(t).obeying()
	s.Process().Recorder(filepath.Join(t.TempDir(), "recorder"))
	ids := []string{"a", "b", "c", "d"}
	var since time.Time
	for round := range 30 { // more than a page of commits, interleaved
		if round == 10 {
			since = time.Now()
		}
		for _, id := range ids {
			s.Ask(id, "hello")
		}
		if round == 20 {
			s.archive("b")
		}
	}
	s.Ask("a", large)
	want := s.followAll()
	if total := len(s.Records("a")) + 3*len(s.Records("b")); len(want) != total {
		t.Fatalf("a follower read %d events of %d", len(want), total)
	}
	listed, err := s.List(s.Context(), protocol.Filter{Text: "hello"}, 0)
	must(t, err)

	slow := s.Log.Follow(0)
	defer slow.Close()
	early := s.follow(slow, 1)
	for _, id := range ids[:3] {
		s.archive(id)
	}
	if got := append(early, s.follow(slow, -1)...); len(early) == len(want) || text(got) != text(want) {
		t.Errorf("a slow follower read %d events and then %d, of %d", len(early), len(got)-len(early), len(want))
	}
	if got := s.followAll(); text(got) != text(want) {
		t.Errorf("a new follower read %d events of %d, or in another order", len(got), len(want))
	}

	s.archive("d")
	want = slices.DeleteFunc(want, func(r events.Record) bool { return r.Time.Before(since) })
	tail, err := s.Tail(s.Context(), protocol.Filter{Since: since}, nil)
	must(t, err)
	var got []events.Record
	for records, err := range tail.Commits(s.Context()) {
		must(t, err)
		if got = append(got, records...); len(got) >= len(want) {
			break
		}
	}
	if text(got) != text(want) {
		t.Errorf("a tail read %d events of %d, or in another order", len(got), len(want))
	}
	if found, err := s.List(s.Context(), protocol.Filter{Text: "hello"}, 0); err != nil || len(found) != len(listed) || found[0].Archive == "" {
		t.Errorf("the recorder lists %+v, %v", found, err)
	}
}

func TestADamagedArchiveIsNamedAndHoldsUpNoOther(t *testing.T) {
	s := newShop(t).obeying()
	for _, id := range []string{"changed", "missing", "sound"} {
		s.Ask(id, "hello")
	}
	must(t, os.WriteFile(s.archive("changed").File, []byte("something else"), 0o600))
	must(t, os.Remove(s.archive("missing").File))
	s.archive("sound")
	s.Process().Recorder(filepath.Join(t.TempDir(), "recorder"))
	listed, err := s.List(s.Context(), protocol.Filter{}, 0)
	if must(t, err); len(listed) != 3 {
		t.Fatalf("the recorder lists %+v", listed)
	}
	for _, summary := range listed {
		reason := map[string]string{"changed": "not as it was written", "missing": "is missing"}[summary.SessionID]
		_, err := s.Events(s.Context(), summary.SessionID)
		if (err == nil) != (reason == "") || !strings.Contains(fmt.Sprint(err), reason) || !strings.Contains(summary.Damage, reason) {
			t.Errorf("%s reads with %v, and is listed with %q", summary.SessionID, err, summary.Damage)
		}
	}
	if s.erase(protocol.EraseRequest{SessionID: "changed"}); len(files(t, s.folder)) != 1 {
		t.Errorf("erasing the damaged one leaves %v", files(t, s.folder))
	}
}

func TestAKernelArchivesIdleSessionsByItself(t *testing.T) {
	s := newShop(t).obeying()
	s.Ask("old", "hello")
	s.core.Stop()
	s.Process().Kernel(func(o *kernel.Options) { o.Retention = retention.Policy{To: s.folder, After: 300 * time.Millisecond} })
	s.Ask("new", "hello")
	natstest.Eventually(t, "both are archived", func() bool { return s.stored(sessionlog.Stream, "old")+s.stored(sessionlog.Stream, "new") == 2 })
	s.Ask("old", "again")
	natstest.Eventually(t, "it is archived again", func() bool { return s.stored(sessionlog.Stream, "old") == 1 && !s.busy() })
	if turns := len(s.Check("old").Ended); turns != 2 || len(files(t, s.folder)) != 2 {
		t.Errorf("it has %d turns, and the folder has %v", turns, files(t, s.folder))
	}
}
