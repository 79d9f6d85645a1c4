package gateway

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

var errStopping = protocol.Errorf(protocol.CodeUnavailable,
	"the gateway is shutting down. The request is on disk and the turn goes on: get the session to follow it")

func (g *Gateway) postMessage(r *request, body *protocol.MessageRequest) (*protocol.Turn, error) {
	return g.answer(r, r.session(), http.StatusAccepted, func() (api.Outcome, error) {
		return g.Client.Send(r.Context(), r.session(), client.Message{
			Content: body.Content, Images: body.Images, Agent: body.Agent, User: body.User, Labels: body.Labels,
			Actor: r.actor, Key: r.Header.Get(keyParam.Name), Mode: body.Mode,
		})
	})
}

func (g *Gateway) fork(r *request, body *protocol.ForkRequest) (*protocol.Turn, error) {
	if body.At == 0 {
		return nil, protocol.Errorf(protocol.CodeInvalid, `say where to fork: "at" is the seq of the first event to happen anew`)
	}
	id := cmp.Or(body.SessionID, client.NewSessionID())
	return g.answer(r, id, http.StatusAccepted, func() (api.Outcome, error) {
		return g.Client.Fork(r.Context(), id, client.Fork{
			Parent: r.session(), At: body.At, Message: body.Message, Result: body.Result,
			Agent: body.Agent, Model: body.Model, LiveTools: body.LiveTools, Actor: r.actor,
		})
	})
}

// answer returns the turn that start concerns: at once and with that status, or with ?wait=true when it has ended or waits.
func (g *Gateway) answer(r *request, id string, status int, start func() (api.Outcome, error)) (*protocol.Turn, error) {
	wait, err := r.query(waitParam, strconv.ParseBool)
	if err != nil {
		return nil, err
	}
	if wait {
		return g.await(r, id, start)
	}
	outcome, err := start()
	r.status = status
	return &outcome.Turn, err
}

func (g *Gateway) await(r *request, id string, start func() (api.Outcome, error)) (*protocol.Turn, error) {
	turn, err := g.Client.Await(r.Context(), id, start)
	if err != nil && turn.Status != "" && r.Context().Err() != nil {
		err = errStopping
	}
	return &turn, err
}

func (g *Gateway) getSession(r *request, _ *none) (*protocol.Turn, error) {
	message, err := r.query(messageParam, func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) })
	if err != nil {
		return nil, err
	}
	return g.answer(r, r.session(), http.StatusOK, func() (api.Outcome, error) {
		return g.Client.Do(r.Context(), api.Command{SessionID: r.session(), Seq: message})
	})
}

// command sends an operator's command, made from the key that makes it safe to repeat.
func (g *Gateway) command(r *request, build func(key string) api.Command) (*protocol.Turn, error) {
	key, err := client.CommandKey(r.Pattern, r.Header.Get(keyParam.Name))
	if err != nil {
		return nil, err
	}
	command := build(key)
	command.SessionID, command.Actor = r.session(), r.actor
	return g.answer(r, r.session(), http.StatusOK, func() (api.Outcome, error) { return g.Client.Finish(r.Context(), command) })
}

func (g *Gateway) cancel(r *request, _ *none) (*protocol.Turn, error) {
	return g.command(r, func(key string) api.Command { return api.Command{Cancel: &events.Cancel{Key: key}} })
}

func (g *Gateway) judge(approved bool) endpoint {
	return typed(func(r *request, body *protocol.VerdictRequest) (*protocol.Turn, error) {
		return g.command(r, func(key string) api.Command {
			return api.Command{Seq: body.Call, Approval: &events.Approval{Approved: approved, Reason: body.Reason, Key: key}}
		})
	})
}

func (g *Gateway) resolve(r *request, body *protocol.ResolveRequest) (*protocol.Turn, error) {
	settled, err := client.Settlement(body.Outcome, body.Result)
	if err != nil {
		return nil, err
	}
	return g.command(r, func(key string) api.Command {
		settled.Key = key
		return api.Command{Seq: body.Call, Settle: settled}
	})
}

func (g *Gateway) feedback(r *request, body *protocol.FeedbackRequest) (*protocol.Turn, error) {
	feedback := &events.Feedback{Rating: body.Rating, Comment: body.Comment, Correction: body.Correction}
	if err := client.CheckFeedback(feedback); err != nil {
		return nil, err
	}
	return g.command(r, func(key string) api.Command {
		feedback.Key = key
		return api.Command{Seq: body.Seq, Feedback: feedback}
	})
}

func (g *Gateway) replay(r *request, _ *none) (*protocol.ReplayReport, error) {
	fromSnapshot, err := r.query(snapshotParam, strconv.ParseBool)
	if err != nil {
		return nil, err
	}
	found, err := g.Client.Replay(r.Context(), api.ReplayRequest{Sessions: []string{r.session()}, FromSnapshot: fromSnapshot})
	if err != nil {
		return nil, err
	}
	var report protocol.ReplayReport
	report.Add(found[0][0])
	return &report, nil
}
