package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/reel/reel/bench/internal/load"
	"github.com/reel/reel/bench/internal/mock"
	"github.com/reel/reel/bench/internal/proc"
	"github.com/reel/reel/bench/internal/web"
	"github.com/reel/reel/internal/broker"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
)

func waiting(l *lab) {
	s := l.serve(l.tempDir())
	order := func(i int) mock.Order { return mock.Order{ID: "w" + strconv.Itoa(i), Steps: 1, Size: 1024} }
	made, approved := 0, 0
	hold := func(total int) {
		check(load.Each(l.ctx, total-made, 256, func(ctx context.Context, i int) error {
			o := order(made + i)
			_, err := s.send(ctx, o.ID, "guarded", o.Prompt(), events.Waiting)
			return err
		}))
		made = total
	}
	approveOldest := func() {
		o := order(approved)
		turn := must(web.Post[protocol.Turn](l.ctx, s.url+"/v1/sessions/"+o.ID+"/approve?wait=true", struct{}{}))
		expect(turn.Reply == o.Reply(), "once approved, session %s replied %q", o.ID, turn.Reply)
		approved++
	}
	show := func(state string) {
		s.settle()
		usage := proc.Measure(s.Process)
		row(state, count(int(s.metric("go_goroutines"))), count(s.consumers()), mebibytes(usage.PSS), mebibytes(usage.Peak), duration(l.median(approveOldest)))
	}
	note("The aim is no goroutine or consumer for each, and under 500 MiB.")
	header("Sessions that wait", "Goroutines", "Consumers", "Memory (PSS)", "Peak memory", "Approving one, until its reply")
	for _, total := range []int{l.waiting / 10, l.waiting} {
		hold(total)
		show(count(total))
	}
	s.stop()
	s = l.serve(s.data)
	show(count(made) + ", after a restart")
}

// consumers counts those on the embedded NATS server.
func (s *server) consumers() int {
	conn := must(nats.Connect(string(must(os.ReadFile(filepath.Join(s.data, broker.URLFile))))))
	defer conn.Close()
	return must(must(jetstream.New(conn)).AccountInfo(s.lab.ctx)).Consumers
}
