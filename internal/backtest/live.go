package backtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/reel/reel/internal/similarity"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

// Live asks the candidate's real models again at each recorded step. The run goes on with the
// recorded reply, so tools are still answered from the log.
type Live struct {
	// Generate has the named model answer, and Price returns that model's price or nil.
	Generate func(ctx context.Context, model string, seen events.Context) (events.ModelResponse, error)
	Price    func(model string) *events.Price
	// No request starts once the tokens or the cost, if it is set, have reached Cap.
	Cap events.Spend

	// mu is held through each request, so that the cap is passed by one at most.
	mu     sync.Mutex
	report protocol.LiveReport
	// guessed is the tokens of answers that gave no usage, and replies how many final replies are in the similarity.
	guessed int64
	replies int
}

// ErrCapped means that the cap allows no more requests.
var ErrCapped = errors.New("the spending cap was reached before its model was asked")

// Report returns the totals so far.
func (l *Live) Report() *protocol.LiveReport {
	l.mu.Lock()
	defer l.mu.Unlock()
	return new(l.report)
}

// Ask has a model answer, and counts that against the cap.
func (l *Live) Ask(ctx context.Context, model string, seen events.Context) (*events.ModelResponse, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	total := &l.report.Candidate
	if total.Usage.Input+total.Usage.Output+l.guessed >= l.Cap.Tokens || l.Cap.Cost > 0 && total.Cost >= l.Cap.Cost {
		l.report.Capped = true
		return nil, ErrCapped
	}
	started := time.Now()
	response, err := l.Generate(ctx, model, seen)
	if err != nil {
		return nil, fmt.Errorf("model %s failed: %w", model, err)
	}
	if response.Usage == (events.Usage{}) { // a server that reports nothing must not lift the cap
		l.guessed += int64(len(seen.System)+response.Size()) / 3
		for i := range seen.Messages {
			l.guessed += int64(seen.Messages[i].Size()) / 3
		}
	}
	total.Add(response.Usage, l.Price(model), time.Since(started))
	return &response, nil
}

// ask returns a live answer, or notes why there is none.
func (r *run) ask(model string, seen events.Context) *events.ModelResponse {
	response, err := r.Live.Ask(r.ctx, model, seen)
	if err != nil {
		r.undetermined(err.Error())
	}
	return response
}

// askAgain compares a live answer with the recorded one.
func (r *run) askAgain(recorded, decided *fact, was *events.ModelResponse) {
	now := r.ask(decided.model, decided.context)
	if now == nil {
		return
	}
	same, l := similarity.Calls(was.Calls, now.Calls), r.Live
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report.Steps++
	l.report.Recorded.Add(was.Usage, r.was[recorded.model].Price, was.EndedAt.Sub(was.StartedAt))
	switch {
	case !same:
		l.report.ChangedCalls++
		const cause = "the model makes other tool calls"
		if r.changed == nil { // the recorded reply still leads on, so later steps are asked too
			r.changed = &protocol.Divergence{Seq: recorded.seq, Kind: protocol.DivergedDecision, Cause: cause, Reason: cause, Recorded: gist(was), Decided: gist(now)}
		}
	case len(was.Calls) == 0:
		l.replies++
		l.report.Similarity += (similarity.Text(was.Text, now.Text) - l.report.Similarity) / float64(l.replies)
	}
}

func gist(response *events.ModelResponse) string {
	if len(response.Calls) == 0 {
		return "replies: " + shorten(response.Text, 200)
	}
	var calls []string
	for _, call := range response.Calls {
		calls = append(calls, call.Name+" "+shorten(call.Arguments, 200))
	}
	return "calls " + strings.Join(calls, ", ")
}
