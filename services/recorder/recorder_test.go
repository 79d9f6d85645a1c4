package recorder_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/recorder"
	"github.com/reel/reel/services/replayer"
	"github.com/reel/reel/test/fleet"
	"github.com/reel/reel/test/invariant"
)

func TestMain(m *testing.M) { natstest.Main(m) }

var lookup, refund = fleet.Idempotent("lookup"), fleet.Unsafe("refund")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a working fleet with no recorder, and a directory for one.
func start(t *testing.T, tools ...events.Tool) (*fleet.Fleet, string) {
	dir := filepath.Join(t.TempDir(), "recorder")
	f := fleet.New(t, tools...)
	f.Process().Kernel().Model(fleet.Obedient)
	return f, dir
}

func list(t *testing.T, f *fleet.Fleet, filter protocol.Filter) (rows []protocol.Summary) {
	t.Helper()
	for row, err := range f.Sessions(f.Context(), filter) {
		must(t, err)
		rows = append(rows, row)
	}
	return rows
}

func ids(rows []protocol.Summary) string {
	var names []string
	for _, row := range rows {
		names = append(names, row.SessionID)
	}
	return strings.Join(names, " ")
}

func TestTheListIsUpToDateAndFilters(t *testing.T) {
	t.Parallel()
	f, dir := start(t, lookup, refund)
	gate := fleet.NewGate()
	f.Process().Recorder(dir).Tool(lookup, fleet.OK).Tool(refund, gate.Run)

	f.Ask("plain", "hello")
	f.Agent.Name = "billing"
	sent, err := f.Send(f.Context(), "ada", client.Message{Content: "call  lookup\nlookup", User: "ada", Labels: map[string]string{"tier": "gold"}})
	must(t, err)
	f.Wait("ada", sent.Seq)
	since := time.Now()
	for _, id := range []string{"doubtful", "settled", "running"} {
		f.Post(id, "call refund")
		if natstest.Receive(t, gate.Entered); id != "running" {
			_, err := f.Do(f.Context(), api.Command{SessionID: id, Cancel: &events.Cancel{Key: "c"}})
			must(t, err)
		}
	}
	_, err = f.Do(f.Context(), api.Command{SessionID: "settled", Settle: &events.ToolSettled{Key: "r"}})
	must(t, err)

	for filter, want := range map[protocol.Filter]string{
		{}:                            "running settled doubtful ada plain",
		{Agent: "shop"}:               "plain",
		{User: "ada"}:                 "ada",
		{Tool: "lookup"}:              "ada",
		{Model: "other"}:              "",
		{Status: events.Running}:      "running",
		{Since: since}:                "running settled doubtful",
		{Unknown: true}:               "doubtful",
		{User: "ada", Tool: "refund"}: "",
		{Model: fleet.ModelName, Status: events.Completed}: "ada plain",
	} {
		if got := ids(list(t, f, filter)); got != want {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
	}
	records := f.Records("ada")
	want := protocol.Summary{
		SessionID: "ada", Status: events.Completed, Title: "call lookup lookup", Agent: "billing", Agents: []string{"billing"}, User: "ada", Labels: map[string]string{"tier": "gold"},
		Models: []string{fleet.ModelName}, Tools: []string{"lookup"}, StartedAt: records[0].Time, UpdatedAt: records[len(records)-1].Time,
		Turns: 1, Events: uint64(len(records)), Usage: events.Usage{Input: 20, Output: 2},
	}
	if got := list(t, f, protocol.Filter{User: "ada"})[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestPagesNeitherRepeatNorSkipWhileSessionsArrive(t *testing.T) {
	t.Parallel()
	f, dir := start(t)
	f.Process().Recorder(dir)
	for id := range strings.FieldsSeq("g f e d c b a") {
		f.Ask(id, "hello")
	}
	var pages []string
	for request := (api.ListRequest{Limit: 3}); len(pages) == 0 || request.After != ""; {
		page, err := f.Page(f.Context(), request)
		must(t, err)
		pages, request.After = append(pages, ids(page.Sessions)), page.Next
		f.Ask(fmt.Sprint("new", len(pages)), "hello")
		f.Ask("g", "hello again")
	}
	if want := []string{"a b c", "d e f", "g"}; !slices.Equal(pages, want) {
		t.Errorf("got %q, want %q", pages, want)
	}
	if _, err := f.Page(f.Context(), api.ListRequest{After: "nonsense"}); !protocol.Is(err, protocol.CodeInvalid) {
		t.Errorf("a made-up page: got %v", err)
	}
}

// fill makes enough commits for a recorder to keep them on disk when it stops.
func fill(f *fleet.Fleet, prefix string, sessions int) {
	for i := range sessions {
		f.Ask(fmt.Sprint(prefix, i), "hello")
	}
}

func TestWhateverBecomesOfTheDirectoryTheListIsTheLogs(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]func(t *testing.T, dir string){
		"kept":    func(*testing.T, string) {},
		"deleted": func(t *testing.T, dir string) { must(t, os.RemoveAll(dir)) },
		"garbled": func(t *testing.T, dir string) {
			files, _ := filepath.Glob(filepath.Join(dir, "*"))
			for _, file := range files {
				must(t, os.WriteFile(file, []byte("garbage"), 0o600))
			}
		},
		"from another log": func(t *testing.T, dir string) {
			other, _ := start(t)
			fill(other, "foreign", 51)
			p := other.Process().Recorder(dir)
			if rows := list(t, other, protocol.Filter{}); len(rows) != 51 {
				t.Errorf("the other log lists %q", ids(rows))
			}
			p.Stop()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, dir := start(t)
			fill(f, "s", 55)
			p := f.Process().Recorder(dir)
			want := list(t, f, protocol.Filter{})
			p.Stop()
			mishap(t, dir)
			f.Ask("since", "hello")
			f.Process().Recorder(dir)
			if got := list(t, f, protocol.Filter{}); len(want) != 55 || got[0].SessionID != "since" || !reflect.DeepEqual(got[1:], want) {
				t.Errorf("got %q, want %q after since", ids(got), ids(want))
			}
		})
	}
}

func TestADirectoryHasOneRecorder(t *testing.T) {
	t.Parallel()
	f, dir := start(t)
	f.Process().Recorder(dir)
	_, err := recorder.Start(f.Context(), recorder.Options{Bus: f.Bus, Log: f.Log, Dir: dir, Logger: slog.New(slog.DiscardHandler)})
	if !errors.Is(err, recorder.ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestADamagedSessionIsListedAsSuch(t *testing.T) {
	t.Parallel()
	f, dir := start(t)
	f.Ask("bad", "hello")
	f.Ask("bad", "hello again")
	f.Ask("good", "hello")
	js, err := jetstream.New(f.Bus.Conn)
	must(t, err)
	stream, err := js.Stream(f.Context(), sessionlog.Stream)
	must(t, err)
	must(t, stream.DeleteMsg(f.Context(), 2))
	f.Process().Recorder(dir)
	if rows := list(t, f, protocol.Filter{}); ids(rows) != "good bad" || rows[0].Damage != "" || !strings.Contains(rows[1].Damage, "seq 6") {
		t.Errorf("got %+v", rows)
	}
}

func TestASnapshotStandsInForTheEventsBeforeIt(t *testing.T) {
	t.Parallel()
	f, dir := start(t)
	f.Process().Recorder(dir)
	f.Ask("s", fleet.Padding)
	taken := f.Snapshot("s")
	must(t, invariant.SameState(f.Check("s"), &taken.State))

	f.Ask("s", "call nothing")
	want := f.Check("s")
	latest, err := f.Log.Latest(f.Context(), "s")
	must(t, err)
	astray := f.Snapshot("s")
	astray.At.Hash, astray.State.Start.User = "of another log", "stranger"
	must(t, astray.CatchUp(f.Context(), f.Log, latest))
	must(t, invariant.SameState(want, &astray.State))

	// With the first commit gone, only a reader that starts from the snapshot can succeed.
	js, err := jetstream.New(f.Bus.Conn)
	must(t, err)
	stream, err := js.Stream(f.Context(), sessionlog.Stream)
	must(t, err)
	must(t, stream.DeleteMsg(f.Context(), 1))
	must(t, taken.CatchUp(f.Context(), f.Log, latest))
	must(t, invariant.SameState(want, &taken.State))
	replays := func(fromSnapshot bool) bool {
		r := replayer.Replayer{Bus: f.Bus, Log: f.Log, Machine: f.Machine}
		recording, err := r.Read(f.Context(), "s", fromSnapshot)
		must(t, err)
		return replayer.Replay(f.Machine, recording) == nil
	}
	// A reader does without the snapshot if the recorder is slow to give it.
	natstest.Eventually(t, "it replays from the snapshot", func() bool { return replays(true) })
	if replays(false) {
		t.Error("it replays with neither its first commit nor a snapshot")
	}
}
