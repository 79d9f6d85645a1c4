package console

import (
	"slices"
	"testing"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

func TestTheHealthOfPlugins(t *testing.T) {
	configured := func(name string, kind plugin.Kind, provides ...string) *config.Plugin {
		return &config.Plugin{Name: name, Factory: plugin.Factory{Manifest: plugin.Manifest{Kind: kind, Provides: provides}}}
	}
	worker := func(name, problem string, state protocol.WorkerState) *presence.Worker {
		return &presence.Worker{Name: name, State: state, Problem: problem, Seen: time.Now().Add(time.Hour)}
	}
	cfg := &config.Config{Plugins: []*config.Plugin{
		configured("bank", plugin.KindCapability, "charge", "quote"), configured("files", plugin.KindTool), configured("pay", plugin.KindTool),
	}}
	var got []string
	for _, p := range pluginsOf(cfg, []*presence.Worker{
		worker("charge", "", protocol.Ready), worker("files", "no server", protocol.Unstarted),
		worker("pay", "", protocol.Ready), worker("pay", "no server", protocol.Unstarted),
	}) {
		word, _ := p.health()
		got = append(got, p.name+": "+word)
	}
	if want := []string{"charge: ready", "quote: no worker", "files: unavailable", "pay: degraded"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
