package kernel

import (
	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// rebind returns the inputs that move a turn to the sender's models, where nobody has the settings that it began
// under, as after a key is rotated. Only a person's own command does that, and never for a tool.
func (k *Kernel) rebind(e *entry, command *api.Command) (inputs []events.Event) {
	if e.State.Turn == nil {
		return nil
	}
	for _, now := range command.Models {
		was := e.State.Turn.Agent.FindModel(now.Plugin)
		if was != nil && was.Route != now.Route && !k.served(protocol.Address{Kind: plugin.KindModel, Name: was.Plugin}, was.Route) {
			inputs = append(inputs, events.Event{Actor: command.Actor, Payload: &events.ModelRebound{Binding: now}})
		}
	}
	return inputs
}

// served reports whether work on a route has someone to go to. A fleet's always has, sooner or later.
func (k *Kernel) served(address protocol.Address, route string) bool {
	if route == "" || k.roster.OnRoute(address, route) != nil {
		return true
	}
	k.roster.Settle()
	return k.roster.OnRoute(address, route) != nil
}
