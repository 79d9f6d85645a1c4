package completions

import (
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func TestATurnThatWasErasedSaysSo(t *testing.T) {
	if _, err := Finish(&protocol.Turn{SessionID: "s", Status: events.Erased}, nil); err == nil || !strings.Contains(err.Error(), "erased") {
		t.Errorf("got %v", err)
	}
}
