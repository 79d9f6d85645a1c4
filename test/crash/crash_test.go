// Package crash holds reel to its first promise: a crash never loses an acknowledged event,
// and never silently repeats a side effect.
//
// The events of one transition are stored as one commit, so the boundaries that a crash can fall on
// are those between commits. Each gets a fleet of its own, whose connections are cut right there.
package crash

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/client"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/snapshot"
	"github.com/reel/reel/internal/squeeze"
	"github.com/reel/reel/pkg/events"
	"github.com/reel/reel/test/fleet"
	"github.com/reel/reel/test/invariant"
)

var seed = flag.Uint64("seed", 1, "seeds the delays, the model's temper and what else is lost; 0 picks one")

const (
	id       = "order-1042"
	request  = "Refund both items."
	farewell = "All done."
)

// fault is what goes wrong at a commit.
type fault struct {
	name string
	// commit is what becomes of the commit, and so of the kernel and recorder.
	commit natstest.Fate
	// workers says that the workers are cut off, and comeBack that they are still alive and return late.
	workers, comeBack bool
}

var faults = []fault{
	{name: "everything dies before", commit: natstest.CutBefore, workers: true},
	{name: "everything dies after", commit: natstest.CutAfter, workers: true},
	{name: "the kernel dies before", commit: natstest.CutBefore},
	{name: "the kernel dies after", commit: natstest.CutAfter},
	{name: "the workers die at", workers: true},
	{name: "the workers are cut off at", workers: true, comeBack: true},
}

func TestMain(m *testing.M) { natstest.Main(m) }

func TestCrashAtEveryBoundary(t *testing.T) {
	if *seed == 0 {
		*seed = rand.Uint64()
	}
	for commit := 1; commit <= commits; commit++ {
		for i, fault := range faults {
			t.Run(fmt.Sprintf("%s commit %d", fault.name, commit), func(t *testing.T) {
				sample(t)
				t.Parallel()
				newTrial(t, uint64(commit*len(faults)+i)).run(fault, commit)
			})
		}
	}
}

// Without this, a change to the kernel could add boundaries that no crash is aimed at.
func TestEveryCommitIsCounted(t *testing.T) {
	t.Parallel()
	trial := newTrial(t, 0)
	trial.shop.stubborn, trial.padded = false, false
	trial.startCore()
	trial.startWorkers()
	trial.Ask(id, request)
	stored := slices.DeleteFunc(trial.Records(id), func(r events.Record) bool { return r.More })
	if len(stored) != commits {
		t.Errorf("the session takes %d commits, and crashes are aimed at %d", len(stored), commits)
	}
}

// trial is one session with one fault.
type trial struct {
	*fleet.Fleet
	t    *testing.T
	shop *shop
	echo *echo
	dir  string
	// padded gives the session a snapshot to recover from, and wiped takes the recorder's directory in the crash.
	padded, wiped bool
}

func newTrial(t *testing.T, stream uint64) *trial {
	pace(t)
	random := rand.New(rand.NewPCG(*seed, stream))
	coin := func() bool { return random.IntN(2) == 0 }
	tr := &trial{t: t, dir: filepath.Join(t.TempDir(), "recorder"), Fleet: fleet.New(t, tools...), padded: coin(), wiped: coin()}
	tr.shop = &shop{t: t, stubborn: coin(), rand: random, runs: map[string][]string{}}
	tr.echo = &echo{fleet: tr.Fleet, delay: tr.shop.pause}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("repeat with -seed %d", *seed)
			for _, r := range tr.Records(id) {
				t.Logf("%3d %s %s<-%d %+.100v", r.Seq, r.Time.Format("05.000"), r.Type(), r.Cause, r.Payload)
			}
		}
	})
	return tr
}

func (tr *trial) startCore() *fleet.Process {
	p := tr.Process()
	p.Tap(tr.overhear)
	return p.Recorder(tr.dir).Kernel()
}

// startWorkers starts two of each, so that a repeated offer can reach one that does not hold it.
func (tr *trial) startWorkers() *fleet.Process {
	p := tr.Process()
	p.Tap(tr.overhear)
	for range 2 {
		p.Model(tr.shop.generate)
		for _, tool := range tools {
			p.Tool(tool, tr.shop.call)
		}
	}
	return p
}

func (tr *trial) overhear(subject string, body []byte) natstest.Fate {
	tr.echo.hear(subject, body)
	return natstest.Pass
}

func (tr *trial) run(fault fault, commit int) {
	core, workers := tr.startCore(), tr.startWorkers()
	if tr.padded {
		tr.pad()
	}

	struck := make(chan []byte, 1)
	var count atomic.Int64
	core.Tap(func(subject string, body []byte) natstest.Fate {
		if !strings.HasPrefix(subject, "reel.log.") || count.Add(1) != int64(commit) {
			return tr.overhear(subject, body)
		}
		if fault.workers {
			workers.Cut()
		}
		struck <- squeeze.Decode(body)
		return fault.commit
	})
	var sent api.Outcome
	acknowledged := make(chan error, 1)
	go func() {
		var err error
		sent, err = tr.Send(tr.Context(), id, client.Message{Content: request})
		acknowledged <- err
	}()

	tr.recoverFrom(fault, natstest.Receive(tr.t, struck), core, workers)
	tr.must(natstest.Receive(tr.t, acknowledged))
	tr.finish(sent.Seq, func() {
		if fault.comeBack {
			workers.Mend()
			natstest.Eventually(tr.t, "the workers are back", workers.Conn.IsConnected)
		}
	})
	tr.audit(sent.Seq)
}

// recoverFrom replaces whatever the fault struck, as a supervisor would.
func (tr *trial) recoverFrom(fault fault, commit []byte, core, workers *fleet.Process) {
	stored := func() bool {
		first, _, _ := bytes.Cut(commit, []byte("\n"))
		return slices.ContainsFunc(tr.Records(id), func(r events.Record) bool { return bytes.Equal(r.Line, first) })
	}
	if fault.workers && !fault.comeBack {
		workers.Crash()
	}
	if fault.commit != natstest.Pass {
		natstest.Eventually(tr.t, "the kernel is cut off", func() bool { return !core.Conn.IsConnected() })
		core.Crash()
		core.Stop() // to wait for the recorder's lock, which a real death would free
		if fault.commit == natstest.CutAfter {
			natstest.Eventually(tr.t, "the commit is stored", stored)
		} else if stored() {
			tr.t.Fatal("the commit was stored, so the crash missed its mark")
		}
		if tr.wiped {
			tr.must(os.RemoveAll(tr.dir))
		}
		tr.startCore()
	}
	if fault.workers {
		tr.startWorkers()
	}
}

// finish waits for the turn to end. It helps only where the design asks for a person: with a call that an unknown outcome holds up.
func (tr *trial) finish(message uint64, late func()) {
	turn := tr.Wait(id, message)
	late()
	for ; turn.Status == events.Waiting; turn = tr.Wait(id, message) {
		if !tr.shop.stubborn || len(turn.Unknown) == 0 || turn.Pending[0].Reason != events.HoldUnknown {
			tr.t.Fatalf("the turn waits, but not on a repeat of an unknown call: %+v", turn)
		}
		tr.must(tr.echo.repeatAll())
		for _, call := range turn.Unknown {
			_, err := tr.Do(tr.Context(), api.Command{SessionID: id, Seq: call.Seq, Settle: &events.ToolSettled{Key: client.NewKey()}})
			if err != nil && !tr.settled(call.Seq) { // a late result may have come first
				tr.t.Fatal(err)
			}
		}
	}
	if turn.Status != events.Completed || turn.Reply != farewell {
		tr.t.Fatalf("the turn did not complete: %+v", turn)
	}
}

func (tr *trial) settled(call uint64) bool {
	return slices.ContainsFunc(tr.Find(id, events.TypeToolSettled), func(r events.Record) bool { return r.Cause == call })
}

func (tr *trial) audit(message uint64) {
	ended := len(tr.Records(id))
	tr.must(tr.echo.repeatAll())
	records := tr.Records(id)
	for _, r := range records[ended:] {
		if r.Type() != events.TypeToolSettled {
			tr.t.Errorf("a late report added %s to a turn that had ended", r.Type())
		}
	}
	for _, r := range records {
		if m, ok := r.Payload.(*events.UserMessage); (ok && m.Content == request) != (r.Seq == message) {
			tr.t.Errorf("the message was acknowledged as seq %d, but seq %d is %s", message, r.Seq, r.Line)
		}
	}
	tr.must(errors.Join(tr.shop.audit(records)...))

	restored := tr.pad()
	latest, err := tr.Log.Latest(tr.Context(), id)
	tr.must(err)
	tail, err := tr.Log.ReadTo(tr.Context(), latest, &restored.At)
	tr.must(err)
	for i := range tail {
		tr.must(restored.State.Apply(&tail[i].Event))
	}
	folded, err := invariant.Log(tr.Machine, tr.Records(id)[:restored.State.Seq])
	tr.must(err)
	tr.must(invariant.SameState(folded, &restored.State))
}

// pad adds long turns until the recorder has a snapshot. One is enough, unless a busy machine makes it give that one up.
func (tr *trial) pad() (s *snapshot.Snapshot) {
	var asked time.Time
	natstest.Eventually(tr.t, "the recorder has a snapshot", func() bool {
		if time.Since(asked) > natstest.Patience/4 {
			if turn := tr.Ask(id, fleet.Padding); turn.Status != events.Completed {
				tr.t.Fatalf("the session is not usable: %+v", turn)
			}
			asked = time.Now()
		}
		s = snapshot.Fetch(tr.Context(), tr.Bus, id)
		return s.At.Seq > 0
	})
	return s
}

func (tr *trial) must(err error) {
	tr.t.Helper()
	if err != nil {
		tr.t.Fatal(err)
	}
}
