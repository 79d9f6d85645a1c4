package render

import (
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Describe says what an event holds, in the words of a timeline. The text is not inert.
func Describe(e *events.Event) string { return describe(e, true) }

// Hold says why a call waits.
func Hold(call protocol.PendingCall) string { return hold(call.Reason, call.Detail, call.ExpiresAt) }
