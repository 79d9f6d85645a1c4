// Package memory holds the built-in memory back ends. They are one projection of the log, kept in
// the process or in a file, and searched by keyword or by vector.
package memory

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reel/reel/pkg/embedding"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

const defaultMaxEntries = 1000

type settings struct {
	MaxEntries uint32 `json:"max_entries,omitzero" jsonschema:"The most memories of one user, or of one session. The default is 1000."`
}

type fileSettings struct {
	settings
	Dir string `json:"dir" jsonschema:"The folder to keep memories in. It can be deleted, and processes can share it."`
}

type vectorSettings struct {
	settings
	embedding.Settings
	Dir      string   `json:"dir,omitzero" jsonschema:"A folder to keep memories in. The default is to keep them in the process."`
	MinScore *float64 `json:"min_score,omitzero" jsonschema:"The least cosine similarity of a memory that fits. The default is 0.25."`
}

func manifest(name, summary string) plugin.Manifest {
	return plugin.Manifest{Name: name, Version: "1", Kind: plugin.KindMemory, Summary: summary}
}

// InMemory returns the "memory" plugin.
func InMemory() plugin.Factory {
	return plugin.Define(manifest("memory", "Memory that is searched by keyword, and rebuilt from the log at each start"),
		func(env plugin.Env, s settings) (plugin.Projection, error) { return newProjection(env, s, ""), nil })
}

// File returns the "file" plugin.
func File() plugin.Factory {
	return plugin.Define(manifest("file", "Memory that is searched by keyword, and kept in a folder"),
		func(env plugin.Env, s fileSettings) (plugin.Projection, error) {
			if s.Dir == "" {
				return nil, &plugin.SettingError{Key: "dir", Problem: "must name a folder"}
			}
			return newProjection(env, s.settings, s.Dir), nil
		})
}

// Vector returns the "vector" plugin.
func Vector() plugin.Factory {
	return plugin.Define(manifest("vector", "Memory that is searched by meaning, with any OpenAI-compatible embeddings endpoint"), newVector)
}

// projection is the back end that searches by keyword.
type projection struct {
	env        plugin.Env
	maxEntries int
	dir        string
	store      store
}

func newProjection(env plugin.Env, s settings, dir string) *projection {
	if dir != "" && !filepath.IsAbs(dir) {
		dir = filepath.Join(env.Dir, dir)
	}
	return &projection{env: env, maxEntries: cmp.Or(int(s.MaxEntries), defaultMaxEntries), dir: dir}
}

func (p *projection) Attach(log string) {
	if p.dir == "" {
		p.store = &heapStore{}
	} else {
		p.store = newFileStore(p.dir, p.env.Name, log)
	}
}

func (p *projection) Checkpoint(context.Context) (plugin.Checkpoint, error) {
	return p.store.checkpoint()
}

func (p *projection) Apply(_ context.Context, from, to plugin.Checkpoint, own []events.Custom) error {
	var changes []change
	for _, event := range own {
		var entries []plugin.Entry
		var err error
		name := string(event.Name[len(p.env.Name+"."):])
		switch name {
		case plugin.EventSaved:
			entries = make([]plugin.Entry, 1)
			err = json.Unmarshal(event.Data, &entries[0])
		case eventEmbedded:
			err = json.Unmarshal(event.Data, &entries)
		}
		if err != nil { // another plugin may have had this name before
			p.env.Log.Warn("a memory passes over an event that it cannot read", "type", event.Name, "error", err)
			continue
		}
		for _, entry := range entries {
			changes = append(changes, change{entry, name == eventEmbedded})
		}
	}
	return p.store.update(from, to, changes)
}

func (p *projection) Save(_ context.Context, entry *plugin.Entry) error {
	count, err := p.store.count(entry.Owner)
	if err != nil || count < p.maxEntries || entry.Text == "" {
		return err
	}
	if old, err := p.store.get(entry.Owner, entry.Key); err != nil || old != nil {
		return err
	}
	return plugin.MemoryRefusal(fmt.Sprintf("The memory is full, at its limit of %d entries. Forget one, or save under a key that is in use.", p.maxEntries))
}

func (p *projection) Read(_ context.Context, owner plugin.Owner, key string) (*plugin.Entry, error) {
	return p.store.get(owner, key)
}

func (p *projection) Search(_ context.Context, owners []plugin.Owner, query string, limit int) ([]plugin.Entry, error) {
	entries, err := p.latest(owners)
	if err != nil || query == "" {
		return entries[:min(limit, len(entries))], err
	}
	return best(entries, keywordScores(query, entries), limit, func(score float64) bool { return score > 0 }), nil
}

// latest returns all of the owners' entries, newest first, in the same order on every replica.
func (p *projection) latest(owners []plugin.Owner) (entries []plugin.Entry, err error) {
	for _, owner := range owners {
		more, err := p.store.list(owner)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	slices.SortStableFunc(entries, func(a, b plugin.Entry) int { return cmp.Or(b.SavedAt.Compare(a.SavedAt), cmp.Compare(a.Key, b.Key)) })
	return entries, nil
}

// best returns the entries with the highest scores that fit. A tie keeps their order.
func best(entries []plugin.Entry, scores []float64, limit int, fits func(float64) bool) (found []plugin.Entry) {
	var order []int
	for i, score := range scores {
		if fits(score) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for _, i := range order[:min(limit, len(order))] {
		found = append(found, entries[i])
	}
	return found
}

// searchable returns what a search sees of an entry.
func searchable(entry *plugin.Entry) string { return entry.Key + ": " + entry.Text }
