package client

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/pkg/protocol"
)

func TestABacklogOfDeltasIsJoinedAndNumberedWithoutGaps(t *testing.T) {
	f := &Follower{open: protocol.Ref{SessionID: "s", Seq: 5, Attempt: 1}}
	var updates []Update
	for _, delta := range []protocol.Delta{
		{Nonce: "a", Index: 0, Reasoning: "hm"},
		{Nonce: "a", Index: 1, Text: "one "},
		{Nonce: "a", Index: 2, Text: "two "},
		{Nonce: "a", Index: 4, Text: "after a gap"},
		{Nonce: "b", Index: 0, Text: "again "},
		{Nonce: "b", Index: 1, Text: "now"},
	} {
		delta.Ref = f.open
		data, _ := json.Marshal(&delta)
		updates, _ = f.receive(t.Context(), &nats.Msg{Data: data}, updates)
	}
	var got strings.Builder
	for _, u := range updates {
		if u.Delta == nil {
			fmt.Fprintf(&got, "[retract %d]", u.Retract)
		} else {
			fmt.Fprintf(&got, "[%d %s%s]", u.Delta.Index, u.Delta.Reasoning, u.Delta.Text)
		}
	}
	if want := "[0 hm][1 one two ][retract 5][0 again now]"; got.String() != want {
		t.Errorf("got %s, want %s", &got, want)
	}
}

func TestOnlyAMidwayFollowerGetsTheRestOfAResponse(t *testing.T) {
	for midway, want := range map[bool]string{false: "", true: "1 hi"} {
		f := &Follower{Midway: midway, open: protocol.Ref{SessionID: "s", Seq: 5, Attempt: 1}}
		var updates []Update
		for _, index := range []int{7, 8, 10} {
			data, _ := json.Marshal(&protocol.Delta{Ref: f.open, Index: index, Text: string(rune('a' + index))})
			updates, _ = f.receive(t.Context(), &nats.Msg{Data: data}, updates)
		}
		var got strings.Builder
		for _, u := range updates {
			fmt.Fprintf(&got, "%d %s", u.Delta.Index, u.Delta.Text)
		}
		if got.String() != want {
			t.Errorf("midway %v: got %q, want %q", midway, &got, want)
		}
	}
}
