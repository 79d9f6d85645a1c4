package worker

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// CallCapability makes the job's next capability call, and waits for its result.
func (j *Job) CallCapability(ctx context.Context, name string, arguments jsontext.Value) (plugin.ToolResult, error) {
	w := j.worker
	request := &protocol.CapabilityRequest{
		Ordinal: int(j.calls.Add(1)), Name: name, Route: w.service.Routes[name], Arguments: jsontext.Value(j.Redact(cmp.Or(string(arguments), "{}"))),
	}
	for {
		w.mu.Lock()
		if j.answered == nil {
			j.answered = make(chan struct{})
		}
		answered := j.answered
		w.mu.Unlock()

		receipt, err := j.ask(ctx, &protocol.Report{Call: request})
		switch result := receipt.Result; {
		case err != nil:
			return plugin.ToolResult{}, fmt.Errorf("cannot call %s: %w", name, err)
		case result != nil && result.Unknown:
			return plugin.ToolResult{}, &events.Failure{Kind: events.KindLost, Message: "the outcome of its call to " + name + " is unknown"}
		case result != nil:
			return plugin.ToolResult{Content: result.Content, IsError: result.IsError}, nil
		}
		select {
		case <-answered:
		case <-time.After(protocol.BeatEvery):
		case <-ctx.Done():
			return plugin.ToolResult{}, ctx.Err()
		}
	}
}

// onAnswered wakes the job's capability calls, for each to ask whether the news is its own.
func (j *Job) onAnswered() {
	if j.answered != nil {
		close(j.answered)
		j.answered = nil
	}
}

// EmitEvent adds an event of the plugin's own to the job's session.
func (j *Job) EmitEvent(ctx context.Context, name string, data jsontext.Value) error {
	_, err := j.ask(ctx, &protocol.Report{Emit: &protocol.Emitted{Name: name, Data: jsontext.Value(j.Redact(cmp.Or(string(data), "null")))}})
	return err
}

// Provided returns one capability of a provider as the tool that ToolHandler serves it as.
func Provided(provider plugin.Provider, name string, idempotent bool) plugin.Toolset {
	return &provided{provider, []plugin.ToolInfo{{Name: name, Idempotent: idempotent}}}
}

type provided struct {
	provider plugin.Provider
	infos    []plugin.ToolInfo
}

func (p *provided) Tools() []plugin.ToolInfo { return p.infos }

func (p *provided) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	return p.provider.Provide(ctx, call)
}
