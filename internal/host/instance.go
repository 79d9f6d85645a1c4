package host

import (
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/reel/reel/internal/channel"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/plugin"
)

// Instance is a plugin that has been through init.
type Instance struct {
	Config *config.Plugin
	Plugin plugin.Plugin
	// Fingerprint is equal only for the same factory, folder and resolved settings, including the
	// variables that init read through Env.Secret. It derives from secrets, so keep it out of the log.
	Fingerprint [sha256.Size]byte

	started bool
}

// init adds an instance of p to the host. One that is then found at fault stays, to be disposed of.
func (h *Host) init(p *config.Plugin) error {
	settings, err := p.Resolve(h.opts.LookupEnv, h.opts.Secrets)
	if err != nil {
		return err
	}
	instance := &Instance{Config: p}
	variables := &secretReader{opts: &h.opts, read: map[string]string{}}
	env := plugin.Env{
		Name: p.Name, Dir: p.Dir, Log: h.opts.Log.With("plugin", p.Name),
		Now: time.Now, Rand: rand.New(sharedSource{}), Secret: variables.get,
		Capabilities: map[string]plugin.Capability{}, Emit: channel.Emit,
	}
	for _, name := range p.Factory.Manifest.Requires {
		env.Capabilities[name] = channel.Capability(name)
	}
	err = h.guard(p, "init", func() (err error) {
		instance.Plugin, err = p.Factory.New(env, settings.Clone())
		return err
	})
	if err == nil {
		instance.Fingerprint = fingerprint(p, settings, variables.snapshot())
		h.instances = append(h.instances, instance)
		err = checkContract(p.Factory.Manifest, instance.Plugin)
	}
	if err != nil {
		fault := p.Blame(err)
		fault.Problem = h.opts.Secrets.Redact(fault.Problem)
		return fault
	}
	return p.CheckInstance(instance.Plugin)
}

// guard runs a plugin's code, turning a panic into an error.
func (h *Host) guard(p *config.Plugin, step string, run func() error) (err error) {
	defer func(began time.Time) {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in %s: %v", step, cause)
			h.opts.Log.Debug("plugin panicked", "plugin", p.Name, "stack", string(debug.Stack()))
		}
		h.opts.Log.Debug("plugin "+step, "plugin", p.Name, "duration", time.Since(began), "ok", err == nil)
	}(time.Now())
	return run()
}

func checkContract(manifest plugin.Manifest, instance plugin.Plugin) error {
	if _, ok := instance.(plugin.Provider); !ok && len(manifest.Provides) > 0 {
		return fmt.Errorf("its manifest provides capabilities, but %T is no plugin.Provider", instance)
	}
	if _, ok := instance.(plugin.Observer); !ok && len(manifest.Subscribes) > 0 {
		return fmt.Errorf("its manifest subscribes to events, but %T is no plugin.Observer", instance)
	}
	kind, ok := manifest.Kind, true
	switch kind {
	case plugin.KindModel:
		_, ok = instance.(plugin.Model)
	case plugin.KindTool:
		_, ok = instance.(plugin.Tool)
	case plugin.KindStrategy:
		_, ok = instance.(plugin.Strategy)
	case plugin.KindHook:
		_, ok = instance.(plugin.Hook)
	case plugin.KindMemory:
		_, ok = instance.(plugin.Memory)
	}
	if !ok {
		return fmt.Errorf("its manifest says that it is a %s, but %T does not implement that contract", kind, instance)
	}
	return nil
}

func fingerprint(p *config.Plugin, settings jsontext.Value, variables map[string]string) [sha256.Size]byte {
	manifest := p.Factory.Manifest
	text := fmt.Appendf(nil, "%q %q %q %q %d %d %d %v %t %q %q %q",
		manifest.Name, manifest.Version, p.Factory.Dir, p.Dir, p.Timeout, p.Retries, p.Concurrency, p.RateLimit,
		p.Idempotent, p.Description, p.Parameters, settings)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text = fmt.Appendf(text, " %q=%q", name, variables[name])
	}
	return sha256.Sum256(text)
}

// secretReader is one instance's Env.Secret.
type secretReader struct {
	opts *Options
	mu   sync.Mutex
	read map[string]string
}

func (r *secretReader) get(variable string) string {
	value, _ := r.opts.LookupEnv(variable)
	r.opts.Secrets.Add(value)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read[variable] = value
	return value
}

func (r *secretReader) snapshot() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.read)
}

// sharedSource is the runtime's generator, which is safe for concurrent use.
type sharedSource struct{}

func (sharedSource) Uint64() uint64 { return rand.Uint64() }
