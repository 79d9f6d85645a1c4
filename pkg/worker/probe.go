package worker

import (
	"context"

	"github.com/reel/reel/pkg/plugin"
)

// Probe gives a Func a way to find out what became of a call whose outcome is unknown, as plugin.Prober describes.
func Probe(find func(context.Context, plugin.ToolCall) (plugin.Finding, error)) Option {
	return func(p *Plugin) { p.probe = find }
}

type probeFunc func(context.Context, plugin.ToolCall) (plugin.Finding, error)

func (f probeFunc) CanProbe() bool { return f != nil }

func (f probeFunc) Probe(ctx context.Context, call plugin.ToolCall) (plugin.Finding, error) {
	if f == nil { // the call was made under a version that had one
		return plugin.Finding{}, nil
	}
	return f(ctx, call)
}

// probed is a function as a tool and a plugin.Prober.
type probed struct {
	*provided
	probeFunc
}
