// Package audit tests the jsonl and signer observers together with what reads their files, with no server between.
package audit

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/internal/audit"
	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// turnSize is how many events a turn of these sessions has. One more comes before the first.
const turnSize = 4

var epoch = time.Date(2030, 1, 2, 23, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func extend(t testing.TB, log []events.Record, id string, more bool, payload events.Payload) []events.Record {
	var last events.Record
	if len(log) > 0 {
		last = log[len(log)-1]
	}
	e := events.Event{SessionID: id, Seq: last.Seq + 1, Time: epoch, Actor: "ann", More: more, Payload: payload}
	line, err := events.Seal(nil, &e, last.Hash)
	must(t, err)
	return append(slices.Clip(log), events.Record{Event: e, Line: bytes.TrimSpace(line)})
}

// session returns a log with a valid chain, and a turn for each message.
func session(t testing.TB, id string, messages ...string) []events.Record {
	log := extend(t, nil, id, true, &events.SessionStart{User: "user-of-" + id})
	for _, text := range messages {
		log = extend(t, log, id, true, &events.UserMessage{Content: text})
		log = extend(t, log, id, false, &events.TurnStart{Agent: "shop"})
		log = extend(t, log, id, true, &events.ModelResponse{Text: "re " + text})
		log = extend(t, log, id, false, &events.TurnEnd{Status: events.Completed, Usage: events.Usage{Input: 10}})
	}
	return log
}

// erased returns what is left of a log.
func erased(t testing.TB, log []events.Record) []events.Record {
	last := log[len(log)-1]
	return extend(t, log, last.SessionID, false, &events.SessionErased{Previous: last.Hash})[len(log):]
}

// site is a folder and a clock.
type site struct {
	t   testing.TB
	dir string
	now time.Time
}

func newSite(t testing.TB) *site { return &site{t, t.TempDir(), epoch} }

func (s *site) nextDay() { s.now = s.now.Add(24 * time.Hour) }

func (s *site) init(factory plugin.Factory, settings string) (plugin.Plugin, error) {
	env := plugin.Env{Name: "audit", Dir: s.dir, Log: slog.Default(), Now: func() time.Time { return s.now }}
	return factory.New(env, []byte(settings))
}

// process is one instance of an observer.
type process struct {
	t testing.TB
	plugin.Observer
}

func (s *site) start(factory plugin.Factory, settings string) process {
	instance, err := s.init(factory, settings)
	must(s.t, err)
	return process{s.t, instance.(plugin.Observer)}
}

// feed delivers one batch, of the types that the observer subscribes to.
func (p process) feed(logs ...[]events.Record) {
	p.t.Helper()
	batch := slices.Concat(logs...)
	if selective, ok := p.Observer.(plugin.Selective); ok && selective.Subscribes() != nil {
		batch = slices.DeleteFunc(batch, func(r events.Record) bool { return !slices.Contains(selective.Subscribes(), r.Type()) })
	}
	must(p.t, p.Observe(p.t.Context(), batch))
}

func (s *site) files(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(s.dir, pattern))
	must(s.t, err)
	return paths
}

// text returns the files' contents, joined.
func (s *site) text(paths ...string) (all string) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(s.t, err)
		all += string(data)
	}
	return all
}

func (s *site) edit(path string, change func(string) string) {
	must(s.t, os.WriteFile(path, []byte(change(s.text(path))), 0o600))
}

// withoutLine removes a line, counted from 0.
func withoutLine(n int) func(string) string {
	return func(text string) string {
		return strings.Join(slices.Delete(strings.SplitAfter(text, "\n"), n, n+1), "")
	}
}

// verify reads recordings as reel verify does.
func (s *site) verify(ledger *audit.Ledger, paths ...string) (_ *audit.Report, notes string) {
	var files recorded.Files
	defer files.Close()
	var ids []string
	for _, path := range paths {
		_, more, err := files.Add(path)
		must(s.t, err)
		ids = append(ids, more...)
	}
	report := audit.NewReport(ledger)
	for _, id := range ids {
		records, err := files.Events(id)
		read := audit.Session{ID: id, Records: records, Recorded: true}
		read.Damage, _ = errors.AsType[*events.CorruptError](err)
		if read.Partial, _ = errors.AsType[*recorded.Partial](err); read.Partial == nil && read.Damage == nil {
			must(s.t, err)
		}
		read.CheckHashes()
		must(s.t, report.Add(read))
	}
	return report, strings.Join(files.Notes, "\n")
}

// expect checks a report's counts, given as in "2 verified, 0 damaged, 1 partial", and that its reasons have some words.
func expect(t *testing.T, report *audit.Report, counts string, words ...string) {
	t.Helper()
	got := fmt.Sprintf("%d verified, %d damaged, %d partial", report.Verified, len(report.Failed), len(report.Partial))
	reasons := fmt.Sprint(report.Failed, report.Partial)
	if got != counts {
		t.Errorf("got %s, want %s: %s", got, counts, reasons)
	}
	contains(t, reasons, words...)
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in: %s", word, text)
		}
	}
}
