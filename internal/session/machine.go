package session

import (
	"encoding/json/jsontext"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/pkg/plugin"
)

// Machine makes decisions. It builds what it needs from each session's logged definition,
// so it has no config of its own. It is safe for concurrent use on different states.
type Machine struct {
	factories *registry.Registry
	plugins   *lru.Cache[string, plugin.Plugin]
}

// NewMachine returns a machine that takes its pure strategies and hooks from factories.
func NewMachine(factories *registry.Registry) *Machine {
	plugins, _ := lru.New[string, plugin.Plugin](4096) // it fails only on a size below 1
	return &Machine{factories, plugins}
}

// callPure calls a pure plugin that implements P. A broken one fails its own turn and nothing else.
func (m *Machine) callPure[P, A any](use string, settings jsontext.Value, call func(P) (A, error)) (answer A, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	key := use + string(settings)
	instance, made := m.plugins.Get(key)
	if !made {
		factory, ok := m.factories.Lookup(use)
		if !ok || !factory.Manifest.Pure() {
			return answer, fmt.Errorf("this kernel has no pure plugin %q", use)
		}
		if instance, err = factory.New(plugin.Env{Name: use}, settings); err != nil {
			return answer, err
		}
		m.plugins.Add(key, instance)
	}
	return call(instance.(P))
}
