package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func (c *chatCall) stream() (err error) {
	out := &chunkWriter{chatCall: c}
	start := c.send
	if resume := c.Header.Get(resumeParam.Name); resume == "" {
		c.id, err = c.pickSession()
		out.Stream = completions.NewStream(c.id, c.body.Model)
	} else if out.Stream, err = completions.Resume(resume, c.body.Model); err == nil {
		c.id, start = out.SessionID(), c.rejoin
	}
	if err != nil {
		return err
	}
	follower, err := c.Client.Follow(c.id)
	if err != nil {
		return err
	}
	defer follower.Close()
	if _, err := start(); err != nil {
		return err
	}
	// Until the first byte, a failure is an HTTP status. After it, a stream that merely ended would pass for a whole reply.
	if err = out.relay(follower); err != nil && out.flush != nil {
		writeData(c.w, completions.ChatRefusal{Error: *chatError(err)})
		return nil
	}
	return err
}

func (c *chatCall) rejoin() (api.Outcome, error) {
	c.nameSession()
	return c.Client.Do(c.Context(), api.Command{SessionID: c.id})
}

// chunkWriter sends a call's answer as server-sent events.
type chunkWriter struct {
	*chatCall
	*completions.Stream
	// flush is nil until the response has begun.
	flush func() error
}

// relay sends the session's first turn, until that has ended or waits.
func (w *chunkWriter) relay(follower *client.Follower) error {
	var message uint64
	var held bool
	for update, err := range follower.Updates(w.Context()) {
		if errors.Is(err, context.Canceled) {
			return errStopping
		} else if err != nil {
			return err
		}
		if err := w.write(w.Next(update)); err != nil {
			return err
		}
		var kind events.Type
		atRest := update == client.Update{}
		if e := update.Event; e != nil {
			if kind, atRest = e.Type(), !e.More; kind == events.TypeTurnStart {
				message = e.Cause
			}
		} else if atRest {
			w.keepAlive()
		}
		held = held || kind == events.TypeApprovalRequested
		if ended := kind == events.TypeTurnEnd || kind == events.TypeSessionErased; ended || held && atRest {
			// The log may be ahead of this update, so only the kernel can say whether the turn waits.
			turn, err := w.Client.Turn(w.Context(), w.id, message)
			if err != nil {
				return err
			}
			if ended || turn.Status == events.Waiting {
				return w.end(&turn)
			}
		}
	}
	return errStopping
}

func (w *chunkWriter) end(turn *protocol.Turn) error {
	reason, err := w.finish(turn)
	if err == nil {
		err = w.write(w.Last(turn))
	}
	if err != nil {
		return err
	}
	w.begin() // a client that resumes may lack nothing but the last line
	if w.emit(w.Finish(reason)); w.body.StreamOptions.IncludeUsage {
		w.emit(w.Usage(turn.Usage))
	}
	_, _ = io.WriteString(w.w, "data: [DONE]\n\n")
	return nil
}

// write sends the chunk, if there is one, and passes on the error.
func (w *chunkWriter) write(chunk *completions.ChatChunk, err error) error {
	w.emit(chunk)
	return err
}

func (w *chunkWriter) emit(chunk *completions.ChatChunk) {
	if chunk == nil {
		return
	}
	w.begin()
	_, _ = fmt.Fprintf(w.w, "id: %s\n", w.ID())
	writeData(w.w, chunk)
	_ = w.flush() // a client that has gone ends the request's context
}

// keepAlive sends a comment with no blank line, which after an id OpenAI's Python client would take for an empty chunk.
func (w *chunkWriter) keepAlive() {
	w.begin()
	_, _ = io.WriteString(w.w, ":\n")
	_ = w.flush()
}

func (w *chunkWriter) begin() {
	if w.flush == nil {
		w.flush = beginStream(w.request, eventStream)
	}
}
