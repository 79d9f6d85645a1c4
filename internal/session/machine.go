package session

import (
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/schema"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Machine makes decisions. It builds what it needs from each session's logged definition,
// so it has no config of its own. It is safe for concurrent use on different states.
type Machine struct {
	factories  *registry.Registry
	schemas    *lru.Cache[string, *schema.Schema]
	strategies *lru.Cache[string, plugin.Strategy]
}

// NewMachine returns a machine that takes its strategies from factories.
func NewMachine(factories *registry.Registry) *Machine {
	const size = 4096
	schemas, _ := lru.New[string, *schema.Schema](size) // fails only on a size below 1
	strategies, _ := lru.New[string, plugin.Strategy](size)
	return &Machine{factories, schemas, strategies}
}

func (m *Machine) schema(tool *events.Tool) (*schema.Schema, error) {
	return cached(m.schemas, string(tool.Parameters), func() (*schema.Schema, error) {
		return schema.Compile(tool.Parameters)
	})
}

func (m *Machine) strategy(spec events.Strategy) (plugin.Strategy, error) {
	return cached(m.strategies, spec.Use+string(spec.Settings), func() (plugin.Strategy, error) {
		factory, ok := m.factories.Lookup(spec.Use)
		if !ok || factory.Manifest.Kind != plugin.KindStrategy {
			return nil, fmt.Errorf("this kernel has no strategy %q", spec.Use)
		}
		// No clock, randomness or logger: a strategy gets what it may know from the turn.
		instance, err := factory.New(plugin.Env{Name: spec.Use}, spec.Settings)
		if err != nil {
			return nil, err
		}
		return instance.(plugin.Strategy), nil
	})
}

func cached[T any](cache *lru.Cache[string, T], key string, build func() (T, error)) (T, error) {
	if value, ok := cache.Get(key); ok {
		return value, nil
	}
	value, err := build()
	if err == nil {
		cache.Add(key, value)
	}
	return value, err
}
