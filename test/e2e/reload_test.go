//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/harness"
)

const reloaded = "reloaded the config"

// editions is a model and an unsafe tool that answer with the edition of the settings that called them.
type editions struct {
	site        *harness.Site
	model, tool harness.Plugin
}

func newEditions(t *testing.T, site *harness.Site, gate *harness.Gate) editions {
	model := harness.NewProvider(t, func(r *harness.Request) harness.Reply {
		if r.Last().Content == "hold" {
			gate.Pass(r.Context)
		}
		reply := harness.Obey(r)
		reply.Text += ", model " + r.Header.Get("Edition")
		return reply
	})
	tool := harness.NewTool(t, "act", func(call harness.Arrival) harness.Answer {
		if strings.Contains(string(call.Body), "hold") {
			gate.Pass(call.Context)
		}
		return harness.Answer{Body: "tool " + call.Header.Get("Edition")}
	})
	e := editions{site, model, tool}
	e.write(0)
	return e
}

func (e editions) write(edition int) {
	settings := fmt.Sprintf(`headers: {Edition: "%d"}`, edition)
	e.site.Configure(harness.With(e.model, settings), harness.With(e.tool, settings))
}

// reload must be given the editions in order, from 1.
func (e editions) reload(server *harness.Server, edition int) {
	e.write(edition)
	server.Signal(syscall.SIGHUP)
	server.AwaitLog(reloaded, edition)
}

func TestReloadsUnderLoadFailNoTurn(t *testing.T) {
	onEachBroker(t, func(t *testing.T, site *harness.Site) {
		e := newEditions(t, site, nil)
		server := site.Serve()
		var turns atomic.Int64
		var over atomic.Bool
		var load sync.WaitGroup
		stop := func() {
			over.Store(true)
			load.Wait()
		}
		defer stop()
		for range 4 {
			load.Go(func() {
				for !over.Load() {
					turn, err := server.TryAsk(t.Context(), fmt.Sprint("load-", turns.Add(1)), "call act {}")
					if err != nil || turn.Status != events.Completed || !strings.HasPrefix(turn.Reply, "tool ") {
						t.Errorf("a turn failed: %+v, %v", turn, err)
						return
					}
				}
			})
		}
		for edition := 1; edition <= 20; edition++ {
			e.reload(server, edition)
			replied(t, server.Ask(fmt.Sprint("probe-", edition), "call act {}"), fmt.Sprintf("tool %d, model %[1]d", edition))
		}
		stop()
		t.Logf("%d turns ran beside the reloads", turns.Load())
		site.Audit()
	})
}

func TestCallsInFlightFinishOnTheOldInstance(t *testing.T) {
	onEachBroker(t, func(t *testing.T, site *harness.Site) {
		gate := harness.NewGate(t)
		e := newEditions(t, site, gate)
		server := site.Serve()
		server.Send("in-model", "hold")
		server.Send("in-tool", `call act {"hold":true}`)
		gate.Await(2)
		e.reload(server, 1)
		e.reload(server, 2)
		replied(t, server.Ask("new", "call act {}"), "tool 2, model 2")
		gate.Open()
		replied(t, server.Await("in-model"), "you said: hold, model 0")
		replied(t, server.Await("in-tool"), "tool 0, model 2")
	})
}

func TestABadEditChangesNothing(t *testing.T) {
	onEachBroker(t, func(t *testing.T, site *harness.Site) {
		e := newEditions(t, site, nil)
		server := site.Serve()
		changed := harness.With(e.model, "headers: {Edition: bad}")
		for i, edit := range []struct{ config, says string }{
			{"plugins: [", "reel.yaml:1"},
			{harness.Config(changed, harness.With(e.tool, "timeuot: 1s")), "timeuot"},
			{harness.Config(changed, harness.With(e.tool, `headers: {A: "${NOT_SET}"}`)), "NOT_SET"},
			{harness.Config(changed, harness.Entry{Name: "act", Settings: "use: mcp, command: [sh, -c, exit 1]"}), "act"},
		} {
			logged := len(server.Stderr())
			site.Write("reel.yaml", edit.config)
			server.Signal(syscall.SIGHUP)
			server.AwaitLog("was not reloaded", i+1)
			contains(t, server.Stderr()[logged:], edit.says)
			replied(t, server.Ask("s", "call act {}"), "tool 0, model 0")
		}
		e.reload(server, 1)
		replied(t, server.Ask("s", "call act {}"), "tool 1, model 1")
	})
}
