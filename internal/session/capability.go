package session

import (
	"cmp"
	"slices"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// maxCapabilityDepth ends plugins that call each other in a circle.
const maxCapabilityDepth = 8

// Asked returns the capability call that the open effect parent made with that ordinal, or nil.
func (s *State) Asked(parent uint64, ordinal int) *Call {
	if s.Turn == nil {
		return nil
	}
	i := slices.IndexFunc(s.Turn.Asides, func(c *Call) bool { return c.Parent == parent && c.Via.Point == "" && c.Via.Ordinal == ordinal })
	if i < 0 {
		return nil
	}
	return s.Turn.Asides[i]
}

// Caller returns the open effect that made the capability call with that seq.
func (s *State) Caller(seq uint64) (Effect, bool) {
	if call := s.call(seq); call != nil && call.Via != nil && call.Via.Ordinal > 0 {
		return s.Effect(call.Parent)
	}
	return Effect{}, false
}

func (s *State) admitCapabilityCall(parent uint64, p *events.CapabilityCall) error {
	caller, open := s.Effect(parent)
	if !open {
		return errClosed
	}
	depth := 0
	for call := s.call(parent); call != nil; call = s.call(call.Parent) {
		depth++
	}
	switch earlier := s.Asked(parent, p.Ordinal); {
	case p.Ordinal < 1 || p.Point != "":
		return protocol.Errorf(protocol.CodeInvalid, "a plugin's capability call needs an ordinal from 1")
	case earlier != nil && earlier.Name == p.Plugin && earlier.Arguments == p.Arguments:
		return ErrDuplicate
	case earlier != nil:
		return protocol.Errorf(protocol.CodeConflict, "an earlier attempt made a different capability call number %d", p.Ordinal)
	case !caller.Binding.Declares(p.Plugin):
		return protocol.Errorf(protocol.CodeForbidden, "%s has not declared that it requires the capability %.80q", caller.Address, p.Plugin)
	case depth > maxCapabilityDepth:
		return protocol.Errorf(protocol.CodeForbidden, "capability calls may be nested %d deep", maxCapabilityDepth)
	}
	return nil
}

func (s *State) openAside(e *events.Event, p *events.CapabilityCall) {
	call := &Call{Seq: e.Seq, Attempt: 1, Name: p.Plugin, Arguments: p.Arguments, Via: p, Parent: e.Cause}
	if p.Point == events.PointStrategy || slices.Contains([]events.Point{events.PointTurn, events.PointStep, events.PointFailure, events.PointReply}, p.Point) {
		s.closeStep()
	} else if parent := s.call(e.Cause); parent != nil {
		call.Under, parent.Judging = cmp.Or(parent.Under, parent.Name), parent.Judging || p.Point == events.PointCall
	}
	s.Turn.Asides = append(s.Turn.Asides, call)
}

// closeOrphans closes the capability calls whose caller has closed. A caller comes before its calls, so one pass reaches all.
func (t *transition) closeOrphans() {
	if t.Turn == nil {
		return
	}
	for _, call := range t.Turn.Asides {
		if call.Result == nil && call.Via.Ordinal > 0 && t.attempts(call.Parent) == nil {
			t.abandon(call, "its caller has ended")
		}
	}
}

// close gives a call its result, as the event of its kind.
func (t *transition) close(call *Call, result *events.ToolResult) {
	if call.Via != nil {
		t.emit(call.Seq, (*events.CapabilityResult)(result))
	} else {
		t.emit(call.Seq, result)
	}
}

// abandon closes a call that nobody waits for any more.
func (t *transition) abandon(call *Call, reason string) {
	if call.Nonce != "" {
		t.close(call, unknownResult(reason+" while it ran"))
	} else {
		t.close(call, errorResult("This call has no result, because "+reason+"."))
	}
}
