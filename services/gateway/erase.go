package gateway

import (
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/protocol"
)

// erase takes its user in the body, which keeps the name out of access logs.
func (g *Gateway) erase(r *request, body *protocol.EraseRequest) (*protocol.Erasure, error) {
	plan, err := g.Client.PlanErasure(r.Context(), *body)
	if err != nil || body.DryRun {
		return new(client.Outline(plan)), err
	}
	erasure, err := g.Client.Erase(r.Context(), plan, r.actor, func(string) {})
	return &erasure, err
}
