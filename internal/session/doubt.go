package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Doubt is an unsafe call whose outcome is, or was, unknown. It guards its tool: new calls wait
// until it is settled and the model has seen the settlement.
type Doubt struct {
	Seq uint64
	events.ToolCall
	// Address served it. Guards names the tools whose new calls wait: for a capability
	// call the one that it was made under, and for a child session those of its own doubts.
	Address protocol.Address
	Guards  []string
	TraceID string
	// Settled is the latest settlement, and SettledSeq its event.
	Settled    *events.ToolSettled
	SettledSeq uint64
	// Told says that the history holds the settlement, and Seen that a request has carried it.
	Told, Seen bool
}

func (s *State) doubt(call *Call) {
	effect, _ := s.callEffect(call)
	d := &Doubt{Seq: call.Seq, ToolCall: call.ToolCall, Address: effect.Address, Guards: []string{cmp.Or(call.Under, call.Name)}, TraceID: s.Turn.TraceID}
	s.Doubts = append(s.Doubts, d)
}

// doubtAt returns the doubt about the call with that seq, or nil.
func (s *State) doubtAt(seq uint64) *Doubt {
	if i := slices.IndexFunc(s.Doubts, func(d *Doubt) bool { return d.Seq == seq }); i >= 0 {
		return s.Doubts[i]
	}
	return nil
}

func (s *State) settle(e *events.Event, settled *events.ToolSettled) error {
	d := s.doubtAt(e.Cause)
	if d == nil {
		return errOutOfPlace
	}
	if settled.Key != "" {
		s.Keys[settled.Key] = e.Seq
	}
	d.Settled, d.SettledSeq, d.Told, d.Seen = settled, e.Seq, false, false
	return nil
}

// tell records that the history now holds these settlements.
func (s *State) tell(settlements ...uint64) {
	for _, d := range s.Doubts {
		d.Told = d.Told || d.Settled != nil && slices.Contains(settlements, d.SettledSeq)
	}
}

func (s *State) liftGuards() {
	for _, d := range s.Doubts {
		d.Seen = d.Told
	}
}

// guards returns the doubts that keep a tool from running.
func (s *State) guards(tool string) (guards []*Doubt) {
	for _, d := range s.Doubts {
		if slices.Contains(d.Guards, tool) && !d.Seen {
			guards = append(guards, d)
		}
	}
	return guards
}

// settlementResult answers a guarded call with what became of the earlier ones.
// It returns nil if there are none, or while any is unsettled.
func (s *State) settlementResult(guards []*Doubt) *events.ToolResult {
	if len(guards) == 0 {
		return nil
	}
	result := &events.ToolResult{}
	lines := []string{notRun + ", because you had not yet seen this:"}
	for _, d := range guards {
		if d.Settled == nil {
			return nil
		}
		lines = append(lines, s.settlement(d))
		result.Settles = append(result.Settles, d.SettledSeq)
	}
	result.Content = strings.Join(lines, "\n")
	return result
}

// settlement says what became of a call. A result that comes this late passes no hook,
// so an agent that has its results processed is told only the outcome.
func (s *State) settlement(d *Doubt) string {
	verdict := "succeeded"
	if d.Settled.Failed {
		verdict = "failed"
	}
	text := fmt.Sprintf("The earlier call %s(%.500s), whose outcome was unknown, %s.", d.Name, d.Arguments, verdict)
	if d.Settled.Content != "" && s.resultHook() == nil {
		text += " Its result: " + d.Settled.Content
	}
	return text
}

func unknownResult(cause string) *events.ToolResult {
	return &events.ToolResult{IsError: true, Unknown: true, Content: fmt.Sprintf(
		"The outcome of this call is unknown (%s). It may or may not have taken effect, and it will not be run again. "+
			"An operator has to check it; do not tell the user that it succeeded or that it failed.", cause)}
}
