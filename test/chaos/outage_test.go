//go:build unix

package chaos

import (
	"bytes"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/squeeze"
	"github.com/reel/reel/pkg/events"
	inprocess "github.com/reel/reel/test/fleet"
)

// A leader election can outlast a tool's timeout, while its worker holds the answer.
func TestACallThatHasAnsweredIsNotTimedOutWhileTheLogIsAway(t *testing.T) {
	t.Parallel()
	tool := inprocess.Unsafe("charge")
	tool.Timeout = events.Duration(time.Second)
	f := inprocess.New(t, tool)
	f.Process().Model(inprocess.Obedient).Tool(tool, inprocess.OK)
	var tries atomic.Int64
	f.Process().Kernel().Tap(func(subject string, body []byte) natstest.Fate {
		if body = squeeze.Decode(body); strings.HasPrefix(subject, "reel.log.") && bytes.Contains(body, []byte(events.TypeToolResult)) {
			if bytes.Contains(body, []byte(events.KindTimeout)) {
				t.Errorf("the kernel gave up on the call: %s", body)
			}
			if tries.Add(1) <= 3 {
				return natstest.Drop
			}
		}
		return natstest.Pass
	})
	if turn := f.Ask("s", "call charge"); turn.Status != events.Completed || len(turn.Unknown) > 0 || tries.Load() < 4 {
		t.Errorf("after %d tries at the result, got %+v", tries.Load(), turn)
	}
}
