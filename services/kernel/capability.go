package kernel

import (
	"regexp"

	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// callCapability opens the capability call that a worker asks for or, if that is done, says how it stands.
func (k *Kernel) callCapability(e *entry, input events.Event, request *protocol.CapabilityRequest, receipt *protocol.Receipt) error {
	if request.Ordinal < 1 || len(request.Arguments) > events.MaxValue || request.Arguments.Kind() != '{' {
		return protocol.Errorf(protocol.CodeInvalid, "a capability call needs an ordinal from 1, and as arguments an object of at most %d MiB", events.MaxValue>>20)
	}
	address := protocol.Address{Kind: plugin.KindCapability, Name: request.Name}
	call := &events.CapabilityCall{
		Kind: string(address.Kind), Plugin: request.Name, Arguments: string(request.Arguments), Ordinal: request.Ordinal,
	}
	provider := k.roster.Find(address, func(w *presence.Worker) bool {
		return !w.Dry && (w.Route == request.Route || request.Route == "" && !w.Guest)
	})
	caller, _ := e.State.Effect(input.Cause)
	if provider != nil {
		call.Binding, call.Idempotent = provider.Bind(request.Name), len(provider.Tools) > 0 && provider.Tools[0].Idempotent
	} else if e.State.Asked(input.Cause, request.Ordinal) == nil && caller.Binding.Declares(request.Name) {
		return protocol.Errorf(protocol.CodeUnavailable, "no worker has announced %s", address)
	}
	input.Payload = call
	if err := k.feed(e, input); err != nil {
		return err
	}
	receipt.Result = e.State.Asked(input.Cause, request.Ordinal).Result
	return nil
}

// tellCallers wakes the workers whose capability calls a commit has closed. They also ask again unprompted.
func (k *Kernel) tellCallers(e *entry, batch []events.Event) {
	for i := range batch {
		if batch[i].Type() != events.TypeCapabilityResult {
			continue
		}
		if caller, waiting := e.State.Caller(batch[i].Cause); waiting {
			_ = k.Bus.Publish(caller.Answered(), protocol.Ref{SessionID: e.id, Seq: caller.Seq, Attempt: caller.Attempt})
		}
	}
}

var eventName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// emit logs a plugin's own event, under the plugin's name.
func (k *Kernel) emit(e *entry, input events.Event, sender protocol.Address, emitted *protocol.Emitted) error {
	if !eventName.MatchString(emitted.Name) || len(emitted.Data) > events.MaxValue {
		return protocol.Errorf(protocol.CodeInvalid, "an event needs a snake_case name, and data of at most %d MiB", events.MaxValue>>20)
	}
	input.Payload = &events.Custom{Name: events.Type(sender.Name + "." + emitted.Name), Data: emitted.Data}
	return k.feed(e, input)
}
