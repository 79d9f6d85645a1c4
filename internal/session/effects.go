package session

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

// Effect is a request that is in the log and waits for a worker's answer.
type Effect struct {
	Attempts
	protocol.Address
	Binding events.Binding
	// Unsafe says that it must never run twice.
	Unsafe bool
	// Nonce is set once a worker has claimed it.
	Nonce     string
	ClaimedAt time.Time
}

// Effects lists the open effects.
func (s *State) Effects() (open []Effect) {
	if s.Turn == nil {
		return nil
	}
	if request := s.Turn.Request; request != nil {
		effect, _ := s.Effect(request.Seq)
		open = append(open, effect)
	}
	for _, call := range slices.Concat(s.Turn.Calls, s.Turn.Asides) {
		if effect, ok := s.Effect(call.Seq); ok {
			open = append(open, effect)
		}
	}
	return open
}

// Effect returns the open effect with that seq.
func (s *State) Effect(seq uint64) (Effect, bool) {
	if request := s.request(seq); request != nil {
		model := *s.Turn.Agent.FindModel(request.Model)
		return Effect{Attempts: request.Attempts, Kind: plugin.KindModel, Name: model.Plugin, Binding: model}, true
	}
	call := s.call(seq)
	if call == nil || !call.open() {
		return Effect{}, false
	}
	return s.callEffect(call)
}

// HeldEffect returns the effect that a held call would become if it were approved.
func (s *State) HeldEffect(seq uint64) (Effect, bool) {
	seq, err := s.pickHeld(seq)
	if err != nil {
		return Effect{}, false
	}
	return s.callEffect(s.call(seq))
}

func (s *State) callEffect(call *Call) (Effect, bool) {
	effect := Effect{Attempts: call.Attempts, Nonce: call.Nonce, ClaimedAt: call.ClaimedAt}
	if via := call.Via; via != nil {
		effect.Kind, effect.Binding, effect.Unsafe = plugin.Kind(via.Kind), via.Binding, !via.Idempotent
	} else if tool := s.Turn.tool(call.Name); tool != nil {
		effect.Kind, effect.Binding, effect.Unsafe = plugin.KindTool, tool.Binding, !tool.Idempotent
		if call.Child != "" && s.Turn.Agent.Member(tool.Plugin) != nil {
			effect.Kind, effect.Unsafe = KindChild, false
		}
	}
	effect.Name, effect.Unsafe = effect.Binding.Plugin, effect.Unsafe || call.Nonce != ""
	return effect, effect.Kind != ""
}

// Answerer returns the plugin that may report on seq: that of an open effect, or of a call in doubt.
func (s *State) Answerer(seq uint64) (protocol.Address, bool) {
	if d := s.doubtAt(seq); d != nil {
		return d.Address, true
	}
	effect, ok := s.Effect(seq)
	return effect.Address, ok
}

// Work returns what a worker needs for an open effect. For a model, a fetch says what the worker already has.
func (s *State) Work(effect Effect, fetch *protocol.Fetch) protocol.Work {
	work := protocol.Work{
		V: protocol.Version, SessionID: s.ID, Seq: effect.Seq, Attempt: effect.Attempt,
		Partition: protocol.Partition(s.ID), Again: effect.Attempt > 1, Traceparent: s.Turn.Traceparent,
	}
	call := s.call(effect.Seq)
	if call == nil {
		work.Model = s.modelWork(s.Turn.Request, fetch)
		return work
	}
	arguments := call.arguments()
	if via := call.Via; via != nil && via.Point == events.PointProbe && s.call(call.Parent) != nil {
		call, work.Probe = s.call(call.Parent), true
		arguments = call.arguments()
	} else if via != nil && via.Point != "" {
		arguments = s.workerView(call)
	}
	work.Tool = &plugin.ToolCall{
		Tool: call.Name, Arguments: arguments, Key: s.callKey(call.Seq), Idempotent: !effect.Unsafe, SessionID: s.ID, User: s.Start.User,
	}
	return work
}

// callKey includes the seed, since two deployments may share a tool and a session id.
func (s *State) callKey(seq uint64) string {
	return s.Start.Seed + "-" + strconv.FormatUint(seq, 10)
}

// Traceparent returns the W3C trace context of a message's turn. The span's id follows
// from the log, so every kernel that works on the turn names the same one.
func (s *State) Traceparent(message *Queued) string {
	span := Digest{}.with(s.callKey(message.Seq)).String()[:16]
	flags := "01"
	if parent := message.Message.Traceparent; parent != "" {
		_, flags, _ = strings.CutLast(parent, "-")
	}
	return "00-" + message.TraceID + "-" + span + "-" + flags
}
