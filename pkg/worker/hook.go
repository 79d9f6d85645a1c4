package worker

import (
	"context"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Hook makes a hook of a function, which is consulted at those points. It need not be pure, since its
// answers are logged, but it may be asked the same thing twice. An error fails safe, as plugin.Hook describes.
func Hook(name string, points []events.Point, advise func(context.Context, *plugin.Turn) (events.Advice, error), options ...Option) *Plugin {
	p := newPlugin(plugin.KindHook, name, "", options)
	p.manifest.InWorker, p.manifest.Points = true, slices.Clone(points)
	p.init = func(string) (plugin.Plugin, error) { return hookFunc(advise), nil }
	return p
}

// Strategy makes a strategy of a function, on the same terms as Hook. An error fails the turn.
func Strategy(name string, next func(context.Context, *plugin.Turn) (plugin.Step, error), options ...Option) *Plugin {
	p := newPlugin(plugin.KindStrategy, name, "", options)
	p.manifest.InWorker = true
	p.init = func(string) (plugin.Plugin, error) { return strategyFunc(next), nil }
	return p
}

type hookFunc func(context.Context, *plugin.Turn) (events.Advice, error)

func (f hookFunc) Advise(ctx context.Context, turn *plugin.Turn) (events.Advice, error) {
	return f(ctx, turn)
}

type strategyFunc func(context.Context, *plugin.Turn) (plugin.Step, error)

func (f strategyFunc) Next(ctx context.Context, turn *plugin.Turn) (plugin.Step, error) {
	return f(ctx, turn)
}
