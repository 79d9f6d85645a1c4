//go:build unix

package chaos

import (
	"net/http"
	"slices"
	"time"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/recorder"
	"github.com/reel/reel/test/harness"
)

// history is every session's log.
type history map[string][]events.Record

// audit compares the log with what the clients were told and what the tools did.
func (l *load) audit() history {
	stored := l.stream(sessionlog.Stream).State.Msgs
	auditor := l.login("auditor")
	auditor.Audit()
	logs, commits := history{}, uint64(0)
	for _, record := range harness.ParseLog(l.t, []byte(auditor.Run("export", "--all").Expect(0).Stdout)) {
		if logs[record.SessionID] = append(logs[record.SessionID], record); !record.More {
			commits++
		}
	}
	// A reader follows links back from the last commit, and so would not see the losing side of a fork.
	if commits != stored || len(logs) != len(l.exchanges) {
		l.t.Errorf("the stream has %d commits and clients ran %d sessions, but the logs show %d and %d", stored, len(l.exchanges), commits, len(logs))
	}
	runs := l.auditRuns()
	for session, exchanges := range l.exchanges {
		l.auditMessages(session, logs[session], exchanges)
		l.auditCalls(session, logs[session], runs)
	}
	l.auditRecorders(logs)
	l.t.Logf("%d sessions, %d commits, %d unsafe calls run, %d unknown outcomes", len(logs), commits, len(runs), len(logs.unknown()))
	return logs
}

// auditRuns returns the arguments of each unsafe call that ran.
func (l *load) auditRuns() map[string]bool {
	keys, jobs := map[string]bool{}, map[string]bool{}
	for _, tool := range l.shop.unsafe {
		for _, run := range tool.Arrivals() {
			key, job := run.Header.Get("Idempotency-Key"), string(run.Body)
			if keys[key] || jobs[job] {
				l.t.Errorf("the unsafe call %s, with the key %q, ran twice", job, key)
			}
			keys[key], jobs[job] = true, true
		}
	}
	return jobs
}

func (l *load) auditMessages(session string, log []events.Record, exchanges []exchange) {
	var want, got []exchange
	for _, e := range exchanges {
		want = append(want, exchange{e.text, e.seq, protocol.Turn{Message: e.turn.Message, Reply: e.turn.Reply}})
	}
	for _, record := range log {
		switch p := record.Payload.(type) {
		case *events.UserMessage:
			got = append(got, exchange{p.Content, record.Seq, protocol.Turn{Message: record.Seq}})
		case *events.ModelResponse:
			got[len(got)-1].turn.Reply = p.Text
		}
	}
	if !slices.EqualFunc(want, got, func(a, b exchange) bool {
		return a.text == b.text && a.seq == b.seq && a.turn.Message == b.turn.Message && a.turn.Reply == b.turn.Reply
	}) {
		l.t.Errorf("the client of %s was told\n%+v\nbut the log has\n%+v", session, want, got)
	}
}

func (l *load) auditCalls(session string, log []events.Record, ran map[string]bool) {
	claims := map[uint64]int{}
	for _, record := range log {
		if record.Type() == events.TypeToolStarted {
			claims[record.Cause]++
		}
		result, ok := record.Payload.(*events.ToolResult)
		if !ok {
			continue
		}
		call := log[record.Cause-1].Payload.(*events.ToolCall)
		unsafe := call.Name != "lookup"
		switch {
		case unsafe && claims[record.Cause] != 1:
			l.t.Errorf("%s:%d has %d claims", session, record.Cause, claims[record.Cause])
		case unsafe && result.Unknown:
		case result.Content != "did "+call.Arguments || unsafe && !ran[call.Arguments]:
			l.t.Errorf("%s:%d has a result that its tool did not give: %s", session, record.Cause, record.Line)
		}
	}
}

// auditRecorders checks each recorder's list, with the other stopped.
func (l *load) auditRecorders(logs history) {
	recorders := l.replicas[recorder.Name]
	for i, r := range recorders {
		other := recorders[1-i]
		other.stop()
		var listed []protocol.Summary
		l.login("auditor").Run("sessions", "--json").Expect(0).Decode(&listed)
		if len(listed) != len(logs) {
			l.t.Errorf("%s lists %d of %d sessions", r, len(listed), len(logs))
		}
		for _, s := range listed {
			if s.Events != uint64(len(logs[s.SessionID])) || s.Status != events.Completed || s.Damage != "" {
				l.t.Errorf("%s lists a session of %d events as %+v", r, len(logs[s.SessionID]), s)
			}
		}
		other.start()
		other.awaitReady()
	}
	l.gateway(0).Post("/v1/sessions/s1/replay", "").Expect(http.StatusOK)
}

// unknown returns the results that say that nobody knows whether a call took effect.
func (h history) unknown() (found []events.Record) {
	for _, log := range h {
		for _, record := range log {
			if result, ok := record.Payload.(*events.ToolResult); ok && result.Unknown {
				found = append(found, record)
			}
		}
	}
	return found
}

// stall returns how long after a fault the last of the turns that it caught moved again.
func (h history) stall(fault time.Time) (longest time.Duration) {
	// A turn may take a step or two before it needs what has gone.
	caught := fault.Add(time.Second)
	for _, log := range h {
		for i := 1; i < len(log) && log[i-1].Time.Before(caught); i++ {
			if log[i-1].Type() != events.TypeTurnEnd {
				longest = max(longest, log[i].Time.Sub(fault))
			}
		}
	}
	return longest
}
