// Package host runs the plugins of a config through their lifecycle: init, start, stop and dispose.
// The last two undo the first two in reverse order. A plugin's panic becomes an error, and no error
// holds a secret.
package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/secret"
	"github.com/reel/reel/pkg/plugin"
)

// Options says which plugins a host runs, and what it gives them. Each field may be left out.
type Options struct {
	Log *slog.Logger
	// Want picks the plugins that this process runs. The default is all.
	Want func(*config.Plugin) bool
	// LookupEnv reads a variable. The default is os.LookupEnv.
	LookupEnv func(string) (string, bool)
	// Secrets is given every secret that the plugins are.
	Secrets *secret.Set
	// OnStart is told how each try at starting an instance went. Its calls may overlap.
	OnStart func(*Instance, error)
}

// Host holds the instances of one config. It is safe for concurrent use.
type Host struct {
	opts      Options
	instances []*Instance

	// lifecycle is held through Start and Close.
	lifecycle sync.Mutex
	closed    bool
}

// Init makes an instance of each wanted plugin. If any fails, it disposes of the others and
// returns every fault, each a *config.Error.
func Init(cfg *config.Config, opts Options) (*Host, error) {
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	if opts.LookupEnv == nil {
		opts.LookupEnv = os.LookupEnv
	}
	if opts.Secrets == nil {
		opts.Secrets = new(secret.Set)
	}
	ordered, err := startOrder(cfg.Plugins)
	if err := errors.Join(checkRequirements(cfg), err); err != nil {
		return nil, err
	}
	h := &Host{opts: opts}
	var faults []error
	for _, p := range ordered {
		if opts.Want == nil || opts.Want(p) {
			faults = append(faults, h.init(p))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, errors.Join(err, h.Close(context.Background()))
	}
	return h, nil
}

// Instances lists the instances in the order in which they start.
func (h *Host) Instances() []*Instance { return slices.Clone(h.instances) }

// Start starts each instance after those that it requires, and otherwise by priority. One that
// fails or is slow holds back only those that require it, and calling Start again tries just these.
func (h *Host) Start(ctx context.Context) error {
	h.lifecycle.Lock()
	defer h.lifecycle.Unlock()
	if h.closed {
		return errors.New("the plugins have been closed")
	}
	var tries []*try
	for _, instance := range h.instances {
		if instance.started {
			continue
		}
		t, earlier := &try{instance: instance, done: make(chan struct{})}, tries
		tries = append(tries, t)
		go func() {
			defer close(t.done)
			t.err = h.start(ctx, instance, earlier)
			if instance.started = t.err == nil; h.opts.OnStart != nil {
				h.opts.OnStart(instance, t.err)
			}
		}()
		select {
		case <-t.done:
		case <-time.After(headStart):
		}
	}
	var failures []error
	for _, t := range tries {
		failures = append(failures, t.wait())
	}
	return errors.Join(failures...)
}

const (
	// headStart is how long a plugin that is still starting holds back those that do not require it.
	headStart = time.Second
	// startLimit ends a start that hangs, so that it can be tried again.
	startLimit = 5 * time.Minute
)

// try is one attempt at starting an instance.
type try struct {
	instance *Instance
	done     chan struct{}
	err      error
}

func (t *try) wait() error {
	<-t.done
	return t.err
}

func (h *Host) start(ctx context.Context, instance *Instance, earlier []*try) error {
	return h.step(instance, "start", func() error {
		for _, other := range earlier {
			if needs(instance.Config, other.instance.Config) && other.wait() != nil {
				return fmt.Errorf("it requires %s, which did not start", other.instance.Config.Name)
			}
		}
		ctx, cancel := context.WithTimeout(ctx, startLimit)
		defer cancel()
		if starter, ok := instance.Plugin.(plugin.Starter); ok {
			return starter.Start(ctx)
		}
		return nil
	})
}

// Close stops the instances that started, and then disposes of all. Calling it again does nothing.
func (h *Host) Close(ctx context.Context) error {
	h.lifecycle.Lock()
	defer h.lifecycle.Unlock()
	if h.closed {
		return nil
	}
	h.closed = true
	var failures []error
	for _, instance := range slices.Backward(h.instances) {
		if stopper, ok := instance.Plugin.(plugin.Stopper); ok && instance.started {
			failures = append(failures, h.step(instance, "stop", func() error { return stopper.Stop(ctx) }))
		}
	}
	for _, instance := range slices.Backward(h.instances) {
		if disposer, ok := instance.Plugin.(plugin.Disposer); ok {
			failures = append(failures, h.step(instance, "dispose", disposer.Dispose))
		}
	}
	return errors.Join(failures...)
}

// step runs one step of an instance's lifecycle, and names both in its error.
func (h *Host) step(instance *Instance, name string, run func() error) error {
	err := h.guard(instance.Config, name, run)
	if err == nil {
		return nil
	}
	return &redactedError{h.opts.Secrets.Redact(fmt.Sprintf("plugin %s failed to %s: %v", instance.Config.Name, name, err)), err}
}

// redactedError keeps its cause for errors.Is, but not the cause's words.
type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }
