package retention_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/api"
	"github.com/reel/reel/pkg/protocol"
)

func TestNoFolderIsMadeInPlaceOfOneThatIsAway(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Run("run", "--session", "a", marker).Expect(0)
	site.Run("run", "--session", "b", "hello").Expect(0)
	site.Run("archive", "a", "--to", "cold", "--overwrite").Expect(0)

	must(t, os.Rename(site.Path("cold"), site.Path("away")))
	must(t, os.Mkdir(site.Path("cold"), 0o700)) // as a disk that is not mounted leaves it
	for _, command := range []string{"archive b --to cold", "erase a --yes"} {
		if run := site.Run(strings.Fields(command)...).Expect(1); !strings.Contains(run.Stdout+run.Stderr, "mount it") {
			t.Errorf("%s said %s%s", command, run.Stdout, run.Stderr)
		}
	}
	site.Run("run", "--session", "c", "hello").Expect(0)
	if said := site.Run("erase", "c", "--yes").Expect(1).Stderr; !strings.Contains(said, "this erasure is done, but an earlier one is not: session a is not yet erased") {
		t.Errorf("another erasure said %s", said)
	}
	must(t, os.Remove(site.Path("cold"))) // which fails unless it is still empty
	must(t, os.Rename(site.Path("away"), site.Path("cold")))
	site.Write("erased.txt", "a\nc\n")
	if said := site.Run("verify", "--all", "--erased", "erased.txt").Expect(1).Stdout; strings.Count(said, "STILL stored") != 1 {
		t.Errorf("with an erasure unfinished, verify said %s", said)
	}
	site.Run("archive", "b", "--to", "cold").Expect(0)
	site.Run("erase", "a", "--yes").Expect(0)
	site.Run("verify", "--all", "--erased", "erased.txt").Expect(0)
	if found := holders(t, site.Dir, marker); found != nil {
		t.Errorf("the marker is in %v", found)
	}
}

func TestARunningKernelMakesNoSuchFolderEither(t *testing.T) {
	s := newShop(t).obeying()
	s.Ask("a", "hello")
	s.Ask("b", "hello")
	folder := filepath.Dir(s.archive("a").File)
	must(t, os.RemoveAll(folder))
	for range 2 { // the first finds out, and the second probes again
		if _, err := s.Archive(s.Context(), "b", api.ArchiveOrder{}); !strings.Contains(fmt.Sprint(err), "mount it") {
			t.Fatalf("archiving gave %v", err)
		}
	}
	must(t, os.Mkdir(folder, 0o700))
	if s.archive("b"); len(files(t, s.folder)) != 1 || s.busy() {
		t.Errorf("it left %v", files(t, s.folder))
	}
}

func TestNoUserIsErasedWhileASessionCouldBeAnyones(t *testing.T) {
	s := newShop(t).obeying()
	s.Ask("lost", marker)
	must(t, os.Remove(s.archive("lost").File))
	s.Process().Recorder(filepath.Join(t.TempDir(), "recorder"))
	if _, err := s.PlanErasure(s.Context(), protocol.EraseRequest{User: "ann"}); !strings.Contains(fmt.Sprint(err), "session lost is damaged") {
		t.Errorf("the plan: %v", err)
	}
	if erasure := s.erase(protocol.EraseRequest{SessionID: "lost"}); !slices.Equal(erasure.Purged, []string{"lost"}) {
		t.Errorf("got %+v", erasure)
	}
	if erasure := s.erase(protocol.EraseRequest{User: "ann"}); !erasure.Erased {
		t.Errorf("got %+v", erasure)
	}
}
