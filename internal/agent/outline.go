package agent

import (
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Outline resolves an agent from the config alone, with no key and no worker.
// It lacks the tools that describe themselves, and whole says that there are none.
func Outline(cfg *config.Config, name string) (outline *events.Agent, whole bool, err error) {
	configured, err := Pick(cfg, name)
	if err != nil {
		return nil, false, err
	}
	unchecked := *configured
	unchecked.Approve, whole = nil, true // it may name tools that are lacking
	outline, err = Resolve(cfg, &unchecked, func(address protocol.Address) (protocol.Offer, error) {
		offer, described := Described(cfg, address)
		switch {
		case described:
		case address.Kind == plugin.KindTool:
			whole = false
		case address.Kind == plugin.KindHook:
			offer.Points = []events.Point{events.PointTurn} // only its worker knows
		}
		return offer, nil
	})
	if err != nil {
		return nil, false, err
	}
	for i := range outline.Tools {
		outline.Tools[i].Approve = slices.Contains(configured.Approve, outline.Tools[i].Name)
	}
	return outline, whole, nil
}
