package access_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/test/harness"
)

// outsiders is every user outside the log's account.
var outsiders = strings.Fields("gateway model-worker tool-worker memory-worker recorder replayer operator auditor billing shipping analytics")

// ear is a connection that subscribes to everything.
type ear struct {
	*nats.Conn
	t   *testing.T
	sub *nats.Subscription
}

func (g guarded) listen(user string) ear {
	conn := g.connect(user)
	sub, err := conn.SubscribeSync(">")
	must(g.t, err)
	must(g.t, conn.Flush())
	return ear{conn, g.t, sub}
}

// heard reports whether the subject is among what was flushed to the server since the last call.
func (e ear) heard(subject string) (found bool) {
	must(e.t, e.Flush())
	for pending, _, _ := e.sub.Pending(); pending > 0; pending-- {
		msg, err := e.sub.NextMsg(harness.Patience)
		found = found || err == nil && msg.Subject == subject
	}
	return found
}

func TestWhoMaySayWhat(t *testing.T) {
	g := startGuarded(t)
	inside := g.listen("admin")
	for _, user := range outsiders {
		conn := g.connect(user)
		for subject, allowed := range map[string]string{
			"reel.log.1.s":                     "",
			"reel.chunk.s":                     "",
			"reel.to.tool.invoices.work.any":   "",
			"reel.to.model.gpt.abort":          "",
			"reel.turn.s":                      "",
			"reel.service.kernel":              "",                 // it would take a share of the sessions, and never serve them
			"reel.command.1":                   "gateway operator", // messages and approvals
			"reel.from.model.gpt.1":            "model-worker",
			"reel.from.capability.rerank.1":    "tool-worker",
			"reel.from.hook.limits.1":          "tool-worker memory-worker",
			"reel.from.strategy.planner.1":     "tool-worker",
			"reel.from.tool.invoices.1":        "tool-worker memory-worker billing",
			"reel.from.tool.invoices.delta.s":  "tool-worker memory-worker",
			"reel.from.tool.parcels.1":         "tool-worker memory-worker shipping",
			"reel.from.tool.parcels.beat":      "tool-worker memory-worker shipping",
			"reel.from.observer.ledger.beat":   "analytics",
			"reel.from.observer.meter.beat":    "tool-worker",
			"reel.from.observer.other.beat":    "",
			"$JS.API.STREAM.MSG.GET.REEL_LOG":  "gateway memory-worker recorder replayer operator auditor",
			"$JS.API.STREAM.CREATE.REEL_LOG":   "",
			"$JS.API.STREAM.UPDATE.REEL_LOG":   "",
			"$JS.API.STREAM.PURGE.REEL_LOG":    "",
			"$JS.API.STREAM.DELETE.REEL_LOG":   "",
			"$JS.API.STREAM.SNAPSHOT.REEL_LOG": "",

			"$JS.API.STREAM.MSG.DELETE.REEL_LOG":   "",
			"$JS.API.CONSUMER.CREATE.REEL_LOG.c":   "memory-worker recorder",
			"$JS.API.CONSUMER.MSG.NEXT.REEL_LOG.c": "memory-worker recorder",
		} {
			must(t, conn.Publish(subject, nil))
			must(t, conn.Flush())
			if got, want := inside.heard(subject), slices.Contains(strings.Fields(allowed), user); got != want {
				t.Errorf("%s reaches %s: got %v, want %v", user, subject, got, want)
			}
		}
	}
}

func TestWhoMayHearWhat(t *testing.T) {
	g := startGuarded(t)
	kernel := g.connect("kernel")
	for _, user := range outsiders {
		outside := g.listen(user)
		for subject, allowed := range map[string]string{
			"reel.log.1.s":                       "",
			"reel.chunk.s":                       "",
			"reel.command.1":                     "",
			"reel.from.tool.invoices.1":          "",
			"_INBOX.kernel.1":                    "",
			"reel.to.model.gpt.work.any":         "model-worker",
			"reel.to.capability.rerank.work.any": "tool-worker",
			"reel.to.hook.limits.work.any":       "tool-worker memory-worker",
			"reel.to.strategy.planner.work.any":  "tool-worker",
			"reel.to.tool.invoices.work.any":     "tool-worker memory-worker billing",
			"reel.to.tool.parcels.work.any":      "tool-worker memory-worker shipping",
			"reel.turn.s":                        "gateway operator",
			"reel.from.model.gpt.delta.s":        "gateway operator auditor",
			"reel.from.tool.parcels.beat":        "gateway operator auditor",
		} {
			must(t, kernel.Publish(subject, nil))
			must(t, kernel.Flush())
			if got, want := outside.heard(subject), slices.Contains(strings.Fields(allowed), user); got != want {
				t.Errorf("%s hears %s: got %v, want %v", user, subject, got, want)
			}
		}
	}
}

func TestListenersHearWorkers(t *testing.T) {
	g := startGuarded(t)
	for subject, user := range map[string]string{"reel.from.model.gpt.delta.s": "model-worker", "reel.from.tool.invoices.beat": "billing"} {
		ears, conn := []ear{g.listen("gateway"), g.listen("operator"), g.listen("auditor")}, g.connect(user)
		must(t, conn.Publish(subject, nil))
		must(t, conn.Flush())
		for _, e := range ears {
			if !e.heard(subject) {
				t.Errorf("%s does not hear %s", e.Opts.User, subject)
			}
		}
	}
}

func TestAReplyStaysInTheAskersAccount(t *testing.T) {
	g := startGuarded(t)
	g.site("kernel").Serve("kernel")
	for user, request := range map[string]string{
		"billing": "reel.from.tool.invoices.1", "gateway": "reel.command.1", "replayer": "$JS.API.STREAM.INFO.REEL_LOG",
	} {
		conn := g.connect(user)
		sub, err := conn.SubscribeSync("reel.log.1.s")
		must(t, err)
		harness.Eventually(t, user+" gets its reply", func() bool {
			must(t, conn.PublishRequest(request, sub.Subject, nil))
			_, err := sub.NextMsg(time.Second)
			return err == nil
		})
	}
	js, err := jetstream.New(g.connect("admin"))
	must(t, err)
	log, err := js.Stream(t.Context(), sessionlog.Stream)
	must(t, err)
	if n := log.CachedInfo().State.Msgs; n != 0 {
		t.Errorf("%d replies were written to the log", n)
	}
}

func TestBacktestsReachDryRunWorkers(t *testing.T) {
	g := startGuarded(t)
	askers := []*nats.Conn{g.connect("replayer"), g.connect("operator"), g.connect("auditor")}
	for subject, user := range map[string]string{
		"reel.dry.tool.invoices": "billing", "reel.dry.tool.lookup": "tool-worker", "reel.dry.model.gpt": "model-worker",
	} {
		conn := g.connect(user)
		_, err := conn.Subscribe(subject, func(msg *nats.Msg) { _ = msg.Respond([]byte(user)) })
		must(t, err)
		must(t, conn.Flush())
		for _, asker := range askers {
			if reply, err := asker.Request(subject, nil, harness.Patience); err != nil || string(reply.Data) != user {
				t.Errorf("%s asks %s: %v", asker.Opts.User, subject, err)
			}
		}
	}
	// Most plugins have no dry-run worker, and a backtest must not wait to learn that.
	for _, asker := range askers {
		if _, err := asker.Request("reel.dry.tool.absent", nil, harness.Patience); !errors.Is(err, nats.ErrNoResponders) {
			t.Errorf("%s asks nobody: %v", asker.Opts.User, err)
		}
	}
}

func TestTheKernelReachesModelWorkersAndOtherKernels(t *testing.T) {
	g := startGuarded(t)
	kernel := g.connect("kernel")
	for subject, user := range map[string]string{"reel.to.model.gpt.peek": "model-worker", "reel.command.1": "kernel"} {
		conn := g.connect(user)
		_, err := conn.Subscribe(subject, func(msg *nats.Msg) { _ = msg.Respond([]byte(user)) })
		must(t, err)
		must(t, conn.Flush())
		if reply, err := kernel.Request(subject, nil, harness.Patience); err != nil || string(reply.Data) != user {
			t.Errorf("%s: %v", subject, err)
		}
	}
}

func TestTheRecorderKeepsABucketOfItsOwn(t *testing.T) {
	g := startGuarded(t)
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	js, err := jetstream.New(g.connect("recorder"))
	must(t, err)
	bucket, err := js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "REEL_OBSERVERS"})
	must(t, err)
	_, err = bucket.Create(ctx, "sink", []byte("42"))
	must(t, err)
	if entry, err := bucket.Get(ctx, "sink"); err != nil || string(entry.Value()) != "42" {
		t.Errorf("got %v, %v", entry, err)
	}
	// If it starts before any kernel, it must not make a log there too.
	if _, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: sessionlog.Stream}); err == nil {
		t.Error("the recorder created a log")
	}
}
