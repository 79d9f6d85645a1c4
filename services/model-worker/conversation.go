package modelworker

import (
	"context"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
)

// conversation is a session's context, as far as this worker has seen it.
type conversation struct {
	events.Context
	epoch string
	aside bool
	size  int
	memo  plugin.Memo
}

// update makes the conversation the job's context, fetching whatever the job leaves out.
func (c *conversation) update(ctx context.Context, job *worker.Job) error {
	for part := job.Model; part == nil || !c.add(part); {
		work, err := job.Fetch(ctx, protocol.Fetch{Epoch: c.epoch, Have: len(c.Messages)})
		if err != nil {
			return err
		}
		part = work.Model
	}
	return nil
}

// add takes what is new in a part, and reports whether the context is now whole.
func (c *conversation) add(part *protocol.ModelWork) bool {
	if part.Epoch != c.epoch || part.Total < len(c.Messages) {
		if *c = (conversation{}); part.From > 0 {
			return false
		}
		c.epoch, c.aside, c.System, c.Tools = part.Epoch, part.Aside, part.System, part.Tools
		c.size = 1024 + len(c.System)
		for _, tool := range c.Tools {
			c.size += len(tool.Description) + len(tool.Parameters)
		}
	}
	if known := len(c.Messages) - part.From; known >= 0 && known < len(part.Messages) {
		for _, message := range part.Messages[known:] {
			c.Messages = append(c.Messages, message)
			c.size += message.Size()
		}
	}
	return len(c.Messages) == part.Total
}
