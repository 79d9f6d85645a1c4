package kernel

import (
	"github.com/nats-io/nats.go"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func (k *Kernel) onReport(partition int, msg *nats.Msg) {
	var report protocol.Report
	var receipt protocol.Receipt
	err := decode(msg, &report, &report.SessionID, partition)
	if err == nil {
		// NATS permissions vouch for the subject, and for nothing in the body.
		sender := protocol.Sender(msg.Subject)
		err = k.with(report.SessionID, func(e *entry) error { return k.accept(e, sender, &report, &receipt) })
	}
	if err != nil {
		receipt = protocol.Receipt{Verdict: protocol.Refuse(err)}
	}
	_ = k.Bus.Publish(msg.Reply, &receipt)
}

func (k *Kernel) accept(e *entry, sender protocol.Address, report *protocol.Report, receipt *protocol.Receipt) error {
	closed := protocol.Errorf(protocol.CodeClosed, "%s has no such attempt open", sender)
	if answerer, ok := e.State.Answerer(report.Seq); !ok || answerer != sender || sender.Kind == session.KindChild {
		return closed
	}
	effect, open := e.State.Effect(report.Seq)
	current := open && effect.Attempt == report.Attempt
	switch {
	case effect.Nonce != "" && effect.Nonce != report.Nonce:
		return closed // only the delivery that claimed a call may speak for it
	case report.Fetch != nil && current:
		receipt.Work = new(e.State.Work(effect, report.Fetch))
		return nil
	case (report.Fetch != nil || report.Claim || report.Call != nil || report.Emit != nil) && !current:
		return closed
	}
	input := events.Event{Actor: actorOf(sender), Cause: report.Seq, Payload: report.Payload()}
	switch {
	case report.Call != nil:
		return k.callCapability(e, input, report.Call, receipt)
	case report.Emit != nil:
		return k.emit(e, input, sender, report.Emit)
	case input.Payload == nil:
		return protocol.Errorf(protocol.CodeInvalid, "a report needs one of claim, fetch, result, response, failed, call and emit")
	}
	return k.feed(e, input)
}
