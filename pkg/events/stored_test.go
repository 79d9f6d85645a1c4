package events

import (
	"bytes"
	"os"
	"reflect"
	"testing"
)

// storedLines returns a line of each event type, as Seal writes it.
func storedLines(t testing.TB) [][]byte {
	t.Helper()
	data, err := os.ReadFile("testdata/golden.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Split(bytes.TrimSpace(data), []byte("\n"))
}

func checkDecodersAgree(t *testing.T, line []byte) {
	t.Helper()
	quick, ok := decodeStored(line)
	if !ok {
		return
	}
	if general, err := decodeAny(line); err != nil || !reflect.DeepEqual(quick, general) {
		t.Fatalf("%s\nis read as %+v\nand as     %+v (%v)", line, quick, general, err)
	}
	if id, seq := Identify(line); string(id) != quick.SessionID || seq != quick.Seq {
		t.Fatalf("%s\nis identified as %s:%d", line, id, seq)
	}
}

func TestStoredLinesTakeTheShortWay(t *testing.T) {
	for _, line := range storedLines(t) {
		if _, ok := decodeStored(line); !ok && !bytes.Contains(line, []byte(ignorableFlag)) {
			t.Errorf("not read in the stored layout: %s", line)
		}
		checkDecodersAgree(t, line)
	}
}

func TestTheShortWayAcceptsNothingMore(t *testing.T) {
	line := storedLines(t)[3]
	for i := range line {
		for _, text := range []string{"", "0", "9", `"`, `\`, ",", ".", " ", "}", "\x00", "\xff", "99999999999999999999", `,"seq":1`} {
			checkDecodersAgree(t, bytes.Join([][]byte{line[:i], line[i:]}, []byte(text)))
			checkDecodersAgree(t, bytes.Join([][]byte{line[:i], line[i+1:]}, []byte(text)))
		}
	}
}

func FuzzDecodersAgree(f *testing.F) {
	for _, line := range storedLines(f) {
		f.Add(line)
	}
	f.Fuzz(checkDecodersAgree)
}

func BenchmarkDecode(b *testing.B) {
	line := storedLines(b)[3]
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Decode(line); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSeal(b *testing.B) {
	line := storedLines(b)[3]
	e, err := Decode(line)
	b.ReportAllocs()
	for err == nil && b.Loop() {
		line, err = Seal(line[:0], &e, e.Hash)
	}
	if err != nil {
		b.Fatal(err)
	}
}
