package worker

import (
	"context"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// WithTools returns the service, set to announce and run a toolset's tools.
func (s Service) WithTools(tools plugin.Toolset) Service {
	plain := s.Offer
	s.tools = tools
	s.Handle, s.Offer = ToolHandler(tools), func() protocol.Offer {
		offer := plain()
		offer.Tools = tools.Tools()
		return offer
	}
	return s
}

// ToolHandler runs calls on a tool.
func ToolHandler(tool plugin.Toolset) Handler {
	return func(ctx context.Context, job *Job) *protocol.Report {
		work := &job.Work
		if work.Tool == nil {
			var err error
			if work, err = job.Fetch(ctx, protocol.Fetch{}); err != nil {
				return nil
			}
		}
		call, offered := *work.Tool, tool.Tools()
		i := slices.IndexFunc(offered, func(info plugin.ToolInfo) bool { return info.Name == call.Tool })
		if i < 0 {
			return job.Fail(&events.Failure{Kind: events.KindUnserved, NotRun: true, Message: "its worker no longer offers the tool " + call.Tool}, events.Run{})
		}

		if job.Probe {
			return probe(ctx, job, tool, call)
		}

		// A call may be repeated only if both the log and this worker say so.
		unclaimedBefore := call.Idempotent && job.Again
		if call.Idempotent = call.Idempotent && offered[i].Idempotent; !call.Idempotent {
			if job.Claim(ctx) != nil {
				return nil
			}
			if unclaimedBefore {
				return job.Fail(&events.Failure{Kind: events.KindLost, Message: "another worker may have run it, and this one holds the tool to be unsafe"}, events.Run{})
			}
		}

		var result plugin.ToolResult
		run, err := job.Invoke(job.traceTool(ctx, &call), func(ctx context.Context) (err error) {
			result, err = tool.Call(ctx, call)
			return err
		})
		if err != nil {
			return job.Fail(err, run)
		}
		answer := protocol.Storable(&events.ToolResult{Content: result.Content, Images: result.Images, IsError: result.IsError, Run: run})
		answer.Content = job.Redact(answer.Content)
		return &protocol.Report{Result: answer}
	}
}
