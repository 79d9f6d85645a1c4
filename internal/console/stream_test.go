package console

import (
	"testing"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/protocol"
)

func TestADraftMarksTheStartThatItMissed(t *testing.T) {
	var d draft
	take := func(index int, text, want string) {
		t.Helper()
		d.follow(client.Update{Delta: &protocol.Delta{Seq: 5, Index: index, Text: text}})
		if d.text.String() != want {
			t.Errorf("got %q, want %q", d.text.String(), want)
		}
	}
	take(1, "a ", "…a ")
	take(2, "time", "…a time")
	d.follow(client.Update{Retract: 5})
	take(0, "Once", "Once")
}
