//go:build unix

package chaos

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/pkg/protocol"
	"github.com/reel/reel/services/kernel"
	"github.com/reel/reel/services/recorder"
	"github.com/reel/reel/test/harness"
)

// fault is one thing that goes wrong. It lasts until every client has got on without what it struck.
type fault struct {
	name   string
	strike func() (heal func())
	// at is when it struck.
	at time.Time
}

func TestChaos(t *testing.T) {
	t.Parallel()
	rounds, sessions := 1, int64(50)
	if *long {
		rounds, sessions = 3, 500
	}
	f := newFleet(t)
	f.start()
	load := f.startLoad()
	load.awaitTurns(1)

	var struck []fault
	for range rounds {
		for _, fault := range shuffled(f.random, f.faults()) {
			heal := fault.strike()
			fault.at = time.Now()
			t.Log(fault.at.Format(time.TimeOnly), fault.name)
			load.awaitTurns(2) // the first may have been about to end
			heal()
			f.awaitWhole()
			struck = append(struck, fault)
		}
	}
	load.awaitTurns(1)
	load.finish(sessions)

	logs := load.audit()
	t.Log("every session moved again within (the targets are 5s for a killed kernel, and 10s for a killed worker):")
	for _, fault := range struck {
		t.Logf("%6.1fs  %s", logs.stall(fault.at).Seconds(), fault.name)
	}
}

func (f *fleet) faults() []fault {
	pick := func(service string) *replica { return f.replicas[service][f.random.IntN(2)] }
	kill := func(m member) func() {
		m.Kill()
		return m.start
	}
	// isolate strikes a kernel, and heals it only once the other has taken every partition.
	isolate := func(strike func(*replica) (heal func())) func() func() {
		return func() func() {
			kernels := shuffled(f.random, append([]*replica{}, f.replicas[kernel.Name]...))
			heal := strike(kernels[0])
			return func() {
				harness.Eventually(f.t, "the other kernel takes over", func() bool { return kernels[1].partitions() == protocol.Partitions })
				heal()
			}
		}
	}
	faults := []fault{
		{name: "kill -9 the log's leader", strike: func() func() { return kill(f.servers[f.leader()]) }},
		{name: "freeze a kernel", strike: isolate(func(r *replica) func() {
			r.Signal(syscall.SIGSTOP)
			return func() { r.Signal(syscall.SIGCONT) }
		})},
		{name: "stall a kernel's network", strike: isolate(func(r *replica) func() { return r.proxy.stall() })},
	}
	for _, service := range services {
		faults = append(faults, fault{name: "kill -9 a " + service, strike: func() func() { return kill(pick(service)) }})
	}
	if !*long {
		return faults
	}
	return append(faults,
		fault{name: "kill -9 a follower", strike: func() func() { return kill(f.servers[(f.leader()+1+f.random.IntN(2))%3]) }},
		fault{name: "sever a kernel's connection", strike: isolate(func(r *replica) func() {
			r.proxy.sever()
			return r.proxy.mend
		})},
		fault{name: "kill -9 a recorder and delete its directory", strike: func() func() {
			r := pick(recorder.Name)
			r.Kill()
			must(f.t, os.RemoveAll(r.site.Path(".reel")))
			return r.start
		}},
	)
}

// It runs alone, since a worker that is starved of the CPU would leave an unknown outcome.
func TestARollingRestartFailsNoTurn(t *testing.T) {
	f := newFleet(t)
	f.start()
	load := f.startLoad()
	load.awaitTurns(1)
	for _, m := range f.members() {
		m.stop()
		m.start()
		f.awaitWhole()
	}
	load.awaitTurns(1)
	load.finish(0)
	for _, result := range load.audit().unknown() {
		t.Errorf("an unknown outcome: %s", result.Line)
	}
}

func TestServicesWaitForNATSAndMakeThreeReplicas(t *testing.T) {
	f := newFleet(t)
	for _, m := range f.members() {
		if r, ok := m.(*replica); ok {
			r.start()
			r.AwaitLog("waiting for NATS", 1)
		}
	}
	for _, s := range f.servers {
		s.start()
	}
	f.awaitWhole()
	if turn := f.gateway(0).Ask("s1", strings.Repeat("large", 100_000)); turn.Status != events.Completed {
		t.Errorf("got %.200v", turn)
	}
	for _, name := range []string{sessionlog.Stream, sessionlog.ChunkStream} {
		if info := f.stream(name); info.Config.Replicas != 3 || len(info.Cluster.Replicas) != 2 || info.State.Msgs == 0 {
			t.Errorf("%s has %d messages, on %d replicas", name, info.State.Msgs, info.Config.Replicas)
		}
	}
}
