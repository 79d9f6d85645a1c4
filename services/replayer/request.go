package replayer

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/reel/reel/internal/registry"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// RequestBody rebuilds the body that was sent for the model request with that seq, on its last attempt.
// It returns only bytes that have the hash which was recorded when they were sent.
func RequestBody(factories *registry.Registry, records []events.Record, seq uint64) ([]byte, error) {
	if len(records) > 0 && records[0].IsTombstone() {
		return nil, session.WasErased(records[0].SessionID)
	}
	if seq == 0 || seq > uint64(len(records)) || records[seq-1].Type() != events.TypeModelRequest {
		var requests []uint64
		for i := range records {
			if records[i].Type() == events.TypeModelRequest && len(requests) < 20 {
				requests = append(requests, records[i].Seq)
			}
		}
		return nil, protocol.Errorf(protocol.CodeInvalid, "seq %d is not a model_request; the first are at %v", seq, requests)
	}
	var state session.State
	for i := range seq {
		if err := state.Apply(&records[i].Event); err != nil {
			return nil, err
		}
	}
	sent := lastSent(records[seq:], seq)
	if sent.SHA256 == "" {
		return nil, fmt.Errorf("no worker has reported sending the request at seq %d", seq)
	}
	factory, _ := factories.Lookup(sent.Adapter)
	if factory.Render == nil {
		return nil, fmt.Errorf("the request at seq %d was made by the plugin %q, which this binary cannot render", seq, sent.Adapter)
	}
	body, err := factory.Render(sent, state.Context())
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(body)) != sent.SHA256 {
		return nil, fmt.Errorf("the request at seq %d cannot be rebuilt byte for byte: the log was changed or reformatted, "+
			"its settings held a secret, or %s has changed since version %s", seq, sent.Adapter, sent.Version)
	}
	return body, err
}

func lastSent(records []events.Record, request uint64) events.Sent {
	for _, record := range slices.Backward(records) {
		var sent events.Sent
		switch p := record.Payload.(type) {
		case *events.ModelResponse:
			sent = p.Request
		case *events.AttemptFailed:
			sent = p.Request
		}
		if record.Cause == request && sent.SHA256 != "" {
			return sent
		}
	}
	return events.Sent{}
}
