package plugindir

import (
	"context"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// hook is an instance as a plugin.Hook.
type hook struct{ *instance }

func (h hook) Advise(ctx context.Context, turn *plugin.Turn) (events.Advice, error) {
	return h.query[events.Advice](ctx, methodAdvise, turn, nil)
}

// strategy is an instance as a plugin.Strategy.
type strategy struct{ *instance }

func (s strategy) Next(ctx context.Context, turn *plugin.Turn) (plugin.Step, error) {
	return s.query[plugin.Step](ctx, methodNext, turn, nil)
}
