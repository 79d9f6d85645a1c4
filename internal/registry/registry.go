// Package registry maps the names that a config uses to plugin factories.
package registry

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/schema"
)

// NamePattern is what the name of a factory, a plugin or an agent must match.
const NamePattern = `^[a-zA-Z0-9_-]{1,64}$`

var validName = regexp.MustCompile(NamePattern)

// CheckName refuses a name that does not match NamePattern.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the name %.80q is not allowed: use 1 to 64 letters, digits, '-' or '_'", name)
	}
	return nil
}

// Registry is a fixed set of factories. It is safe for concurrent use.
type Registry struct {
	entries map[string]entry
}

type entry struct {
	factory  plugin.Factory
	settings func() (*Settings, error)
}

// New registers factories. It refuses two of one name, and a manifest that is not valid.
func New(factories ...plugin.Factory) (*Registry, error) {
	r := &Registry{entries: make(map[string]entry, len(factories))}
	for _, factory := range factories {
		name := factory.Manifest.Name
		if _, taken := r.entries[name]; taken {
			return nil, fmt.Errorf("plugin %q is registered twice", name)
		}
		if fault := Check(factory); fault != nil {
			return nil, fmt.Errorf("cannot register plugin %q: %s", name, fault.Problem)
		}
		r.entries[name] = entry{factory, sync.OnceValues(func() (*Settings, error) { return settingsOf(factory) })}
	}
	return r, nil
}

// With returns a registry that has these factories too.
func (r *Registry) With(factories ...plugin.Factory) (*Registry, error) {
	if len(factories) == 0 {
		return r, nil
	}
	all := slices.Clone(factories)
	for _, e := range r.entries {
		all = append(all, e.factory)
	}
	return New(all...)
}

// Lookup returns the factory of that name, as it was registered.
func (r *Registry) Lookup(name string) (plugin.Factory, bool) {
	e, ok := r.entries[name]
	return e.factory, ok
}

// Names lists the factories' names in order.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.entries)) }

// Manifests lists the manifests by name, each with the schema of its settings.
func (r *Registry) Manifests() []plugin.Manifest {
	manifests := make([]plugin.Manifest, 0, len(r.entries))
	for _, name := range r.Names() {
		manifest := r.entries[name].factory.Manifest
		// A schema that cannot be derived is reported to the config that uses the plugin.
		if settings, err := r.Settings(name); err == nil && len(manifest.Schema) == 0 {
			manifest.Schema, _ = json.Marshal(settings.Shape)
		}
		manifests = append(manifests, manifest)
	}
	return manifests
}

// Settings describes the settings that a factory takes. It must not be changed.
type Settings struct {
	// Shape is the schema as a tree that can be walked.
	Shape *jsonschema.Schema
	// Checker is set if the schema was written by hand, and so may say more than names and types.
	Checker *schema.Schema
}

// Settings describes the named factory's settings. The work is done on first use.
func (r *Registry) Settings(name string) (*Settings, error) {
	e, ok := r.entries[name]
	if !ok {
		return nil, fmt.Errorf("there is no plugin %.80q%s", name, suggest.Hint(name, r.Names()))
	}
	settings, err := e.settings()
	if err != nil {
		return nil, fmt.Errorf("plugin %q has no usable schema for its settings: %w", name, err)
	}
	return settings, nil
}

func settingsOf(factory plugin.Factory) (*Settings, error) {
	if written := factory.Manifest.Schema; len(written) > 0 {
		checker, err := schema.Compile(written)
		if err != nil {
			return nil, err
		}
		settings := &Settings{Checker: checker}
		return settings, json.Unmarshal(written, &settings.Shape)
	}
	if factory.Settings == nil {
		factory.Settings = reflect.TypeFor[struct{}]()
	}
	shape, err := schema.Derive(factory.Settings)
	return &Settings{Shape: shape}, err
}

// Check returns the first fault in a factory, at its key in the manifest, or nil.
func Check(factory plugin.Factory) *plugin.SettingError {
	manifest := factory.Manifest
	fault := func(key, format string, args ...any) *plugin.SettingError {
		return &plugin.SettingError{Key: key, Problem: fmt.Sprintf(format, args...)}
	}
	if err := CheckName(manifest.Name); err != nil {
		return fault("name", "%v", err)
	}
	var kinds []string
	for _, kind := range plugin.Kinds {
		kinds = append(kinds, string(kind))
	}
	switch kind := string(manifest.Kind); {
	case !slices.Contains(kinds, kind):
		return fault("kind", "kind %q is unknown%s", kind, suggest.Hint(kind, kinds))
	case manifest.Version == "":
		return fault("version", "its manifest has no version")
	case factory.New == nil:
		return fault("", "its factory has no New")
	case manifest.Kind == plugin.KindHook && len(manifest.Points) == 0,
		slices.ContainsFunc(manifest.Points, func(p events.Point) bool { return !slices.Contains(events.Points, p) }):
		return fault("points", "its manifest must list its points, from %v", events.Points)
	case manifest.Pure() && len(manifest.Provides)+len(manifest.Requires)+len(manifest.Subscribes) > 0:
		return fault("in_worker", "it is pure, so it can use neither capabilities nor events")
	case manifest.Kind == plugin.KindCapability && len(manifest.Provides) == 0:
		return fault("provides", "its manifest provides no capability")
	case manifest.Kind == plugin.KindObserver && len(manifest.Subscribes) == 0:
		return fault("subscribes", "its manifest subscribes to no event")
	case len(manifest.Schema) > 0 && !manifest.Schema.IsValid():
		return fault("config_schema", "its config schema is not JSON")
	}
	for i, capabilities := range [][]string{manifest.Provides, manifest.Requires} {
		for _, capability := range capabilities {
			if err := CheckName(capability); err != nil {
				return fault([]string{"provides", "requires"}[i], "its manifest has a capability with no name that can be used: %v", err)
			}
		}
	}
	for _, capability := range manifest.Idempotent {
		if !slices.Contains(manifest.Provides, capability) {
			return fault("idempotent", "it does not provide the capability %.80q%s", capability, suggest.Hint(capability, manifest.Provides))
		}
	}
	if err := protocol.CheckSubscriptions(manifest.Subscribes); err != nil {
		return fault("subscribes", "%v", err)
	}
	return nil
}
