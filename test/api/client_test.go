package api

import (
	"bufio"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/client"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// expect returns a check of a call that returns a turn.
func expect(t *testing.T, status events.Status) func(client.Turn, error) client.Turn {
	return func(turn client.Turn, err error) client.Turn {
		t.Helper()
		if err != nil || turn.Status != status {
			t.Fatalf("got %+v, %v, want a turn that is %s", turn, err, status)
		}
		return turn
	}
}

func TestTheClientOperatesASession(t *testing.T) {
	s := newSite(t)
	ctx, reel, waiting, completed := s.Context(), s.reel, expect(t, events.Waiting), expect(t, events.Completed)
	held := waiting(reel.Await(ctx, expect(t, events.Running)(reel.Send(ctx, "a", client.Message{Content: "call refund", User: "ann"}))))
	completed(reel.Approve(ctx, "a", held.Pending[0].Seq, client.Wait()))
	waiting(reel.Ask(ctx, "a", "call refund"))
	completed(reel.Deny(ctx, "a", 0, "no", client.Wait()))
	completed(reel.Feedback(ctx, "a", protocol.FeedbackRequest{Rating: new(1.0)}))
	waiting(reel.Ask(ctx, "a", "call refund"))
	expect(t, events.Cancelled)(reel.Cancel(ctx, "a"))
	completed(reel.Await(ctx, held))
	if fork := completed(reel.Fork(ctx, "a", protocol.ForkRequest{At: 3, Message: new("hi"), SessionID: "b"}, client.Wait())); fork.SessionID != "b" {
		t.Errorf("the fork is %+v", fork)
	}

	for filter, want := range map[client.Filter]string{{ForkOf: "a"}: "b", {Parent: "a"}: ""} {
		var listed []string
		for summary, err := range reel.Sessions(ctx, filter) {
			must(t, err)
			listed = append(listed, summary.SessionID)
		}
		if strings.Join(listed, " ") != want {
			t.Errorf("%+v lists %q, want %q", filter, listed, want)
		}
	}

	log, err := reel.Events(ctx, "a")
	must(t, err)
	body, err := reel.RequestBody(ctx, "a", 5)
	must(t, err)
	report, err := reel.Replay(ctx, "a")
	if err != nil || len(log) != len(s.Records("a")) || string(body) != `{"of":"model_request"}` || report.Identical != 1 {
		t.Errorf("got %d events, the body %s and the replay %+v, %v", len(log), body, report, err)
	}

	_, unknown := reel.Turn(ctx, "nobody")
	_, badID := reel.Turn(ctx, "..")
	_, settled := reel.Resolve(ctx, "a", protocol.ResolveRequest{Outcome: "failed"})
	_, stranger := client.New(s.server.URL, "wrong").Agents(ctx)
	_, nowhere := client.New("localhost:7470", token).Agents(ctx)
	for err, code := range map[error]protocol.Code{
		unknown: protocol.CodeNotFound, badID: protocol.CodeInvalid, settled: protocol.CodeConflict, stranger: protocol.CodeUnauthorized, nowhere: protocol.CodeInvalid,
	} {
		if !protocol.Is(err, code) {
			t.Errorf("got %v, want the code %s", err, code)
		}
	}
}

func TestTheClientReadsTheFleet(t *testing.T) {
	s := newSite(t)
	ctx, reel, start := s.Context(), s.reel, time.Now().Add(-time.Second)
	reel.HTTP = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/v1/sessions" {
			r.URL.RawQuery += "&limit=2"
		}
		return http.DefaultTransport.RoundTrip(r)
	})}
	for i, text := range []string{"hi", "hi", "overflow", "hi", "hi"} {
		s.Ask(fmt.Sprint(i), text)
	}
	var listed, ended string
	for summary, err := range reel.Sessions(ctx, client.Filter{Status: events.Completed, Since: start}) {
		must(t, err)
		listed += summary.SessionID
	}
	for event, err := range reel.Tail(ctx, client.Filter{Since: start}, events.TypeTurnEnd, events.TypeCancel) {
		must(t, err)
		if ended += event.SessionID; len(ended) == 5 {
			break
		}
	}
	if listed != "4310" || ended != "01234" {
		t.Errorf("listed %s, and the tail ended %s", listed, ended)
	}
	usage, err := reel.Usage(ctx, client.Filter{}, protocol.ByAgent, protocol.ByUser)
	must(t, err)
	failures, err := reel.Failures(ctx, client.Filter{})
	must(t, err)
	workers, err := reel.Workers(ctx)
	must(t, err)
	agents, err := reel.Agents(ctx)
	if err != nil || usage.Rows[0].Usage.Input != 50 || len(failures) != 1 || workers[0].Name != "kernel" || agents[0].ID != "shop" {
		t.Errorf("got %+v, %+v, %+v, %+v, %v", usage, failures, workers, agents, err)
	}
}

func TestTheClientRepeatsACallWhoseAnswerWasLost(t *testing.T) {
	s := newSite(t)
	var attempts atomic.Int64
	s.reel.HTTP = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		response, err := http.DefaultTransport.RoundTrip(r)
		if err == nil && attempts.Add(1) == 1 {
			_ = response.Body.Close()
			return nil, http.ErrHandlerTimeout
		}
		return response, err
	})}
	if expect(t, events.Completed)(s.reel.Ask(s.Context(), "a", "call pay")); attempts.Load() != 2 || s.paid.Load() != 1 {
		t.Errorf("%d attempts paid %d times", attempts.Load(), s.paid.Load())
	}
}

func TestChatGoesOnAtAnotherGateway(t *testing.T) {
	for text, want := range map[string]string{"hold": "Hello, world.", "stumble hold": "Hello, world.", "waver hold": "Good morning, world."} {
		t.Run(text, func(t *testing.T) {
			s := newSite(t)
			s.Ask("a", "hi")
			other, err := url.Parse(s.gateway().URL)
			must(t, err)
			var moved atomic.Bool
			proceed := sync.OnceFunc(func() { close(s.proceed) })
			s.reel.HTTP = &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
				if !moved.Load() {
					return http.DefaultTransport.RoundTrip(r)
				}
				if r.URL.Host = other.Host; strings.HasSuffix(r.URL.Path, "/events") {
					defer proceed()
				}
				return http.DefaultTransport.RoundTrip(r)
			})}
			var shown string
			var seq uint64
			var turn *client.Turn
			for update, err := range s.reel.Chat(s.Context(), "a", client.Message{Content: text}) {
				must(t, err)
				if shown, turn = shown+update.Text, update.Turn; update.Retract {
					shown = ""
				}
				if e := update.Event; e != nil {
					if seq != 0 && e.Seq != seq+1 {
						t.Errorf("event %d follows %d", e.Seq, seq)
					}
					seq = e.Seq
				}
				if !strings.HasPrefix(want, shown) && shown != "Hello, " {
					t.Errorf("the client shows %q", shown)
				}
				if shown != "" && !moved.Swap(true) {
					s.server.CloseClientConnections()
				}
			}
			if shown != want || turn == nil || turn.Reply != want {
				t.Errorf("the client shows %q and the turn %+v, want %q", shown, turn, want)
			}
		})
	}
}

func TestChatEndsWhenTheTurnWaits(t *testing.T) {
	s := newSite(t)
	for _, text := range []string{"call refund", "queued behind it"} {
		var last client.Update
		for update, err := range s.reel.Chat(s.Context(), "a", client.Message{Content: text}) {
			must(t, err)
			last = update
		}
		if last.Turn == nil || last.Turn.Status != events.Waiting {
			t.Errorf("%s: the last update is %+v", text, last)
		}
	}
}

func TestChatEndsWhenItsSessionIsErased(t *testing.T) {
	s := newSite(t)
	var last client.Update
	for update, err := range s.reel.Chat(s.Context(), "a", client.Message{Content: "hold"}) {
		must(t, err)
		if last = update; update.Text != "" {
			_, err := s.Do(s.Context(), api.Command{SessionID: "a", Actor: "ann", Erase: &api.EraseOrder{}})
			must(t, err)
		}
	}
	if last.Turn == nil || last.Turn.Status != events.Erased {
		t.Errorf("the last update is %+v", last)
	}
}

func TestATailCanBeResumedFromItsStart(t *testing.T) {
	s := newSite(t)
	tail := s.open(s.server, "GET /v1/tail", "", "Accept: text/event-stream")
	defer tail.Body.Close()
	s.Ask("a", "hi")
	if line, err := bufio.NewReader(tail.Body).ReadString('\n'); line != "id: 0\n" {
		t.Errorf("it begins with %q, %v", line, err)
	}
}
