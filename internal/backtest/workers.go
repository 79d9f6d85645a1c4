package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

	// mu guards the rest, and is held while a worker is asked.
	mu sync.Mutex
	// offers holds each address's offer, or nil, so that a backtest keeps to the workers that it began with.
	offers  map[protocol.Address]*protocol.Offer
	failure error
}

// Offer returns what a dry-run worker offers at an address, or nil if there is none.
func (w *Workers) Offer(address protocol.Address) *protocol.Offer {
	if w == nil || address.Kind == plugin.KindModel {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if offer, asked := w.offers[address]; asked || w.failure != nil {
		return offer
	}
	var reply protocol.Rehearsed
	err := w.Bus.Request(context.Background(), address.DryRun(), &protocol.Rehearsal{}, &reply, 10*time.Second)
	if err != nil && !errors.Is(err, bus.ErrNobody) {
		w.failure = fmt.Errorf("cannot ask the dry-run worker of %s: %w", address, err)
	}
	if w.offers == nil {
		w.offers = map[protocol.Address]*protocol.Offer{}
	}
	w.offers[address] = reply.Offer
	return reply.Offer
}

// err returns why a worker that listens could not be asked. Going on without it could pass a change that it would fail.
func (w *Workers) err() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

// Asked lists the dry-run workers that a backtest has found.
func (w *Workers) Asked() (names []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for address, offer := range w.offers {
		if offer != nil {
			names = append(names, address.String())
		}
	}
	slices.Sort(names)
	return names
}

func (w *Workers) rehearse(ctx context.Context, address protocol.Address, work protocol.Work) (*events.ToolResult, error) {
	if len(work.Tool.Arguments) > w.Bus.MaxMessage()/2 {
		return nil, errors.New("the work is too large to send to it")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(w.Offer(address).Timeout)+20*time.Second)
	defer cancel()
	reply, err := w.Bus.Insist[protocol.Rehearsed](ctx, address.DryRun(), &protocol.Rehearsal{Work: work})
	if err == nil && reply.Result == nil {
		reply.Result = &events.ToolResult{}
	}
	return reply.Result, err
}
