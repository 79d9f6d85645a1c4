package harness

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Arrival is an HTTP request that a mock got.
type Arrival struct {
	// Context ends when the caller goes away.
	Context context.Context
	// Number counts the mock's requests from 1.
	Number int
	Time   time.Time
	Header http.Header
	Body   []byte
}

// Answer is a mock's plain HTTP response.
type Answer struct {
	// Status defaults to 200.
	Status int
	Header http.Header
	Body   string
	// Drop closes the connection in place of answering.
	Drop bool
}

func (a Answer) write(w http.ResponseWriter) {
	if a.Drop {
		panic(http.ErrAbortHandler)
	}
	if maps.Copy(w.Header(), a.Header); a.Status != 0 {
		w.WriteHeader(a.Status)
	}
	_, _ = io.WriteString(w, a.Body)
}

// mock is a loopback server that remembers its requests.
type mock struct {
	URL string

	mu       sync.Mutex
	arrivals []Arrival
}

func (m *mock) start(t testing.TB, handle func(http.ResponseWriter, Arrival)) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		m.mu.Lock()
		arrival := Arrival{r.Context(), len(m.arrivals) + 1, time.Now(), r.Header, body}
		m.arrivals = append(m.arrivals, arrival)
		m.mu.Unlock()
		handle(w, arrival)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL
}

// Arrivals returns the requests so far.
func (m *mock) Arrivals() []Arrival {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.arrivals)
}

// Count returns the number of requests so far.
func (m *mock) Count() int { return len(m.Arrivals()) }

// Tool is the server behind an http tool. Its entry is unsafe unless With says otherwise.
type Tool struct {
	mock
	name string
}

// NewTool starts a tool. Calls to answer may overlap.
func NewTool(t testing.TB, name string, answer func(Arrival) Answer) *Tool {
	tool := &Tool{name: name}
	tool.start(t, func(w http.ResponseWriter, call Arrival) { answer(call).write(w) })
	return tool
}

// Entry implements Plugin.
func (t *Tool) Entry() Entry { return Entry{t.name, `use: http, url: "` + t.URL + `"`} }

// Returns answers every call with the result.
func Returns(result string) func(Arrival) Answer {
	return func(Arrival) Answer { return Answer{Body: result} }
}

// Then answers every call with the result, once the gate is open.
func (g *Gate) Then(result string) func(Arrival) Answer {
	return func(call Arrival) Answer { return Answer{Body: result, Drop: !g.Pass(call.Context)} }
}
