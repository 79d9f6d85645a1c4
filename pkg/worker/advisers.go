package worker

import (
	"cmp"
	"context"
	"encoding/json/v2"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// On the wire, a hook or strategy is an idempotent tool of its own name: the arguments
// are a plugin.Turn, and the result's content is its answer as JSON.

// WithHook returns the service, set to announce and consult a hook.
func (s Service) WithHook(hook plugin.Hook, points []events.Point) Service {
	plain := s.Offer
	s.Offer = func() (offer protocol.Offer) {
		offer = plain()
		offer.Points = points
		return offer
	}
	return s.WithTools(Provided(adviser[events.Advice](hook.Advise), s.Name, true))
}

// WithStrategy returns the service, set to consult a strategy.
func (s Service) WithStrategy(strategy plugin.Strategy) Service {
	return s.WithTools(Provided(adviser[plugin.Step](strategy.Next), s.Name, true))
}

type adviser[A any] func(context.Context, *plugin.Turn) (A, error)

func (ask adviser[A]) Provide(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	var turn plugin.Turn
	if err := json.Unmarshal(call.Arguments, &turn); err != nil {
		return plugin.ToolResult{}, err
	}
	answer, err := ask(ctx, &turn)
	if err != nil {
		return plugin.ToolResult{}, err
	}
	content, err := json.Marshal(answer, json.Deterministic(true))
	return plugin.ToolResult{Content: string(content)}, err
}

// probe reports what a tool can find out about a call, which does not run.
func probe(ctx context.Context, job *Job, tool plugin.Toolset, call plugin.ToolCall) *protocol.Report {
	var finding plugin.Finding
	run, err := job.Invoke(ctx, func(ctx context.Context) (err error) {
		if prober, ok := tool.(plugin.Prober); ok {
			finding, err = prober.Probe(ctx, call)
		}
		return err
	})
	finding.Result = job.Redact(finding.Result)
	content, encodeErr := json.Marshal(finding)
	if err := cmp.Or(err, encodeErr); err != nil {
		return job.Fail(err, run)
	}
	return &protocol.Report{Result: &events.ToolResult{Content: string(content), Run: run}}
}
