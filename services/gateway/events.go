package gateway

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func (g *Gateway) getEvents(r *request) error {
	text := cmp.Or(r.Header.Get(resumeParam.Name), r.URL.Query().Get(afterSeqParam.Name), "0")
	after, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "%.40q is not a seq to resume after", text)
	}
	if accepts(r, eventStream) {
		return g.streamEvents(r, after)
	}
	records, err := g.Client.Events(r.Context(), r.session())
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", jsonLines)
	for _, record := range records {
		if record.Seq > after { // a tombstone is alone, whatever its seq
			_, _ = fmt.Fprintf(r.w, "%s\n", record.Line)
		}
	}
	return nil
}

func (g *Gateway) getRequestBody(r *request) error {
	seq, err := strconv.ParseUint(r.PathValue("seq"), 10, 64)
	if err != nil {
		return protocol.Errorf(protocol.CodeInvalid, "%.40q is not a seq", r.PathValue("seq"))
	}
	records, err := g.Client.Events(r.Context(), r.session())
	if err != nil {
		return err
	}
	body, err := g.RequestBody(records, seq)
	if err != nil && !protocol.Is(err, protocol.CodeInvalid) {
		return protocol.Errorf(protocol.CodeConflict, "%v", err)
	} else if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", jsonType)
	_, _ = r.w.Write(body) // a client that has gone needs no answer
	return nil
}

// streamEvents also streams a session that does not exist yet, so that a client can watch it from its first token.
func (g *Gateway) streamEvents(r *request, after uint64) error {
	follower, err := g.Client.Follow(r.session())
	if err != nil {
		return err
	}
	defer follower.Close()
	ctx, flush, cancel := g.openStream(r, eventStream)
	defer cancel()
	var open uint64 // the request of which the client may have deltas from before it reconnected
	for update, err := range follower.Updates(ctx) {
		if e := update.Event; e != nil && e.Seq <= after && e.Type() == events.TypeModelRequest {
			open = e.Seq
		} else if open != 0 && restarts(update, open, after) {
			writeUpdate(r.w, client.Update{Retract: open})
			open = 0
		}
		switch {
		case err != nil && ctx.Err() == nil:
			writeNamed(r.w, "error", protocol.Refuse(err))
		case err != nil, update.Event != nil && update.Event.Seq <= after:
			continue
		default:
			writeUpdate(r.w, update)
		}
		if flush() != nil {
			break
		}
	}
	return nil
}

// restarts reports whether an update that follows the seq after shows that a request's text begins anew.
func restarts(update client.Update, request, after uint64) bool {
	if e := update.Event; e != nil {
		return e.Seq > after && e.Type() == events.TypeRetry && e.Cause == request
	}
	return update.Delta != nil && update.Delta.Seq == request
}

// writeUpdate gives an id to events alone, so that Last-Event-ID is always a seq.
func writeUpdate(w io.Writer, update client.Update) {
	switch {
	case update.Event != nil:
		_, _ = fmt.Fprintf(w, "id: %d\ndata: %s\n\n", update.Event.Seq, update.Event.Line)
	case update.Delta != nil:
		writeNamed(w, "delta", update.Delta)
	case update.Retract != 0:
		writeNamed(w, "retract", protocol.Retraction{Seq: update.Retract})
	default:
		_, _ = io.WriteString(w, ":\n\n") // keeps proxies from closing an idle stream
	}
}
