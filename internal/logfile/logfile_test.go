package logfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/reel/reel/pkg/events"
)

// session returns the lines of a session of three events.
func session(t testing.TB, id string) (lines []string) {
	var previous string
	for seq := range uint64(3) {
		e := events.Event{SessionID: id, Seq: seq + 1, More: seq < 2, Payload: &events.Note{Content: "é"}}
		line, err := events.Seal(nil, &e, previous)
		if err != nil {
			t.Fatal(err)
		}
		lines, previous = append(lines, string(line)), e.Hash
	}
	return lines
}

func open(t *testing.T, lines ...string) (*File, error) {
	path := filepath.Join(t.TempDir(), "log.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err == nil {
		t.Cleanup(f.Close)
	}
	return f, err
}

// damagedAt returns the seq at which each session is damaged, or 0.
func damagedAt(t *testing.T, lines ...string) (seqs []uint64) {
	f, err := open(t, lines...)
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range slices.Sorted(slices.Values(f.Sessions)) {
		records, err := f.Events(id)
		if err == nil {
			err = events.Verify(records)
		}
		if damage, ok := errors.AsType[*events.CorruptError](err); ok {
			seqs = append(seqs, damage.Seq)
		} else if seqs = append(seqs, 0); err != nil {
			t.Fatal(err)
		}
	}
	return seqs
}

func TestSessionsAreSortedOutOfAnyOrder(t *testing.T) {
	a, b := session(t, "a"), session(t, "b")
	crlf := strings.Replace(a[2], "\n", "\r\n", 1)
	if got := damagedAt(t, "\uFEFF", b[2], crlf, "\n \t\n", a[0], b[0], a[0], a[1], strings.TrimSpace(b[1])); !slices.Equal(got, []uint64{0, 0}) {
		t.Errorf("damaged at %v", got)
	}
}

func TestALineCutAnywhereIsDamageAtItsSeq(t *testing.T) {
	lines := session(t, "a")
	for i, line := range lines {
		for size := range len(line) - 1 {
			if got := damagedAt(t, slices.Replace(slices.Clone(lines), i, i+1, line[:size]+"\n")...); !slices.Equal(got, []uint64{uint64(i + 1)}) {
				t.Fatalf("%q: damaged at %v", line[:size], got)
			}
		}
	}
}

func TestDamageStaysInItsSession(t *testing.T) {
	a, b := session(t, "a"), session(t, "b")
	for want, lines := range map[uint64][]string{
		1: {b[0][:60] + "\n", b[1], b[2]},
		2: {b[0], b[1], strings.Replace(b[1], "é", "e", 1), b[2]},
		3: {b[0], b[1]},
	} {
		if got := damagedAt(t, slices.Concat(a, lines)...); !slices.Equal(got, []uint64{0, want}) {
			t.Errorf("damaged at %v, want only b at %d", got, want)
		}
	}
}

func TestDamageNamesItsLine(t *testing.T) {
	a, b := session(t, "a"), session(t, "b")
	for _, start := range []string{"", "\uFEFF"} { // the first is read where it is, and the second copied
		f, err := open(t, start, a[0], b[0], "\n", b[1], a[1], "\r\n", a[2][:60]+"\n", b[2])
		if err != nil {
			t.Fatal(err)
		}
		if records, err := f.Events("a"); len(records) != 2 || err == nil || !strings.Contains(err.Error(), "line 7 cannot be read") {
			t.Errorf("got %d events and %v", len(records), err)
		}
	}
}

func TestACompressedFileReadsLikeAPlainOneUnlessItIsCut(t *testing.T) {
	packed := string(zstd.EncodeTo(nil, []byte("\uFEFF"+strings.Join(session(t, "a"), ""))))
	const skippable = "\x50\x2a\x4d\x18\x02\x00\x00\x00{}"
	for _, start := range []string{"", skippable} {
		if got := damagedAt(t, start, packed); !slices.Equal(got, []uint64{0}) {
			t.Errorf("damaged at %v", got)
		}
		if _, err := open(t, start, packed[:len(packed)-1]); err == nil || !strings.Contains(err.Error(), "cannot be decompressed") {
			t.Errorf("of a file that is cut, it says %v", err)
		}
	}
}

func TestAFileThatIsNoLog(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "no events",
		"\uFEFF\r\n":                     "no events",
		"\nname,age\nann,3\n":            "line 2 is not a reel event",
		`{"messages":[{"role":"user"}]}`: "reel import",
		"\x1f\x8b\x08":                   "gzip",
		`{"role":"user"}`:                "line 1 is not a reel event",
		"[\n{\n\"v\": 1\n}\n]\n":         "line 1 is not a reel event",
	} {
		_, err := open(t, text)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(strings.Join(slices.Concat(session(f, "a"), session(f, "b")), ""))
	f.Add("\uFEFF" + `{"seq": 1, "payload": {}, "session_id": "a", "type": "note", "v": 1}` + "\r\n{\"v\":1,\"sess")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := open(t, text)
		if err != nil {
			return
		}
		for _, id := range file.Sessions {
			records, err := file.Events(id)
			if _, damaged := errors.AsType[*events.CorruptError](err); !damaged && (err != nil || len(records) == 0) {
				t.Errorf("session %q has %d events and the error %v", id, len(records), err)
			}
			for i, record := range records {
				if record.SessionID != id || record.Seq != uint64(i+1) {
					t.Errorf("event %d of %q is %s", i+1, id, record.ID())
				}
			}
		}
	})
}
