package harness

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// API is a client of a gateway. Headers are given as "Name: value".
// Methods that return an error suit any goroutine; the others end the test if they fail.
type API struct {
	URL string

	t      testing.TB
	client *http.Client
}

// NewAPI returns a client of the gateway at the URL.
func NewAPI(t testing.TB, url string) API {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: Patience}
	t.Cleanup(client.CloseIdleConnections)
	return API{url, t, client}
}

// Response is a whole HTTP response.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	t testing.TB
}

func (a API) open(ctx context.Context, method, path, body string, headers []string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+Token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	return a.client.Do(request)
}

// Try makes a request with the token.
func (a API) Try(ctx context.Context, method, path, body string, headers ...string) (Response, error) {
	response, err := a.open(ctx, method, path, body, headers)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, data, a.t}, err
}

// Get makes a GET request.
func (a API) Get(path string, headers ...string) Response {
	a.t.Helper()
	response, err := a.Try(a.t.Context(), http.MethodGet, path, "", headers...)
	must(a.t, err)
	return response
}

// Post makes a POST request.
func (a API) Post(path, body string, headers ...string) Response {
	a.t.Helper()
	response, err := a.Try(a.t.Context(), http.MethodPost, path, body, headers...)
	must(a.t, err)
	return response
}

// Content returns the body that sends a message.
func Content(text string) string {
	body, _ := json.Marshal(map[string]string{"content": text})
	return string(body)
}

// Send sends a message, and returns once it is acknowledged.
func (a API) Send(session, text string, headers ...string) protocol.Turn {
	a.t.Helper()
	return a.Post("/v1/sessions/"+session+"/messages", Content(text), headers...).Expect(http.StatusAccepted).Turn()
}

// TryAsk sends a message, and returns its turn once that has ended or waits.
func (a API) TryAsk(ctx context.Context, session, text string, headers ...string) (turn protocol.Turn, err error) {
	response, err := a.Try(ctx, http.MethodPost, "/v1/sessions/"+session+"/messages?wait=true", Content(text), headers...)
	if err != nil {
		return turn, err
	}
	if response.Status != http.StatusOK {
		return turn, fmt.Errorf("session %s: status %d: %.500s", session, response.Status, response.Body)
	}
	err = json.Unmarshal(response.Body, &turn)
	return turn, err
}

// Ask is TryAsk that must succeed.
func (a API) Ask(session, text string, headers ...string) protocol.Turn {
	a.t.Helper()
	turn, err := a.TryAsk(a.t.Context(), session, text, headers...)
	must(a.t, err)
	return turn
}

// Await returns the session's latest turn, once that has ended or waits.
func (a API) Await(session string) (turn protocol.Turn) {
	a.t.Helper()
	Eventually(a.t, "session "+session+" stops running", func() bool {
		response := a.Get("/v1/sessions/" + session)
		if response.Status == http.StatusServiceUnavailable {
			return false
		}
		turn = response.Expect(http.StatusOK).Turn()
		return turn.Status != events.Running
	})
	return turn
}

// Events returns the session's log.
func (a API) Events(session string) []events.Record {
	a.t.Helper()
	return ParseLog(a.t, a.Get("/v1/sessions/"+session+"/events").Expect(http.StatusOK).Body)
}

// Expect fails the test unless the status is this one.
func (r Response) Expect(status int) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("status %d, want %d: %.500s", r.Status, status, r.Body)
	}
	return r
}

// Decode reads the body as JSON.
func (r Response) Decode(document any) {
	r.t.Helper()
	must(r.t, json.Unmarshal(r.Body, document))
}

// Turn reads the body as a turn.
func (r Response) Turn() (turn protocol.Turn) {
	r.t.Helper()
	r.Decode(&turn)
	return turn
}
