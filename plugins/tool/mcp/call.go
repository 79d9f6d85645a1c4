package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

func (t *toolset) Call(ctx context.Context, call plugin.ToolCall) (plugin.ToolResult, error) {
	// A call that finds its link broken, and so never reaches the server, gets one more link.
	for lastTry := false; ; lastTry = true {
		l, err := t.acquire(ctx)
		if err != nil {
			return plugin.ToolResult{}, err
		}
		name, offered := t.catalog.Load().original[call.Tool]
		if !offered {
			return plugin.ToolResult{Content: fmt.Sprintf("the server no longer offers the tool %q", call.Tool), IsError: true}, nil
		}
		followed, d := follow(ctx)
		result, err := l.session.CallTool(followed, &sdk.CallToolParams{Name: name, Arguments: call.Arguments, Meta: meta(call)})
		if err == nil {
			return render(result)
		}
		if d.broke(err) {
			l.lose(err)
			if d.notRun() && d.refused() == nil && !lastTry {
				continue
			}
		}
		if report, ok := errorResult(err); ok {
			return plugin.ToolResult{Content: report, IsError: true}, nil
		}
		return plugin.ToolResult{}, d.failure(ctx, err)
	}
}

// acquire returns a live link. If the server was just lost, it waits for one attempt to reconnect.
func (t *toolset) acquire(ctx context.Context) (*link, error) {
	for {
		s := t.state.Load()
		if s.down != nil {
			return nil, &events.Failure{
				Kind: events.KindNetwork, Message: s.down.Error(), NotRun: true,
				Retryable: true, RetryAfter: events.Duration(max(0, time.Until(s.retry))),
			}
		}
		if s.link.alive.Err() == nil {
			return s.link, nil
		}
		select {
		case <-s.over:
		case <-ctx.Done():
			return nil, new(delivery).failure(ctx, fmt.Errorf("the MCP server is still restarting: %w", ctx.Err()))
		}
	}
}

func meta(call plugin.ToolCall) sdk.Meta {
	m := sdk.Meta{"reel/idempotency-key": call.Key}
	if call.Traceparent != "" {
		m["traceparent"] = call.Traceparent
	}
	return m
}

// errorResult words an error that is the server's answer, and not the lack of one.
func errorResult(err error) (report string, ok bool) {
	if answer := serverError(err); answer != nil {
		return strings.TrimSpace(fmt.Sprintf("MCP error %d: %s\n%s", answer.Code, answer.Message, answer.Data)), true
	}
	// The SDK has no type for this error.
	if strings.Contains(err.Error(), "unrecognized content type") {
		return "the tool ran, but its answer cannot be read: " + err.Error(), true
	}
	return "", false
}
