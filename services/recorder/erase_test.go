package recorder

import (
	"bytes"
	"log/slog"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/reel/reel/pkg/events"
)

// A small store is one file, which any range has rewritten. So only the ranges show what a large one would keep.
func TestErasingRewritesEveryKeyThatHeldTheSessionsText(t *testing.T) {
	const marker = "zq7mxk"
	s := newStore(t)
	doomed := folded(&events.SessionStart{User: marker, Labels: map[string]string{"account": marker}},
		&events.UserMessage{Content: marker}, million, &events.ToolCall{}, &events.ToolResult{Content: marker, IsError: true})
	doomed.First, doomed.Last, doomed.Summary.Status = 1, 1, events.Completed
	if err := s.write(map[string]*row{"": doomed}, 1); err != nil {
		t.Fatal(err)
	}
	batch := s.NewBatch()
	defer batch.Close()
	stale, err := s.erase(batch, doomed)
	if err != nil {
		t.Fatal(err)
	}
	rd, err := s.read()
	if err != nil {
		t.Fatal(err)
	}
	defer rd.close()
	var kinds []byte
	for k, value := range rd.between([]byte{0}, []byte{0xff}) {
		if !bytes.Contains(value, []byte(marker)) {
			continue
		}
		kinds = append(kinds, k[0])
		if !slices.ContainsFunc(stale, func(r keyRange) bool { return bytes.Compare(r.Low, k) <= 0 && bytes.Compare(k, r.High) <= 0 }) {
			t.Errorf("the file with the key %q is not rewritten", k)
		}
	}
	if string(kinds) != "flotw" {
		t.Errorf("the text is under the kinds %q", kinds)
	}
}

func newStore(tb testing.TB) *store {
	db, err := pebble.Open(tb.TempDir(), pebbleOptions(slog.New(slog.DiscardHandler)))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return &store{DB: db}
}
