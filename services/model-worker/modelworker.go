// Package modelworker serves model plugins. It keeps each running session's context,
// so that only new messages cross the broker and an adapter encodes each of them once.
package modelworker

import (
	"cmp"
	"context"
	"time"

	"github.com/reel/reel/internal/shelf"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/pkg/worker"
)

// Name is the service's name.
const Name = "model-worker"

// A plugin keeps this many bytes of contexts whose turns go on, and of those whose turns seem over.
const midTurnBytes, betweenTurnsBytes = 256 << 20, 8 << 20

type server struct {
	model                 plugin.Model
	midTurn, betweenTurns *shelf.Shelf[*conversation]
}

// Service returns base, set to run requests on a model.
func Service(base worker.Service, model plugin.Model) worker.Service {
	s := &server{model, shelf.New[*conversation](midTurnBytes), shelf.New[*conversation](betweenTurnsBytes)}
	base.Handle, base.Drop = s.handle, s.forget
	return base
}

func (s *server) forget(sessionID string) {
	s.midTurn.Take(sessionID)
	s.betweenTurns.Take(sessionID)
}

func (s *server) handle(ctx context.Context, job *worker.Job) *protocol.Report {
	c := &conversation{}
	if job.Model == nil || !job.Model.Aside {
		c = cmp.Or(s.midTurn.Take(job.SessionID), s.betweenTurns.Take(job.SessionID), c)
	}
	if c.update(ctx, job) != nil {
		return nil
	}

	var response events.ModelResponse
	var firstToken time.Time
	run, err := job.Invoke(job.TraceModel(ctx, c.Context), func(ctx context.Context) (err error) {
		response, err = s.model.Generate(ctx, plugin.ModelCall{Context: c.Context, Memo: &c.memo, Emit: func(delta plugin.Delta) {
			if firstToken.IsZero() {
				firstToken = time.Now()
			}
			if !c.aside {
				job.Emit(delta)
			}
		}})
		return err
	})
	keep := s.betweenTurns
	if len(response.Calls) > 0 && err == nil {
		keep = s.midTurn
	}
	if !c.aside {
		keep.Put(job.SessionID, c, 2*c.size) // the memo holds it again, encoded
	}

	response.Request.Params = job.Redact(response.Request.Params)
	if err != nil {
		report := job.Fail(err, run)
		report.Failed.Request, report.Failed.Usage = response.Request, response.Usage
		return report
	}
	if response.Run = run; !firstToken.IsZero() {
		response.FirstToken = events.Duration(firstToken.Sub(run.StartedAt).Truncate(time.Microsecond))
	}
	response.Text, response.Reasoning = job.Redact(response.Text), job.Redact(response.Reasoning)
	for i := range response.Calls {
		response.Calls[i].Arguments = job.Redact(response.Calls[i].Arguments)
	}
	return &protocol.Report{Response: &response}
}
