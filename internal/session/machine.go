package session

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/schema"
)

// Machine makes decisions. It builds what it needs from each session's logged definition,
// so it has no config of its own. It is safe for concurrent use on different states.
type Machine struct {
	factories *registry.Registry
	schemas   *lru.Cache[string, *schema.Schema]
	plugins   *lru.Cache[string, plugin.Plugin]
}

// NewMachine returns a machine that takes its pure strategies and hooks from factories.
func NewMachine(factories *registry.Registry) *Machine {
	const size = 4096
	schemas, _ := lru.New[string, *schema.Schema](size) // fails only on a size below 1
	plugins, _ := lru.New[string, plugin.Plugin](size)
	return &Machine{factories, schemas, plugins}
}

func (m *Machine) schema(tool *events.Tool) (*schema.Schema, error) {
	return cached(m.schemas, string(tool.Parameters), func() (*schema.Schema, error) {
		return schema.Compile(tool.Parameters)
	})
}

// callPure calls a pure plugin that implements P. A broken one fails its own turn and nothing else.
func callPure[P, A any](m *Machine, use string, settings jsontext.Value, call func(P) (A, error)) (answer A, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	instance, err := cached(m.plugins, use+string(settings), func() (plugin.Plugin, error) {
		factory, ok := m.factories.Lookup(use)
		if !ok || !factory.Manifest.Pure() {
			return nil, fmt.Errorf("this kernel has no pure plugin %q", use)
		}
		return factory.New(plugin.Env{Name: use}, settings)
	})
	if err != nil {
		return answer, err
	}
	return call(instance.(P))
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
