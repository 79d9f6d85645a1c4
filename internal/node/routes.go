package node

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/internal/datadir"
)

// routes says which work an instance takes. A fleet's workers have none: a name is enough there,
// and work must flow to new settings while they roll out.
//
// In a data directory, several configs can use one name, so the route follows from the resolved
// settings. A guest's turns go only to those very settings. A server's turns go on a route of their
// own beside it, which passes to the instance that replaces this one in a reload.
type routes struct {
	// bound is the route that this node's agents are bound to.
	bound string
	also  []string
	// heritable is the server routes among them.
	heritable []string
}

// route gives each of a generation's instances its routes, and with them its offer.
func (n *Node) route(g, old *generation) error {
	defer func() {
		for _, s := range g.slots {
			s.offer = s.instance.Config.Offer()
			s.offer.Route, s.offer.Also, s.offer.Guest = s.routes.bound, s.routes.also, n.opts.Guest
		}
	}()
	if len(g.slots) == 0 || !n.broker.Embedded() && !n.opts.Guest {
		return nil
	}
	// The key keeps the log from telling anything about the secrets in the settings.
	key, err := datadir.Secret(n.opts.Broker.DataDir, broker.TokenFile)
	if err != nil {
		return err
	}
	for name, s := range g.slots {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write(s.instance.Fingerprint[:])
		exact := hex.EncodeToString(mac.Sum(nil)[:6])
		served := exact + "s"
		if n.opts.Guest {
			s.routes = routes{bound: exact, also: []string{served}}
			continue
		}
		var inherited []string
		if old != nil && old.slots[name] != nil {
			inherited = slices.DeleteFunc(slices.Clone(old.slots[name].routes.heritable), func(r string) bool { return r == served })
		}
		s.routes = routes{bound: served, also: append([]string{exact}, inherited...), heritable: append(inherited, served)}
	}
	return nil
}
