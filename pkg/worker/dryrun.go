package worker

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/schema"
)

// Rehearse is a worker's dry-run where there is no broker. It is given no plugin, so it cannot run one:
// it answers from the recording, and without a recording it fails.
func Rehearse(rehearsal protocol.Rehearsal) (*protocol.Report, error) {
	if rehearsal.Recorded == nil {
		return nil, protocol.Errorf(protocol.CodeNotFound, "the log has no recording of its answer")
	}
	return rehearsal.Recorded, nil
}

// Rehearses reports whether a backtest has anything to ask of a kind of plugin. The others always answer from the log.
func Rehearses(kind plugin.Kind) bool {
	return kind == plugin.KindTool || kind == plugin.KindHook || kind == plugin.KindStrategy
}

// onRehearsal is all that a worker in dry-run listens to. It never calls a model or a tool.
func (w *Worker) onRehearsal(msg *nats.Msg) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open.Err() != nil {
		return
	}
	w.jobs.Go(func() {
		var rehearsal protocol.Rehearsal
		var reply protocol.Rehearsed
		err := json.Unmarshal(msg.Data, &rehearsal)
		switch call := rehearsal.Work.Tool; {
		case err != nil:
		case call == nil:
			reply.Offer = new(w.service.Offer())
		case w.service.Kind == plugin.KindHook || w.service.Kind == plugin.KindStrategy:
			reply.Result = w.consult(*call)
		default:
			err = w.checkArguments(call)
		}
		reply.Verdict = protocol.Refuse(err)
		_ = w.bus.Publish(msg.Reply, &reply)
	})
}

// consult has a hook or strategy answer. Its context leads nowhere, so it can neither call capabilities nor emit.
func (w *Worker) consult(call plugin.ToolCall) (answer *events.ToolResult) {
	failed := func(err error) *events.ToolResult { return &events.ToolResult{Content: w.describe(err), IsError: true} }
	defer func() {
		if cause := recover(); cause != nil {
			answer = failed(fmt.Errorf("plugin %s panicked: %v", w.service.Name, cause))
		}
	}()
	ctx, cancel := context.WithTimeout(w.alive, time.Duration(w.offer.Timeout))
	defer cancel()
	result, err := w.service.tools.Call(ctx, call)
	if err != nil {
		return failed(err)
	}
	return &events.ToolResult{Content: w.service.Redact(result.Content), IsError: result.IsError}
}

// checkArguments says whether the tool, as it is now, would take a recorded call.
func (w *Worker) checkArguments(call *plugin.ToolCall) error {
	tools := w.service.Offer().Tools
	i := slices.IndexFunc(tools, func(info plugin.ToolInfo) bool { return info.Name == call.Tool })
	if i < 0 {
		return protocol.Errorf(protocol.CodeInvalid, "it no longer offers the tool %s", call.Tool)
	}
	if len(tools[i].Parameters) == 0 {
		return nil
	}
	compiled, err := schema.Cached(tools[i].Parameters)
	if err == nil {
		err = compiled.Check(call.Arguments)
	}
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	return nil
}
