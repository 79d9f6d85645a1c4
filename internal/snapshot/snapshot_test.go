package snapshot_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/snapshot"
)

func TestASnapshotThatCannotBeUsedIsTheStartOfTheLog(t *testing.T) {
	good, err := (&snapshot.Snapshot{State: session.State{ID: "s", Seq: 7}}).Encode()
	if err != nil || snapshot.Decode(good).State.Seq != 7 {
		t.Fatalf("got %s, %v", good, err)
	}
	version := func(n int) []byte { return fmt.Appendf(nil, `"Version":%d`, n) }
	for name, data := range map[string][]byte{
		"absent":          nil,
		"cut":             good[:len(good)-1],
		"another version": bytes.Replace(good, version(session.StateVersion), version(session.StateVersion+1), 1),
	} {
		if got := snapshot.Decode(data); got.State.Seq != 0 || got.State.ID != "" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
