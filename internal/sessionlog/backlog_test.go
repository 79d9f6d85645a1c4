package sessionlog

import (
	"bytes"
	"testing"
)

func TestABacklogSpillsToAFileAndKeepsItsOrder(t *testing.T) {
	var b backlog
	defer b.close()
	body := func(stream uint64) []byte { return bytes.Repeat([]byte{byte(stream)}, 1000*int(stream)) }
	b.held = backlogBytes - 5000
	for _, stream := range []uint64{4, 2, 5, 1, 3} {
		if err := b.add(Commit{Stream: stream, body: body(stream)}); err != nil {
			t.Fatal(err)
		}
	}
	if b.spilled != 10_000 {
		t.Errorf("%d bytes are in the file", b.spilled)
	}
	for stream := uint64(1); stream <= 5; stream++ {
		if commit, err := b.peek(); err != nil || commit.Stream != stream || !bytes.Equal(commit.body, body(stream)) {
			t.Fatalf("in place of commit %d came %d, with %d bytes and %v", stream, commit.Stream, len(commit.body), err)
		}
		b.dropThrough(stream)
	}
	if b.file != nil {
		t.Error("an empty backlog keeps its file")
	}
}
