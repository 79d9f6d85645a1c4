package sessionlog_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func TestMain(m *testing.M) { natstest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, b *bus.Bus) *sessionlog.Log { return must(sessionlog.Open(t.Context(), b)) }

func stream(t *testing.T, b *bus.Bus, name string) jetstream.Stream {
	return must(must(jetstream.New(b.Conn)).Stream(t.Context(), name))
}

// write commits a note for each text.
func write(t *testing.T, log *sessionlog.Log, id string, at sessionlog.Position, texts ...string) (sessionlog.Position, error) {
	var batch []events.Event
	for i, text := range texts {
		batch = append(batch, events.Event{SessionID: id, Seq: at.Seq + uint64(i) + 1, Payload: &events.Note{Content: text}})
	}
	return log.Append(t.Context(), at, sessionlog.Standing{Status: events.Running}, batch)
}

// read returns the notes after a position, joined by spaces, and the new position.
func read(t *testing.T, log *sessionlog.Log, id string, at sessionlog.Position) (string, sessionlog.Position, error) {
	records, err := log.Read(t.Context(), id, &at)
	var texts []string
	for _, r := range records {
		texts = append(texts, r.Payload.(*events.Note).Content)
	}
	return strings.Join(texts, " "), at, err
}

// noise returns a text that does not compress.
func noise(size int) string {
	data := make([]byte, size/2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return hex.EncodeToString(data)
}

var start sessionlog.Position

func TestTheFenceRefusesAStaleWriter(t *testing.T) {
	s := natstest.Start(t)
	log, rival := open(t, s.Connect()), open(t, s.Connect())
	first := must(write(t, log, "s", start, "a", "b"))
	must(write(t, log, "other", start, "x"))
	second := must(write(t, log, "s", first, "c"))
	for _, stale := range []sessionlog.Position{start, first} {
		if _, err := write(t, rival, "s", stale, "fork"); !errors.Is(err, sessionlog.ErrConflict) {
			t.Errorf("a write after seq %d: got %v, want a conflict", stale.Seq, err)
		}
	}
	for from, want := range map[sessionlog.Position]string{start: "a b c", first: "c", second: ""} {
		if got, at, err := read(t, rival, "s", from); got != want || at != second || err != nil {
			t.Errorf("after seq %d: got %q at %v (%v), want %q at %v", from.Seq, got, at, err, want, second)
		}
	}
}

// Each session has two writers racing from the same position, so batches hold stale members and rivals.
func TestGroupCommitGivesEachWriterItsOwnAnswer(t *testing.T) {
	for _, writers := range []int{1, 2} {
		t.Run(fmt.Sprint(writers, " per session"), func(t *testing.T) {
			const sessions, rounds = 60, 8
			link := natstest.Start(t).Link()
			log := open(t, link.Bus)
			var all sync.WaitGroup
			for i := range sessions {
				all.Go(func() {
					id, at, want := fmt.Sprint("s", i), start, []string{}
					for round := range rounds {
						var race sync.WaitGroup
						var winners atomic.Int32
						from := at
						for writer := range writers {
							race.Go(func() {
								text := fmt.Sprintf("%s/%d/%d", id, round, writer)
								if next, err := write(t, log, id, from, text); err == nil && winners.Add(1) == 1 {
									at, want = next, append(want, text)
								} else if !errors.Is(err, sessionlog.ErrConflict) {
									t.Errorf("%s: got %v, want a conflict", text, err)
								}
							})
						}
						race.Wait()
					}
					if got, end, err := read(t, log, id, start); len(want) != rounds || got != strings.Join(want, " ") || end != at || err != nil {
						t.Errorf("got %q at %v (%v), want %q at %v", got, end, err, want, at)
					}
				})
			}
			all.Wait()
			if end := must(log.End(t.Context())); end != sessions*rounds {
				t.Errorf("the stream has %d commits, want %d", end, sessions*rounds)
			}
		})
	}
}

func TestALostAcknowledgementNeverStoresTwice(t *testing.T) {
	s := natstest.Start(t)
	link := s.Link()
	log, survivor := open(t, link.Bus), open(t, s.Connect())
	link.Tap(func(string, []byte) natstest.Fate { return natstest.CutAfter })
	if _, err := write(t, log, "s", start, "once"); err == nil || errors.Is(err, sessionlog.ErrConflict) {
		t.Fatalf("got %v, want an error that leaves the outcome open", err)
	}
	if _, err := write(t, survivor, "s", start, "once"); !errors.Is(err, sessionlog.ErrConflict) {
		t.Errorf("the repeat got %v, want a conflict", err)
	}
	if got, _, err := read(t, survivor, "s", start); got != "once" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLargeValuesComeBackWhole(t *testing.T) {
	for _, maxPayload := range []int32{1 << 20, 64 << 10} {
		log := open(t, natstest.Start(t, func(o *server.Options) { o.MaxPayload = maxPayload }).Connect())
		texts := []string{"small", strings.Repeat("é", 128<<10), strings.Repeat("0123456789", 300_000), "small"}
		at := start
		for _, text := range texts {
			at = must(write(t, log, "s", at, text))
		}
		if got, _, err := read(t, log, "s", start); got != strings.Join(texts, " ") || err != nil {
			t.Errorf("with max_payload %d: got %d bytes, %v", maxPayload, len(got), err)
		}
	}
}

func TestWhatIsNotStoredIsNotAcknowledged(t *testing.T) {
	b := natstest.Start(t).Connect()
	log := open(t, b)
	at := must(write(t, log, "s", start, "kept"))
	if _, err := write(t, log, "s", at, "fine", "\xff"); !protocol.Is(err, protocol.CodeInvalid) {
		t.Errorf("text that is not UTF-8: got %v", err)
	}

	for _, name := range []string{sessionlog.Stream, sessionlog.ChunkStream} {
		config := stream(t, b, name).CachedInfo().Config
		config.MaxBytes = 16 << 10
		must(must(jetstream.New(b.Conn)).UpdateStream(t.Context(), config))
	}
	if _, err := write(t, log, "s", at, noise(1<<20)); err == nil {
		t.Error("a large value was acknowledged by a full stream")
	}
	var all sync.WaitGroup
	var acknowledged atomic.Int32
	for i := range 100 {
		all.Go(func() {
			id, text := fmt.Sprint("s", i), noise(500)
			if _, err := write(t, log, id, start, text); err == nil {
				acknowledged.Add(1)
				if got, _, err := read(t, log, id, start); got != text {
					t.Errorf("%s was acknowledged, but reads as %q (%v)", id, got, err)
				}
			}
		})
	}
	if all.Wait(); acknowledged.Load() == 100 {
		t.Error("the stream never filled")
	}
	if got, _, err := read(t, log, "s", start); got != "kept" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
