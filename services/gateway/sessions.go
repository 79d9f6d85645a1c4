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

func (g *Gateway) postMessage(w http.ResponseWriter, r *request) error {
	var body struct {
		Content string            `json:"content"`
		Agent   string            `json:"agent"`
		User    string            `json:"user"`
		Labels  map[string]string `json:"labels"`
		Images  []events.Image    `json:"images"`
		Mode    events.Mode       `json:"mode"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	return g.answer(w, r, http.StatusAccepted, func() (api.Outcome, error) {
		return g.Client.Send(r.Context(), r.session(), client.Message{
			Content: body.Content, Images: body.Images, Agent: body.Agent, User: body.User, Labels: body.Labels,
			Actor: r.actor, Key: r.Header.Get("Idempotency-Key"), Mode: body.Mode,
		})
	})
}

// answer responds with the turn that start concerns: at once, or with ?wait=true when it has ended or waits.
func (g *Gateway) answer(w http.ResponseWriter, r *request, status int, start func() (api.Outcome, error)) error {
	wait, err := query(r, "wait", strconv.ParseBool)
	if err != nil {
		return err
	}
	if wait {
		turn, err := g.Client.Await(r.Context(), r.session(), start)
		if err != nil && turn.Status != "" && r.Context().Err() != nil {
			return protocol.Errorf(protocol.CodeUnavailable, "the gateway is shutting down. The request is on disk and the turn goes on: get the session to follow it")
		}
		if err != nil {
			return err
		}
		return respond(w, http.StatusOK, &turn)
	}
	outcome, err := start()
	if err != nil {
		return err
	}
	return respond(w, status, &outcome.Turn)
}

// query parses a query parameter. An absent one is the zero value.
func query[T any](r *request, name string, parse func(string) (T, error)) (value T, err error) {
	if text := r.URL.Query().Get(name); text != "" {
		if value, err = parse(text); err != nil {
			err = protocol.Errorf(protocol.CodeInvalid, "%s cannot be %.40q", name, text)
		}
	}
	return value, err
}

func (g *Gateway) getSession(w http.ResponseWriter, r *request) error {
	turn, err := g.Client.Turn(r.Context(), r.session(), 0)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, &turn)
}

func (g *Gateway) listSessions(w http.ResponseWriter, r *request) error {
	filter, limit, err := filterAndLimit(r)
	if err != nil {
		return err
	}
	if wantsCSV(r) {
		return g.sessionsCSV(w, r, filter, limit)
	}
	list, err := g.Client.Page(r.Context(), api.ListRequest{Filter: filter, After: r.URL.Query().Get("after"), Limit: cmp.Or(limit, 100)})
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, &list)
}

// command sends an operator's command, made from the key that makes it safe to repeat.
func (g *Gateway) command(w http.ResponseWriter, r *request, build func(key string) api.Command) error {
	key, err := client.CommandKey(r.Pattern, r.Header.Get("Idempotency-Key"))
	if err != nil {
		return err
	}
	command := build(key)
	command.SessionID, command.Actor = r.session(), r.actor
	return g.answer(w, r, http.StatusOK, func() (api.Outcome, error) { return g.Client.Finish(r.Context(), command) })
}

func (g *Gateway) cancel(w http.ResponseWriter, r *request) error {
	return g.command(w, r, func(key string) api.Command { return api.Command{Cancel: &events.Cancel{Key: key}} })
}

func (g *Gateway) judge(approved bool) endpoint {
	return func(w http.ResponseWriter, r *request) error {
		var body struct {
			Call   uint64 `json:"call"`
			Reason string `json:"reason"`
		}
		if err := decode(w, r, &body); err != nil {
			return err
		}
		return g.command(w, r, func(key string) api.Command {
			return api.Command{Seq: body.Call, Approval: &events.Approval{Approved: approved, Reason: body.Reason, Key: key}}
		})
	}
}

func (g *Gateway) resolve(w http.ResponseWriter, r *request) error {
	var body struct {
		Call    uint64 `json:"call"`
		Outcome string `json:"outcome"`
		Result  string `json:"result"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	settled, err := client.Settlement(body.Outcome, body.Result)
	if err != nil {
		return err
	}
	return g.command(w, r, func(key string) api.Command {
		settled.Key = key
		return api.Command{Seq: body.Call, Settle: settled}
	})
}

func (g *Gateway) feedback(w http.ResponseWriter, r *request) error {
	var body struct {
		Seq        uint64   `json:"seq"`
		Rating     *float64 `json:"rating"`
		Comment    string   `json:"comment"`
		Correction string   `json:"correction"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	feedback := &events.Feedback{Rating: body.Rating, Comment: body.Comment, Correction: body.Correction}
	if err := client.CheckFeedback(feedback); err != nil {
		return err
	}
	return g.command(w, r, func(key string) api.Command {
		feedback.Key = key
		return api.Command{Seq: body.Seq, Feedback: feedback}
	})
}

func (g *Gateway) replay(w http.ResponseWriter, r *request) error {
	fromSnapshot, err := query(r, "from_snapshot", strconv.ParseBool)
	if err != nil {
		return err
	}
	found, err := g.Client.Replay(r.Context(), api.ReplayRequest{Sessions: []string{r.session()}, FromSnapshot: fromSnapshot})
	if err != nil {
		return err
	}
	var report protocol.ReplayReport
	report.Add(found[0][0])
	return respond(w, http.StatusOK, &report)
}
