package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
)

// coreServices lists the services that announce themselves. Workers announce their plugins instead.
var coreServices = []string{"gateway", "kernel", "recorder", "replayer"}

// pluginHealth is a plugin that is configured or announced, with its live workers.
type pluginHealth struct {
	name, kind, use string
	workers         []*presence.Worker
}

// health is a word for how a plugin fares, and its tone.
func (p *pluginHealth) health() (word, tone string) {
	ready := 0
	for _, w := range p.workers {
		if w.Ready() && !w.Dry {
			ready++
		}
	}
	switch {
	case len(p.workers) == 0:
		return "no worker", "bad"
	case ready == 0:
		return "unavailable", "bad"
	case slices.ContainsFunc(p.workers, func(w *presence.Worker) bool { return w.Problem != "" }):
		return "degraded", "warn"
	}
	return "ready", "good"
}

func (p *pluginHealth) load() (running, queued int) {
	for _, w := range p.workers {
		running, queued = running+len(w.Running), queued+len(w.Queued)
	}
	return running, queued
}

type workersView struct {
	roster  *presence.Roster
	plugins []*pluginHealth
	agents  []*config.Agent
}

func (c *Console) workers(w http.ResponseWriter, r *http.Request) error {
	cfg := c.Config()
	plugins := pluginsOf(cfg, slices.Concat(c.Roster.Workers(), c.Roster.Unstarted()))
	return show(w, r, workersPage(&workersView{c.Roster, plugins, cfg.Agents}), nil)
}

// pluginsOf lists what should have workers and what has, by kind and name.
func pluginsOf(cfg *config.Config, workers []*presence.Worker) (all []*pluginHealth) {
	named := map[string]*pluginHealth{}
	note := func(name, kind, use string) *pluginHealth {
		if named[name] == nil {
			named[name] = &pluginHealth{name: name, kind: kind, use: use}
			all = append(all, named[name])
		}
		return named[name]
	}
	for _, p := range cfg.Plugins {
		manifest := p.Factory.Manifest
		use := manifest.Name + "@" + manifest.Version
		if !manifest.Pure() && manifest.Kind != plugin.KindCapability { // that is served only under the names that it provides
			note(p.Name, string(manifest.Kind), use)
		}
		for _, name := range manifest.Provides {
			note(name, string(plugin.KindCapability), use)
		}
	}
	for _, worker := range workers {
		p := note(worker.Name, string(worker.Kind), worker.Use+"@"+worker.Version)
		p.workers = append(p.workers, worker)
	}
	for _, name := range cfg.External {
		note(name, "external", "")
	}
	slices.SortFunc(all, func(a, b *pluginHealth) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
	return all
}
