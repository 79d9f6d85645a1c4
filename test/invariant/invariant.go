// Package invariant checks what must hold of every session, whatever happened to it.
package invariant

import (
	"fmt"
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/services/replayer"
)

// History returns why a provider would refuse these messages, or nil.
func History(messages []events.Message) error {
	if len(messages) == 0 || messages[0].Role != events.RoleUser {
		return fmt.Errorf("the history does not start with the user: %+v", messages)
	}
	var owed []events.Call
	for i, m := range messages {
		switch {
		case len(owed) > 0 && (m.Role != events.RoleTool || m.CallID != owed[0].ID || m.Tool != owed[0].Name):
			return fmt.Errorf("message %d should answer %+v, but is %+v", i, owed[0], m)
		case len(owed) > 0:
			owed = owed[1:]
		case m.Role == events.RoleTool:
			return fmt.Errorf("message %d answers no call: %+v", i, m)
		default:
			owed = m.Calls
		}
		taken := map[string]bool{"": true}
		for _, call := range m.Calls {
			if taken[call.ID] {
				return fmt.Errorf("message %d has an empty or repeated call id %q", i, call.ID)
			}
			taken[call.ID] = true
		}
	}
	if len(owed) > 0 {
		return fmt.Errorf("the call %+v has no result", owed[0])
	}
	return nil
}

// SameState returns how two states differ, or nil.
func SameState(want, got *session.State) error {
	if reflect.DeepEqual(want, got) {
		return nil
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
		return fmt.Errorf("the states differ (-want +got):\n%s", diff)
	}
	return nil
}

// Log checks a whole session, and returns the state that it folds to. Its chain must hold, each request
// must have a valid history, no call may be claimed or closed twice, and replay must decide the same.
func Log(machine *session.Machine, records []events.Record) (*session.State, error) {
	if err := events.Verify(records); err != nil {
		return nil, err
	}
	type step struct {
		events.Type
		effect uint64
	}
	state, taken := &session.State{}, map[step]bool{}
	for i := range records {
		e := &records[i].Event
		if err := state.Apply(e); err != nil {
			return nil, err
		}
		switch e.Type() {
		case events.TypeModelRequest, events.TypeTurnEnd:
			messages := state.History.Messages
			if e.Type() == events.TypeModelRequest {
				messages = state.Context().Messages
			}
			if err := History(messages); err != nil {
				return nil, fmt.Errorf("at seq %d: %w", e.Seq, err)
			}
		case events.TypeToolStarted, events.TypeToolResult, events.TypeCapabilityResult, events.TypeModelResponse, events.TypeModelError:
			if taken[step{e.Type(), e.Cause}] {
				return nil, fmt.Errorf("seq %d is a second %s for seq %d", e.Seq, e.Type(), e.Cause)
			}
			taken[step{e.Type(), e.Cause}] = true
		case events.TypeRetry:
			if taken[step{events.TypeToolStarted, e.Cause}] {
				return nil, fmt.Errorf("seq %d retries the claimed call %d", e.Seq, e.Cause)
			}
		}
	}
	if divergence := replayer.Replay(machine, &replayer.Recording{Events: records, Live: true}); divergence != nil {
		return nil, fmt.Errorf("replay diverges: %+v", *divergence)
	}
	return state, nil
}
