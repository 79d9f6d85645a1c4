package recorder

import (
	"context"
	"slices"

	"github.com/reel/reel/internal/bus"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// keepObservers runs a pump for each observer that has a live worker, for as long as this recorder leads.
// Two recorders may both think so for a moment. That repeats events and skips none.
// A guest feeds only the observers that a command has brought, as an erasure does.
func (r *Recorder) keepObservers() {
	roster, err := presence.Watch(r.Bus, nil)
	if err != nil {
		r.Logger.Error("cannot look for observers", "error", err)
		return
	}
	defer roster.Close()
	pumps := map[protocol.Address]context.CancelFunc{}
	for bus.Sleep(r.ctx, presence.ServiceBeat) {
		wanted := map[protocol.Address]bool{}
		if r.leads(roster) {
			for _, w := range roster.Workers() {
				if w.Kind == plugin.KindObserver && (w.Guest || !r.Guest) {
					wanted[w.Address] = true
				}
			}
		}
		for address, stop := range pumps {
			if !wanted[address] {
				stop()
				delete(pumps, address)
			}
		}
		for address := range wanted {
			if pumps[address] == nil {
				pumps[address] = r.startPump(roster, address)
			}
		}
	}
}

// leads reports whether this is the oldest recorder that no passing command brought along, or with none such the oldest guest.
func (r *Recorder) leads(roster *presence.Roster) bool {
	recorders := roster.Services(Name)
	resident := slices.IndexFunc(recorders, func(s presence.Service) bool { return !s.Guest })
	return len(recorders) > 0 && recorders[max(resident, 0)].ID == r.beacon.ID()
}

func (r *Recorder) startPump(roster *presence.Roster, address protocol.Address) context.CancelFunc {
	ctx, stop := context.WithCancel(r.ctx)
	p := &pump{Recorder: r, roster: roster, address: address, logger: r.Logger.With("observer", address.Name)}
	r.tasks.Go(func() { p.run(ctx) })
	return stop
}
