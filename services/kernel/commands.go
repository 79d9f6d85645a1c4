package kernel

import (
	"cmp"
	"encoding/json/v2"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// maxQueue is the most messages that may wait behind a session's turn.
const maxQueue = 1000

var errNoKey = protocol.Errorf(protocol.CodeInvalid, "a command needs a key, so that its repeats can be told from it")

func (k *Kernel) onCommand(partition int, msg *nats.Msg) {
	var command api.Command
	var outcome api.Outcome
	err := decode(msg, &command, &command.SessionID, partition)
	if err == nil && (command.Archive != nil || command.Erase != nil) {
		err = k.retain(&command, &outcome)
	} else if err == nil {
		err = k.with(command.SessionID, func(e *entry) error { return k.obey(e, &command, &outcome) })
	}
	outcome.Verdict = protocol.Refuse(err)
	_ = k.Bus.Publish(msg.Reply, &outcome)
}

// decode reads a request, and checks that the session that it names belongs on its subject.
func decode[T any](msg *nats.Msg, request *T, id *string, partition int) error {
	err := json.Unmarshal(msg.Data, request)
	if err == nil {
		err = events.CheckSessionID(*id)
	}
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "%v", err)
	}
	if protocol.Partition(*id) != partition {
		return protocol.Errorf(protocol.CodeInvalid, "session %s is not in partition %d", *id, partition)
	}
	return nil
}

func (k *Kernel) obey(e *entry, command *api.Command, outcome *api.Outcome) error {
	*outcome = api.Outcome{}
	if e.State.Erased && (command.Send != nil || command.Fork != nil || command.Child != nil) {
		return session.WasErased(e.id)
	}
	if command.Send != nil {
		return k.send(e, command, outcome)
	}
	if command.Import != "" {
		return k.graft(e, []byte(command.Import))
	}
	if command.Fork != nil {
		return k.fork(e, command, outcome)
	}
	if command.Child != nil {
		return k.serveParent(e, command.Actor, command.Child, outcome)
	}
	if e.State.Seq == 0 {
		return session.NotFound(e.id)
	}
	input := events.Event{Actor: command.Actor, Cause: command.Seq}
	outcome.Turn = e.State.TurnOf(0) // a refusal says where the session stands
	switch {
	case command.Cancel != nil:
		input.Payload, input.Cause = command.Cancel, 0
		if turn := e.State.Turn; command.Seq != 0 && (turn == nil || turn.Seq != command.Seq) && e.State.Keys[command.Cancel.Key] == 0 {
			return protocol.Errorf(protocol.CodeConflict, "the turn for message %d is not running", command.Seq)
		}
	case command.Approval != nil:
		input.Payload = command.Approval
		if effect, held := e.State.HeldEffect(command.Seq); held && command.Approval.Approved {
			if err := cmp.Or(e.checkFrozen([]events.Event{input}), k.checkRoute(effect)); err != nil {
				return err
			}
		}
	case command.Settle != nil:
		input.Payload = command.Settle
	case command.Feedback != nil:
		input.Payload = command.Feedback
	case command.Nudge:
		e.driveSoon()
		return nil
	default:
		outcome.Turn = e.State.TurnOf(command.Seq)
		return checkAnswered(&e.State, outcome.Turn.Message)
	}
	if session.Key(input.Payload) == "" {
		return errNoKey
	}
	var message uint64
	if e.State.Turn != nil {
		message = e.State.Turn.Seq
	}
	inputs := k.rebind(e, command)
	if command.Cancel != nil && e.State.Keys[command.Cancel.Key] == 0 {
		inputs = append(k.peek(e), inputs...)
	}
	if err := k.feed(e, append(inputs, input)...); err != nil {
		return err
	}
	outcome.Seq, outcome.Turn = e.State.Keys[session.Key(input.Payload)], e.State.TurnOf(message)
	outcome.Ending = command.Cancel != nil && e.State.Turn != nil && e.State.Turn.Ending != nil
	return nil
}

// checkAnswered refuses a seq that no turn answered, once the session is at rest and so none will.
func checkAnswered(state *session.State, message uint64) error {
	if message == 0 || state.Erased || state.Turn != nil || len(state.Queue) > 0 {
		return nil
	}
	for _, turn := range slices.Backward(state.Ended) {
		if turn.Message == message {
			return nil
		}
	}
	return protocol.Errorf(protocol.CodeNotFound, "no turn of session %s answers a message at seq %d", state.ID, message)
}

// checkRoute keeps an approval from being spent on a call that only an absent config could run.
func (k *Kernel) checkRoute(effect session.Effect) error {
	if k.served(effect.Address, effect.Binding.Route) {
		return nil
	}
	return protocol.Errorf(protocol.CodeConflict, "no worker has %s with the settings that the call was made under: "+
		"approve it with that config and its variables, or deny it", effect.Address)
}

func (k *Kernel) send(e *entry, command *api.Command, outcome *api.Outcome) error {
	send, state := command.Send, &e.State
	if send.Message.Key == "" {
		return errNoKey
	}
	if state.Keys[send.Message.Key] == 0 {
		if send.Default && state.Defined != nil && (send.Agent == nil || send.Agent.Name != state.Defined.Agent.Name) {
			outcome.Agent = state.Defined.Agent.Name
			return protocol.Errorf(protocol.CodeConflict, "the session's agent is %q", outcome.Agent)
		}
		if err := k.admit(state, send); err != nil {
			return err
		}
		inputs := k.rebind(e, command)
		if send.Message.Mode == events.ModeInterrupt {
			inputs = append(k.peek(e), inputs...)
		}
		if err := k.feed(e, append(inputs, sendInputs(command.Actor, send)...)...); err != nil {
			return err
		}
	}
	outcome.Seq = state.Keys[send.Message.Key]
	outcome.Turn = state.TurnOf(outcome.Seq)
	return nil
}

func sendInputs(actor string, send *api.Send) []events.Event {
	inputs := []events.Event{{Payload: &send.Start}, {Payload: send.Agent}, {Payload: &send.Message}}
	for i := range inputs {
		inputs[i].Actor, inputs[i].TraceID = actor, send.TraceID
	}
	return inputs
}

// admit says whether a new message may join the session now.
func (k *Kernel) admit(state *session.State, send *api.Send) error {
	k.mu.Lock()
	running := len(k.active)
	k.mu.Unlock()
	switch user := send.Start.User; {
	case send.Agent == nil:
		return protocol.Errorf(protocol.CodeNotFound, "the session is new, so the message must name an agent")
	case state.Seq > 0 && user != "" && user != state.Start.User:
		return protocol.Errorf(protocol.CodeConflict, "session %s was not started by user %.100q", state.ID, user)
	case state.Turn != nil && send.Reject:
		return protocol.Errorf(protocol.CodeConflict, "session %s has a turn in progress", state.ID)
	case len(state.Queue) >= maxQueue:
		return protocol.Errorf(protocol.CodeOverloaded, "session %s already has %d messages waiting", state.ID, maxQueue)
	case state.Turn == nil && running > cmp.Or(k.MaxRunning, DefaultMaxRunning):
		return protocol.Errorf(protocol.CodeOverloaded, "the kernel is at its limit of running sessions")
	}
	return nil
}
