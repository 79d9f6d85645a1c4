package command

import (
	"context"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
)

// overrun is how long a program may go on once its output is too large. One that finishes in
// that time has a known outcome, which one that is stopped does not.
const overrun = 2 * time.Second

// output keeps standard output up to one byte past the limit, so that the worker sees the excess.
type output struct {
	text strings.Builder
	stop context.CancelCauseFunc
}

func (o *output) Write(p []byte) (int, error) {
	room := events.MaxValue + 1 - o.text.Len()
	o.text.Write(p[:min(len(p), room)])
	if room > 0 && len(p) >= room {
		time.AfterFunc(overrun, func() { o.stop(events.ErrTooLarge) })
	}
	return len(p), nil
}
