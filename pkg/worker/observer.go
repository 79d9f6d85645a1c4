package worker

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// WithObserver returns the service, set to subscribe to these types and hand their events to an observer.
func (s Service) WithObserver(observer plugin.Observer, types []events.Type) Service {
	plain := s.Offer
	s.Kind, s.Concurrency, s.Handle, s.observer = plugin.KindObserver, 1, nil, observer
	s.Offer = func() protocol.Offer {
		offer := plain()
		offer.Subscribes = types
		return offer
	}
	return s
}

// onBatch answers a recorder. A batch that is refused comes again, so none is ever queued.
func (w *Worker) onBatch(msg *nats.Msg) {
	answer := func(err error) { _ = w.bus.Publish(msg.Reply, protocol.Refuse(err)) }
	if !w.admitBatch() {
		answer(protocol.Errorf(protocol.CodeOverloaded, "the observer takes no batch just now"))
		return
	}
	var once sync.Once // a call that hangs is answered for, and may yet return
	finish := func(err error, _ events.Run) {
		once.Do(func() {
			defer w.jobs.Done()
			w.slots.Release(1)
			if err != nil {
				err = errors.New(w.describe(err))
			}
			answer(err)
		})
	}
	go func() {
		records, err := w.readBatch(msg.Data)
		if err == nil && len(records) > 0 {
			observe := func(ctx context.Context) error { return w.service.observer.Observe(ctx, records) }
			_, err = w.invoke(w.alive, observe, finish, "events", len(records))
		}
		finish(err, events.Run{})
	}()
}

func (w *Worker) admitBatch() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.service.observer == nil || w.state != protocol.Ready || !w.pace.Allow() || !w.slots.TryAcquire(1) {
		return false
	}
	w.jobs.Add(1)
	return true
}

func (w *Worker) readBatch(data []byte) (records []events.Record, err error) {
	var batch protocol.Batch
	if err := json.Unmarshal(data, &batch); err != nil {
		return nil, fmt.Errorf("cannot read the batch: %w", err)
	}
	if batch.V != protocol.Version {
		return nil, fmt.Errorf("the batch has protocol version %d, and this worker speaks %d", batch.V, protocol.Version)
	}
	for _, damage := range batch.Damage {
		w.service.Log.Error("the log is damaged, and this observer misses events", "damage", damage)
	}
	records = make([]events.Record, len(batch.Lines))
	for i, line := range batch.Lines {
		records[i].Line = []byte(line)
		if records[i].Event, err = events.Decode(records[i].Line); err != nil {
			return nil, fmt.Errorf("cannot read an event: %w", err)
		}
	}
	return records, nil
}
