// Package direct asks a config's models outside any session, for comparing their answers with recorded ones.
// It starts no tool, and logs nothing.
package direct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/host"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

// Models is the started model plugins of one config.
type Models struct {
	*host.Host
}

// Open starts a config's models.
func Open(ctx context.Context, cfg *config.Config, opts host.Options) (*Models, error) {
	opts.Want = func(p *config.Plugin) bool { return p.Factory.Manifest.Kind == plugin.KindModel }
	h, err := host.Init(cfg, opts)
	if err != nil {
		return nil, err
	}
	if err := h.Start(ctx); err != nil {
		return nil, errors.Join(err, h.Close(ctx))
	}
	return &Models{h}, nil
}

func (m *Models) find(name string) *host.Instance {
	for _, instance := range m.Instances() {
		if instance.Config.Name == name {
			return instance
		}
	}
	return nil
}

// Price returns a model's price, or nil.
func (m *Models) Price(name string) *events.Price {
	if instance := m.find(name); instance != nil {
		return instance.Config.Price
	}
	return nil
}

// Unpriced names a model that has no price, or returns "".
func (m *Models) Unpriced() string {
	for _, instance := range m.Instances() {
		if instance.Config.Price == nil {
			return instance.Config.Name
		}
	}
	return ""
}

// Generate has a model answer, within its timeout and retries.
func (m *Models) Generate(ctx context.Context, name string, conversation events.Context) (events.ModelResponse, error) {
	instance := m.find(name)
	if instance == nil {
		return events.ModelResponse{}, fmt.Errorf("the config does not run the model %s itself", name)
	}
	call := plugin.ModelCall{Context: conversation, Emit: func(plugin.Delta) {}, Memo: &plugin.Memo{}}
	for retry := 0; ; retry++ {
		attempt, cancel := context.WithTimeout(ctx, instance.Config.Timeout)
		response, err := instance.Plugin.(plugin.Model).Generate(attempt, call)
		cancel()
		failure, classified := errors.AsType[*events.Failure](err)
		if !classified || !failure.Retryable || retry == instance.Config.Retries ||
			!bus.Sleep(ctx, min(cmp.Or(time.Duration(failure.RetryAfter), time.Second<<min(retry, 3)), time.Minute)) {
			return response, err
		}
	}
}
