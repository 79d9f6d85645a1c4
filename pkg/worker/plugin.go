package worker

import (
	"context"
	"slices"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Plugin is a Go function that is ready to be served: by Run, or through its Factory.
type Plugin struct {
	manifest   plugin.Manifest
	defaults   plugin.Defaults
	idempotent bool
	probe      probeFunc
	// init makes an instance of that name.
	init func(name string) (plugin.Plugin, error)
}

func newPlugin(kind plugin.Kind, name, summary string, options []Option) *Plugin {
	p := &Plugin{
		manifest: plugin.Manifest{Name: name, Version: "1", Kind: kind, Summary: summary},
		defaults: plugin.Defaults{Timeout: time.Minute, Retries: 2},
	}
	for _, option := range options {
		option(p)
	}
	return p
}

// Observer makes an observer of a function. It gets the events of those types, a batch at a time and at
// least once, with each session's in order. After an error the batch comes again.
// The name holds its place in the log, and a new one starts at the beginning.
func Observer(name string, types []events.Type, observe func(context.Context, []events.Record) error, options ...Option) *Plugin {
	p := newPlugin(plugin.KindObserver, name, "", options)
	p.manifest.Subscribes = slices.Clone(types)
	p.init = func(string) (plugin.Plugin, error) { return observerFunc(observe), nil }
	return p
}

type observerFunc func(context.Context, []events.Record) error

func (f observerFunc) Observe(ctx context.Context, batch []events.Record) error { return f(ctx, batch) }

// Factory returns the plugin for a binary built with package cli, whose config can then use it by name.
// The options become the defaults of the config's keys.
func (p *Plugin) Factory() plugin.Factory {
	factory := plugin.Define(p.manifest, func(env plugin.Env, _ struct{}) (plugin.Plugin, error) {
		if err := p.check(); err != nil {
			return nil, err
		}
		return p.init(env.Name)
	})
	factory.Defaults = &p.defaults
	return factory
}

func (p *Plugin) check() error {
	if d := p.defaults; d.Timeout <= 0 || d.Retries < 0 || d.Concurrency < 0 || !(d.RateLimit >= 0) {
		return protocol.Errorf(protocol.CodeInvalid, "its timeout must be positive, and its retries, concurrency and rate limit not negative")
	}
	return nil
}

// Option adjusts a Plugin.
type Option func(*Plugin)

// Idempotent declares that running a call twice is harmless. Only such calls are retried.
// Without it a call runs at most once, and one that is cut short has an unknown outcome.
func Idempotent() Option { return func(p *Plugin) { p.idempotent = true } }

// Timeout bounds one attempt, or one batch of events. The default is a minute.
func Timeout(d time.Duration) Option { return func(p *Plugin) { p.defaults.Timeout = d } }

// Retries sets the number of further attempts at an idempotent call after a retryable failure. The default is 2.
func Retries(n int) Option { return func(p *Plugin) { p.defaults.Retries = n } }

// Concurrency sets the most calls at once in this process. The default is no limit.
func Concurrency(n int) Option { return func(p *Plugin) { p.defaults.Concurrency = n } }

// RateLimit sets the most calls per second in this process. The default is no limit.
func RateLimit(perSecond float64) Option { return func(p *Plugin) { p.defaults.RateLimit = perSecond } }

// Requires declares the capabilities that the function may pass to CallCapability.
func Requires(capabilities ...string) Option {
	return func(p *Plugin) { p.manifest.Requires = append(p.manifest.Requires, capabilities...) }
}

// Version sets the version that is announced, and logged with the agents that use the plugin. The default is "1".
func Version(version string) Option { return func(p *Plugin) { p.manifest.Version = version } }

// Since starts a new observer at a time. It does not move one that already has a place in the log.
func Since(t time.Time) Option { return func(p *Plugin) { p.defaults.Since = t } }
