// Package memoryworker serves the memory plugins of a config. Each is served twice under its name: as
// tools that save, read, search and forget, and as a hook that recalls at the start of a turn.
package memoryworker

import (
	"context"
	"log/slog"
	"strings"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/worker"
)

// Name is the service's name.
const Name = "memory-worker"

// Memory is one instance at work.
type Memory struct {
	name    string
	backend plugin.Memory
	tools   []plugin.ToolInfo
	// follower is nil for a back end that is no projection.
	follower *follower
}

// Start starts to keep a back end up with the log, if it is a projection.
func Start(name string, backend plugin.Memory, b *bus.Bus, log *sessionlog.Log, logger *slog.Logger) (*Memory, error) {
	m := &Memory{name: name, backend: backend, tools: describeTools(name)}
	if projection, ok := backend.(plugin.Projection); ok {
		beacon, err := presence.AnnounceCopy(b, Name, false)
		if err != nil {
			return nil, err
		}
		m.follower = follow(name, projection, log, beacon, logger.With("plugin", name))
	}
	return m, nil
}

// Stop undoes Start. It comes after the last call has returned.
func (m *Memory) Stop() {
	if m.follower != nil {
		m.follower.stop()
	}
}

// Services returns the memory's tools and its hook, each with the name and limits of base.
func (m *Memory) Services(base worker.Service) []worker.Service {
	tools, hook := base.WithTools(m), base.WithHook(m, []events.Point{events.PointTurn})
	tools.Kind, hook.Kind = plugin.KindTool, plugin.KindHook
	return []worker.Service{tools, hook}
}

// current calls use with a back end that has every save so far. It may call it again.
func (m *Memory) current(ctx context.Context, use func() error) error {
	if m.follower == nil {
		return use()
	}
	return m.follower.current(ctx, use)
}

func (m *Memory) search(ctx context.Context, owners []plugin.Owner, query string, limit int) (found []plugin.Entry, err error) {
	err = m.current(ctx, func() (err error) {
		found, err = m.backend.Search(ctx, owners, clip(query), limit)
		return err
	})
	return found, err
}

// clip keeps a query within what an embedding model takes. It keeps both ends, where a long message has its question.
func clip(query string) string {
	if query = strings.TrimSpace(query); len(query) <= maxText {
		return query
	}
	return strings.ToValidUTF8(query[:maxText/2]+"\n"+query[len(query)-maxText/2:], "")
}

// ownersOf returns whose entries a session may use: its own, then its user's if it has one.
// Both come from the kernel, so nothing that the model says can reach anybody else's.
func ownersOf(session, user string) []plugin.Owner {
	if user == "" {
		return []plugin.Owner{{Session: session}}
	}
	return []plugin.Owner{{Session: session}, {User: user}}
}
