package presence_test

import (
	"testing"

	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/presence"
	"github.com/reel/reel/pkg/plugin"
	"github.com/reel/reel/pkg/protocol"
)

func TestMain(m *testing.M) { natstest.Main(m) }

func watch(t *testing.T, s *natstest.Server, onBeat func(*presence.Worker)) *presence.Roster {
	b := s.Connect()
	roster, err := presence.Watch(b, onBeat)
	if err != nil || b.Conn.Flush() != nil {
		t.Fatal("cannot watch:", err)
	}
	t.Cleanup(roster.Close)
	return roster
}

func TestAServiceDropsOutWhenItLeavesOrFallsSilent(t *testing.T) {
	t.Parallel()
	s := natstest.Start(t)
	roster, link := watch(t, s, nil), s.Link()
	announce := func() *presence.Beacon {
		beacon, err := presence.Announce(link.Bus, "kernel", false)
		if err != nil {
			t.Fatal(err)
		}
		return beacon
	}
	first, second := announce(), announce()
	defer second.Leave()
	natstest.Eventually(t, "both are heard, the oldest first", func() bool {
		live := roster.Services("kernel")
		return len(live) == 2 && live[0].ID == first.ID()
	})
	if !presence.Anyone(link.Bus, "kernel") || presence.Anyone(link.Bus, "recorder") {
		t.Error("the probe finds the wrong service")
	}
	changed := roster.Changed()
	first.Leave()
	natstest.Receive(t, changed)
	if live := roster.Services("kernel"); len(live) != 1 || live[0].ID != second.ID() {
		t.Errorf("got %+v", live)
	}
	link.Cut()
	natstest.Eventually(t, "its lease runs out", func() bool { return len(roster.Services("")) == 0 })
}

func TestTheBestWorkerOnARouteIsReadyAndThenNewest(t *testing.T) {
	t.Parallel()
	s, heard := natstest.Start(t), make(chan *presence.Worker, 1)
	roster, b := watch(t, s, func(w *presence.Worker) { heard <- w }), s.Connect()
	address := protocol.Address{Kind: plugin.KindTool, Name: "refund"}
	for _, step := range []struct {
		beat protocol.Beat
		want string
	}{
		{protocol.Beat{Worker: "dry", Dry: true}, ""},
		{protocol.Beat{Worker: "elsewhere", Route: "other"}, ""},
		{protocol.Beat{Worker: "old"}, "old"},
		{protocol.Beat{Worker: "new", Route: "other", Also: []string{""}}, "new"},
		{protocol.Beat{Worker: "old"}, "new"},
		{protocol.Beat{Worker: "new", State: protocol.Draining}, "old"},
		{protocol.Beat{Worker: "old", State: protocol.Gone}, "new"},
		{protocol.Beat{Worker: "new", State: protocol.Gone}, ""},
	} {
		step.beat.V = protocol.Version
		if err := b.Publish(address.Beat(), &step.beat); err != nil {
			t.Fatal(err)
		}
		natstest.Receive(t, heard)
		var got string
		if w := roster.OnRoute(address, ""); w != nil {
			got = w.Worker
		}
		if got != step.want {
			t.Errorf("after %+v: got %q, want %q", step.beat, got, step.want)
		}
	}
}
