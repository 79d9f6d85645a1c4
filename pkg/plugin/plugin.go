// Package plugin holds the contracts that plugin authors implement. Built-ins use the same ones.
//
// A Factory is registered under its manifest's name, and makes one instance for each entry of
// the config that uses it. An instance lives through init (the factory's New), start, stop and
// dispose; the last three are optional interfaces. Init checks settings and makes no network
// call, so that a config can be checked anywhere. Instances are called from many goroutines.
package plugin

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/reel/reel/pkg/events"
)

// Kind says which contract a plugin implements.
type Kind string

// The kinds of plugin.
const (
	KindModel      Kind = "model"      // implements Model
	KindTool       Kind = "tool"       // implements Tool
	KindStrategy   Kind = "strategy"   // implements Strategy
	KindHook       Kind = "hook"       // implements Hook
	KindMemory     Kind = "memory"     // implements Memory
	KindCapability Kind = "capability" // implements Provider, and nothing else
	KindObserver   Kind = "observer"   // implements Observer, and nothing else
)

// Kinds lists every kind.
var Kinds = []Kind{KindModel, KindTool, KindStrategy, KindHook, KindMemory, KindCapability, KindObserver}

// Manifest describes a factory.
type Manifest struct {
	// Name is what a config's "use" says.
	Name    string `json:"name"`
	Version string `json:"version"`
	Kind    Kind   `json:"kind"`
	// Summary is one line for "reel plugins".
	Summary string `json:"summary,omitzero"`
	// Provides and Requires name capabilities. A plugin starts after those that it requires.
	Provides []string `json:"provides,omitempty"`
	Requires []string `json:"requires,omitempty"`
	// Idempotent lists those of Provides that are harmless to run twice.
	Idempotent []string `json:"idempotent,omitempty"`
	// Subscribes lists the event types that it wants: core types, a plugin's own such as "billing.charged", or "*".
	Subscribes []events.Type `json:"subscribes,omitempty"`
	// Erases says that it removes its copy of a session when it observes the tombstone. An erasure then waits for it.
	Erases bool `json:"erases,omitzero"`
	// Points lists where a hook is consulted.
	Points []events.Point `json:"points,omitempty"`
	// InWorker says that a strategy or hook is not pure. Each consultation is then a logged call to a worker.
	InWorker bool `json:"in_worker,omitzero"`
	// Priority orders plugins that do not depend on each other: higher starts first.
	Priority int `json:"priority,omitzero"`
	// Schema is the JSON Schema of its settings. A property marked writeOnly is a secret.
	Schema jsontext.Value `json:"config_schema,omitzero"`
}

// Pure reports whether the plugin runs in the kernel.
func (m *Manifest) Pure() bool { return (m.Kind == KindStrategy || m.Kind == KindHook) && !m.InWorker }

// Plugin is an instance. It implements the contract of its manifest's kind.
type Plugin any

// Factory makes instances of one plugin.
type Factory struct {
	Manifest Manifest
	// Dir is the absolute folder of a plugin directory, and empty for a plugin that is compiled in.
	Dir string
	// Settings is the Go type that Define derives Manifest.Schema from, when that is first needed.
	Settings reflect.Type
	// Defaults, if set, replaces the defaults that plugins of its kind have.
	Defaults *Defaults
	// Instance is the Go type of its instances, if Define was told. It shows what they are without making one.
	Instance reflect.Type
	// New is init: it makes an instance from its settings, a JSON object.
	New func(env Env, settings jsontext.Value) (Plugin, error)
	// Render, for models, rebuilds the exact body of a recorded request. It needs no instance.
	Render func(sent events.Sent, context events.Context) ([]byte, error)
}

// Defaults holds values for the config keys of the same names.
type Defaults struct {
	Timeout              time.Duration
	Retries, Concurrency int
	// RateLimit is in calls per second.
	RateLimit float64
	Since     time.Time
}

// Define makes a factory whose settings are a struct S. Fields take their names from json tags and
// are required unless tagged omitzero or omitempty. A jsonschema tag describes a field, and
// `secret:"true"` keeps its value out of logs and output.
func Define[S, P any](manifest Manifest, init func(Env, S) (P, error)) Factory {
	return Factory{
		Manifest: manifest,
		Settings: reflect.TypeFor[S](),
		Instance: reflect.TypeFor[P](),
		New: func(env Env, raw jsontext.Value) (Plugin, error) {
			var settings S
			if len(raw) > 0 {
				if err := json.Unmarshal(raw, &settings, json.RejectUnknownMembers(true)); err != nil {
					return nil, err
				}
			}
			return init(env, settings)
		},
	}
}

// SettingError is an init error that names the setting at fault, so that it is reported with its line.
type SettingError struct {
	Key     string
	Problem string
}

func (e *SettingError) Error() string { return fmt.Sprintf("%s: %s", e.Key, e.Problem) }

// Env is all that an instance is given besides its settings.
type Env struct {
	// Name is the instance's name in the config.
	Name string
	// Dir is the absolute folder of the file that configured it. Relative paths start there.
	Dir string
	Log *slog.Logger
	Now func() time.Time
	// Rand is safe for concurrent use.
	Rand *rand.Rand
	// Secret reads a variable from the environment, such as a provider's usual key,
	// and keeps its value out of the log from then on.
	Secret func(variable string) string
	// Capabilities holds those that the manifest Requires, and no others.
	Capabilities map[string]Capability
	Emit         Emitter
}

// Starter is a plugin that connects or spawns something before its first call.
type Starter interface {
	// Start's context bounds the start alone. If Start fails it may be called again later.
	Start(ctx context.Context) error
}

// Stopper is a plugin that undoes its Start. Stop comes after the last call has returned.
type Stopper interface {
	Stop(ctx context.Context) error
}

// Disposer is a plugin that undoes its init. Dispose comes last, whether or not it ever started.
type Disposer interface {
	Dispose() error
}
