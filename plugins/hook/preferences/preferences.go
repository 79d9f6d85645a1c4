// Package preferences is the hook that tells the model what the config says of the session's user.
// It runs in a worker, because a pure hook's settings are logged, which would show each user all the others'.
package preferences

import (
	"context"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
)

type hook struct {
	Users map[string]string `json:"users" jsonschema:"Each user's preferences, in words for the model."`
}

// Factory returns the "preferences" plugin.
func Factory() plugin.Factory {
	return plugin.Define(plugin.Manifest{
		Name: "preferences", Version: "1", Kind: plugin.KindHook, Points: []events.Point{events.PointTurn}, InWorker: true,
		Summary: "Adds the user's preferences from the config to the system prompt.",
	}, func(_ plugin.Env, h hook) (*hook, error) { return &h, nil })
}

func (h *hook) Advise(_ context.Context, turn *plugin.Turn) (events.Advice, error) {
	text := strings.TrimSpace(h.Users[turn.User])
	if text == "" {
		return events.Advice{Section: new(""), Reason: "the user has no entry"}, nil
	}
	return events.Advice{Section: new("The user's preferences:\n" + text), Reason: "users." + turn.User}, nil
}
