package gateway

import (
	"testing"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func TestARetryNeitherRepeatsToolsNorGetsAStaleAnswer(t *testing.T) {
	for _, c := range []struct {
		status events.Status
		quiet  time.Duration
		tools  []string
		want   string
	}{
		{events.Running, 10 * time.Minute, []string{"pay"}, "s"},
		{events.Completed, 0, []string{"pay"}, "s"},
		{events.Completed, 10 * time.Minute, nil, ""},
		{events.Failed, 10 * time.Minute, []string{"pay"}, "possible_repeat"},
	} {
		got, err := joinable(&protocol.Summary{SessionID: "s", Status: c.status, UpdatedAt: time.Now().Add(-c.quiet), Tools: c.tools})
		if err != nil {
			got = chatError(err).Code
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
