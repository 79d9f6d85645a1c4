package console

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/access"
	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/archive"
	"github.com/reel/reel/services/kernel"
	"github.com/reel/reel/test/fleet"
)

// longSession returns a fleet whose session "long" has at least that many events, from real turns.
func longSession(t testing.TB, events uint64) *fleet.Fleet {
	tool := fleet.Idempotent("lookup")
	f := fleet.New(t, tool)
	f.Process().Kernel(func(o *kernel.Options) { o.Retention.Anywhere = true }).Model(fleet.Obedient).Tool(tool, fleet.OK)
	for f.Ask("long", "call lookup").Message < events {
	}
	return f
}

// browse starts a console with nothing cached, and returns a way to get its pages.
func browse(t testing.TB, f *fleet.Fleet) func(page string, status int) string {
	token := access.RootToken("a-secret-for-the-test")
	handler := (&Console{Client: f.Client, Tokens: []access.Token{token}, Logger: slog.New(slog.DiscardHandler), Closing: t.Context()}).Handler()
	return func(page string, status int) string {
		t.Helper()
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, Path+page, nil)
		r.AddCookie(&http.Cookie{Name: cookie(r).Name, Value: token.Pass(forCookie, time.Now().Add(time.Hour))})
		if handler.ServeHTTP(w, r); w.Code != status {
			t.Fatalf("%s: status %d, want %d", page, w.Code, status)
		}
		return w.Body.String()
	}
}

func TestALongSessionIsShownAWindowAtATime(t *testing.T) {
	f := longSession(t, 2*ledgerRows)
	get := browse(t, f)
	page := get("sessions/long?at=201&tab=context", http.StatusOK)
	if rows := strings.Count(page, `id="event-`); rows != ledgerRows || !strings.Contains(page, `id="event-400"`) || !strings.Contains(page, "200 earlier events") {
		t.Errorf("the page has %d rows, or the wrong ones", rows)
	}
	if got := strings.Count(get("sessions/long?tab=context", http.StatusOK), `<article class="message`); got != contextRows {
		t.Errorf("the context shows %d messages", got)
	}

	poll := "sessions/long?seen=" + version(f.Records("long"))
	get(poll, http.StatusNoContent)
	f.Ask("long", "one more thing")
	if !strings.Contains(get(poll, http.StatusOK), "one more thing") {
		t.Error("a poll misses the new turn")
	}

	get("sessions/long?at=9999", http.StatusNotFound)
	get("sessions/long?at=first", http.StatusBadRequest)
	get("sessions/long?tab=context&skip=9999", http.StatusOK)
	get("sessions/long/compare", http.StatusNotFound)
	get("sessions/nobody", http.StatusNotFound)
	get("sessions/no.such.id", http.StatusBadRequest)
}

func TestArchivedAndErasedSessions(t *testing.T) {
	f := longSession(t, 1)
	get := browse(t, f)
	get("sessions/long", http.StatusOK) // from here on it is cached
	f.Ask("long", "a private matter")
	folder, err := archive.Folder(t.TempDir())
	if err == nil {
		_, err = f.Archive(f.Context(), "long", api.ArchiveOrder{To: folder})
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, get := range []func(string, int) string{get, browse(t, f)} {
		if page := get("sessions/long?tab=context", http.StatusOK); !strings.Contains(page, "a private matter") || strings.Count(page, `id="event-`) != len(f.Records("long")) {
			t.Error("an archived session is not shown whole")
		}
	}

	if _, err := f.Do(f.Context(), api.Command{SessionID: "long", Actor: "ann", Erase: &api.EraseOrder{}}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"sessions/long?at=3", "sessions/long/compare", "chat/long"} {
		if page := get(name, http.StatusOK); !strings.Contains(page, "ann erased it") || strings.Contains(page, "private") {
			t.Errorf("%s says\n%s", name, page)
		}
	}
	get("sessions/long/data/context", http.StatusConflict)
}

// BenchmarkOpenSession opens a session of 10,000 events: on a gateway that has never read it, and then at another seq.
func BenchmarkOpenSession(b *testing.B) {
	f := longSession(b, 10_000)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			browse(b, f)("sessions/long", http.StatusOK)
		}
	})
	b.Run("rewind", func(b *testing.B) {
		get := browse(b, f)
		get("sessions/long", http.StatusOK)
		for b.Loop() {
			get("sessions/long?at=9000&tab=context", http.StatusOK)
		}
	})
}
