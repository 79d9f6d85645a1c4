package retention_test

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/internal/natstest"
	"github.com/reel/reel/internal/sessionlog"
	"github.com/reel/reel/pkg/protocol"
)

// write matches whatever changes a stream.
var write = regexp.MustCompile(`^reel\.(job|log)\.|\.STREAM\.(PURGE|MSG\.DELETE)\.`)

// crashAt has the kernel die just after the server has its n-th write for a command, and starts another.
// Nobody repeats the command. With n of 0 nothing dies, and it returns the number of writes.
func (s *shop) crashAt(n int, command api.Command) int {
	var writes atomic.Int64
	s.core.Tap(func(subject string, _ []byte) natstest.Fate {
		if write.MatchString(subject) && writes.Add(1) == int64(n) {
			return natstest.CutAfter
		}
		return natstest.Pass
	})
	if n == 0 {
		_, err := s.Do(s.Context(), command)
		must(s.t, err)
	} else {
		must(s.t, s.Bus.Publish(api.Commands(protocol.Partition(command.SessionID)), &command))
		natstest.Eventually(s.t, "the kernel is cut off", func() bool { return !s.core.Conn.IsConnected() })
		s.core.Crash()
		s.kernel()
		_, err := s.Turn(s.Context(), command.SessionID, 0) // by when the server has had the last write
		must(s.t, err)
	}
	natstest.Eventually(s.t, "the job is done", func() bool { return !s.busy() })
	return int(writes.Load())
}

// atEveryWrite runs a test once with no crash, to check the count, and once for each write. They mostly wait for a takeover.
// With -short, it crashes only halfway.
func atEveryWrite(t *testing.T, writes int, test func(s *shop, n int) int) {
	t.Parallel()
	var runs sync.WaitGroup
	for n := range writes + 1 {
		if testing.Short() && n != writes/2 {
			continue
		}
		runs.Go(func() {
			t.Run(fmt.Sprint("after write ", n), func(t *testing.T) {
				if made := test(startShop(t).obeying(), n); n == 0 && made != writes {
					t.Errorf("the job takes %d writes, and crashes are aimed at %d", made, writes)
				}
			})
		})
	}
	runs.Wait()
}

func TestArchivingIsFinishedAfterACrash(t *testing.T) {
	atEveryWrite(t, 5, func(s *shop, n int) int {
		s.Ask("a", "hello")
		s.archive("a")
		s.Ask("a", large)
		s.Ask("bystander", large)
		before := text(s.Records("a")) + text(s.Records("bystander"))
		writes := s.crashAt(n, api.Command{SessionID: "a", Archive: &api.ArchiveOrder{}})
		if left := s.stored(sessionlog.Stream, "a") + s.stored(sessionlog.ChunkStream, "a"); left != 1 || len(files(s.t, s.folder)) != 1 {
			s.t.Errorf("the streams have %d messages, and the folder %v", left, files(s.t, s.folder))
		}
		if text(s.Records("a"))+text(s.Records("bystander")) != before {
			s.t.Error("the sessions have changed")
		}
		return writes
	})
}

func TestOverwritingIsFinishedAfterACrash(t *testing.T) {
	s := newShop(t).obeying()
	s.Ask("a", marker+large)
	s.Ask("bystander", large)
	s.crashAt(3, api.Command{SessionID: "a", Archive: &api.ArchiveOrder{Overwrite: true}}) // at the first message that is overwritten
	if found := holders(t, s.Server.StoreDir(), marker); found != nil || !strings.Contains(text(s.Records("a")), marker) {
		t.Errorf("the marker is in %v, or not in the archive", found)
	}
}

func TestErasingIsFinishedAfterACrash(t *testing.T) {
	atEveryWrite(t, 10, func(s *shop, n int) int {
		s.Ask("a", marker)
		s.archive("a")
		s.Ask("a", marker+large)
		s.Ask("bystander", large)
		before := text(s.Records("bystander"))
		writes := s.crashAt(n, api.Command{SessionID: "a", Erase: &api.EraseOrder{}})
		if left := s.stored(sessionlog.Stream, "a") + s.stored(sessionlog.ChunkStream, "a"); left != 1 || !s.Check("a").Erased || len(files(s.t, s.folder)) != 0 {
			s.t.Errorf("the streams have %d messages, and the folder %v", left, files(s.t, s.folder))
		}
		if text(s.Records("bystander")) != before {
			s.t.Error("another session has changed")
		}
		return writes
	})
}

func TestACrashLeavesNoSessionOfAnErasureOut(t *testing.T) {
	s := newShop(t).obeying()
	ids := []string{"a", "b", "c"}
	for _, id := range ids {
		s.Ask(id, marker)
	}
	s.crashAt(len(ids)+1, api.Command{SessionID: ids[0], Erase: &api.EraseOrder{With: ids[1:]}}) // at the first tombstone
	if found := holders(t, s.Server.StoreDir(), marker); found != nil {
		t.Errorf("the marker is in %v", found)
	}
}
