package sessionlog_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
)

func TestAReadStopsAtTheDamageAndNamesIt(t *testing.T) {
	for name, c := range map[string]struct {
		stream   string
		sequence uint64
		seq      uint64
		want     string
	}{
		"first commit lost":  {sessionlog.Stream, 1, 1, ""},
		"middle commit lost": {sessionlog.Stream, 3, 4, "a b c"},
		"chunk lost":         {sessionlog.ChunkStream, 2, 5, "a b c d"},
	} {
		t.Run(name, func(t *testing.T) {
			b := natstest.Start(t).Connect()
			log, at := open(t, b), start
			for _, texts := range [][]string{{"a", "b"}, {"c"}, {"d"}, {strings.Repeat("e", 1<<20)}, {"f"}} {
				at = must(write(t, log, "s", at, texts...))
			}
			if err := stream(t, b, c.stream).DeleteMsg(t.Context(), c.sequence); err != nil {
				t.Fatal(err)
			}
			got, _, err := read(t, log, "s", start)
			if damage, ok := errors.AsType[*events.CorruptError](err); !ok || damage.Seq != c.seq || got != c.want {
				t.Errorf("got %.20q, %v; want %q and damage at seq %d", got, err, c.want, c.seq)
			}
		})
	}
}

func TestAReadChecksTheChain(t *testing.T) {
	log := open(t, natstest.Start(t).Connect())
	at := must(write(t, log, "s", start, "a"))
	at.Hash = strings.Repeat("0", 64)
	must(write(t, log, "s", at, "b"))
	if got, _, err := read(t, log, "s", start); got != "a" || err == nil || !strings.Contains(err.Error(), "seq 2: the hash") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAReaderNoticesThatItsPositionIsGone(t *testing.T) {
	b := natstest.Start(t).Connect()
	log := open(t, b)
	at := must(write(t, log, "s", start, "a"))
	if err := stream(t, b, sessionlog.Stream).Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, _, err := read(t, log, "s", at); err == nil {
		t.Error("a purged session read as unchanged")
	}
}

func TestACursorSkipsNothing(t *testing.T) {
	s := natstest.Start(t)
	b, link := s.Connect(), s.Link()
	log := open(t, b)
	const commits = 450
	var ids []string
	for i := range commits {
		ids = append(ids, fmt.Sprintf("s%03d", i))
		must(write(t, log, ids[i], start, "a"))
	}
	if got := must(log.Sessions(t.Context())); !slices.Equal(got, ids) {
		t.Errorf("the sessions are %v", got)
	}
	for name, mishap := range map[string]func(){
		"nothing": func() {},
		"its consumer is deleted": func() {
			all := stream(t, b, sessionlog.Stream)
			for consumer := range all.ConsumerNames(t.Context()).Name() {
				_ = all.DeleteConsumer(t.Context(), consumer)
			}
		},
		"its last deliveries are lost": func() {
			all := stream(t, b, sessionlog.Stream)
			for name := range all.ConsumerNames(t.Context()).Name() {
				for range must(must(all.Consumer(t.Context(), name)).FetchNoWait(commits)).Messages() {
				}
			}
		},
		"its connection drops": func() {
			link.Cut()
			link.Mend()
		},
	} {
		natstest.Eventually(t, "it is connected", link.Conn.IsConnected)
		cursor := open(t, link.Bus).Scan(10, name == "nothing")
		var got []string
		natstest.Eventually(t, "the cursor reaches the end", func() bool {
			page, more, err := cursor.Next(t.Context())
			if len(got) == 0 && len(page) > 0 {
				mishap()
			}
			for _, commit := range page {
				if got = append(got, commit.SessionID); commit.Status != events.Running {
					t.Fatalf("got %+v", commit)
				}
			}
			return err == nil && !more
		})
		if cursor.Close(); !slices.Equal(got, ids[10:]) {
			t.Errorf("when %s happens: got %v", name, got)
		}
	}
}

func TestGatherStopsAtItsSizeAndSkipsNothing(t *testing.T) {
	log := open(t, natstest.Start(t).Connect())
	const commits = 450
	var writers sync.WaitGroup
	for i := range commits {
		writers.Go(func() { must(write(t, log, fmt.Sprint("s", i), start, "a")) })
	}
	writers.Wait()
	cursor := log.Scan(0, false)
	defer cursor.Close()
	first, more, err := cursor.Gather(t.Context(), 1)
	if len(first) == 0 || len(first) == commits || !more || err != nil {
		t.Fatalf("one byte's worth is %d commits, with more: %v (%v)", len(first), more, err)
	}
	rest, more, err := cursor.Gather(t.Context(), 1<<20)
	if len(first)+len(rest) != commits || more || err != nil || rest[0].Stream != uint64(len(first))+1 {
		t.Errorf("the rest is %d commits, with more: %v (%v)", len(rest), more, err)
	}
}
