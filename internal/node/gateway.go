package node

import (
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/services/replayer"
)

// Config returns the config in force.
func (n *Node) Config() *config.Config { return n.plugins.current.Load().config }

// Agents returns the agents of the config in force.
func (n *Node) Agents() []*config.Agent { return n.Config().Agents }

// RequestBody rebuilds the body that was sent for the model request with that seq.
func (n *Node) RequestBody(log []events.Record, seq uint64) ([]byte, error) {
	factories := n.opts.Factories
	for _, p := range n.plugins.current.Load().config.Plugins {
		if more, err := factories.With(p.Factory); err == nil { // it is from a plugin directory
			factories = more
		}
	}
	return replayer.RequestBody(factories, log, seq)
}
