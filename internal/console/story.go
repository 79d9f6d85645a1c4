package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Logs are kept, so that a step of the scrubber reads only what is new. They are not kept for long, since one may be erased.
const cacheBytes, cacheLife = 64 << 20, time.Minute

type cachedLog struct {
	records []events.Record
	at      sessionlog.Position
	bytes   int
	expiry  *time.Timer
}

// read returns a session's log as Client.Events does.
func (c *Console) read(ctx context.Context, id string) ([]events.Record, error) {
	if err := client.CheckID(id); err != nil {
		return nil, err
	}
	log := c.logs.Take(id)
	more, err := c.Client.Log.Read(ctx, id, &log.at)
	if log.records = append(log.records, more...); err != nil || len(log.records) == 0 {
		return c.Client.Events(ctx, id) // it is unknown, damaged, or no longer where it was
	}
	if last := len(log.records) - 1; log.records[last].IsTombstone() {
		return log.records[last:], nil
	}
	for i := range more {
		log.bytes += 2*len(more[i].Line) + 256
	}
	if log.expiry == nil {
		log.expiry = time.AfterFunc(cacheLife, func() { c.logs.Take(id) })
	}
	log.expiry.Reset(cacheLife)
	c.logs.Put(id, log, log.bytes)
	return slices.Clip(log.records), nil
}

// story is a session's log with what it amounts to.
type story struct {
	id      string
	records []events.Record
	// damage says why the records end early, if they do.
	damage error
	state  session.State
	// turn is the latest.
	turn protocol.Turn
}

// load returns as much of a session as is readable.
func (c *Console) load(ctx context.Context, id string) (*story, error) {
	records, err := c.read(ctx, id)
	if _, damaged := errors.AsType[*events.CorruptError](err); err != nil && (!damaged || len(records) == 0) {
		return nil, err
	}
	s := &story{id: id, records: records, damage: err}
	for i := range records {
		if err := s.state.Apply(&records[i].Event); err != nil {
			if i == 0 {
				return nil, err
			}
			s.records, s.damage = records[:i], err
			break
		}
	}
	s.turn = s.state.TurnOf(0)
	return s, nil
}

// version changes whenever the log does.
func version(records []events.Record) string {
	if len(records) == 0 {
		return ""
	}
	return records[len(records)-1].Hash
}

// unchanged reports whether a page that polls already shows the session as it is.
func (c *Console) unchanged(r *http.Request) bool {
	if !r.Form.Has("seen") {
		return false
	}
	records, _ := c.read(r.Context(), r.PathValue("id")) // if it has become unreadable, it has changed
	return version(records) == r.FormValue("seen")
}

func (s *story) last() uint64 { return uint64(len(s.records)) }

// event returns the event with that seq, or nil.
func (s *story) event(seq uint64) *events.Record {
	if seq == 0 || seq > s.last() {
		return nil
	}
	return &s.records[seq-1]
}

// latest returns the last event with that type of payload, up to and with a seq, or nils.
func (s *story) latest[P events.Payload](seq uint64) (e *events.Record, payload P) {
	for ; seq > 0; seq-- {
		if p, ok := s.records[seq-1].Payload.(P); ok {
			return &s.records[seq-1], p
		}
	}
	return nil, payload
}

// answer returns the event that closes a request or call, or nil.
func (s *story) answer(seq uint64) *events.Record {
	for i := seq; i < s.last(); i++ {
		if e := &s.records[i]; e.Cause == seq && closes(e) {
			return e
		}
	}
	return nil
}

func closes(e *events.Record) bool {
	switch e.Payload.(type) {
	case *events.ModelResponse, *events.ModelError, *events.ToolResult, *events.CapabilityResult:
		return true
	}
	return false
}

// cause returns the payload of the event that another answers, if it has that type.
func (s *story) cause[P events.Payload](e *events.Record) (payload P) {
	if c := s.event(e.Cause); c != nil {
		payload, _ = c.Payload.(P)
	}
	return payload
}

// took returns how long the work that an event reports ran on its worker.
func took(e *events.Record) time.Duration {
	var run events.Run
	switch p := e.Payload.(type) {
	case *events.ModelResponse:
		run = p.Run
	case *events.ToolResult:
		run = p.Run
	case *events.CapabilityResult:
		run = p.Run
	case *events.AttemptFailed:
		run = p.Run
	}
	return run.EndedAt.Sub(run.StartedAt)
}

// title is the start of the first message.
func (s *story) title() string {
	for i := range s.records {
		if message, ok := s.records[i].Payload.(*events.UserMessage); ok {
			return cmp.Or(render.Line(message.Content, 120), s.id)
		}
	}
	return s.id
}

func (s *story) agent() string {
	if s.state.Defined == nil {
		return ""
	}
	return s.state.Defined.Agent.Name
}

func (s *story) erased() bool { return s.turn.Status == events.Erased }

// fork returns the event at which the session parts from its parent, or nils.
func (s *story) fork() (*events.Record, *events.Fork) {
	return s.latest[*events.Fork](s.state.ForkedAt)
}

// children returns the calls that ran as sessions of their own.
func (s *story) children() (calls []*events.ToolCall) {
	for i := range s.records {
		if call, ok := s.records[i].Payload.(*events.ToolCall); ok && call.Child != "" {
			calls = append(calls, call)
		}
	}
	return calls
}

// totals is what a session has used.
type totals struct {
	protocol.Tally
	// firstToken is the median.
	firstToken, modelTime, toolTime time.Duration
}

func (s *story) totals() (t totals) {
	var waits []time.Duration
	for i := range s.records {
		switch e := &s.records[i]; p := e.Payload.(type) {
		case *events.TurnStart:
			t.Turns++
		case *events.TurnEnd:
			t.Cost += p.Cost
		case *events.ToolResult:
			t.ToolCalls, t.toolTime = t.ToolCalls+1, t.toolTime+took(e)
		case *events.AttemptFailed:
			t.Usage.Add(p.Usage)
			if s.cause[*events.ModelRequest](e) != nil {
				t.modelTime += took(e)
			}
		case *events.Retry: // a tool's last attempt is in its result
			if failed := s.event(e.Seq - 1); failed != nil && s.cause[*events.ToolCall](e) != nil {
				t.toolTime += took(failed)
			}
		case *events.ModelResponse:
			t.Usage.Add(p.Usage)
			if t.ModelCalls, t.modelTime = t.ModelCalls+1, t.modelTime+took(e); p.FirstToken > 0 {
				waits = append(waits, time.Duration(p.FirstToken))
			}
		}
	}
	if slices.Sort(waits); len(waits) > 0 {
		t.firstToken = waits[len(waits)/2]
	}
	return t
}
