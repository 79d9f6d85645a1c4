package backtest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Workers reaches the workers that run in dry-run. It uses only subjects that live workers never listen on.
type Workers struct {
	Bus *bus.Bus
	// offers holds each address's offer, or nil, so that a backtest keeps to the workers that it began with.
	offers sync.Map
}

// Offer returns what a dry-run worker offers at an address, or nil if there is none.
func (w *Workers) Offer(address protocol.Address) *protocol.Offer {
	if w == nil || address.Kind == plugin.KindModel {
		return nil
	}
	ask, _ := w.offers.LoadOrStore(address, sync.OnceValue(func() *protocol.Offer {
		var reply protocol.Rehearsed
		_ = w.Bus.Request(context.Background(), address.DryRun(), &protocol.Rehearsal{}, &reply, 5*time.Second)
		return reply.Offer
	}))
	return ask.(func() *protocol.Offer)()
}

func (w *Workers) rehearse(ctx context.Context, address protocol.Address, work protocol.Work) (*events.ToolResult, error) {
	if len(work.Tool.Arguments) > w.Bus.MaxMessage()/2 {
		return nil, errors.New("the work is too large to send to it")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(w.Offer(address).Timeout)+20*time.Second)
	defer cancel()
	reply, err := bus.Insist[protocol.Rehearsed](ctx, w.Bus, address.DryRun(), &protocol.Rehearsal{Work: work})
	if err == nil && reply.Result == nil {
		reply.Result = &events.ToolResult{}
	}
	return reply.Result, err
}
