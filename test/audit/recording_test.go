package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/internal/recorded"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/recording"
	"github.com/reel/reel/plugins/observer/jsonl"
)

func (s *site) record(tier string) process { return s.start(jsonl.Factory(), `{"dir":"out"`+tier+`}`) }

func (s *site) recordings() []string { return s.files("out/*.jsonl") }

func (s *site) verifyRecordings(t *testing.T, counts string, words ...string) (notes string) {
	t.Helper()
	report, notes := s.verify(nil, filepath.Join(s.dir, "out"))
	expect(t, report, counts, words...)
	return notes
}

func TestBadTiersAreRefusedByKey(t *testing.T) {
	for settings, key := range map[string]string{
		`"dir":""`: "dir", `"dir":"a","types":[]`: "types", `"dir":"a","sample":0`: "sample", `"dir":"a","sample":10`: "sample",
		`"dir":"a","tail":0`: "tail", `"dir":"a","tail":5,"types":["turn_end"]`: "tail",
	} {
		_, err := newSite(t).init(jsonl.Factory(), "{"+settings+"}")
		if bad, ok := errors.AsType[*plugin.SettingError](err); !ok || bad.Key != key {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestFilesRollDailyAndASessionIsJoinedAcrossThem(t *testing.T) {
	s := newSite(t)
	p, long := s.record(""), session(t, "long", "1", "2", "3")
	p.feed(long[:3], session(t, "short", "1"))
	p.feed(long[:5]) // in part a repeat
	s.nextDay()
	p.feed(long[5:9])
	s.nextDay()
	p.feed(long[9:])

	days := s.recordings()
	if len(days) != 3 || filepath.Base(days[1]) != "audit-2030-01-03-000002.jsonl" {
		t.Fatalf("got %q", days)
	}
	if notes := s.verifyRecordings(t, "2 verified, 0 damaged, 0 partial"); notes != "" {
		t.Errorf("a full recording has notes: %s", notes)
	}
	report, _ := s.verify(nil, days[1])
	expect(t, report, "0 verified, 0 damaged, 1 partial", "seq 1 to 5 are not in these files")
	report, _ = s.verify(nil, days[2], days[0])
	expect(t, report, "1 verified, 0 damaged, 1 partial", "seq 6 to 9 are not in these files")

	joined := filepath.Join(s.dir, "joined")
	must(t, os.WriteFile(joined, []byte("\uFEFF"+strings.ReplaceAll(s.text(days...), "\n", "\r\n")), 0o600))
	report, _ = s.verify(nil, joined)
	expect(t, report, "2 verified, 0 damaged, 0 partial")
}

func TestTamperingWithARecordingIsDamage(t *testing.T) {
	for name, c := range map[string]struct {
		tier   string
		change func(string) string
		want   string
	}{
		"a line removed":      {"", withoutLine(4), "seq 4: the event is missing"},
		"a line garbled":      {"", strings.NewReplacer(`"re two"`, `"re two`).Replace, "seq 8: line 9 of"},
		"a change":            {"", strings.NewReplacer("re two", "re six").Replace, "seq 8: the hash does not match"},
		"a change in a tail":  {`,"tail":2`, strings.NewReplacer("re two", "re six").Replace, "seq 8: the hash does not match"},
		"a change in a cut":   {`,"types":["turn_start","model_response"]`, strings.NewReplacer("re two", "re six").Replace, "seq 8: the hash"},
		"a sample with a gap": {`,"sample":0.9999`, withoutLine(4), "seq 4: the event is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.record(c.tier).feed(session(t, "s", "one", "two"))
			s.edit(s.recordings()[0], c.change)
			s.verifyRecordings(t, "0 verified, 1 damaged, 0 partial", c.want)
		})
	}
}

func TestAnAllowlistNeverPassesForAWholeSession(t *testing.T) {
	for _, types := range []string{`"turn_end"`, `"session_start","user_message","turn_start"`} {
		s := newSite(t)
		s.record(`,"types":[` + types + `]`).feed(session(t, "s", "one"))
		contains(t, s.verifyRecordings(t, "0 verified, 0 damaged, 1 partial", "the files keep only the"), "the recording is partial")
		text := s.text(s.recordings()...)
		if contains(t, text, `"partial":true`); strings.Contains(text, "re one") {
			t.Errorf("it kept another type: %s", text)
		}
	}
}

func TestASampleIsOfWholeSessionsAndTheSameEverywhere(t *testing.T) {
	var all []events.Record
	for i := range 1000 {
		all = append(all, session(t, fmt.Sprint("s", i), "hi")...)
	}
	s := newSite(t)
	for batch := range slices.Chunk(all, 1234) {
		s.record(`,"sample":0.1`).feed(batch)
	}
	contains(t, s.verifyRecordings(t, "99 verified, 0 damaged, 0 partial"), "partial: it keeps all events of 10% of sessions")
}

func TestATailFollowsASnapshotOfTheRest(t *testing.T) {
	s := newSite(t)
	log := session(t, "s", "one", "two", "three", "four", "five")
	p := s.record(`,"tail":4`)
	for i := range log {
		p.feed(log[max(0, i-6) : i+1]) // with repeats, some of which are in the snapshot already
	}
	p.feed(session(t, "new")[:1], session(t, "new", "hi")[1:3])
	must(t, p.Observer.(plugin.Stopper).Stop(t.Context()))
	s.verifyRecordings(t, "1 verified, 0 damaged, 1 partial", "a snapshot and the last 4 events")

	var files recorded.Files
	defer files.Close()
	file, _, err := files.Add(s.recordings()[0])
	must(t, err)
	tail, err := file.Events("s")
	partial, _ := errors.AsType[*recorded.Partial](err)
	if len(tail) != 4 || tail[0].Seq != 18 || len(partial.Snapshots) != 1 {
		t.Fatalf("got %d events and %v", len(tail), err)
	}
	got := partial.Snapshots[0].Snapshot
	if got.From != 1 || got.Through != 17 || got.User != "user-of-s" || got.Agent != "shop" || got.Turns != 4 || got.Usage.Input != 40 ||
		len(got.Messages) != 8 || got.Messages[7].Content != "re four" {
		t.Errorf("got %+v", got)
	}
}

func TestTheNextWriterFoldsWhatACrashLeft(t *testing.T) {
	s := newSite(t)
	log := session(t, "s", "one", "two", "three", "four")
	p := s.record(`,"tail":8`)
	p.feed(log[:13])
	p.feed(log[13:15])
	lines := func() int { return strings.Count(s.text(s.recordings()[0]), "\n") }
	before := lines()
	s.record(`,"tail":8`).feed(log[15:])
	if before != 12 || lines() != 10 {
		t.Errorf("it had %d lines, and has %d", before, lines())
	}
}

func TestACrashAtAnyByteIsHarmless(t *testing.T) {
	log := session(t, "s", "one", "two")
	acknowledged, pending := log[:1+turnSize], log[1+turnSize:]
	for _, lost := range []int{1, 2, 70, len(log[8].Line) - 5, len(log[8].Line) + 1, len(log[8].Line) + 100} {
		s := newSite(t)
		p := s.record("")
		p.feed(acknowledged)
		p.feed(pending)
		s.edit(s.recordings()[0], func(text string) string { return text[:len(text)-lost] })
		if report, _ := s.verify(nil, s.recordings()...); len(report.Failed) > 0 {
			t.Errorf("less %d bytes: %v", lost, report.Failed)
		}
		s.record("").feed(pending)
		if notes := s.verifyRecordings(t, "1 verified, 0 damaged, 0 partial"); notes != "" || !strings.HasSuffix(s.text(s.recordings()[0]), "}\n") {
			t.Errorf("less %d bytes, the file is not mended: %s", lost, notes)
		}
	}
}

func TestALongHeaderCostsNoShortFile(t *testing.T) {
	s, log := newSite(t), session(t, "s", "one")
	s.record("").feed(log[:1])
	s.record(`,"types":[` + strings.Repeat(`"tool_call",`, 50) + `"turn_end"]`).feed(log[1:])
	contains(t, s.text(s.recordings()...), log[0].Hash, log[turnSize].Hash)
}

func TestTwoWritersNeverShareAFile(t *testing.T) {
	s := newSite(t)
	var writers sync.WaitGroup
	for _, name := range []string{"left", "right"} {
		p := s.record("")
		writers.Go(func() {
			for i := range 10 {
				if err := p.Observe(t.Context(), session(t, fmt.Sprint(name, i), "hi")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	for _, path := range s.recordings() {
		if text := s.text(path); strings.Contains(text, "left") == strings.Contains(text, "right") {
			t.Errorf("%s has both, or neither", path)
		}
	}
	s.verifyRecordings(t, "20 verified, 0 damaged, 0 partial")
}

func TestAWriterThatWasRelievedLeavesNoGapInItsFile(t *testing.T) {
	s := newSite(t)
	a, b, log := s.record(""), s.record(""), session(t, "s", "1", "2", "3")
	a.feed(log[:5])
	b.feed(log[5:9])
	a.feed(log[9:])
	for _, path := range s.recordings() {
		if report, _ := s.verify(nil, path); len(report.Failed) > 0 {
			t.Error(report.Failed)
		}
	}
	s.verifyRecordings(t, "1 verified, 0 damaged, 0 partial")
}

func TestATombstoneTakesItsSessionOutOfEveryFile(t *testing.T) {
	gone, kept := session(t, "gone", "marker", "marker"), session(t, "gone-not", "one", "two")
	if (recording.Tier{Sample: 0.001}).Samples("gone") {
		t.Fatal("the sample should leave the session out")
	}
	for _, tier := range []string{"", `,"types":["turn_end"]`, `,"sample":0.001`, `,"tail":1`} {
		s := newSite(t)
		s.record(`,"tail":1`).feed(gone)
		earlier := s.record("")
		earlier.feed(gone[:5], kept[:5])
		s.nextDay()
		earlier.feed(kept[5:], gone[5:6])
		last, out := s.recordings()[2], filepath.Join(s.dir, "out")
		s.edit(last, func(text string) string { return text[:len(text)-80] })
		// An earlier attempt died with half a draft, and someone keeps a file of their own here.
		must(t, os.WriteFile(filepath.Join(out, ".draft"), gone[1].Line, 0o600))
		const own = `{"session_id":"gone","mine":true}`
		must(t, os.WriteFile(filepath.Join(out, "own.jsonl"), []byte(own), 0o600))

		p := s.record(tier)
		p.feed(gone[5:], erased(t, gone))
		p.feed(gone[5:]) // the batch comes again, cut elsewhere
		s.record(tier).feed(erased(t, gone))

		text := s.text(s.files("out/*")...)
		if contains(t, text, own); strings.Contains(text, "marker") || strings.Contains(text, `"user-of-gone"`) {
			t.Errorf("with %s, the folder has:\n%s", tier, text)
		}
		report, _ := s.verify(nil, out)
		if tombstones := len(report.Erased); len(report.Failed)+len(report.Partial) > 0 || report.Verified != 1+tombstones || (tombstones == 0) != strings.Contains(tier, "sample") {
			t.Errorf("with %s: %+v", tier, report)
		}
	}
}

func FuzzRecordings(f *testing.F) {
	s := newSite(f)
	s.record(`,"tail":2`).feed(session(f, "s", "one"), erased(f, session(f, "e")))
	f.Add(s.text(s.recordings()...))
	f.Fuzz(func(t *testing.T, text string) {
		var files recorded.Recordings
		defer files.Close()
		ids, _ := files.Join("fuzz", strings.NewReader(text))
		for _, id := range ids {
			if records, err := files.Events(id); err == nil && records[0].Seq != 1 && !records[0].IsTombstone() {
				t.Errorf("session %s is whole from seq %d", id, records[0].Seq)
			}
		}
	})
}
