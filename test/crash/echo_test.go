package crash

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/test/fleet"
)

// echo is a network that delivers every offer of work and every report a second time, a little later.
type echo struct {
	fleet *fleet.Fleet
	delay func(longest time.Duration) time.Duration

	mu      sync.Mutex
	reports []message
}

type message struct {
	subject string
	body    jsontext.Value
}

func (e *echo) hear(subject string, body []byte) {
	from := protocol.Sender(subject)
	report := subject == from.Report(protocol.Partition(id))
	if !report && !strings.Contains(subject, ".work.") {
		return
	}
	m := message{subject, bytes.Clone(body)}
	time.AfterFunc(e.delay(300*time.Millisecond), func() { _ = e.fleet.Bus.Conn.Publish(m.subject, m.body) })
	if report {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.reports = append(e.reports, m)
	}
}

// repeatAll sends every report so far once more, and returns the first answer that is neither a yes nor "closed".
func (e *echo) repeatAll() error {
	e.mu.Lock()
	reports := slices.Clone(e.reports)
	e.mu.Unlock()
	for _, m := range reports {
		_, err := e.fleet.Bus.Insist[protocol.Receipt](e.fleet.Context(), m.subject, m.body)
		if err != nil && !protocol.Is(err, protocol.CodeClosed) {
			return err
		}
	}
	return nil
}
